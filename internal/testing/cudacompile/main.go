//go:build cudacompile

// Command cudacompile compiles every program of the product for an H100, with the real plugin and no card.
// scripts/cuda-compile runs it.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"text/tabwriter"

	"golang.org/x/sync/errgroup"

	"github.com/mechtrace/mechtrace/internal/graphs"
)

const roundLimit = 16e9 // bytes

func main() {
	if err := run(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "cuda-compile:", err)
		os.Exit(1)
	}
}

func run(plugin string) error {
	folder, err := os.MkdirTemp("", "cuda-compile")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	programs, err := capture(context.Background(), folder)
	if err != nil {
		return err
	}
	flags, err := graphs.CUDAFlags(`--xla_dump_hlo_as_text --xla_dump_to="`+folder+`"`, plugin)
	if err != nil {
		return err
	}
	os.Setenv("XLA_FLAGS", flags)
	if err := openCompiler(plugin); err != nil {
		return err
	}
	results := make([]result, len(programs))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, p := range programs {
		group.Go(func() error {
			results[i] = inspect(p, fmt.Sprint("program", i), folder)
			return nil
		})
	}
	return errors.Join(group.Wait(), report(programs, results), checkCovered(programs))
}

type result struct {
	kernels, products, loops int
	bytes                    int64
	fault                    error
}

// inspect compiles a program under a name of its own, by which it finds what XLA made of it.
func inspect(p program, name, dumps string) (r result) {
	if r.bytes, r.fault = compile(strings.Replace(p.text, "@"+p.name, "@"+name, 1)); r.fault != nil {
		return result{fault: graphs.Explain(r.fault)}
	}
	files, _ := filepath.Glob(filepath.Join(dumps, "*."+name+".*gpu_after_optimizations.txt"))
	if len(files) != 1 {
		return result{fault: errors.New("XLA did not write out the optimised program")}
	}
	optimised, err := os.ReadFile(files[0])
	r.fault = err
	for line := range strings.Lines(string(optimised)) {
		switch {
		case strings.Contains(line, " fusion("):
			r.kernels++
		case strings.Contains(line, " while("):
			if r.loops++; !strings.Contains(line, "known_trip_count") {
				r.fault = errors.New("a loop of unknown length waits for the host at each step")
			}
		case strings.Contains(line, `custom_call_target="__cublas`), strings.Contains(line, " dot("):
			r.products++
			exact := strings.Contains(line, `"operand_precision":["HIGHEST","HIGHEST"]`) || strings.Contains(line, "operand_precision={highest,highest}")
			if strings.HasPrefix(p.job, "engine") && strings.Contains(line, "f32[") && !exact {
				r.fault = errors.New("a float32 product may run in TF32")
			}
		}
	}
	return r
}

func report(programs []program, results []result) (faults error) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "job\tprogram\tkernels\tproducts\tloops\tMB")
	var round float64
	for i, p := range programs {
		r := results[i]
		fmt.Fprintf(table, "%s\t%s\t%d\t%d\t%d\t%.1f\n", p.job, p.name, r.kernels, r.products, r.loops, float64(r.bytes)/1e6)
		if r.fault != nil {
			faults = errors.Join(faults, fmt.Errorf("%s: %s: %w", p.job, p.name, r.fault))
		}
		if p.job == millionTurns {
			round += float64(r.bytes)
		}
	}
	table.Flush()
	// Every array of a round is some program's input or output, so the sum over its programs is a bound.
	fmt.Printf("\n%d programs for an H100. A round of a million turns needs at most %.1f GB.\n", len(programs), round/1e9)
	if round > roundLimit || round == 0 {
		faults = errors.Join(faults, fmt.Errorf("a round of a million turns must compile, and need at most %.0f GB", roundLimit/1e9))
	}
	return faults
}
