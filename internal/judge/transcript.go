package judge

import (
	"math/bits"

	"github.com/mechtrace/mechtrace/transcript"
)

// From lays a conversation out for a model, without its codes.
func From(c *transcript.Conversation, vectors []float32) Conversation {
	turns := len(c.Turns)
	e := Conversation{Texts: make([]string, turns), Vectors: vectors, Speakers: make([]int, turns), Labels: make([]int, turns), source: c}
	for t, turn := range c.Turns {
		e.Texts[t], e.Speakers[t], e.Labels[t] = turn.Text, turn.Speaker, turn.Label()
	}
	for i, name := range c.Speakers {
		m := c.Members[i] // a video or a visitor is context, as a teacher is
		e.Members = append(e.Members, Member{name, m.Role != transcript.Student, m.Unnamed || m.Joint})
	}
	return e
}

// CodesOf lists every class but the first of each of a codebook's dimensions.
func CodesOf(book *transcript.Codebook) (codes []Code) {
	ladder, isLadder := book.LabelDimension()
	reasoning := 0
	for _, d := range book.Dimensions {
		reasoning += bits.OnesCount64(d.Reasoning())
	}
	for i, d := range book.Dimensions {
		for class := 1; class < len(d.Classes); class++ {
			code := Code{Dimension: i, Class: class, Students: d.Covers(transcript.Student), Teachers: d.Covers(transcript.Teacher), Reasoning: d.Reasoning()>>class&1 == 1}
			switch {
			case code.Teachers: // whose turns have no evidence to take a share of
			case isLadder && i == ladder:
				code.Level = class
			case code.Reasoning && reasoning == 1:
				code.Level = 1
			}
			codes = append(codes, code)
		}
	}
	return codes
}

// LabelsOf gives Conversation.Codes for the codes that need a regression.
func LabelsOf(c *transcript.Conversation, book *transcript.Codebook, codes []Code) [][]int8 {
	labels, decisions := make([][]int8, len(codes)), map[int][]transcript.Decision{}
	for k, code := range codes {
		if code.Level > 0 {
			continue
		}
		for t := len(decisions[code.Dimension]); t < len(c.Turns); t++ {
			decisions[code.Dimension] = append(decisions[code.Dimension], book.Decide(c, t, code.Dimension))
		}
		for _, d := range decisions[code.Dimension] {
			labels[k] = append(labels[k], int8(d.Label(code.Class)))
		}
	}
	return labels
}
