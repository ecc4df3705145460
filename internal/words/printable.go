package words

import (
	"strings"
	"unicode"
)

// Printable replaces the control codes with which a transcript or a file name could steer a terminal.
func Printable(text string) string { return strings.Map(PrintableRune, text) }

// PrintableRune is Printable for one character.
func PrintableRune(r rune) rune {
	if unicode.IsControl(r) && r != '\n' && r != '\t' {
		return unicode.ReplacementChar
	}
	return r
}
