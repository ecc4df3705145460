package prose

import (
	"strings"
	"unicode"

	"github.com/mechtrace/mechtrace/internal/files/charset"
	"github.com/mechtrace/mechtrace/transcript/internal/clock"
	"github.com/mechtrace/mechtrace/transcript/internal/format/input"
	"github.com/mechtrace/mechtrace/transcript/internal/format/prefix"
)

// A Style is what a first pass over a text file finds.
type Style struct {
	typeset
	names      *prefix.Census
	tabs       bool         // a tab may stand for the colon after a name
	Headed     bool         // speakers are in headings with a time, and a colon means nothing
	Alone      map[int]bool // if speakers have lines of their own, see loneNames.choose
	Nameless   bool
	opensNamed bool
	closed     bool // by a tool that says it is a transcript
	Lines      int
	Named      int // lines
	Timed      int // lines
	bare       int // lines with only a time or a title

	spaced     map[string]bool // the names whose colon has had a space after it
	spacedOnes int             // lines
	nameIndent int             // the usual one
	data       dataSigns
}

func Survey(in *input.Collector, text *charset.Text, tabs bool) (*Style, error) {
	set, err := surveyTypeset(text)
	if err != nil {
		return nil, err
	}
	s := &Style{typeset: set, names: prefix.NewCensus(in.Opt.Listed), tabs: tabs, spaced: map[string]bool{}}
	headings, lone, indents := prefix.NewCensus(in.Opt.Listed), loneNames{Census: prefix.NewCensus(in.Opt.Listed)}, map[int]int{}
	headed := 0
	err = set.each(text, func(p plainLine) error {
		if p.closing {
			s.closed = true
			return nil
		}
		if p.aside {
			return nil
		}
		s.Lines++
		if name, _, wide := parseHeading(p.text); headings.Count(name, wide) >= prefix.PossibleName {
			headed++
			return nil
		}
		l := parseLine(p.text, tabs)
		if lone.add(p, l); l.start.Kind != clock.None {
			s.Timed++
		}
		if l.name == "" && (p.title || l.afterTime == "") {
			s.bare++
		}
		s.data.add(p.text, l)
		grade := s.names.Count(l.name, l.start.Kind != clock.None)
		if grade >= prefix.PossibleName || s.names.Recurs(l.name) {
			s.Named++
			s.opensNamed = s.opensNamed || s.Lines == 1
		}
		if grade != prefix.NotName && !l.tight {
			s.spaced[strings.Clone(l.name)], s.spacedOnes = true, s.spacedOnes+1
			if indents[p.indent]++; grade == prefix.LikelyName && indents[p.indent] > indents[s.nameIndent] {
				s.nameIndent = p.indent
			}
		}
		return nil
	})
	alone, names := lone.choose(s.Lines), 0
	for _, isName := range alone {
		if isName {
			names++
		}
	}
	switch {
	case headed > 0 && (headed >= s.Named && headed >= names || headings.Marked > 1 && headings.Marked*3 > s.Named):
		s.Headed, s.names, s.Named = true, headings, headed
	case names > s.Named:
		s.Alone, s.Named = alone, names
	}
	s.names.Dense = s.Named*10 >= (s.Lines-s.bare)*9
	return s, err
}

// IsTranscript tells a conversation from prose that has a few colons.
func (s *Style) IsTranscript() bool {
	switch {
	case s.Alone != nil, s.Named > 0 && s.Named*2 >= s.Lines-s.bare, s.Named > 1 && (s.closed || s.names.Marked >= s.Named):
		return true
	case s.names.Recurring() > 1:
		return s.names.Total*25 >= s.Lines
	}
	return s.opensNamed && s.Named > 1 && s.Named*5 >= s.Lines
}

// isDrawnOut reports a colon that lengthens a sound, as Jefferson's notation has it: "oka:y", or "so:" under the words above.
func (s *Style) isDrawnOut(p plainLine, l textLine) bool {
	who := s.names.Spellings[l.name]
	if who == nil || s.names.Lists(who) || l.start.Kind != clock.None {
		return false
	}
	if l.tight && !s.spaced[l.name] && s.spacedOnes*2 > s.names.Total && (who.Grade < prefix.LikelyName || p.indent > s.nameIndent) {
		return true
	}
	return p.indent > s.nameIndent+2 && s.names.Likely > 0 && (who.Grade < prefix.LikelyName || s.numbered && who.Count == 1 && strings.ContainsFunc(l.name, unicode.IsLower))
}
