package wording

import (
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/words"
)

var colourCode = regexp.MustCompile("\x1b\\[[0-9;]*m")

func WithoutColours(text string) string {
	if strings.IndexByte(text, 0x1b) < 0 {
		return text
	}
	return colourCode.ReplaceAllString(text, "")
}

// Clean trims text, composes its accents, and blanks the control characters that could drive a terminal.
func Clean(text string) string {
	for _, r := range text {
		if !isClean(r) {
			text = norm.NFC.String(strings.Map(cleanRune, strings.ReplaceAll(WithoutColours(text), "\r\n", "\n")))
			break
		}
	}
	return table.Trim(text)
}

// isClean is true of ASCII, Latin letters, dashes and curly quotes, which cleaning leaves alone.
func isClean(r rune) bool {
	return r >= ' ' && r <= '~' || r > '\u00ad' && r < '\u0300' || r >= '\u2010' && r <= '\u2026'
}

func cleanRune(r rune) rune {
	switch {
	case r == '\n' || r == '\t':
	case r == '\v' || r == '\u2028' || r == '\u2029':
		return '\n'
	case r < ' ' || r >= '\u007f' && r <= '\u00a0' || r == '\u202f':
		return ' '
	case r == '\ufeff' || r == '\u200b' || r == '\u00ad':
		return -1
	}
	return r
}

// CleanName leaves a name on one line, with single spaces and no final colon.
func CleanName(name string) string {
	return table.Trim(strings.TrimRight(strings.Join(strings.Fields(Clean(name)), " "), ":： "))
}

// NameKey is the form in which clean names are compared.
func NameKey(name string) string { return words.Caseless(name) }
