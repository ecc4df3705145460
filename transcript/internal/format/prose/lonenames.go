package prose

import (
	"slices"
	"strings"
	"unicode"

	"github.com/mechtrace/mechtrace/transcript/internal/clock"
	"github.com/mechtrace/mechtrace/transcript/internal/format/prefix"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

// A loneLine may be nothing but a speaker's name, as aTrain and Word's Transcribe put above each turn. With no colon
// to vouch for it, "Water" looks just like "Walter", so the file as a whole must show how its names stand out.
type loneLine struct {
	number int
	who    *prefix.Candidate
	title  bool
	// What stands around it.
	ownTime, timeBelow, wordsBelow, gapAbove, gapBelow, afterLone bool
}

type loneNames struct {
	*prefix.Census
	lines []loneLine
	open  bool // the line before is the last of them
}

// loneName returns what may be a name, if the line has nothing else but a time.
func (l textLine) loneName() string {
	name := prefix.Unbracket(l.afterTime)
	if len(name) > 60 || l.name != "" || strings.ContainsAny(name, "?!") || strings.HasPrefix(name, "(") || name != l.afterTime && !strings.ContainsFunc(name, unicode.IsUpper) ||
		strings.HasSuffix(name, ".") && (!strings.Contains(name, " ") || len(name)-strings.LastIndexByte(name, ' ') > 4) {
		return ""
	}
	return name
}

func (n *loneNames) add(p plainLine, l textLine) {
	timed, afterLone := l.start.Kind != clock.None, n.open
	if n.open {
		above := &n.lines[len(n.lines)-1]
		above.timeBelow, above.wordsBelow, above.gapBelow = timed && !above.ownTime, !timed, p.afterGap
	}
	name := l.loneName()
	if n.open = n.Count(name, false) >= prefix.PossibleName; n.open {
		n.lines = append(n.lines, loneLine{number: p.number, who: n.Spellings[name], title: p.title, ownTime: timed, gapAbove: p.afterGap, afterLone: afterLone})
	}
}

// isSure is true of a name by more than its capitals, which a title in prose has too.
func (n *loneNames) isSure(who *prefix.Candidate, count int) bool {
	first, _, _ := strings.Cut(strings.ReplaceAll(who.Key, "_", " "), " ")
	return count > 1 || n.Lists(who) || wording.NamesNobody(first) && first != "the" && who.Grade == prefix.LikelyName
}

// choose returns the numbers of the lines that name a speaker as true, and those that may as false.
func (n *loneNames) choose(lines int) map[int]bool {
	strong := func(l loneLine) bool {
		return l.who.Grade == prefix.LikelyName && !l.afterLone && n.isSure(l.who, l.who.Count)
	}
	for _, sign := range []struct {
		shows func(loneLine) bool
		timed bool
	}{
		{func(l loneLine) bool { return l.timeBelow }, true},
		{func(l loneLine) bool { return l.ownTime && l.wordsBelow }, true},
		{func(l loneLine) bool { return l.title && !n.isDocumentTitle(l) }, false},
		{func(l loneLine) bool { return l.gapAbove && !l.gapBelow }, false},
	} {
		chosen := slices.DeleteFunc(slices.Clone(n.lines), func(l loneLine) bool { return !sign.shows(l) })
		missed := slices.DeleteFunc(slices.Clone(n.lines), func(l loneLine) bool { return sign.shows(l) || !strong(l) || l.ownTime })
		if len(missed)*5 <= len(chosen) && n.areSpeakers(chosen, lines, sign.timed) {
			return verdicts(chosen, missed)
		}
	}
	var chosen, doubtful []loneLine
	afterName := false
	for _, l := range n.lines {
		isWords := l.afterLone && afterName
		afterName = !isWords && (n.Lists(l.who) || l.who.Grade == prefix.LikelyName && (l.who.Count > 1 || strings.ContainsAny(l.who.Key, " _0123456789")))
		if afterName {
			chosen = append(chosen, l)
		} else if !isWords && l.who.Grade == prefix.LikelyName {
			doubtful = append(doubtful, l)
		}
	}
	if !n.areSpeakers(chosen, lines, false) {
		return nil
	}
	return verdicts(chosen, doubtful)
}

// isDocumentTitle reports a first heading with another right under it.
func (n *loneNames) isDocumentTitle(l loneLine) bool {
	return l.number == n.lines[0].number && len(n.lines) > 1 && n.lines[1].afterLone && n.lines[1].title
}

func (n *loneNames) areSpeakers(chosen []loneLine, lines int, timed bool) bool {
	if len(chosen) > 0 && !slices.ContainsFunc(chosen, func(l loneLine) bool { return !wording.RecogniserName.MatchString(l.who.Key) || l.who.Key == "speaker" }) {
		return true // however few or far apart
	}
	counts, sure := map[*prefix.Candidate]int{}, 0
	for _, l := range chosen {
		counts[l.who]++
	}
	for who, count := range counts {
		if n.isSure(who, count) {
			sure += count
		}
	}
	return len(counts) > 1 && (sure*2 > len(chosen) && sure*25 >= lines || timed && len(chosen)*4 >= lines)
}

func verdicts(names, doubtful []loneLine) map[int]bool {
	isName := map[int]bool{}
	for _, l := range doubtful {
		isName[l.number] = false
	}
	for _, l := range names {
		isName[l.number] = true
	}
	return isName
}
