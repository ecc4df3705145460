package cli

import (
	"regexp"

	"github.com/mechtrace/mechtrace/internal/flagnames"
	"github.com/mechtrace/mechtrace/internal/words"
)

var quotedCommand = regexp.MustCompile("(`|check with )((?:train|analyze|score|serve)[ `])")

// UseProgram puts a program's name before each command that a message tells the user to type.
func (c *Console) UseProgram(name string) { c.program = name + " " }

// Reword fits a message of the library's, or of a command's, to the program that is running.
func (c *Console) Reword(message string) string {
	return words.Printable(quotedCommand.ReplaceAllString(flagnames.Reword(message), "${1}"+c.program+"${2}"))
}
