// Command classifier times the published grid of 70 classifier runs beside PyTorch, and lists the
// final losses beside the published table.
//
//	go run ./benchmarks/classifier --python PYTHON
//
// PYTHON must have the packages of requirements.txt.
package main

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/pflag"
	"gonum.org/v1/gonum/floats"

	"github.com/mechtrace/mechtrace/classifier"
	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/metrics"
)

//go:embed torch_grid.py
var peerScript string

const (
	dim            = 128
	publishedSteps = 1000
)

var (
	classCounts = []int{1452, 5, 151, 53, 19, 29, 10, 2}
	// published maps a learning rate to its published final loss.
	published = map[float64]float64{1e-6: 6.2401, 1e-5: 6.1479, 1e-4: 5.2370, 1e-3: 0.0886, 0.5: 0.00967, 2.9: 0.009665}
)

func main() { cli.Main("classifier", run) }

func run(ctx context.Context, console *cli.Console, args []string) error {
	flags := pflag.NewFlagSet("classifier", pflag.ExitOnError)
	python := flags.String("python", "python3", "a Python that has PyTorch")
	backend := flags.String("backend", device.XLA, "the backend to time; PyTorch always runs on the CPU")
	steps := flags.Int("steps", publishedSteps, "steps in each run")
	peerRuns := flags.Int("peer-runs", 70, "how many of the 70 runs PyTorch does; its time is scaled up from fewer, and 0 leaves it out")
	_ = flags.Parse(args) // it exits on an error
	if *steps < 1 || *peerRuns < 0 || *peerRuns > 70 {
		return cli.Usagef("--steps must be positive, and --peer-runs from 0 to 70")
	}
	x, labels := randomTurns()

	start := time.Now()
	d, err := device.Open(device.Options{Backend: *backend})
	if err != nil {
		return err
	}
	var firstStep time.Duration
	_, report, err := classifier.Train(ctx, d, x, dim, labels, len(classCounts), classifier.Options{
		Recipe: classifier.Published, Steps: *steps,
		Progress: func(done, total int) {
			if done == 1 {
				firstStep = time.Since(start)
			}
			console.Progress(d.Name(), done, total)
		},
	})
	if err != nil {
		return err
	}
	seconds := time.Since(start).Seconds()
	console.EndProgress()
	fmt.Fprintf(console.Out, "%d runs of %d steps on %d turns, with %d cores\n", len(report.Runs), *steps, len(labels), runtime.NumCPU())
	fmt.Fprintf(console.Out, "%s: %.1f s, of which %.1f s to load, compile and take the first step\n", d, seconds, firstStep.Seconds())

	var peer []peerRun
	if *peerRuns > 0 {
		if peer, err = runPeer(ctx, *python, x, labels, spread(report.Runs, *peerRuns), *steps); err != nil {
			return err
		}
		fmt.Fprint(console.Out, comparison(peer, len(report.Runs), seconds))
	}
	fmt.Fprint(console.Out, "\n", lossTable(report.Runs, peer, *steps))
	return nil
}

// randomTurns returns unit vectors with the published class counts.
func randomTurns() (x []float32, labels []int) {
	random, row := rand.New(rand.NewPCG(1, 2)), make([]float64, dim)
	for class, count := range classCounts {
		for range count {
			for i := range row {
				row[i] = random.NormFloat64()
			}
			norm := floats.Norm(row, 2)
			for _, v := range row {
				x = append(x, float32(v/norm))
			}
			labels = append(labels, class)
		}
	}
	return x, labels
}

// spread picks n runs evenly over the rates.
func spread(runs []classifier.Run, n int) (picked []classifier.Run) {
	byRate := slices.Clone(runs)
	slices.SortStableFunc(byRate, func(a, b classifier.Run) int { return cmp.Compare(a.Rate, b.Rate) })
	for i := range n {
		run := byRate[i*len(runs)/n]
		picked = append(picked, classifier.Run{Rate: run.Rate, Seed: run.Seed})
	}
	return picked
}

type peerRun struct {
	Peer          string
	Seconds, Rate float64
	Loss          *float64 // nil if it diverged
}

func runPeer(ctx context.Context, python string, x []float32, labels []int, runs []classifier.Run, steps int) ([]peerRun, error) {
	job, err := json.Marshal(map[string]any{"x": x, "labels": labels, "runs": runs, "steps": steps})
	if err != nil {
		return nil, err
	}
	command := exec.CommandContext(ctx, python, "-c", peerScript)
	command.Stdin, command.Stderr = bytes.NewReader(job), os.Stderr
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("running PyTorch with %s: %w; install benchmarks/classifier/requirements.txt, or name another --python", python, err)
	}
	results, decoder := make([]peerRun, len(runs)), json.NewDecoder(bytes.NewReader(output))
	for i := range results {
		if err := decoder.Decode(&results[i]); err != nil {
			return nil, fmt.Errorf("reading PyTorch's results: %w", err)
		}
	}
	return results, nil
}

func comparison(peer []peerRun, runs int, ours float64) string {
	var each []float64
	for _, run := range peer {
		each = append(each, run.Seconds)
	}
	total, scaled := floats.Sum(each)*float64(runs)/float64(len(peer)), ""
	if len(peer) < runs {
		scaled = fmt.Sprintf(", scaled up from %d runs", len(peer))
	}
	return fmt.Sprintf("%s: %.1f s%s (%.2f to %.2f s a run)\nPyTorch takes %.2f times as long\n",
		peer[0].Peer, total, scaled, floats.Min(each), floats.Max(each), total/ours)
}

func lossTable(runs []classifier.Run, peer []peerRun, steps int) metrics.Table {
	ours, theirs := map[float64][]float64{}, map[float64][]float64{}
	for _, run := range runs {
		if !run.Diverged {
			ours[run.Rate] = append(ours[run.Rate], run.FinalLoss)
		}
	}
	for _, run := range peer {
		if run.Loss != nil {
			theirs[run.Rate] = append(theirs[run.Rate], *run.Loss)
		}
	}
	extremes := func(losses []float64) string {
		if len(losses) == 0 {
			return ""
		}
		return fmt.Sprintf("%.6f to %.6f", floats.Min(losses), floats.Max(losses))
	}
	table := metrics.Table{Title: "Final losses over the seeds"}
	table.Add("rate", "mechtrace", "PyTorch", "published")
	for _, rate := range slices.Sorted(maps.Keys(ours)) {
		var want any = ""
		if loss, ok := published[rate]; ok && steps == publishedSteps {
			want = loss
		}
		table.Add(rate, extremes(ours[rate]), extremes(theirs[rate]), want)
	}
	return table
}
