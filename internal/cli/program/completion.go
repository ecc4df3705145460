package program

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mechtrace/mechtrace/internal/cli"
)

const completionSummary = "print a script that completes commands in bash, zsh, fish or powershell"

// complete prints a shell's script, or answers that script. Cobra only describes the commands, and never runs them.
func complete(console *cli.Console, args []string) error {
	root := &cobra.Command{Use: name, Version: cli.Version(), SilenceErrors: true, SilenceUsage: true}
	root.Flags().Bool("version", false, "print the version")
	for _, c := range commands {
		described := describe(c.name, c.summary, cli.FlagsOf(c.run))
		for _, word := range c.subcommands {
			described.AddCommand(describe(word, "", cli.FlagsOf(c.run, word)))
		}
		root.AddCommand(described)
	}
	root.SetOut(console.Out)
	root.InitDefaultCompletionCmd(args...)
	if found, rest, err := root.Find(args); err == nil && found.Name() == "completion" && (len(rest) == 0 || rest[0] != "--help" && rest[0] != "-h") {
		return cli.Usagef("completion takes one of bash, zsh, fish and powershell")
	}
	root.SetArgs(args)
	if err := root.Execute(); err != nil {
		return cli.Usagef("%v", err)
	}
	return nil
}

func describe(word, summary string, flags *pflag.FlagSet) *cobra.Command {
	c := &cobra.Command{Use: word, Short: summary, Run: func(*cobra.Command, []string) {}}
	if flags == nil {
		return c
	}
	flags.VisitAll(func(flag *pflag.Flag) {
		_, flag.Usage = pflag.UnquoteUsage(flag)
		c.Flags().AddFlag(flag)
		if choices := cli.Choices(flag); choices != nil {
			c.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
		}
	})
	return c
}
