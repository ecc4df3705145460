package prose

import (
	"slices"
	"strings"
	"unicode"

	"github.com/mechtrace/mechtrace/transcript/internal/format/prefix"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

// loneName returns what may be a name, if the line has nothing else but a time.
func (l *line) loneName() string {
	name := prefix.Unbracket(l.rest)
	if len(name) > 60 || l.lead.Name != "" || l.aside || strings.ContainsAny(name, "?!") || strings.HasPrefix(name, "(") || name != l.rest && !strings.ContainsFunc(name, unicode.IsUpper) ||
		strings.HasSuffix(name, ".") && (!strings.Contains(name, " ") || len(name)-strings.LastIndexByte(name, ' ') > 4) {
		return ""
	}
	return name
}

// A lone is a line that may be nothing but a speaker's name, as aTrain and Word's Transcribe put above each turn. With no
// colon to vouch for it, "Water" looks just like "Walter", so the file as a whole must show how its names stand out.
type lone struct {
	*line
	*prefix.Candidate
	below     *line // or nil
	afterLone bool
}

// findLoneNames marks the lines that name a speaker, and those that may, if they are more than another pattern names.
func (s *Style) findLoneNames(named int) bool {
	census := prefix.NewCensus(s.listed)
	var all []lone
	for i := range s.lines {
		if name := s.lines[i].loneName(); census.Count(name, false) >= prefix.PossibleName {
			l := lone{line: &s.lines[i], Candidate: census.Spellings[name], afterLone: all != nil && all[len(all)-1].below == &s.lines[i]}
			if i+1 < len(s.lines) {
				l.below = &s.lines[i+1]
			}
			all = append(all, l)
		}
	}
	names, doubtful := chooseLone(census, all, s.Lines)
	if len(names) <= named {
		return false
	}
	for _, l := range names {
		l.lead, l.vouched = prefix.Lead{Stamp: l.stamp, Name: l.loneName()}, true
	}
	for _, l := range doubtful {
		l.doubtful = true
	}
	return true
}

// isSure is true of a name by more than its capitals, which a title in prose has too.
func isSure(census *prefix.Census, who *prefix.Candidate, count int) bool {
	first, _, _ := strings.Cut(strings.ReplaceAll(who.Key, "_", " "), " ")
	return count > 1 || census.Lists(who) || wording.NamesNobody(first) && first != "the" && who.Grade == prefix.LikelyName
}

func chooseLone(census *prefix.Census, all []lone, lines int) (names, doubtful []lone) {
	hasTitle := len(all) > 1 && all[1].afterLone && all[1].title // the document's, with a heading right under it
	for i, shows := range []func(lone) bool{
		func(l lone) bool { return l.below != nil && l.below.stamp.Timed() && !l.stamp.Timed() },
		func(l lone) bool { return l.below != nil && !l.below.stamp.Timed() && l.stamp.Timed() },
		func(l lone) bool { return l.title && !(hasTitle && l.line == all[0].line) },
		func(l lone) bool { return l.afterGap && (l.below == nil || !l.below.afterGap) },
	} {
		names, doubtful = nil, nil
		for _, l := range all {
			if shows(l) {
				names = append(names, l)
			} else if l.Grade == prefix.LikelyName && !l.afterLone && isSure(census, l.Candidate, l.Count) && !l.stamp.Timed() {
				doubtful = append(doubtful, l)
			}
		}
		if len(doubtful)*5 <= len(names) && areSpeakers(census, names, lines, i < 2) {
			return names, doubtful
		}
	}
	names, doubtful = nil, nil
	afterName := false
	for _, l := range all {
		isWords := l.afterLone && afterName
		afterName = !isWords && (census.Lists(l.Candidate) || l.Grade == prefix.LikelyName && (l.Count > 1 || strings.ContainsAny(l.Key, " _0123456789")))
		if afterName {
			names = append(names, l)
		} else if !isWords && l.Grade == prefix.LikelyName {
			doubtful = append(doubtful, l)
		}
	}
	if !areSpeakers(census, names, lines, false) {
		return nil, nil
	}
	return names, doubtful
}

func areSpeakers(census *prefix.Census, names []lone, lines int, timed bool) bool {
	if len(names) > 0 && !slices.ContainsFunc(names, func(l lone) bool { return !wording.RecogniserName.MatchString(l.Key) || l.Key == "speaker" }) {
		return true // however few or far apart
	}
	counts, sure := map[*prefix.Candidate]int{}, 0
	for _, l := range names {
		counts[l.Candidate]++
	}
	for who, count := range counts {
		if isSure(census, who, count) {
			sure += count
		}
	}
	return len(counts) > 1 && (sure*2 > len(names) && sure*25 >= lines || timed && len(names)*4 >= lines)
}
