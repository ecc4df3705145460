package cli

import (
	"io"
	"os"

	"golang.org/x/term"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"github.com/mechtrace/mechtrace/internal/words"
)

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// printable keeps users' text in results from steering a terminal. A character may be split between two writes.
func printable(w io.Writer) io.Writer { return transform.NewWriter(w, runes.Map(words.PrintableRune)) }
