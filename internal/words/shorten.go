package words

import "strings"

// Shorten returns a copy of the text, cut with an ellipsis if it has more than that many characters.
func Shorten(text string, runes int) string {
	for i := range text {
		if runes--; runes < 0 {
			return text[:i] + "…"
		}
	}
	return strings.Clone(text)
}
