package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/pflag"
)

// This file serves the benchmarks, which are one function each and parse their own flags.

// Main runs one with a command's signals and exit codes, and exits.
func Main(name string, body func(ctx context.Context, console *Console, args []string) error) {
	console := NewConsole(os.Stdout, os.Stderr)
	os.Exit(console.run(context.Background(), name, func(ctx context.Context) error { return body(ctx, console, os.Args[1:]) }))
}

// NewFlags returns a flag set that lists its flags in the order in which they were added.
func NewFlags(name string) *pflag.FlagSet {
	flags := pflag.NewFlagSet(name, pflag.ContinueOnError)
	flags.SortFlags = false
	flags.SetOutput(io.Discard)
	return flags
}

// Parse parses the arguments. On --help it prints the introduction and the flags, and returns an error that exits with 0.
func Parse(console *Console, flags *pflag.FlagSet, introduction string, args []string) error {
	err := flags.Parse(args)
	if errors.Is(err, pflag.ErrHelp) {
		fmt.Fprintf(console.Out, "%s\n\nFlags:\n%s", strings.TrimSpace(introduction), flagUsages(flags))
	} else if err != nil {
		return usageError{err}
	}
	return err
}
