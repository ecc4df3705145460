// Command encoder measures how fast turns are embedded, and how long a whole analysis of them takes, beside
// ONNX Runtime and sentence-transformers in the same run. It checks that their vectors agree.
//
//	make build
//	CGO_ENABLED=0 go run ./benchmarks/encoder [--python PYTHON] [--run onnx,analyze] [--turns N] DATA...
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/internal/nn/hub"
	"github.com/mechtrace/mechtrace/internal/nn/kernels"
	"github.com/mechtrace/mechtrace/internal/nn/sentence"
	"github.com/mechtrace/mechtrace/transcript"
)

var (
	name  = pflag.String("encoder", encoder.Default, "a pretrained encoder")
	names = pflag.StringSlice("run", []string{"onnx", "analyze", "cpu", "onnx-int8", "cpu-int8"},
		"the contenders; also analyze-f32, cpu-avx2, cpu-avx2-int8, xla, cuda and torch. The first one's vectors are the reference")
	program     = pflag.String("program", "bin/mechtrace", "the built program, whose default analyze is timed with an empty cache")
	python      = pflag.String("python", "python3", "a Python with requirements.txt installed")
	turns       = pflag.Int("turns", 0, "embed a seeded sample of this many distinct turns (default all)")
	rounds      = pflag.Int("rounds", 1, "run the contenders in turn this often, and give the medians")
	onnxModel   = pflag.String("onnx", "Xenova/all-MiniLM-L6-v2", "the same encoder for ONNX Runtime")
	onnxTokens  = pflag.Int("onnx-tokens", 512, "in a batch of ONNX Runtime, which was fastest with the default")
	inThisChild = pflag.String("child", "", "be this contender; the benchmark passes it to itself")
)

func main() {
	pflag.Parse()
	start := run
	if *inThisChild != "" {
		start = runChild
	}
	if err := start(context.Background(), pflag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "benchmark:", err)
		os.Exit(1)
	}
}

// A job is the folder through which a contender gets its input and returns its vectors.
type job string

func (j job) texts() string   { return filepath.Join(string(j), "texts.json") }
func (j job) ids() string     { return filepath.Join(string(j), "ids.json") }
func (j job) vectors() string { return filepath.Join(string(j), "vectors.npy") }

func run(ctx context.Context, paths []string) error {
	if slices.ContainsFunc(*names, isAnalysis) && (*turns > 0 || *name != encoder.Default || isAnalysis((*names)[0])) {
		return errors.New("analyze takes every turn and the default encoder, and gives no vectors to be the reference; change --run")
	}
	texts, err := readTurns(ctx, paths)
	if err != nil {
		return err
	}
	ids, width, err := tokenize(ctx, texts) // which also downloads the model before any clock starts
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "encoder-benchmark")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	j := job(folder)
	if err := errors.Join(writeJSON(j.texts(), texts), writeJSON(j.ids(), ids)); err != nil {
		return err
	}
	fmt.Printf("%s, %d distinct turns, %d tokens, %d cores with %s\n", *name, len(texts), len(slices.Concat(ids...)), runtime.GOMAXPROCS(0), kernels.Best())

	results := map[string][]result{}
	for range *rounds {
		for _, contender := range *names {
			r, err := j.measure(ctx, contender, len(texts)*width)
			if err != nil {
				return fmt.Errorf("%s: %w", contender, err)
			}
			results[contender] = append(results[contender], r)
		}
	}
	return errors.Join(report(results, ids), timeBuiltin(ctx, texts))
}

func writeJSON(path string, v any) error {
	data, err := json.Marshal(v)
	return errors.Join(err, os.WriteFile(path, data, 0o600))
}

// readTurns leaves out repeats, which mechtrace would skip and the peers would not.
func readTurns(ctx context.Context, paths []string) (texts []string, err error) {
	files, err := transcript.Read(ctx, paths, transcript.Options{})
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		for _, conversation := range file.Conversations {
			for _, turn := range conversation.Turns {
				texts = append(texts, turn.Text)
			}
		}
	}
	if len(texts) == 0 {
		return nil, errors.New("name the transcripts to embed")
	}
	slices.Sort(texts)
	texts = slices.Compact(texts)
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(texts), func(i, j int) { texts[i], texts[j] = texts[j], texts[i] })
	if *turns > 0 {
		texts = texts[:min(*turns, len(texts))]
	}
	return texts, nil
}

func tokenize(ctx context.Context, texts []string) (ids [][]int32, width int, err error) {
	repo, err := hub.Open(*name, hub.Options{})
	if err != nil {
		return nil, 0, err
	}
	model, err := sentence.Open(ctx, repo, func(string) {})
	if err != nil {
		return nil, 0, err
	}
	defer model.Close()
	ids = make([][]int32, len(texts))
	for i, text := range texts {
		tokens, _ := model.Tokenize(text)
		for _, t := range tokens {
			ids[i] = append(ids[i], t.ID)
		}
	}
	return ids, model.Network.Width, nil
}

func timeBuiltin(ctx context.Context, texts []string) error {
	e, err := encoder.Open(ctx, encoder.Builtin, encoder.Options{})
	if err != nil {
		return err
	}
	defer e.Close()
	start := time.Now()
	r, err := e.FitReduction(ctx, texts, 128)
	if err != nil {
		return err
	}
	fitted := time.Now()
	_, _, err = e.Encode(ctx, r, texts)
	fmt.Printf("builtin fits in %.2f s, and encodes %.0f turns a second\n", fitted.Sub(start).Seconds(), float64(len(texts))/time.Since(fitted).Seconds())
	return err
}
