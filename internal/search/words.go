// Package search finds turns: by their words, and by their likeness to a sentence.
//
// It keeps no index of words. A scan is quick enough for a study, finds parts of words in any script, and leaves
// nothing behind that could still hold a name after the name is replaced.
package search

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Words is a parsed query: alternatives, each of which lists terms that a text must all hold.
type Words [][]term

// A term is folded text, and says whether it must start and end where a word does.
type term struct {
	text       string
	start, end bool
}

// A token is text in quotation marks, or else a run without spaces.
var token = regexp.MustCompile(`["“„][^"“”]*[^"“”\s][^"“”]*["”“]\*?|\S+`)

// ParseWords reads a query. Plain text is found wherever it stands, "text in quotation marks" only as whole words, and
// text* at the start of a word. AND and OR join them, AND binding more tightly. Anything else is text to find.
func ParseWords(query string) (Words, error) {
	words, run := Words{nil}, ""
	add := func(t term) {
		if t.text = Fold(t.text); t.text != "" {
			words[len(words)-1] = append(words[len(words)-1], t)
		}
	}
	endRun := func() {
		add(term{text: run})
		run = ""
	}
	tokens := token.FindAllString(query, -1)
	for i, next := range tokens {
		stem, prefix := strings.CutSuffix(next, "*")
		inner := strings.Trim(stem, `"“”„`)
		last, _ := utf8.DecodeLastRuneInString(inner)
		switch between := i > 0 && i < len(tokens)-1; {
		case between && next == "OR":
			endRun()
			words = append(words, nil)
		case between && next == "AND":
			endRun()
		case inner != "" && !strings.HasPrefix(stem, inner) && !strings.HasSuffix(stem, inner):
			endRun()
			add(term{inner, true, !prefix})
		case prefix && joins(last):
			add(term{run + " " + stem, true, false})
			run = ""
		default:
			run += " " + next
		}
	}
	endRun()
	if words = slices.DeleteFunc(words, func(terms []term) bool { return terms == nil }); len(words) == 0 {
		return nil, errors.New("there are no words to search for")
	}
	return words, nil
}

// Match reports whether the query finds a text.
func (w Words) Match(text string) bool {
	folded := Fold(text)
	return slices.ContainsFunc(w, func(terms []term) bool { return holdsAll(folded, terms) })
}

func holdsAll(folded string, terms []term) bool {
	return !slices.ContainsFunc(terms, func(t term) bool { return t.find(folded, 0) < 0 })
}

// A Piece is a run of a text. Pieces join up to the text.
type Piece struct {
	Text  string `json:"text"`
	Found bool   `json:"found,omitempty"`
}

// Mark cuts a text around what the query found in it.
func (w Words) Mark(text string) (pieces []Piece) {
	var origins []int
	folded, found := fold(text, &origins), make([]bool, len(text))
	for _, terms := range w {
		if !holdsAll(folded, terms) {
			continue
		}
		for _, t := range terms {
			for at := t.find(folded, 0); at >= 0; at = t.find(folded, at+len(t.text)) {
				last := origins[at+len(t.text)-1]
				for i := origins[at]; i <= last; i++ {
					found[i] = true
				}
			}
		}
	}
	start := 0
	for i := range text {
		if found[i] != found[start] {
			pieces, start = append(pieces, Piece{text[start:i], found[start]}), i
		}
	}
	return append(pieces, Piece{text[start:], text != "" && found[start]})
}

// find returns the term's first place at or after from, or -1.
func (t term) find(folded string, from int) int {
	for ; ; from++ {
		i := strings.Index(folded[from:], t.text)
		if i < 0 {
			return -1
		}
		if from += i; !(t.start && insideWord(folded, from) || t.end && insideWord(folded, from+len(t.text))) {
			return from
		}
	}
}

func insideWord(text string, at int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:at])
	after, _ := utf8.DecodeRuneInString(text[at:])
	return joins(before) && joins(after)
}

// joins is false of the scripts that are written without spaces, in which a word may start anywhere.
func joins(r rune) bool {
	return unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) && !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

// lookalikes are the characters that a keyboard cannot tell apart. phrasePattern in dom.js has the same.
var lookalikes = map[rune]string{'‘': "'", '’': "'", 'ʼ': "'", '“': `"`, '”': `"`, '‐': "-", '‑': "-", '–': "-", '—': "-", '…': "..."}

// Fold gives the form in which text is sought: as it looks on the screen, in any case.
func Fold(text string) string { return fold(text, nil) }

// fold can also list, for each byte that it gives, where the character that it came from starts.
func fold(text string, origins *[]int) string {
	folded := make([]byte, 0, len(text))
	for i, r := range text {
		switch {
		case unicode.IsSpace(r):
			if n := len(folded); n > 0 && folded[n-1] != ' ' {
				folded = append(folded, ' ')
			}
		case r >= utf8.RuneSelf && lookalikes[r] != "":
			folded = append(folded, lookalikes[r]...)
		default:
			folded = utf8.AppendRune(folded, unicode.ToLower(r))
		}
		for origins != nil && len(*origins) < len(folded) {
			*origins = append(*origins, i)
		}
	}
	return strings.TrimSuffix(string(folded), " ")
}
