package prose

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/mechtrace/mechtrace/internal/files/charset"
	"github.com/mechtrace/mechtrace/transcript/internal/format/input"
	"github.com/mechtrace/mechtrace/transcript/internal/format/prefix"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

// The patterns of a name on a line of its own.
const (
	belowTime = "below a time"
	alone     = "alone"
)

var lineNumber = regexp.MustCompile(`^\d{1,5}(?:(?:[.)]\s|\t|  )\s*| (\p{Lu}))`)

// A Style is a file's lines, read by the pattern in which it gives its speakers.
type Style struct {
	Nameless            bool
	Lines, Named, Timed int // lines
	Tabbed              int // named lines with a tab in their text

	lines    []line
	listed   map[string]string
	pattern  string
	names    *prefix.Census
	cues     int  // with text, if the file is captions
	voiced   bool // some cue has a voice tag
	numbered bool
	bare     int // lines with only a time or a title

	spaced     map[string]bool // the names whose colon has had a space after it
	spacedOnes int             // lines
	nameIndent int             // the usual one
}

// Survey learns a text's pattern. With tabs, a tab may stand for the colon after a name.
func Survey(in *input.Collector, text *charset.Text, tabs bool) (*Style, error) {
	lines, numbered, err := readLines(text)
	for i := range lines {
		l := &lines[i]
		if wording.IsDigit(l.text[0]) {
			if m := lineNumber.FindStringSubmatch(l.text[:min(len(l.text), 80)]); m != nil {
				if l.parse(l.text[len(m[0])-len(m[1]):], tabs); l.lead.Name != "" || l.stamp.Timed() {
					continue
				}
			}
		}
		l.parse(l.text, tabs)
	}
	s := &Style{lines: lines, listed: in.Opt.Listed, numbered: numbered}
	s.learn(false)
	return s, err
}

func (l *line) parse(text string, tabs bool) {
	l.stamp, l.rest = prefix.CutStamp(text)
	l.lead, l.other = prefix.Usual(l.stamp, l.rest, tabs), nil
	if other := prefix.Other(l.stamp, l.rest, false); other.Name != "" && other.Pattern == "" {
		l.lead = other
	} else if other.Name != "" {
		l.other = new(other)
	}
}

// A tally is the evidence for one pattern.
type tally struct {
	*prefix.Census
	pattern  string
	lines    int // that have a plausible name
	numbered int // of those, such as "id1"
}

func (t *tally) add(l *prefix.Lead) {
	if t.Count(l.Name, l.Marked) >= prefix.PossibleName || t.pattern == "" && t.Recurs(l.Name) {
		if t.lines++; strings.ContainsAny(l.Name, "0123456789") {
			t.numbered++
		}
	}
}

// tallies counts the lines that fit each pattern, the usual one first. It also returns the places where a turn could begin.
func (s *Style) tallies() (all []*tally, openings, times int) {
	of := func(pattern string) *tally {
		i := slices.IndexFunc(all, func(t *tally) bool { return t.pattern == pattern })
		if i < 0 {
			i, all = len(all), append(all, &tally{Census: prefix.NewCensus(s.listed), pattern: pattern})
		}
		return all[i]
	}
	usual, paragraphs := of(""), 0
	for i := range s.lines {
		l := &s.lines[i]
		if l.aside || l.closing {
			continue
		}
		if i > 0 && s.lines[i-1].isTime() && !l.isTime() {
			if times++; i+1 < len(s.lines) && !s.lines[i+1].isTime() && l.lead.Name == "" && l.other == nil && !l.stamp.Timed() {
				l.other = &prefix.Lead{Name: strings.Trim(l.rest, "()[]"), Pattern: belowTime}
				if !strings.HasPrefix(l.rest, "(") {
					l.other.Name = prefix.Unbracket(l.rest)
				}
			}
		}
		if l.other != nil && len(all) < 100 {
			of(l.other.Pattern).add(l.other)
		}
		if l.other == nil || l.other.Pattern != prefix.Heading {
			usual.add(&l.lead)
		}
		if s.Lines++; l.isTime() || l.title && l.lead.Name == "" {
			s.bare++
		} else if l.afterGap {
			paragraphs++
		}
	}
	if openings = s.Lines - s.bare; s.cues > 0 {
		openings = s.cues
	} else if paragraphs > 2 {
		openings = paragraphs
	}
	return all, openings, times
}

// learn chooses the pattern that names the most speakers, and gives each line its lead by it.
// In Word's captions every cue begins with a name, so there none needs to recur.
func (s *Style) learn(inWord bool) {
	all, openings, times := s.tallies()
	usual, named := all[0].lines, all[0].lines
	for _, t := range all[1:] {
		recur := t.lines*2 >= len(t.ByKey)*3
		var holds bool
		switch {
		case t.pattern == prefix.Heading:
			holds = t.lines > 0 && t.lines >= named || t.Marked > 1 && t.Marked*3 > named
		case t.pattern == belowTime:
			holds = t.lines*5 >= times*4 && t.lines > named && (inWord || recur || s.cues == 0 && t.Likely == t.lines && t.lines > 1)
		case t.lines < 2 || t.lines*3 < openings || len(t.ByKey) < 2 && t.Marked == 0:
		case strings.HasPrefix(t.pattern, prefix.TimeAfter): // which may have been taken for words after a colon
			holds = t.lines > named || s.pattern == "" && t.lines*5 >= usual*4
		default: // a glossary or a list of options has no name twice, and [Music] is not in most cues
			most := t.lines*5 >= openings*4
			holds = t.lines > named && (t.Recurring() > 1 || t.Marked > 0 || t.numbered == t.lines) && (most || recur && s.cues == 0)
		}
		if holds && (s.pattern != prefix.Heading || t.lines > named) {
			s.pattern, named = t.pattern, t.lines
		}
	}
	if s.cues == 0 && s.pattern != belowTime && named*2 < s.Lines-s.bare && s.findLoneNames(named) {
		s.pattern = alone
	}
	s.apply()
}

// apply gives each line the lead of the file's pattern, and counts the names.
func (s *Style) apply() {
	s.names, s.spaced = prefix.NewCensus(s.listed), map[string]bool{}
	indents := map[int]int{}
	for i := range s.lines {
		l := &s.lines[i]
		switch {
		case l.vouched:
		case l.other != nil && l.other.Pattern == s.pattern:
			l.lead, l.vouched = *l.other, s.pattern == belowTime && prefix.GradeOf(l.other.Name) != prefix.NotName
		case l.other != nil && l.other.InBrackets() && wording.RecogniserName.MatchString(strings.ToLower(l.other.Name)):
			l.lead, l.vouched = *l.other, true
		case s.Above(): // then a colon means nothing
			l.lead = prefix.Lead{}
		}
		if l.aside || l.closing {
			continue
		}
		grade := s.names.Count(l.lead.Name, l.lead.Marked || l.vouched)
		if grade >= prefix.PossibleName || s.names.Recurs(l.lead.Name) {
			if s.Named++; strings.Contains(l.lead.Text, "\t") {
				s.Tabbed++
			}
		}
		if l.stamp.Timed() || l.lead.Timed() {
			s.Timed++
		}
		if grade != prefix.NotName && !l.lead.Tight {
			s.spaced[l.lead.Name], s.spacedOnes = true, s.spacedOnes+1
			if indents[l.indent]++; grade == prefix.LikelyName && indents[l.indent] > indents[s.nameIndent] {
				s.nameIndent = l.indent
			}
		}
	}
	s.names.Dense = s.Named*10 >= (s.Lines-s.bare)*9
}

// Above reports whether names stand above their turns.
func (s *Style) Above() bool {
	return s.pattern == prefix.Heading || s.pattern == belowTime || s.pattern == alone
}

// IsTranscript tells a conversation from prose that has a few colons.
func (s *Style) IsTranscript() bool {
	closed := slices.ContainsFunc(s.lines, func(l line) bool { return l.closing })
	switch {
	case s.pattern != "" && s.pattern != prefix.Heading, s.Named > 0 && s.Named*2 >= s.Lines-s.bare, s.Named > 1 && (closed || s.names.Marked >= s.Named):
		return true
	case s.names.Recurring() > 1:
		return s.names.Total*25 >= s.Lines
	}
	return s.Named > 1 && s.Named*5 >= s.Lines && prefix.GradeOf(s.lines[0].lead.Name) >= prefix.PossibleName
}

// isDrawnOut reports a colon that lengthens a sound, as Jefferson's notation has it: "oka:y", or "so:" under the words above.
func (s *Style) isDrawnOut(l *line) bool {
	who := s.names.Spellings[l.lead.Name]
	if who == nil || s.names.Lists(who) || l.lead.Timed() || s.cues > 0 {
		return false
	}
	if l.lead.Tight && !s.spaced[l.lead.Name] && s.spacedOnes*2 > s.names.Total && (who.Grade < prefix.LikelyName || l.indent > s.nameIndent) {
		return true
	}
	return l.indent > s.nameIndent+2 && s.names.Likely > 0 &&
		(who.Grade < prefix.LikelyName || s.numbered && who.Count == 1 && strings.ContainsFunc(l.lead.Name, unicode.IsLower))
}
