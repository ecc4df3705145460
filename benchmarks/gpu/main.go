// Command gpu is the Go half of gpu_check.py, and prints JSON.
//
//	gpu BACKEND agree FOLDER TINY     holds each job of the workload to cpu, and to its own second run
//	gpu BACKEND embed FOLDER          times the encoder that agree left in FOLDER
//	gpu BACKEND learn                 times the judge
//	gpu BACKEND tune FOLDER           times an epoch of fine-tuning it
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/internal/nn/finetune"
	"github.com/mechtrace/mechtrace/internal/nn/hub"
	"github.com/mechtrace/mechtrace/internal/testing/workload"
)

func main() {
	result, err := run(context.Background(), os.Args[1:])
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(result)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "gpu:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) (any, error) {
	if len(args) < 2 || len(args) != map[string]int{"agree": 4, "embed": 3, "tune": 3, "learn": 2}[args[1]] {
		return nil, errors.New("give BACKEND agree FOLDER TINY, BACKEND embed|tune FOLDER, or BACKEND learn")
	}
	d, err := device.Open(device.Options{Backend: args[0]})
	if err != nil {
		return nil, err
	}
	switch args[1] {
	case "agree":
		return agree(ctx, d, args[2], args[3])
	case "tune":
		return timeFineTuning(ctx, d, args[2])
	case "learn":
		return timeJudge(ctx, d)
	}
	return timeEncoder(ctx, d, args[2])
}

type agreement struct {
	Job        string  `json:"job"`
	Numbers    int     `json:"numbers"`
	Difference float64 `json:"largest_difference_from_cpu"`
	Tolerance  float64 `json:"tolerance"`
	SameBits   bool    `json:"same_bits_twice"`
	Error      string  `json:"error,omitempty"`
	Passed     bool    `json:"passed"`
}

func agree(ctx context.Context, d *device.Device, folder, tiny string) ([]agreement, error) {
	jobs, err := workload.Jobs(folder, tiny)
	reference, failed := device.Open(device.Options{Backend: device.CPU})
	if err := errors.Join(err, failed); err != nil {
		return nil, err
	}
	all := make([]agreement, len(jobs))
	for i, job := range jobs {
		var runs [3][]float64
		var faults [3]error
		var group sync.WaitGroup
		for k, on := range []*device.Device{reference, d, d} {
			group.Go(func() { runs[k], faults[k] = job.Run(ctx, on) })
		}
		group.Wait()
		all[i] = compare(job, runs[0], runs[1], runs[2], errors.Join(faults[:]...))
	}
	return all, nil
}

func compare(job workload.Job, want, got, again []float64, err error) agreement {
	a := agreement{Job: job.Name, Numbers: len(want), Tolerance: job.Tolerance, SameBits: slices.Equal(got, again)}
	if err == nil && (len(want) == 0 || len(got) != len(want) || slices.ContainsFunc(slices.Concat(got, want), math.IsNaN)) {
		err = errors.New("some results are missing or NaN")
	}
	if err != nil {
		a.Error = err.Error()
		return a
	}
	for i := range want {
		a.Difference = max(a.Difference, math.Abs(got[i]-want[i]))
	}
	a.Passed = a.SameBits && a.Difference <= job.Tolerance
	return a
}

// timeEncoder leaves the texts in folder for the peer. Its first time includes loading and compiling.
func timeEncoder(ctx context.Context, d *device.Device, folder string) (any, error) {
	texts := workload.Texts(400)
	if d.Name() == device.CUDA {
		texts = workload.Texts(100_000)
	}
	listed, err := json.Marshal(texts)
	if err := errors.Join(err, os.WriteFile(filepath.Join(folder, "texts.json"), listed, 0o600)); err != nil {
		return nil, err
	}
	start := time.Now()
	e, err := encoder.Open(ctx, filepath.Join(folder, "minilm"), encoder.Options{Device: d, NoCache: true})
	if err != nil {
		return nil, err
	}
	defer e.Close()
	result := map[string]any{"texts": len(texts)}
	for _, name := range []string{"seconds", "compiled_seconds"} {
		vectors, stats, err := e.Embed(ctx, texts)
		if err != nil {
			return nil, err
		}
		if stats.Cached > 0 {
			return nil, errors.New("vectors were remembered, so the time would be wrong")
		}
		result[name], result["first_vector"], start = time.Since(start).Seconds(), vectors[:e.Width()], time.Now()
	}
	return result, nil
}

// timeFineTuning leaves the examples in folder for the peer. Its compiled time leaves out the first step.
func timeFineTuning(ctx context.Context, d *device.Device, folder string) (any, error) {
	examples := workload.Examples(100)
	if d.Name() == device.CUDA {
		examples = workload.Examples(12_000)
	}
	listed, err := json.Marshal(examples)
	if err := errors.Join(err, os.WriteFile(filepath.Join(folder, "examples.json"), listed, 0o600)); err != nil {
		return nil, err
	}
	start := time.Now()
	base, err := finetune.Open(ctx, filepath.Join(folder, "minilm"), hub.Options{})
	if err != nil {
		return nil, err
	}
	defer base.Close()
	var ends []time.Time // of the steps
	if _, err := base.Train(ctx, d, examples, finetune.Options{Epochs: 1, Progress: func(int, int) { ends = append(ends, time.Now()) }}); err != nil {
		return nil, err
	}
	steps := float64(len(ends))
	return map[string]any{
		"turns": len(examples), "seconds": time.Since(start).Seconds(),
		"compiled_seconds": ends[len(ends)-1].Sub(ends[0]).Seconds() * steps / (steps - 1),
	}, nil
}
