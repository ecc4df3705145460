// Package score is the score command. Each of its own commands has a file, and the flags that they share have theirs.
package score

import (
	"github.com/spf13/cobra"

	"github.com/mechtrace/mechtrace/internal/cli"
)

// Command declares score.
func Command(console *cli.Console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "score COMMAND",
		Short: "score written answers, and show the words behind each score",
		Long: `Scores short written answers, and shows which words each score rests on.
DATA are CSV, TSV or xlsx files, or folders of them, with the columns text and score, and optionally item, id and score2.
With --rubric, it also says which ideas each answer holds, and needs no scores.`,
		Args: cli.OnlyCommands,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return cli.Usagef("name a command: %s", cli.CommandNames(cmd))
		},
	}
	cmd.AddCommand(cvCommand(console), fitCommand(console), predictCommand(console), explainCommand(console), compareCommand(console))
	return cmd
}
