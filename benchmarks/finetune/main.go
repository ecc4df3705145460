//go:build unix

// Command finetune times an epoch of fine-tuning beside PyTorch's on the built-in example's turns, measures peak
// memory, and compares the gradients. It fails if the epoch takes over 0.7 of PyTorch's time,
// passes 3 GB, or a gradient is off by 1e-4.
//
//	go run ./benchmarks/finetune --python PYTHON
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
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
	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/nn/finetune"
	"github.com/mechtrace/mechtrace/internal/nn/hub"
	"github.com/mechtrace/mechtrace/internal/nn/weights"
	"github.com/mechtrace/mechtrace/pipeline"
)

const (
	peer      = "benchmarks/finetune/finetune_peer.py"
	mostBytes = 3e9
	mostRatio = 0.7
	tolerance = 1e-4
	targets   = 4
)

func main() { cli.Main("finetune", run) }

type benchmark struct {
	*cli.Console
	python, folder string
	device         *device.Device
	products       finetune.Products
	base           *finetune.Base
}

func run(ctx context.Context, console *cli.Console, args []string) (err error) {
	b, flags := benchmark{Console: console}, cli.NewFlags("finetune")
	flags.StringVar(&b.python, "python", "python3", "a Python with benchmarks/finetune/requirements.txt")
	backend := flags.String("backend", device.Auto, "mechtrace's backend; PyTorch runs on the CPU")
	turns := flags.Int("turns", 1200, "in the epoch; 0 compares only the gradients")
	rounds := flags.Int("rounds", 3, "times that each side takes its turn; the medians count")
	exact := flags.Bool("float32", false, "use products that are all float32, as PyTorch's are")
	checked := flags.Int("gradient-turns", 24, "whose gradients are compared; 0 only times the epoch")
	if err := cli.Parse(console, flags, "Usage, from the repository's root: go run ./benchmarks/finetune [flags]", args); err != nil {
		return err
	}
	if *exact {
		b.products = finetune.Float32
	}
	if b.device, err = device.Open(device.Options{Backend: *backend}); err != nil {
		return err
	}
	if b.base, err = finetune.Open(ctx, encoder.Default, hub.Options{}); err != nil {
		return err
	}
	defer b.base.Close()
	if b.folder, err = os.MkdirTemp("", "finetune-benchmark"); err != nil {
		return err
	}
	defer os.RemoveAll(b.folder)
	examples, err := exampleTurns()
	if err != nil {
		return err
	}
	if *turns > 0 {
		err = b.timeEpoch(ctx, examples[:min(*turns, len(examples))], max(*rounds, 1))
	}
	if *checked > 0 {
		err = errors.Join(err, b.compareGradients(ctx, examples[:min(*checked, len(examples))]))
	}
	return err
}

// exampleTurns makes up who spoke, which changes no work.
func exampleTurns() (examples []finetune.Example, err error) {
	data, err := pipeline.Example()
	for _, c := range data.Conversations {
		for t, turn := range c.Turns[1:] {
			e := finetune.Example{Previous: c.Turns[t].Text, Text: turn.Text, After: finetune.Speaker(t % 4), Teacher: t%3 == 0}
			e.Targets = make([]int8, targets)
			e.Targets[(t+1)%targets], e.Targets[t%targets] = finetune.Missing, int8(min(turn.Label(), 1))
			examples = append(examples, e)
		}
	}
	return examples, err
}

func (b benchmark) runPeer(ctx context.Context, examples []finetune.Example, more ...string) (output string, bytes float64, err error) {
	path := filepath.Join(b.folder, "examples.json")
	listed, err := json.Marshal(examples)
	if err := errors.Join(err, os.WriteFile(path, listed, 0o600)); err != nil {
		return "", 0, err
	}
	var complaints strings.Builder
	command := exec.CommandContext(ctx, b.python, append([]string{peer, encoder.Default, path}, more...)...)
	command.Stderr = &complaints
	printed, err := command.Output()
	if err != nil {
		return "", 0, fmt.Errorf("%s: %w: %s", peer, err, &complaints)
	}
	return strings.TrimSpace(string(printed)), peakBytes(command.ProcessState.SysUsage().(*syscall.Rusage)), nil
}

func peakBytes(usage *syscall.Rusage) float64 {
	if runtime.GOOS == "darwin" {
		return float64(usage.Maxrss)
	}
	return 1024 * float64(usage.Maxrss)
}

func (b benchmark) timeEpoch(ctx context.Context, examples []finetune.Example, rounds int) error {
	var ours, theirs []float64
	var peerBytes float64
	var usage syscall.Rusage
	for round := range rounds {
		printed, bytes, err := b.runPeer(ctx, examples)
		if err != nil {
			return err
		}
		peerSeconds, err := strconv.ParseFloat(printed, 64)
		if err != nil {
			return err
		}
		seconds, before, err := b.epoch(ctx, examples)
		if err == nil && round == 0 { // later rounds would count the garbage of earlier ones
			peerBytes, err = bytes, syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
		}
		if err != nil {
			return err
		}
		fmt.Fprintf(b.Out, "%.1f s, PyTorch %.1f s; reading and compiling, once: %.1f s\n", seconds, peerSeconds, before)
		ours, theirs = append(ours, seconds), append(theirs, peerSeconds)
	}
	slices.Sort(ours)
	slices.Sort(theirs)
	seconds, peerSeconds := ours[rounds/2], theirs[rounds/2]
	fmt.Fprintf(b.Out, "an epoch of %d turns on %s: %.1f s, PyTorch %.1f s, ratio %.2f\npeak memory: %.2f GB, PyTorch %.2f GB\n",
		len(examples), finetune.Options{Products: b.products}.Where(b.device), seconds, peerSeconds, seconds/peerSeconds, peakBytes(&usage)/1e9, peerBytes/1e9)
	if seconds > mostRatio*peerSeconds || peakBytes(&usage) > mostBytes {
		return fmt.Errorf("the epoch takes over %g of PyTorch's time, or over 3 GB", mostRatio)
	}
	return nil
}

func (b benchmark) epoch(ctx context.Context, examples []finetune.Example) (seconds, before float64, err error) {
	var ends []time.Time // of the steps
	start := time.Now()
	_, err = b.base.Train(ctx, b.device, examples, finetune.Options{Epochs: 1, Products: b.products, Progress: func(int, int) { ends = append(ends, time.Now()) }})
	if err != nil {
		return 0, 0, err
	}
	if len(ends) < 2 {
		return 0, 0, cli.Usagef("--turns gives too few steps to time")
	}
	// The first step's time, which is not known apart from compiling, is taken to be the mean.
	steps := float64(len(ends))
	seconds = ends[len(ends)-1].Sub(ends[0]).Seconds() * steps / (steps - 1)
	return seconds, ends[len(ends)-1].Sub(start).Seconds() - seconds, nil
}

func (b benchmark) compareGradients(ctx context.Context, examples []finetune.Example) error {
	path := filepath.Join(b.folder, "reference.safetensors")
	if _, _, err := b.runPeer(ctx, examples, "--reference", path); err != nil {
		return err
	}
	file, err := weights.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	start, err := file.ReadUnder("weights/")
	want, failed := file.ReadUnder("gradients/")
	if err := errors.Join(err, failed); err != nil {
		return err
	}
	got, err := b.base.Gradients(ctx, b.device, &finetune.Model{Targets: targets, Weights: start}, examples, b.products)
	if err != nil {
		return err
	}
	count, largest, worst := 0, 0.0, 0.0
	for name, gradient := range got {
		for i, v := range gradient {
			count, largest, worst = count+1, max(largest, math.Abs(float64(v))), max(worst, math.Abs(float64(v-want[name][i])))
		}
	}
	fmt.Fprintf(b.Out, "%d gradients of up to %.2g differ from PyTorch's by at most %.2g\n", count, largest, worst)
	if !(worst <= tolerance) || len(got) != len(want) {
		return errors.New("the gradients differ")
	}
	return nil
}
