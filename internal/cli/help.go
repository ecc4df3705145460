package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func init() { cobra.EnableCommandSorting = false }

// Subcommands lists those that a user would look for, in the order in which they were added.
func Subcommands(cmd *cobra.Command) []*cobra.Command {
	return slices.DeleteFunc(slices.Clone(cmd.Commands()), func(sub *cobra.Command) bool { return !sub.IsAvailableCommand() })
}

// Usages lists the ways to type a command, lined up with what each does. A command's Example has a line for each:
// what follows the command's name, a tab, and what it does.
func Usages(cmd *cobra.Command) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	for line := range strings.Lines(cmd.Example) {
		fmt.Fprintf(table, "  %s %s\n", cmd.CommandPath(), strings.TrimSuffix(line, "\n"))
	}
	for _, sub := range Subcommands(cmd) {
		fmt.Fprintf(table, "  %s %s\t%s\n", cmd.CommandPath(), sub.Use, sub.Short)
	}
	if cmd.Example == "" && !cmd.HasSubCommands() {
		fmt.Fprintf(table, "  %s%s\n", cmd.CommandPath(), strings.TrimPrefix(cmd.Use, cmd.Name()))
	}
	table.Flush()
	return text.String()
}

func printHelp(cmd *cobra.Command, _ []string) {
	fmt.Fprintf(cmd.OutOrStdout(), "%s\n\nUsage:\n%s\nFlags:\n%s", strings.TrimSpace(cmp.Or(cmd.Long, cmd.Short)), Usages(cmd), flagUsages(cmd.Flags()))
	if cmd.HasSubCommands() {
		fmt.Fprintln(cmd.OutOrStdout(), "\nEach command lists its own flags with --help.")
	}
}

func flagUsages(flags *pflag.FlagSet) string {
	const switchValues = "[=true|false]" // noise to someone who only turns a switch on
	return strings.ReplaceAll(flags.FlagUsagesWrapped(110), switchValues, strings.Repeat(" ", len(switchValues)))
}

func helpOn(help *cobra.Command, words []string) error {
	cmd, rest, _ := help.Root().Find(words)
	if cmd.HasSubCommands() && len(rest) > 0 {
		return OnlyCommands(cmd, rest)
	}
	return cmd.Help()
}
