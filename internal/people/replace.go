package people

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mechtrace/mechtrace/internal/words"
)

// Text replaces the names in what is said, or written in a memo.
func (in Scope) Text(text string) string { return in.replace(text, false) }

// Title replaces the names in that of a file or conversation, where case means little and "jeffs" is Jeff's.
func (in Scope) Title(title string) string { return in.replace(title, true) }

// A find is a stretch of text, and what takes its place.
type find struct {
	start, end int
	by         string
}

func (in Scope) replace(text string, loose bool) string {
	var out strings.Builder
	done := 0
	for _, f := range append(in.wholes(text, loose), find{len(text), len(text), ""}) {
		if f.start >= done {
			in.replaceWords(&out, text[done:f.start], loose)
			out.WriteString(f.by)
			done = f.end
		}
	}
	if out.String() == text {
		return text
	}
	return out.String()
}

// wholes finds, in order, what is replaced as a whole: patterns, codes and the user's phrases.
func (in Scope) wholes(text string, loose bool) (finds []find) {
	eachPattern(text, func(kind Kind, m Mention) {
		f := find{m.Start, m.End, "[" + string(kind) + "]"}
		if key := words.Plain(m.word()); in.kept[key] {
			f.by = m.word()
		} else if in.literal[key] != nil {
			f.by = in.pseudonym(in.literal[key])
		}
		finds = append(finds, f)
	})
	for start, previous := 0, ' '; start < len(text) && len(in.phrases) > 0; {
		r, size := utf8.DecodeRuneInString(text[start:])
		if !runsOn(previous, r, loose) {
			if end := in.phraseAt(text, start, loose); end > start {
				finds = append(finds, find{start, end, in.pseudonym(in.literal[words.Plain(text[start:end])])})
			}
		}
		start, previous = start+size, r
	}
	slices.SortStableFunc(finds, func(a, b find) int { return a.start - b.start })
	return finds
}

// runsOn reports two characters of one word or number. In a title, a number may touch a word.
func runsOn(a, b rune, loose bool) bool {
	inWord := func(r rune) bool { return unicode.IsDigit(r) || unicode.IsLetter(r) && !words.IsUnspaced(r) }
	return inWord(a) && inWord(b) && !(loose && unicode.IsDigit(a) != unicode.IsDigit(b))
}

// phraseAt returns the end of the longest phrase that begins at start.
func (in Scope) phraseAt(text string, start int, loose bool) (end int) {
	for at := start; at < len(text); {
		last, size := utf8.DecodeRuneInString(text[at:])
		at += size
		if next, _ := utf8.DecodeRuneInString(text[at:]); runsOn(last, next, loose) {
			continue
		}
		key := words.Plain(text[start:at])
		i, found := slices.BinarySearch(in.phrases, key)
		if found {
			end = at
		} else if i == len(in.phrases) || !strings.HasPrefix(in.phrases[i], key) {
			break
		}
	}
	return end
}

func (in Scope) replaceWords(out *strings.Builder, text string, loose bool) {
	done := 0
	for start, end := words.NextLetters(text, 0); start < end; start, end = words.NextLetters(text, end) {
		m, owners := in.nameAt(Mention{text, start, end}, loose)
		if start, end = m.Start, m.End; owners == nil {
			continue
		}
		owners, end = in.wholeName(m, owners, true)
		for _, prefix := range []string{"O'", "D'", "O’", "D’"} {
			if strings.HasSuffix(text[done:start], prefix) {
				start -= len(prefix)
			}
		}
		out.WriteString(text[done:start])
		out.WriteString(in.pseudonym(owners))
		done = end
	}
	out.WriteString(text[done:])
}

// nameAt narrows a run of letters to its first part, and says whose name that is, if anyone's.
func (in Scope) nameAt(m Mention, loose bool) (Mention, []Entry) {
	if first, size := utf8.DecodeRuneInString(m.word()); words.IsUnspaced(first) {
		run, owners := m.word(), []Entry(nil)
		m.End = m.Start + size
		for i, n := 0, 0; i < len(run) && n < in.longest; n++ {
			_, size := utf8.DecodeRuneInString(run[i:])
			if i += size; in.byWord[words.Plain(run[:i])] != nil {
				owners, m.End = in.byWord[words.Plain(run[:i])].owners, m.Start+i
			}
		}
		return m, owners
	}
	w := in.lookUp(m.word(), loose)
	if w == nil {
		if whole := m; !in.kept[words.Plain(m.word())] {
			if m = in.within(m, loose); m != whole {
				w = in.lookUp(m.word(), loose)
			}
		}
	}
	if w == nil {
		return m, nil
	}
	if in.meansSomeone(m, w, loose) {
		return m, w.owners
	}
	if _, end := in.wholeName(m, w.owners, false); end > m.End { // "will park"
		return m, w.owners
	}
	return m, nil
}

// lookUp also finds a name with an s, where the word may be one.
func (in Scope) lookUp(word string, loose bool) *nameWord {
	key := words.Plain(word)
	if w := in.byWord[key]; w != nil || !loose && !isCapital(word) || len(key) < 4 || in.kept[key] || smallWords[key] {
		return w
	}
	if w := in.byWord[strings.TrimSuffix(key, "s")]; w != nil && !w.common {
		return w
	}
	return nil
}

// meansSomeone tells "Will thinks so" from "Will it float?", and a child called Newton from the law.
func (in Scope) meansSomeone(m Mention, w *nameWord, loose bool) bool {
	switch key := words.Plain(m.word()); {
	case famous[key] && (namedAfter.MatchString(m.after()) || namedAfterFamous.MatchString(m.after()) || !loose && !isCapital(m.word())):
		return false
	case !w.common || m.titled():
		return true
	case loose:
		return slices.ContainsFunc(w.owners, func(e Entry) bool { return in.present[e.Pseudonym] }) || !smallWords[key] && (isCapital(m.word()) || everydayNames[key])
	case !isCapital(m.word()) || m.isMonth(key):
		return false
	case !m.opens():
		return true
	case smallWords[key]:
		return false
	default:
		reading := m.reading(key)
		return reading == asName || reading == unclear && !in.notNames[m.window()]
	}
}

// within narrows a word that is nobody's name to the first part of it that may be one. In a title, where words are
// run together in any case, that is any long name inside it.
func (in Scope) within(m Mention, loose bool) Mention {
	const shortestWithin = 5
	if m.End-m.Start > 16*longestWord {
		return m
	}
	word := firstHump(m.word())
	if m.End = m.Start + len(word); !loose || len(word) > longestWord || in.lookUp(word, true) != nil {
		return m
	}
	for from := range word {
		for to := len(word); to-from >= shortestWithin; to-- {
			if w := in.byWord[words.Plain(word[from:to])]; (to == len(word) || utf8.RuneStart(word[to])) && w != nil && !w.common {
				return Mention{m.Text, m.Start + from, m.Start + to}
			}
		}
	}
	return m
}

// wholeName takes in the following words of the same person's name, so that "Zoë Park" gives one pseudonym. With
// surnames, it also takes in a name that was found only in the text.
func (in Scope) wholeName(m Mention, owners []Entry, surnames bool) ([]Entry, int) {
	text, end, first := m.Text, m.End, words.Plain(m.word())
	for range 4 {
		if end == len(text) || !strings.ContainsRune(" -_'", rune(text[end])) {
			break
		}
		start, next := words.NextLetters(text[:min(len(text), end+2*longestWord)], end)
		key := words.Plain(text[start:next])
		w := in.byWord[key]
		if start != end+1 || key == first || w == nil {
			break
		}
		both := slices.DeleteFunc(slices.Clone(owners), func(e Entry) bool {
			return !slices.ContainsFunc(w.owners, func(other Entry) bool { return other.Pseudonym == e.Pseudonym })
		})
		if len(both) > 0 {
			owners = both
		} else if !surnames || !isCapital(text[start:]) || !strings.HasPrefix(w.owners[0].Pseudonym, mentioned) {
			break
		}
		end = next
	}
	return owners, end
}
