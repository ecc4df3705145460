package revision

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/transcript"
)

const apostrophe, hyphen = "['‘’ʼ]", "[-‐‑–—]"

// asTyped makes a pattern match whatever looks the same on the screen.
var asTyped = strings.NewReplacer(" ", `[\s\p{Z}]+`, "'", apostrophe, "’", apostrophe, "-", hyphen)

// Replacer replaces whole words and phrases, all at once.
func Replacer(words map[string]string, anyCase bool) func(string) string {
	if len(words) == 0 {
		return func(text string) string { return text }
	}
	keys := slices.Sorted(maps.Keys(words))
	slices.SortStableFunc(keys, func(a, b string) int { return len(b) - len(a) })
	flags := map[bool]string{true: "(?i)"}[anyCase]
	var patterns []string
	var atStart []*regexp.Regexp
	for _, key := range keys {
		pattern := asTyped.Replace(regexp.QuoteMeta(key))
		patterns, atStart = append(patterns, pattern), append(atStart, regexp.MustCompile(flags+"^"+pattern))
	}
	anyKey := regexp.MustCompile(flags + strings.Join(patterns, "|"))
	return func(text string) string {
		var out strings.Builder
		done := 0
		for from := 0; from < len(text); {
			match := anyKey.FindStringIndex(text[from:])
			if match == nil {
				break
			}
			start := from + match[0]
			_, size := utf8.DecodeRuneInString(text[start:])
			from = start + size
			for i, key := range atStart { // Where the longest ends inside a word, a shorter one may not.
				if end := start + len(key.FindString(text[start:])); end > start && !insideWord(text, start) && !insideWord(text, end) {
					out.WriteString(text[done:start] + words[keys[i]])
					done, from = end, end
					break
				}
			}
		}
		return out.String() + text[done:]
	}
}

// insideWord is false throughout a script without spaces, and where a capital starts a word of a joined name.
func insideWord(text string, at int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:at])
	after, _ := utf8.DecodeRuneInString(text[at:])
	spaced := func(r rune) bool {
		return unicode.In(r, unicode.L, unicode.M) && !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
	}
	return unicode.IsDigit(before) && unicode.IsDigit(after) || spaced(before) && spaced(after) && !(unicode.IsLower(before) && unicode.IsUpper(after))
}

// rewrite changes all that a conversation says, apart from its speakers' present names. It drops the notes, which may quote anything.
func rewrite(r *workspace.Record, change func(string) string) {
	for i := range r.Rows {
		row := &r.Rows[i]
		row.Text, row.SaidBy = change(row.Text), change(row.SaidBy)
		for c, cell := range row.Cells {
			row.Cells[c] = change(cell)
		}
	}
	for _, text := range []*string{&r.Name, &r.Source, &r.Sheet, &r.Reading.File} {
		*text = change(*text)
	}
	for _, values := range []*map[string]string{&r.Attributes, &r.Typed, &r.Aliases} {
		changed := map[string]string{}
		for name, value := range *values {
			changed[change(name)] = change(value)
		}
		*values = changed
	}
	for i, standIn := range r.StandIns {
		r.StandIns[i] = change(standIn)
	}
	for i, column := range r.Extra {
		r.Extra[i].Name = change(column.Name)
	}
	maps.DeleteFunc(r.Aliases, func(alias, speaker string) bool { return alias == speaker })
	maps.DeleteFunc(r.Own, func(name string, _ transcript.Member) bool { return change(name) != name })
	maps.DeleteFunc(r.Ties, func(name string, _ workspace.Tie) bool { return change(name) != name })
	r.Reading.Notes, r.Reworded = []string{}, true
	r.MakeTurns()
}
