package words

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Stem is at most five letters of a word, in lower case and without an English ending, which its other forms mostly share.
// Stored scorers depend on it.
func Stem(word string) string {
	word = strings.ToLower(word)
	for _, ending := range [...]string{"ing", "ed", "es", "s", "e"} {
		if stem, found := strings.CutSuffix(word, ending); found && len(stem) >= 3 {
			word = stem
			break
		}
	}
	letters := 0
	for i := range word {
		if letters++; letters > 5 {
			return word[:i]
		}
	}
	return word
}

const (
	leastInClause = 4
	mostInClause  = 80 // so that an encoder reads all of it
)

var clauseOpeners = strings.Fields("because since so but while whereas which therefore")

// Clauses cuts a text at the ends of its sentences and lines, and where that leaves four words on each side, after commas
// and before words such as "because". Together the clauses hold every word and mark. Stored scorers depend on it.
func Clauses(text string) (clauses []Span) {
	spans, _ := Append(nil, text, -1)
	var clause Span
	count, lastCount := 0, 0 // the words in this clause, and in the one before it in the sentence
	for i, span := range spans {
		if clause.End == 0 {
			clause.Start = span.Start
		}
		clause.End = span.End
		mark, _ := utf8.DecodeRuneInString(text[span.Start:])
		if unicode.IsLetter(mark) || unicode.IsNumber(mark) {
			count++
		}
		gap, next := "\n", ""
		if i+1 < len(spans) {
			gap, next = text[span.End:spans[i+1].Start], strings.ToLower(text[spans[i+1].Start:spans[i+1].End])
		}
		ends := strings.ContainsRune(gap, '\n') || gap != "" && strings.ContainsRune(".!?", mark) && !endsInInitial(text, spans[:i]) || strings.ContainsRune("。！？", mark)
		pauses := gap != "" && (strings.ContainsRune(",;:", mark) || slices.Contains(clauseOpeners, next)) || strings.ContainsRune("，；", mark)
		if !ends && (!pauses || count < leastInClause) && count < mostInClause {
			continue
		}
		if len(clauses) > 0 && (count == 0 || lastCount > 0 && count < leastInClause) {
			clauses[len(clauses)-1].End = clause.End
		} else {
			clauses = append(clauses, clause)
		}
		if clause, lastCount, count = (Span{}), count, 0; ends {
			lastCount = 0
		}
	}
	return clauses
}

// endsInInitial finds the likes of "e.g", after which a full stop ends no sentence.
func endsInInitial(text string, spans []Span) bool {
	n := len(spans)
	return n >= 2 && spans[n-1].End-spans[n-2].Start == 2 && text[spans[n-2].Start] == '.' && unicode.IsLetter(rune(text[spans[n-1].Start]))
}
