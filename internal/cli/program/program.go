// Package program is mechtrace, the one program that holds every command.
package program

import (
	"bufio"
	"context"
	"net"
	"os"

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

// Command declares mechtrace, with every command under it.
func Command(console *cli.Console) *cobra.Command {
	root := &cobra.Command{
		Use:     name,
		Long:    "mechtrace shows where students reason in transcripts. Everything stays on this computer.",
		Example: "\topen the app in your web browser",
		Args:    cli.OnlyCommands,
		RunE:    func(*cobra.Command, []string) error { return cli.Usagef("begin with a command") },
	}
	root.AddCommand(
		serve.Command(console),
		analyze.Command(console),
		train.Command(console),
		score.Command(console),
		doctor.Command(console),
	)
	root.SetOut(console.Out) // which the completion command holds on to
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.Use, completion.Short = "completion SHELL", "print a script that completes commands in bash, zsh, fish or powershell"
	completion.Long, completion.Args = "Prints a script that completes commands and flags. SHELL is bash, zsh, fish or powershell.", cobra.ArbitraryArgs
	completion.RunE = func(*cobra.Command, []string) error {
		return cli.Usagef("completion takes one of bash, zsh, fish and powershell")
	}
	return root
}

// Main runs the command that the arguments name, and exits.
func Main() {
	console := cli.NewConsole(os.Stdout, os.Stderr)
	if len(os.Args) == 1 {
		os.Exit(openApp(console))
	}
	os.Exit(cli.Execute(context.Background(), console, Command(console), os.Args[1:]))
}

// openApp is what a double click does. Its user cannot pass a flag, and the window closes when it returns.
func openApp(console *cli.Console) (code int) {
	code = cli.Execute(context.Background(), console, Command(console), []string{"serve", "--open", "--log-level", "warn", "--addr", freeAddress("127.0.0.1:8080")})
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
