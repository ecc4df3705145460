// Command wait measures what a user waits for, from transcripts to the report, by running the built program.
//
//	go run ./benchmarks/wait --program bin/mechtrace --model model.mt DATA...
//
// The total is one run with an empty vector cache. A stage is the difference between runs with and without it.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/pflag"
)

var (
	program  = pflag.String("program", "bin/mechtrace", "from `make build`")
	model    = pflag.String("model", "model.mt", "a model with a pretrained encoder, which must be downloaded already")
	backends = pflag.StringSlice("run", []string{"cpu", "cpu-int8", "xla", "auto"}, "the backends")
)

func main() {
	pflag.Parse()
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "seconds\tread\tembed\tload and apply\treport\ttotal")
	for _, name := range *backends {
		stages, err := measure(name)
		if err != nil {
			log.Fatalf("%s: %v", name, err)
		}
		fmt.Fprintf(table, "%s\t%s\n", name, stages)
	}
	table.Flush()
}

func measure(name string) (stages string, err error) {
	folder, err := os.MkdirTemp("", "wait-benchmark")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(folder)
	backend, precision, _ := strings.Cut(name, "-")
	args := slices.Concat([]string{"analyze", "--model", *model, "--backend", backend, "--out", filepath.Join(folder, "results")}, pflag.Args())
	if precision != "" {
		args = append(args, "--encoder-precision", precision)
	}
	median := func(runs int, more ...string) float64 {
		seconds := make([]float64, runs)
		for i := 0; i < runs && err == nil; i++ {
			var messages strings.Builder
			analyze := exec.Command(*program, slices.Concat(args, more)...)
			analyze.Env, analyze.Stderr = append(os.Environ(), "MECHTRACE_CACHE="+folder), &messages
			start := time.Now()
			if err = analyze.Run(); err != nil {
				err = fmt.Errorf("%w\n%s", err, &messages)
			}
			seconds[i] = time.Since(start).Seconds()
		}
		slices.Sort(seconds)
		return seconds[runs/2]
	}
	cold := median(1)
	cached := median(3)
	withoutReport := median(3, "--no-report")
	read := median(3, "--preview")
	return fmt.Sprintf("%.1f\t%.1f\t%.1f\t%.1f\t%.1f", read, cold-cached, withoutReport-read, cached-withoutReport, cold), err
}
