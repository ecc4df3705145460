package cli

import (
	"context"
	"errors"
	"io"
	"regexp"
	"slices"

	"github.com/spf13/pflag"

	"github.com/mechtrace/mechtrace/internal/flagnames"
	"github.com/mechtrace/mechtrace/internal/words"
)

var (
	quotedCommand = regexp.MustCompile("(`|check with )((?:train|analyze|score|serve)[ `])")
	usageLine     = regexp.MustCompile(`(?m)^(  |Usage: )((?:train|analyze|score|serve) )`)
)

// UseProgram puts a program's name before each command that a message or the help tells the user to type.
func (c *Console) UseProgram(name string) { c.program = name + " " }

// Reword fits a message of the library's, or of a command's, to the program that is running.
func (c *Console) Reword(message string) string {
	return words.Printable(quotedCommand.ReplaceAllString(flagnames.Reword(message), "${1}"+c.program+"${2}"))
}

// Usage fits a command's help to the program that is running.
func (c *Console) Usage(help string) string {
	return usageLine.ReplaceAllString(help, "${1}"+c.program+"${2}")
}

// helpShown is how [Parse] ends a command on --help.
type helpShown struct{ flags *pflag.FlagSet }

func (helpShown) Error() string { return pflag.ErrHelp.Error() }
func (helpShown) Unwrap() error { return pflag.ErrHelp }

// FlagsOf returns the flags that a command takes after the given words, or nil if it takes none there.
func FlagsOf(run Command, words ...string) *pflag.FlagSet {
	help, _ := errors.AsType[helpShown](run(context.Background(), NewConsole(io.Discard, io.Discard), slices.Concat(words, []string{"--help"})))
	return help.flags
}

// Choices returns the words that a flag made by [Choice] takes, and nil for any other flag.
func Choices(flag *pflag.Flag) []string {
	c, _ := flag.Value.(choice)
	return c.choices
}
