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
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/testing/synthetic"
	"github.com/mechtrace/mechtrace/pipeline"
)

func main() { cli.Main("scale", run) }

func run(ctx context.Context, console *cli.Console, args []string) error {
	flags := cli.NewFlags("scale")
	large := flags.Int("turns", 10_000_000, "of the streamed run")
	small := flags.Int("in-memory-turns", 1_000_000, "of the run in memory")
	repeats := flags.Int("repeats", 3, "of the run in memory, before the streamed run and again after it")
	fileTurns := flags.Int("file-turns", 0, "in each CSV file; 0 puts all in one, the hardest case")
	memory := flags.String("memory", "2GiB", "of the streamed run")
	rounds := flags.Int("rounds", 15, "after round 0")
	backend := flags.String("backend", "xla", "to train on")
	feedback := flags.String("feedback", "human", "to train with")
	work := flags.String("work", "", "a folder in which the data is kept for the next run (default a temporary one)")
	if err := cli.Parse(console, flags, "scale compares streamed training with training in memory.", args); err != nil {
		return err
	}
	if *repeats < 1 {
		return cli.Usagef("--repeats must be at least 1")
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
	timed := func(name string, turns int, extra ...string) (measurement, error) {
		data, err := corpus(*work, turns, *fileTurns)
		if err != nil {
			return measurement{}, err
		}
		m, err := measure(exec.CommandContext(ctx, train, slices.Concat(data, common, extra)...), turns)
		if err == nil {
			fmt.Fprintf(console.Out, "%-10s %9d turns: %6.1f s in all, %6.1f s fitting, %5.2f µs a turn, peak %.2f GB\n",
				name, turns, m.seconds, m.report.Seconds.Fit, 1e6*m.perTurn, m.peakBytes/1e9)
		}
		return m, err
	}
	// A shared machine's speed drifts, so the short runs stand on both sides of the long one.
	var streamed measurement
	var inMemory []float64
	for i := range 2 * *repeats {
		if i == *repeats {
			var err error
			if streamed, err = timed("streamed", *large, "--memory", *memory); err != nil {
				return err
			}
		}
		m, err := timed("in memory", *small)
		if err != nil {
			return err
		}
		inMemory = append(inMemory, m.perTurn)
	}
	slices.Sort(inMemory)
	median := (inMemory[*repeats-1] + inMemory[*repeats]) / 2
	fmt.Fprintf(console.Out, "streamed over in memory, for each turn: %.2f over the median run, %.2f over the fastest\n",
		streamed.perTurn/median, streamed.perTurn/inMemory[0])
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
	report                      pipeline.TrainReport
	seconds, perTurn, peakBytes float64
}

func measure(train *exec.Cmd, turns int) (m measurement, err error) {
	train.Stderr = os.Stderr
	started := time.Now()
	printed, err := train.Output()
	if err != nil {
		return m, fmt.Errorf("train: %w", err)
	}
	m.seconds = time.Since(started).Seconds()
	m.perTurn = m.seconds / float64(turns)
	if m.peakBytes = float64(train.ProcessState.SysUsage().(*syscall.Rusage).Maxrss); runtime.GOOS != "darwin" {
		m.peakBytes *= 1024
	}
	return m, json.Unmarshal(printed, &m.report)
}
