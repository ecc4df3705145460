// Command judge times the training of the default judge on TalkMoves' rows, with both of its dimensions, beside scikit-learn.
package main

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/pprof"
	"slices"
	"strconv"
	"strings"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/judge"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

const introduction = `Usage: go run ./benchmarks/judge [flags] FOLDER

FOLDER holds talkmoves/train, talkmoves/test and talkmoves/moves.json (see docs/figures.md). Its lessons are repeated to make up --rows.
mechtrace's time is all of the judge's training, from vectors and texts. The peer's is its five fits for each code alone.`

const dim = 128

//go:embed peer.py
var peerScript string

func main() { cli.Main("judge", run) }

func run(ctx context.Context, console *cli.Console, args []string) error {
	flags := cli.NewFlags("judge")
	rows := flags.Int("rows", 180_000, "how many rows to train on")
	backends := flags.StringSlice("backends", []string{device.CPU, device.XLA}, "the backends to time")
	python := flags.String("python", "", "a Python that has the packages of requirements.txt; without one, the peer is left out")
	closeness := flags.Bool("closeness", false, "also say how far each model is from one that is fitted to the end")
	profile := flags.String("profile", "", "write a CPU profile to this file; its signals can crash XLA")
	if err := cli.Parse(console, flags, introduction, args); err != nil {
		return err
	}
	if flags.NArg() != 1 {
		return cli.Usagef("name the one folder that holds the data")
	}
	book, lessons, err := load(ctx, filepath.Join(flags.Arg(0), "talkmoves"))
	if err != nil {
		return err
	}
	var corpus []judge.Conversation
	for turns := 0; turns < *rows; turns += len(corpus[len(corpus)-1].Texts) {
		corpus = append(corpus, lessons[len(corpus)%len(lessons)])
	}
	if *profile != "" {
		file, err := os.Create(*profile)
		if err = cmp.Or(err, pprof.StartCPUProfile(file)); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	var best []float64
	if *closeness {
		if _, best, err = train(ctx, device.CPU, corpus, lessons, book, true); err != nil {
			return err
		}
	}
	for _, backend := range *backends {
		took, probabilities, err := train(ctx, backend, corpus, lessons, book, false)
		if err != nil {
			return err
		}
		fmt.Fprintf(console.Out, "%s: %.1f s\n", backend, took.Seconds())
		if best != nil {
			fmt.Fprintf(console.Out, "  probabilities differ from the optimum's by %.5f on average, and by %.3f at most\n",
				floats.Distance(probabilities, best, 1)/float64(len(best)), floats.Distance(probabilities, best, math.Inf(1)))
		}
	}
	if *python == "" {
		return nil
	}
	seconds, err := timePeer(ctx, *python, lessons, len(corpus))
	if err == nil {
		fmt.Fprintf(console.Out, "scikit-learn: %.1f s\n", seconds)
	}
	return err
}

// train's time includes the feedback for the switching model. It also returns the model's probability of each code for the lessons' turns.
func train(ctx context.Context, backend string, corpus, lessons []judge.Conversation, book *transcript.Codebook, thorough bool) (took time.Duration, probabilities []float64, err error) {
	started := time.Now()
	d, err := device.Open(device.Options{Backend: backend})
	if err != nil {
		return 0, nil, err
	}
	fitted, err := judge.Fit(ctx, d, corpus, len(book.Classes()), judge.Options{Codes: judge.CodesOf(book), Thorough: thorough})
	if err == nil {
		err = fitted.EachPrediction(func(int, judge.Prediction) {})
	}
	took = time.Since(started)
	for i := 0; err == nil && i < len(lessons); i++ {
		var p judge.Prediction
		p, err = fitted.Model.Predict(&lessons[i])
		for _, code := range p.Codes {
			probabilities = append(probabilities, slices.DeleteFunc(code.Probability, math.IsNaN)...)
		}
	}
	return took, probabilities, err
}

func load(ctx context.Context, folder string) (*transcript.Codebook, []judge.Conversation, error) {
	book, err := transcript.LoadCodebook(filepath.Join(folder, "moves.json"))
	if err != nil {
		return nil, nil, err
	}
	data := pipeline.Data{Paths: []string{filepath.Join(folder, "train"), filepath.Join(folder, "test")}, Read: transcript.Options{Codebook: book, KeepRows: true}}
	conversations, err := data.Load(ctx)
	if err != nil {
		return nil, nil, err
	}
	var lessons []judge.Conversation
	var texts []string
	for _, c := range conversations {
		lesson := judge.From(&c, nil)
		lesson.Codes = judge.LabelsOf(&c, book, judge.CodesOf(book))
		lessons, texts = append(lessons, lesson), append(texts, lesson.Texts...)
	}
	e, err := encoder.Open(ctx, encoder.Builtin, encoder.Options{})
	if err != nil {
		return nil, nil, err
	}
	defer e.Close()
	reduction, err := e.FitReduction(ctx, texts, dim)
	if err != nil {
		return nil, nil, err
	}
	vectors, _, err := e.Encode(ctx, reduction, texts)
	for i := 0; err == nil && i < len(lessons); i++ {
		size := len(lessons[i].Texts) * dim
		lessons[i].Vectors, vectors = vectors[:size], vectors[size:]
	}
	return book, lessons, err
}

func timePeer(ctx context.Context, python string, lessons []judge.Conversation, conversations int) (float64, error) {
	input, err := json.Marshal(lessons)
	if err != nil {
		return 0, err
	}
	peer := exec.CommandContext(ctx, python, "-c", peerScript, strconv.Itoa(conversations))
	peer.Stdin, peer.Stderr = bytes.NewReader(input), os.Stderr
	output, err := peer.Output()
	if err != nil {
		return 0, fmt.Errorf("the peer: %w", err)
	}
	return strconv.ParseFloat(strings.TrimSpace(string(output)), 64)
}
