package people

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mechtrace/mechtrace/internal/words"
)

// The model reads this many words on each side of a mention. Its cost is in proportion.
const wordsBefore, wordsAfter = 4, 4

// reach bounds every look around a mention, in bytes.
const reach = 96

func (m Mention) word() string { return m.Text[m.Start:m.End] }

func (m Mention) before() string { return m.Text[max(0, m.Start-reach):m.Start] }
func (m Mention) after() string  { return m.Text[m.End:min(len(m.Text), m.End+reach)] }

func isCapital(word string) bool {
	first, _ := utf8.DecodeRuneInString(word)
	return unicode.IsUpper(first)
}

func capitalised(word string) string {
	first, size := utf8.DecodeRuneInString(word)
	return string(unicode.ToUpper(first)) + strings.ToLower(word[size:])
}

func hasLower(text string) bool { return strings.ContainsFunc(text, unicode.IsLower) }

func notLetter(r rune) bool { return !unicode.IsLetter(r) }

// previous is the word just before, if only a space or the stop of an abbreviation lies between.
func (m Mention) previous() string {
	before := strings.TrimSuffix(strings.TrimSuffix(m.before(), " "), ".")
	return before[len(strings.TrimRightFunc(before, unicode.IsLetter)):]
}

// next is the word just after, in lower case, if only a space lies between.
func (m Mention) next() string {
	after, spaced := strings.CutPrefix(m.after(), " ")
	if end := strings.IndexFunc(after, notLetter); end >= 0 {
		after = after[:end]
	}
	if !spaced {
		return ""
	}
	return strings.ToLower(after)
}

// titled reports "Ms. Okafor", but not "Yes, Miss. What is it?" or "I miss Paris".
func (m Mention) titled() bool {
	title := m.previous()
	return honorifics[strings.ToLower(title)] && (len(title) < 4 && title != "ms" || isCapital(title) && !strings.HasSuffix(m.before(), ". ") || title == "Prof")
}

// opens reports that a capital here says nothing: the word opens a sentence, or all around is in capitals.
func (m Mention) opens() bool {
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(m.before(), " "))
	inside := unicode.IsLetter(last) || unicode.IsDigit(last) || last == ',' || last == '&' || last == '@'
	return !inside && !m.titled() || !hasLower(m.before()) && !hasLower(m.word()) && !hasLower(m.after())
}

// addressed reports a word that a comma sets off at either end of a sentence, as when someone is called on.
func (m Mention) addressed() bool {
	after := m.after()
	return m.opens() && strings.HasPrefix(after, ",") || strings.HasSuffix(m.before(), ", ") && (after == "" || strings.ContainsAny(after[:1], ".?!"))
}

// A reading is what grammar says of an ordinary word that opens a sentence.
type reading int

const (
	unclear reading = iota
	asName
	asWord
)

func (m Mention) reading(key string) reading {
	next, after := m.next(), m.after()
	stop := strings.IndexAny(after, ".?!")
	switch modal := key == "will" || key == "may"; {
	case next == "" && !(len(after) > 1 && after[0] == ' ' && unicode.IsDigit(rune(after[1]))), askers[next] && next != "where":
		return asName
	case objects[next], modal && (subjects[next] || stop >= 0 && after[stop] == '?' && next != "and"):
		return asWord
	case subjects[next], next == "and":
		return asName
	}
	return unclear
}

func (m Mention) isMonth(key string) bool {
	after := m.after()
	return months[key] && (beforeMonth[strings.ToLower(m.previous())] && !strings.HasPrefix(after, "'") && !strings.HasPrefix(after, "’") ||
		len(after) > 1 && after[0] == ' ' && unicode.IsDigit(rune(after[1])))
}

// window returns a copy of the mention with only the words around it.
func (m Mention) window() Mention {
	start, end := m.Start, m.End
	for spaces := 0; start > 0 && m.Start-start < reach; start-- {
		if m.Text[start-1] <= ' ' {
			if spaces++; spaces > wordsBefore {
				break
			}
		}
	}
	for spaces := 0; end < len(m.Text) && end-m.End < reach; end++ {
		if m.Text[end] <= ' ' {
			if spaces++; spaces > wordsAfter {
				break
			}
		}
	}
	before, after := strings.ToValidUTF8(m.Text[start:m.Start], ""), strings.ToValidUTF8(m.Text[m.End:end], "")
	return Mention{strings.Clone(before + m.word() + after), len(before), len(before) + m.End - m.Start}
}

// cased writes a window as the model's training text would, if the word were a name.
func (m Mention) cased() Mention {
	before, word, after := m.Text[:m.Start], m.word(), m.Text[m.End:]
	if !hasLower(m.Text) {
		before, after = strings.ToLower(before), strings.ToLower(after)
	}
	if !isCapital(word) || !hasLower(m.Text) {
		word = capitalised(word)
	}
	return Mention{before + word + after, len(before), len(before) + len(word)}
}

// eachWord visits the runs of letters in a text.
func eachWord(text string, visit func(Mention)) {
	for start, end := words.NextLetters(text, 0); start < end; start, end = words.NextLetters(text, end) {
		visit(Mention{text, start, end})
	}
}
