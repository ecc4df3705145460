// Package program is mechtrace, the one program that holds every command.
package program

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/cli/analyze"
	"github.com/mechtrace/mechtrace/internal/cli/doctor"
	"github.com/mechtrace/mechtrace/internal/cli/score"
	"github.com/mechtrace/mechtrace/internal/cli/serve"
	"github.com/mechtrace/mechtrace/internal/cli/train"
)

const name = "mechtrace"

type command struct {
	name, summary string
	run           cli.Command
	subcommands   []string
}

var commands = []command{
	{name: "serve", summary: "run the app: add transcripts, read the moments, label and retrain", run: serve.Run},
	{name: "analyze", summary: "find where students reason in transcripts, and who does", run: analyze.Run},
	{name: "train", summary: "learn a model from transcripts in which some turns are labelled", run: train.Run},
	{name: "score", summary: "score written answers, and show the words behind each score", run: score.Run, subcommands: score.Commands()},
	{name: "doctor", summary: "say what works on this computer, and how to get the rest", run: doctor.Run},
}

// Main runs the command that the arguments name, and exits.
func Main() {
	console, args := cli.NewConsole(os.Stdout, os.Stderr), os.Args[1:]
	console.UseProgram(name)
	if len(args) == 0 {
		os.Exit(openApp(console))
	}
	if len(args) > 1 && args[0] == "help" {
		args = slices.Concat(args[1:], []string{"--help"})
	}
	for _, c := range commands {
		if c.name == args[0] {
			os.Exit(cli.Execute(console, name+" "+c.name, c.run, args[1:]))
		}
	}
	os.Exit(cli.Execute(console, name, runOther, args))
}

func runOther(_ context.Context, console *cli.Console, args []string) error {
	switch args[0] {
	case "help", "--help", "-h":
		return printHelp(console)
	case "completion", cobra.ShellCompRequestCmd, cobra.ShellCompNoDescRequestCmd:
		return complete(console, args)
	}
	var names []string
	for _, c := range commands {
		names = append(names, c.name)
	}
	return cli.Usagef("%q is not a command; begin with one of %s", args[0], strings.Join(names, ", "))
}

func printHelp(console *cli.Console) error {
	table := tabwriter.NewWriter(console.Out, 0, 0, 3, ' ', 0)
	fmt.Fprint(table, "mechtrace shows where students reason in transcripts. Everything stays on this computer.\n\nUsage:\n")
	fmt.Fprintf(table, "  %s\topen the app in your web browser\n", name)
	for _, c := range commands {
		fmt.Fprintf(table, "  %s %s\t%s\n", name, c.name, c.summary)
	}
	fmt.Fprintf(table, "  %s completion\t%s\n  %[1]s --version\tprint the version\n", name, completionSummary)
	fmt.Fprint(table, "\nEach command lists its flags with --help.\n")
	return table.Flush()
}

// openApp is what a double click does. Its user cannot pass a flag, and the window closes when it returns.
func openApp(console *cli.Console) (code int) {
	code = cli.Execute(console, name+" serve", serve.Run, []string{"--open", "--log-level", "warn", "--addr", freeAddress("127.0.0.1:8080")})
	if code != 0 && term.IsTerminal(int(os.Stdin.Fd())) {
		console.Info("Press Enter to close.")
		bufio.NewReader(os.Stdin).ReadString('\n')
	}
	return code
}

// freeAddress returns the usual address, or one that asks for any port if another program has that.
func freeAddress(usual string) string {
	listener, err := net.Listen("tcp", usual)
	if err != nil {
		return "127.0.0.1:0"
	}
	listener.Close()
	return usual
}
