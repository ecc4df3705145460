package transcript

import (
	"strings"
	"unicode"

	"github.com/mechtrace/mechtrace/internal/files/charset"
)

// A lineStyle is what a first pass over a text file finds.
type lineStyle struct {
	typeset
	names      *census
	tabs       bool         // a tab may stand for the colon after a name
	headed     bool         // speakers are in headings with a time, and a colon means nothing
	alone      map[int]bool // if speakers have lines of their own, see loneNames.choose
	nameless   bool
	opensNamed bool
	closed     bool // by a tool that says it is a transcript
	lines      int
	named      int // lines
	timed      int // lines
	bare       int // lines with only a time or a title

	spaced     map[string]bool // the names whose colon has had a space after it
	spacedOnes int             // lines
	nameIndent int             // the usual one
	data       dataSigns
}

func (b *builder) surveyLines(text *charset.Text, tabs bool) (*lineStyle, error) {
	set, err := surveyTypeset(text)
	if err != nil {
		return nil, err
	}
	s := &lineStyle{typeset: set, names: b.newCensus(), tabs: tabs, spaced: map[string]bool{}}
	headings, lone, indents := b.newCensus(), loneNames{census: b.newCensus()}, map[int]int{}
	headed := 0
	err = set.each(text, func(p plainLine) error {
		if p.closing {
			s.closed = true
			return nil
		}
		if p.aside {
			return nil
		}
		s.lines++
		if name, _, wide := parseHeading(p.text); headings.count(name, wide) >= possibleName {
			headed++
			return nil
		}
		l := parseLine(p.text, tabs)
		if lone.add(p, l); l.start.kind != noStamp {
			s.timed++
		}
		if l.name == "" && (p.title || l.afterTime == "") {
			s.bare++
		}
		s.data.add(p.text, l)
		grade := s.names.count(l.name, l.start.kind != noStamp)
		if grade >= possibleName || s.names.recurs(l.name) {
			s.named++
			s.opensNamed = s.opensNamed || s.lines == 1
		}
		if grade != notName && !l.tight {
			s.spaced[strings.Clone(l.name)], s.spacedOnes = true, s.spacedOnes+1
			if indents[p.indent]++; grade == likelyName && indents[p.indent] > indents[s.nameIndent] {
				s.nameIndent = p.indent
			}
		}
		return nil
	})
	alone, names := lone.choose(s.lines), 0
	for _, isName := range alone {
		if isName {
			names++
		}
	}
	switch {
	case headed > 0 && (headed >= s.named && headed >= names || headings.marked > 1 && headings.marked*3 > s.named):
		s.headed, s.names, s.named = true, headings, headed
	case names > s.named:
		s.alone, s.named = alone, names
	}
	s.names.dense = s.named*10 >= (s.lines-s.bare)*9
	return s, err
}

// isTranscript tells a conversation from prose that has a few colons.
func (s *lineStyle) isTranscript() bool {
	switch {
	case s.alone != nil, s.named > 0 && s.named*2 >= s.lines-s.bare, s.named > 1 && (s.closed || s.names.marked >= s.named):
		return true
	case s.names.recurring() > 1:
		return s.names.total*25 >= s.lines
	}
	return s.opensNamed && s.named > 1 && s.named*5 >= s.lines
}

// isDrawnOut reports a colon that lengthens a sound, as Jefferson's notation has it: "oka:y", or "so:" under the words above.
func (s *lineStyle) isDrawnOut(p plainLine, l textLine) bool {
	who := s.names.spellings[l.name]
	if who == nil || s.names.lists(who) || l.start.kind != noStamp {
		return false
	}
	if l.tight && !s.spaced[l.name] && s.spacedOnes*2 > s.names.total && (who.grade < likelyName || p.indent > s.nameIndent) {
		return true
	}
	return p.indent > s.nameIndent+2 && s.names.likely > 0 && (who.grade < likelyName || s.numbered && who.count == 1 && strings.ContainsFunc(l.name, unicode.IsLower))
}
