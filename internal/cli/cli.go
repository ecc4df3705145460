// Package cli holds what the commands share: signals, exit codes, flags and the console.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/pflag"
)

// Command is the body of a command. It gets the arguments after the program's name.
type Command func(ctx context.Context, console *Console, args []string) error

// Main runs a command as a program of its own, and exits.
func Main(name string, run Command) {
	os.Exit(Execute(NewConsole(os.Stdout, os.Stderr), name, run, os.Args[1:]))
}

// Execute runs a command and returns its exit code: 0 on success, 1 on bad input or a failed run, 2 on bad usage.
// The first Ctrl-C or SIGTERM cancels the context, and a second ends the process at once.
func Execute(console *Console, name string, run Command, args []string) int {
	if slices.Equal(args, []string{"--version"}) {
		fmt.Fprintln(console.Out, Version())
		return 0
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	return console.Report(name, Guard(func() error { return run(ctx, console, args) }))
}

// Guard turns a panic of run into an error.
func Guard(run func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			if os.Getenv("MECHTRACE_DEBUG") != "" {
				panic(p)
			}
			err = fmt.Errorf("internal error: %v; please report it, with the output under MECHTRACE_DEBUG=1", p)
		}
	}()
	return run()
}

// Report prints how a command ended and returns its exit code.
func (c *Console) Report(name string, err error) int {
	c.EndProgress()
	switch {
	case err == nil, errors.Is(err, pflag.ErrHelp):
		return 0
	case errors.As(err, new(usageError)):
		c.Info("%s: %v (see `%s --help`)", name, err, name)
		return 2
	case errors.Is(err, context.Canceled) && !errors.As(err, new(Stopped)):
		c.Info("%s: stopped before the end; nothing was left half-written", name)
	default:
		c.Info("%s: %v", name, err)
	}
	return 1
}

// Stopped is the error of an interrupted run that can tell the user how to go on.
type Stopped struct{ Advice string }

func (s Stopped) Error() string { return "stopped; " + s.Advice }

type usageError struct{ error }

// Usagef returns an error that makes the command exit with 2.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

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
		const switchValues = "[=true|false]" // noise to someone who only turns a switch on
		usages := strings.ReplaceAll(flags.FlagUsagesWrapped(110), switchValues, strings.Repeat(" ", len(switchValues)))
		fmt.Fprintf(console.Out, "%s\n\nFlags:\n%s", console.Usage(strings.TrimSpace(introduction)), usages)
		return helpShown{flags}
	}
	if err != nil {
		return usageError{err}
	}
	return nil
}

// Choice adds a flag that takes one of a few words. Its default is what *target holds.
func Choice(flags *pflag.FlagSet, target *string, name, usage string, choices ...string) {
	flags.Var(choice{target, choices}, name, usage)
}

type choice struct {
	target  *string
	choices []string
}

func (c choice) String() string { return *c.target }
func (c choice) Type() string   { return strings.Join(c.choices, "|") }

func (c choice) Set(value string) error {
	if !slices.Contains(c.choices, value) {
		return fmt.Errorf("choose one of %s", strings.Join(c.choices, ", "))
	}
	*c.target = value
	return nil
}

// Needs refuses the first flag of a pair without the second.
func Needs(flags *pflag.FlagSet, pairs [][2]string) error {
	for _, pair := range pairs {
		if flags.Changed(pair[0]) && !flags.Changed(pair[1]) {
			return Usagef("--%s needs --%s", pair[0], pair[1])
		}
	}
	return nil
}

// Excludes refuses a flag beside any of those listed for it, one of which would otherwise be ignored.
func Excludes(flags *pflag.FlagSet, others map[string][]string) error {
	for _, flag := range slices.Sorted(maps.Keys(others)) {
		for _, other := range others[flag] {
			if flags.Changed(flag) && flags.Changed(other) {
				return Usagef("--%s does not go with --%s", flag, other)
			}
		}
	}
	return nil
}
