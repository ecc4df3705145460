package findings

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/people"
	"github.com/mechtrace/mechtrace/internal/words"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

type speakerTally struct {
	turns, words, labelled, positives int
	evidence, model                   float64
	strongest                         int // a turn
}

// tallySpeakers takes the readings of the evidence.
func tallySpeakers(r *pipeline.Result, readings []reading) []speakerTally {
	speakers := make([]speakerTally, len(r.Conversation.Speakers))
	merit := func(t int) float64 { return 2*readings[t].value() + readings[t].f }
	for t, turn := range r.Conversation.Turns {
		s, own := &speakers[turn.Speaker], readings[t]
		if s.turns == 0 || merit(t) > merit(s.strongest) {
			s.strongest = t
		}
		if s.turns, s.evidence, s.model = s.turns+1, s.evidence+own.value(), s.model+own.f; own.label >= 0 {
			s.labelled, s.positives = s.labelled+1, s.positives+own.label
		}
		for range strings.FieldsSeq(turn.Text) {
			s.words++
		}
	}
	return speakers
}

// A Student is everyone who speaks under one name.
type Student struct {
	Name    string       `json:"name"`
	Lessons []Appearance `json:"lessons"`
}

// An Appearance is a student's part in one conversation.
type Appearance struct {
	ID    int64 `json:"id"`
	Turns int   `json:"turns"`
	// WordShare is of the students' words.
	WordShare float32 `json:"word_share"`
	// Reasoning is the expected number of their turns with evidence, of which Turn, counted from 1, is the likeliest.
	Reasoning float32 `json:"reasoning_turns"`
	Turn      int     `json:"turn"`
	Quote     string  `json:"quote"`
	// Labelled counts the turns for which Reasoning goes by a label.
	Labelled int `json:"labelled"`
}

const (
	mostAppearances = 10_000
	quoteRunes      = 160
)

type roster struct {
	byName               map[string]*Student
	appearances, omitted int
}

// add returns the names of the students who can be known again.
func (r *roster) add(id int64, result *pipeline.Result, speakers []speakerTally, studentsWords int, options Options) (named []string) {
	c := &result.Conversation
	if r.byName == nil {
		r.byName = map[string]*Student{}
	}
	for j, s := range speakers {
		name, member := c.Speakers[j], c.Members[j]
		if options.Person != nil {
			name = options.Person(id, name)
		} else if !options.Keyed && !people.Followed(name, c.Speakers) {
			name = ""
		}
		if member.Role != transcript.Student || member.Unnamed || member.Joint || s.turns == 0 || name == "" {
			continue
		}
		name = strings.Clone(name)
		named = append(named, name)
		if r.appearances++; r.appearances > mostAppearances {
			r.omitted++
			continue
		}
		if r.byName[name] == nil {
			r.byName[name] = &Student{Name: name}
		}
		share := float32(s.words) / float32(max(studentsWords, 1))
		r.byName[name].Lessons = append(r.byName[name].Lessons,
			Appearance{id, s.turns, share, float32(s.evidence), s.strongest + 1, words.Shorten(c.Turns[s.strongest].Text, quoteRunes), s.labelled})
	}
	return named
}

func (r *roster) list() []*Student {
	return append([]*Student{}, slices.SortedFunc(maps.Values(r.byName), func(a, b *Student) int { return cmp.Compare(a.Name, b.Name) })...)
}
