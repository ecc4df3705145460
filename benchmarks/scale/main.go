//go:build unix

// Scale times `train --memory` on a corpus far larger than that, beside a run in memory, and reports the peak
// resident memory of each. Run it from the repository's root. At full size it needs 12 GB of free disk.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/synthetic"
	"github.com/mechtrace/mechtrace/pipeline"
)

func main() { cli.Main("scale", run) }

func run(ctx context.Context, console *cli.Console, args []string) error {
	flags := cli.NewFlags("scale")
	large := flags.Int("turns", 10_000_000, "of the streamed run")
	small := flags.Int("in-memory-turns", 1_000_000, "of the run in memory")
	fileTurns := flags.Int("file-turns", 0, "in each CSV file; 0 puts all in one, the hardest case")
	memory := flags.String("memory", "2GiB", "of the streamed run")
	rounds := flags.Int("rounds", 15, "after round 0")
	backend := flags.String("backend", "xla", "to train on")
	feedback := flags.String("feedback", "human", "to train with")
	work := flags.String("work", "", "a folder in which the data is kept for the next run (default a temporary one)")
	if err := cli.Parse(console, flags, "scale compares streamed training with training in memory.", args); err != nil {
		return err
	}
	if *work == "" {
		folder, err := os.MkdirTemp("", "mechtrace-scale-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(folder)
		*work = folder
	}
	train := filepath.Join(*work, "train")
	if text, err := exec.CommandContext(ctx, "go", "build", "-o", train, "./cmd/train").CombinedOutput(); err != nil {
		return fmt.Errorf("building train: %w: %s", err, text)
	}
	common := []string{"--json", "--backend", *backend, "--feedback", *feedback, "--rounds", strconv.Itoa(*rounds), "--out", filepath.Join(*work, "model.mt")}
	var results []measurement
	for i, extra := range [][]string{nil, {"--memory", *memory}} {
		turns := []int{*small, *large}[i]
		data, err := corpus(*work, turns, *fileTurns)
		if err != nil {
			return err
		}
		m, err := measure(exec.CommandContext(ctx, train, append(append(data, common...), extra...)...))
		if err != nil {
			return err
		}
		fmt.Fprintf(console.Out, "%-10s %9d turns: %6.1f s in all, %6.1f s fitting, %5.2f µs a turn, peak %.2f GB\n",
			[]string{"in memory", "streamed"}[i], turns, m.seconds, m.report.Seconds.Fit, 1e6*m.seconds/float64(turns), m.peakBytes/1e9)
		results = append(results, m)
	}
	sizes := float64(*large) / float64(*small)
	fmt.Fprintf(console.Out, "streamed over in memory, for each turn: %.2f in all, %.2f fitting\n",
		results[1].seconds/results[0].seconds/sizes, results[1].report.Seconds.Fit/results[0].report.Seconds.Fit/sizes)
	return nil
}

// corpus returns train's arguments for data of that size, which it makes unless it is there.
func corpus(work string, turns, fileTurns int) (args []string, err error) {
	folder := filepath.Join(work, fmt.Sprintf("%d-by-%d", turns, fileTurns))
	data, vectors := filepath.Join(folder, "data"), filepath.Join(folder, "vectors.npy")
	if _, err = os.Stat(vectors); err != nil {
		data, vectors, err = synthetic.Corpus{Turns: turns, MeanLength: 400, Dim: 128, FileTurns: fileTurns}.Write(folder)
	}
	return []string{data, "--embeddings", vectors}, err
}

type measurement struct {
	report             pipeline.TrainReport
	seconds, peakBytes float64
}

func measure(train *exec.Cmd) (m measurement, err error) {
	train.Stderr = os.Stderr
	started := time.Now()
	printed, err := train.Output()
	if err != nil {
		return m, fmt.Errorf("train: %w", err)
	}
	m.seconds = time.Since(started).Seconds()
	if m.peakBytes = float64(train.ProcessState.SysUsage().(*syscall.Rusage).Maxrss); runtime.GOOS != "darwin" {
		m.peakBytes *= 1024
	}
	return m, json.Unmarshal(printed, &m.report)
}
