// Package cli holds what the commands share: signals, exit codes, flags and the console.
// Each command is declared in one file of its own folder, and package program joins them.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mechtrace/mechtrace/internal/setting"
)

// Standalone runs a command as a program of its own, and exits.
func Standalone(declare func(*Console) *cobra.Command) {
	console := NewConsole(os.Stdout, os.Stderr)
	root := declare(console)
	root.CompletionOptions.DisableDefaultCmd = true // "completion" may be a folder of data
	os.Exit(Execute(context.Background(), console, root, os.Args[1:]))
}

// Execute runs the command that the arguments name, and returns its exit code: 0 on success, 1 on bad input or a failed
// run, 2 on bad usage. The first Ctrl-C or SIGTERM cancels the context, and a second ends the process at once.
func Execute(ctx context.Context, console *Console, root *cobra.Command, args []string) int {
	cobra.MousetrapHelpText = "" // or cobra would refuse a double click on Windows
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetArgs(append([]string{}, args...)) // nil would stand for the process's own
	root.SetOut(console.Out)
	root.SetHelpFunc(printHelp)
	root.SetVersionTemplate("{{.Version}}\n")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if words := cmd.Flags().Args(); cmd.HasSubCommands() && len(words) > 0 {
			return cmd.ValidateArgs(words) // The flag may be right, and the command mistyped.
		}
		return usageError{err}
	})
	if root.HasSubCommands() {
		root.SetHelpCommand(&cobra.Command{Use: "help [COMMAND]", Short: "print a command's help", RunE: helpOn})
	}
	prepare(root, len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd))
	named, _, _ := root.Find(args)
	return console.run(ctx, named.CommandPath(), root.ExecuteContext)
}

// prepare gives a tree of commands what they all do alike.
func prepare(cmd *cobra.Command, completing bool) {
	cmd.Version, cmd.Flags().SortFlags = Version(), false
	cmd.Flags().BoolP("help", "h", false, "print this help")
	cmd.Flags().Bool("version", false, "print the version")
	if check := cmd.Args; check != nil {
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			if err := check(cmd, args); err != nil {
				return usageError{err}
			}
			return nil
		}
	}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if completing {
			_, usage := pflag.UnquoteUsage(flag)
			flag.Usage, _, _ = strings.Cut(usage, ". ")
		}
		if c, is := flag.Value.(choice); is {
			cmd.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(c.choices, cobra.ShellCompDirectiveNoFileComp))
		}
	})
	for _, sub := range cmd.Commands() {
		prepare(sub, completing)
	}
}

// OnlyCommands is the Args of a command that holds others.
func OnlyCommands(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return Usagef("%q is not a command; begin with one of %s", args[0], CommandNames(cmd))
	}
	return nil
}

// CommandNames lists the words that may follow a command.
func CommandNames(cmd *cobra.Command) string {
	var names []string
	for _, sub := range Subcommands(cmd) {
		names = append(names, sub.Name())
	}
	return strings.Join(names, ", ")
}

func (c *Console) run(ctx context.Context, name string, body func(context.Context) error) int {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	return c.Report(name, Guard(func() error { return body(ctx) }))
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

func (e usageError) Unwrap() error { return e.error }

// Usagef returns an error that makes the command exit with 2.
func Usagef(format string, args ...any) error { return usageError{setting.Errorf(format, args...)} }
