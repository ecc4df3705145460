package align

import (
	"cmp"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// A Row is who said what.
type Row struct{ Speaker, Text string }

// A Link joins an old row to a new one that has its words, or some of them from the byte At.
type Link struct{ Old, New, At int }

// An Alignment has the links in the order of the new rows, and counts words.
type Alignment struct {
	Links            []Link
	Shared, Old, New int
}

// Likeness is the share of both readings' words that they have in common.
func (a Alignment) Likeness() float64 { return 2 * float64(a.Shared) / float64(max(a.Old+a.New, 1)) }

// Rows aligns two readings. A row that was divided, or joined to another, has a link for each part.
// anySpeaker says that the speakers' names cannot be compared.
func Rows(old, next []Row, anySpeaker bool) Alignment {
	a := aligner{old: sideOf(old), next: sideOf(next), anySpeaker: anySpeaker}
	a.Old, a.New = len(a.old.stream(0, len(old))), len(a.next.stream(0, len(next)))
	a.between(0, len(old), 0, len(next), 0)
	a.linkMoved()
	slices.SortFunc(a.Links, func(x, y Link) int { return cmp.Or(x.New-y.New, x.Old-y.Old) })
	return a.Alignment
}

type side struct {
	rows   []Row
	words  [][]Word
	said   map[string]int // how many rows have each text
	linked []bool
}

func sideOf(rows []Row) side {
	s := side{rows, make([][]Word, len(rows)), map[string]int{}, make([]bool, len(rows))}
	for i, row := range rows {
		if s.words[i] = Words(row.Text); s.words[i] == nil {
			s.words[i] = []Word{{Key: row.Text}}
		}
		s.said[row.Text]++
	}
	return s
}

func (s side) stream(from, to int) []string { return keysOf(slices.Concat(s.words[from:to]...)) }

type aligner struct {
	Alignment
	old, next  side
	anySpeaker bool
}

func (a *aligner) link(l Link, shared int) {
	a.Links, a.Shared, a.old.linked[l.Old], a.next.linked[l.New] = append(a.Links, l), a.Shared+shared, true, true
}

func (a *aligner) unique(text string) bool { return a.old.said[text] == 1 && a.next.said[text] == 1 }

// between aligns two stretches by the surest sign first, and what is left between its matches by the next:
// a text that each reading has once, then a speaker and a text, then a text, and at last single words.
func (a *aligner) between(o, oEnd, n, nEnd, sign int) {
	if o == oEnd || n == nEnd {
		return
	}
	const byOnlyText, bySpeaker, byWords = 0, 1, 3
	if sign == byWords || slices.Equal(a.old.stream(o, oEnd), a.next.stream(n, nEnd)) {
		a.byWords(o, oEnd, n, nEnd)
		return
	}
	signs := func(s side, from, to int) (keys []string, places []int) {
		for i, row := range s.rows[from:to] {
			if sign == bySpeaker {
				row.Text += "\x00" + row.Speaker
			}
			if sign != byOnlyText || a.unique(row.Text) {
				keys, places = append(keys, row.Text), append(places, from+i)
			}
		}
		return keys, places
	}
	oldKeys, oldPlaces := signs(a.old, o, oEnd)
	nextKeys, nextPlaces := signs(a.next, n, nEnd)
	for _, match := range common(oldKeys, nextKeys) {
		i, j := oldPlaces[match[0]], nextPlaces[match[1]]
		a.between(o, i, n, j, sign+1)
		a.link(Link{Old: i, New: j}, len(a.old.words[i]))
		o, n = i+1, j+1
	}
	a.between(o, oEnd, n, nEnd, sign+1)
}

// byWords links the rows that share at least half the words of the shorter.
func (a *aligner) byWords(o, oEnd, n, nEnd int) {
	type place struct{ row, at int }
	places := func(s side, from, to int) (all []place) {
		for row := from; row < to; row++ {
			for _, word := range s.words[row] {
				all = append(all, place{row, word.From})
			}
		}
		return all
	}
	olds, nexts := places(a.old, o, oEnd), places(a.next, n, nEnd)
	for matches := common(a.old.stream(o, oEnd), a.next.stream(n, nEnd)); len(matches) > 0; {
		l, shared := Link{olds[matches[0][0]].row, nexts[matches[0][1]].row, nexts[matches[0][1]].at}, 0
		for shared < len(matches) && olds[matches[shared][0]].row == l.Old && nexts[matches[shared][1]].row == l.New {
			shared++
		}
		if matches = matches[shared:]; 2*shared >= min(len(a.old.words[l.Old]), len(a.next.words[l.New])) {
			a.pairShort(o, l.Old, n, l.New)
			a.link(l, shared)
			o, n = l.Old+1, l.New+1
		}
	}
	a.pairShort(o, oEnd, n, nEnd)
}

// pairShort links rows that stand in each other's place, and are too short to keep a word once a typo is mended or a name replaced.
func (a *aligner) pairShort(o, oEnd, n, nEnd int) {
	const short = 4
	for ; o < oEnd && oEnd-o == nEnd-n; o, n = o+1, n+1 {
		if min(len(a.old.words[o]), len(a.next.words[n])) <= short && max(len(a.old.words[o]), len(a.next.words[n])) <= 2*short &&
			(a.anySpeaker || a.old.rows[o].Speaker == a.next.rows[n].Speaker) {
			a.link(Link{Old: o, New: n}, 0)
		}
	}
}

// linkMoved links rows that have changed places with others.
func (a *aligner) linkMoved() {
	left := map[string]int{}
	for i, row := range a.old.rows {
		if !a.old.linked[i] && a.unique(row.Text) {
			left[row.Text] = i
		}
	}
	for j, row := range a.next.rows {
		if i, ok := left[row.Text]; ok && !a.next.linked[j] {
			a.link(Link{Old: i, New: j}, len(a.old.words[i]))
		}
	}
}

// A Difference is a stretch of an old text, and what a new one has there, in bytes. Either may be empty.
type Difference struct{ OldFrom, OldTo, NewFrom, NewTo int }

// Differences lists where two texts have other words.
func Differences(old, next string) (all []Difference) {
	a, b := Words(old), Words(next)
	span := func(words []Word) (from, to int) {
		if len(words) == 0 {
			return 0, 0
		}
		return words[0].From, words[len(words)-1].To
	}
	i, j := 0, 0
	for _, match := range append(common(keysOf(a), keysOf(b)), [2]int{len(a), len(b)}) {
		if match[0] > i || match[1] > j {
			var d Difference
			d.OldFrom, d.OldTo = span(a[i:match[0]])
			d.NewFrom, d.NewTo = span(b[j:match[1]])
			all = append(all, d)
		}
		i, j = match[0]+1, match[1]+1
	}
	return all
}

// common returns the places, in each list, of a long sequence that both hold.
func common(a, b []string) (matches [][2]int) {
	const firstLetter = 0xe000 // above the surrogates, which no string can hold
	letters := map[string]rune{}
	spell := func(keys []string) []rune {
		spelled := make([]rune, len(keys))
		for i, key := range keys {
			if letters[key] == 0 {
				letters[key] = firstLetter + rune(len(letters))
			}
			spelled[i] = letters[key]
		}
		return spelled
	}
	differ := diffmatchpatch.New()
	differ.DiffTimeout = 20 * time.Second // which only long lessons with little in common reach
	i, j := 0, 0
	for _, stretch := range differ.DiffMainRunes(spell(a), spell(b), false) {
		for range utf8.RuneCountInString(stretch.Text) {
			switch stretch.Type {
			case diffmatchpatch.DiffEqual:
				matches, i, j = append(matches, [2]int{i, j}), i+1, j+1
			case diffmatchpatch.DiffDelete:
				i++
			default:
				j++
			}
		}
	}
	return matches
}
