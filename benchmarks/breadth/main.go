// Breadth times every feature through the command, the HTTP API and the Go packages, on studies of several sizes.
//
//	go run ./benchmarks/breadth [--only REGEXP] [--sizes small,usual] [--data DIR --codebook FILE]
//
// Each figure is the wall time of one run. What a feature needs first, such as a model, is made off the clock.
package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"text/tabwriter"

	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/transcript"
)

type settings struct {
	program, encoder, backend, data, codebook string
}

// A row is one feature through one of its ways, with its seconds for each size.
type row struct {
	feature, way string
	run          func(*study)
	seconds      []float64
}

func main() { cli.Main("benchmarks/breadth", run) }

func run(ctx context.Context, console *cli.Console, args []string) (err error) {
	var o settings
	flags := cli.NewFlags("benchmarks/breadth")
	flags.StringVar(&o.program, "program", "", "the mechtrace `FILE` (default: build ./cmd/mechtrace)")
	flags.StringVar(&o.encoder, "encoder", encoder.Builtin, "the encoder's `NAME`; a pretrained one's time swamps the rest")
	flags.StringVar(&o.backend, "backend", "auto", "the backend's `NAME`")
	flags.StringVar(&o.data, "data", "", "a file or `DIR` of labelled transcripts, to time in place of the made-up sizes")
	flags.StringVar(&o.codebook, "codebook", "russ", "the codebook `FILE` of --data")
	only := flags.String("only", "", "time the rows whose \"feature, way\" matches this `REGEXP`")
	names := flags.StringSlice("sizes", []string{"small", "usual", "large", "long"}, "the sizes")
	kept := flags.String("keep", "", "leave the inputs and the results in this new `DIR`")
	if err := cli.Parse(console, flags, "Usage: go run ./benchmarks/breadth [flags]", args); err != nil {
		return err
	}
	defer func() {
		if stopped := recover(); stopped != nil {
			failed, ours := stopped.(failure)
			if !ours {
				panic(stopped)
			}
			err = failed.error
		}
	}()
	rows := rowsMatching(must(regexp.Compile(*only)))
	chosen := slices.DeleteFunc(slices.Clone(sizes), func(s size) bool { return !slices.Contains(*names, s.name) })
	if len(rows) == 0 || len(chosen) != len(*names) {
		return cli.Usagef("--only must match a row, and the sizes are small, usual, large and long")
	}
	if o.data != "" {
		chosen = []size{{name: filepath.Base(o.data), answers: 450, items: 3}}
	}
	folder := *kept
	if folder == "" {
		folder = must(os.MkdirTemp("", "mechtrace-breadth"))
		defer os.RemoveAll(folder)
	}
	if o.program == "" {
		o.program = filepath.Join(folder, "mechtrace.exe")
		execute(exec.CommandContext(ctx, "go", "build", "-o", o.program, "github.com/mechtrace/mechtrace/cmd/mechtrace"))
	}
	var turns []int
	for _, size := range chosen {
		s := newStudy(ctx, o, size, filepath.Join(folder, size.name), must(transcript.LoadCodebook(o.codebook)))
		turns = append(turns, s.turns())
		fmt.Fprintf(console.Out, "%s: %d lessons, %d turns, %d written answers\n", size.name, len(s.conversations), s.turns(), size.answers)
		s.timeEach(rows)
	}
	return printTable(console, rows, chosen, turns)
}

func rowsMatching(pattern *regexp.Regexp) (rows []*row) {
	for _, f := range features() {
		for _, r := range []*row{{f.name, "command", f.command, nil}, {f.name, "API", f.api, nil}, {f.name, "Go", f.library, nil}} {
			if r.run != nil && pattern.MatchString(r.feature+", "+r.way) {
				rows = append(rows, r)
			}
		}
	}
	return rows
}

// printTable gives seconds, and then microseconds a turn. Those fall with size under a fixed cost, and rise where time grows faster than the data.
func printTable(console *cli.Console, rows []*row, sizes []size, turns []int) error {
	table := tabwriter.NewWriter(console.Out, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "\nfeature\tway")
	for _, unit := range []string{"s", "µs a turn"} {
		for _, size := range sizes {
			fmt.Fprintf(table, "\t%s, %s", size.name, unit)
		}
	}
	for _, r := range rows {
		fmt.Fprintf(table, "\n%s\t%s", r.feature, r.way)
		for _, seconds := range r.seconds {
			fmt.Fprintf(table, "\t%.2f", seconds)
		}
		for i, seconds := range r.seconds {
			fmt.Fprintf(table, "\t%.0f", 1e6*seconds/float64(turns[i]))
		}
	}
	fmt.Fprintln(table)
	return table.Flush()
}

// A failure ends the benchmark by a panic, so that the table of features need not pass errors on.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
