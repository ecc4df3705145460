//go:build unix

// Command scorer times training epochs of both scoring models beside PyTorch, on made-up answers,
// and measures peak memory. It fails if an epoch takes over 1.25 times PyTorch's, or memory passes 6 GB.
//
//	go run ./benchmarks/scorer --python PYTHON [CASE...]
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/scorer"
)

const (
	slowest   = 1.25
	mostBytes = 6e9
	miniLM    = "sentence-transformers/all-MiniLM-L6-v2"
)

// workload's answers have log-normal lengths around a median, with the spread of real short answers.
type workload struct {
	name, model            string
	answers, words, epochs int
	spread                 float64
	memoryOnly             bool
}

var workloads = []workload{
	{"rnn-short", "rnn", 640, 10, 6, 0.5, false},
	{"rnn", "rnn", 320, 45, 6, 0.5, false},
	{"minilm-short", miniLM, 96, 10, 10, 0.5, false},
	{"minilm", miniLM, 32, 45, 6, 0.5, false},
	{"bert-base", scorer.DefaultEncoder, 32, 25, 3, 0.5, false},
	{"bert-base-longest", scorer.DefaultEncoder, 16, 510, 1, 0, true},
}

func main() { cli.Main("scorer", run) }

func run(ctx context.Context, console *cli.Console, args []string) error {
	flags := cli.NewFlags("scorer")
	python := flags.String("python", "python3", "a Python with benchmarks/scorer/requirements.txt")
	backend := flags.String("backend", "xla", "mechtrace's backend; PyTorch runs on the CPU")
	child := flags.Bool("child", false, "train once, with the peer's arguments")
	flags.Lookup("child").Hidden = true
	if err := cli.Parse(console, flags, "Usage, from the repository's root: go run ./benchmarks/scorer [flags] [CASE...]", args); err != nil {
		return err
	}
	if *child {
		return train(ctx, console, *backend, flags.Args())
	}
	for _, name := range flags.Args() {
		if !slices.ContainsFunc(workloads, func(w workload) bool { return w.name == name }) {
			return cli.Usagef("there is no case %q", name)
		}
	}
	fmt.Fprintln(console.Out, "| case | answers | median words | epoch, s | PyTorch, s | ratio | first epoch, s | PyTorch's first, s | peak GB | PyTorch's, GB |")
	fmt.Fprintln(console.Out, strings.Repeat("|---", 10)+"|")
	var missed error
	for _, w := range workloads {
		if flags.NArg() > 0 && !slices.Contains(flags.Args(), w.name) {
			continue
		}
		ours, peer, err := w.measure(ctx, *python, *backend)
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		console.Info("%s: epochs of %.2f s; PyTorch %.2f s", w.name, ours.epochs, peer.epochs)
		times := fmt.Sprintf("| | | %.1f | | %.2f | ", ours.epochs[0], ours.bytes/1e9)
		if !w.memoryOnly {
			ratio := ours.typical() / peer.typical()
			times = fmt.Sprintf("%.2f | %.2f | %.2f | %.1f | %.1f | %.2f | %.2f ",
				ours.typical(), peer.typical(), ratio, ours.epochs[0], peer.epochs[0], ours.bytes/1e9, peer.bytes/1e9)
			if ratio > slowest {
				missed = errors.Join(missed, fmt.Errorf("%s takes %.2f times as long as PyTorch", w.name, ratio))
			}
		}
		fmt.Fprintf(console.Out, "| %s | %d | %d | %s|\n", w.name, w.answers, w.words, times)
		if ours.bytes > mostBytes {
			missed = errors.Join(missed, fmt.Errorf("%s takes %.1f GB", w.name, ours.bytes/1e9))
		}
	}
	return missed
}

type result struct {
	epochs []float64 // seconds
	bytes  float64
}

// typical is the median epoch after the first, in which most compiling is done.
func (r result) typical() float64 {
	later := slices.Sorted(slices.Values(r.epochs[1:]))
	return (later[(len(later)-1)/2] + later[len(later)/2]) / 2
}

// measure runs each side in a process of its own. PyTorch's GRU runs padded and packed, and the faster counts.
func (w workload) measure(ctx context.Context, python, backend string) (ours, peer result, err error) {
	folder, err := os.MkdirTemp("", "scorer-benchmark")
	if err != nil {
		return ours, peer, err
	}
	defer os.RemoveAll(folder)
	path, epochs := filepath.Join(folder, "answers.csv"), strconv.Itoa(w.epochs)
	if err := os.WriteFile(path, w.table(), 0o600); err != nil {
		return ours, peer, err
	}
	self, err := os.Executable()
	if err == nil {
		ours, err = timeProcess(ctx, self, "--child", "--backend", backend, path, epochs, w.model)
	}
	if err != nil || w.memoryOnly {
		return ours, peer, err
	}
	const script = "benchmarks/scorer/scorer_peer.py"
	if peer, err = timeProcess(ctx, python, script, path, epochs, w.model); err != nil || w.model != "rnn" {
		return ours, peer, err
	}
	packed, err := timeProcess(ctx, python, script, path, epochs, "rnn-packed")
	if err == nil && packed.typical() < peer.typical() {
		peer = packed
	}
	return ours, peer, err
}

// table uses words that are one token to every tokenizer here.
func (w workload) table() []byte {
	words := strings.Fields(`the a of and to in is it because when so then more less heat cold water air gas light energy
		moves rises falls faster slower sun plant grows current bulb battery path open closed force speed time up down`)
	random, text := rand.New(rand.NewPCG(1, 1)), []byte("score,text\n")
	for i := range w.answers {
		text = fmt.Appendf(text, "%d,", i%5)
		for range max(1, int(float64(w.words)*math.Exp(w.spread*random.NormFloat64()))) {
			text = append(text, words[random.IntN(len(words))]+" "...)
		}
		text = append(text, '\n')
	}
	return text
}

func timeProcess(ctx context.Context, program string, args ...string) (r result, err error) {
	command := exec.CommandContext(ctx, program, args...)
	output, err := command.Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		return r, fmt.Errorf("%s: %w: %s", program, err, exit.Stderr)
	} else if err != nil {
		return r, err
	}
	if r.bytes = float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss); runtime.GOOS != "darwin" {
		r.bytes *= 1024
	}
	return r, json.Unmarshal(output, &r.epochs)
}

// train is the peer's counterpart, through the public API. Its first epoch includes loading the encoder.
func train(ctx context.Context, console *cli.Console, backend string, args []string) (err error) {
	o := scorer.Options{Settings: scorer.Settings{NoTuning: true}}
	if args[2] != "rnn" {
		o.Kind, o.Encoder = scorer.Transformer, args[2]
	}
	if o.Epochs, err = strconv.Atoi(args[1]); err != nil {
		return err
	}
	if o.Device, err = device.Open(device.Options{Backend: backend}); err != nil {
		return err
	}
	answers, err := scorer.ReadFiles(args[:1], scorer.ReadOptions{})
	if err != nil {
		return err
	}
	var seconds []float64
	start := time.Now()
	o.Progress = func(stage string, done, total int) {
		if stage == "fitting" && done%(total/o.Epochs) == 0 {
			seconds, start = append(seconds, time.Since(start).Seconds()), time.Now()
		}
	}
	if _, err := scorer.Fit(ctx, answers, o); err != nil {
		return err
	}
	return json.NewEncoder(console.Out).Encode(seconds)
}
