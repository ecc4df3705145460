package finetune

import (
	"context"
	"math"
	"slices"

	"github.com/mechtrace/mechtrace/internal/nn/transformer"
)

// Missing is the target of an example that says nothing about it.
const Missing = -1

// An Example is a turn in its context.
type Example struct {
	Previous, Text string
	After          Speaker // of Previous
	Teacher        bool    // said Text
	// Targets are each 1, 0 or Missing. Only training reads them.
	Targets []int8
}

// Speaker is who said the turn before.
type Speaker uint8

// Nobody speaks before the first turn. The teacher and the student are others than the turn's own speaker.
const (
	Nobody Speaker = iota
	SameSpeaker
	Teacher
	Student
)

// How an example is laid out, here and in read, is a part of the stored Version.
const (
	contextTokens = 32 // the last of the turn before
	leastLimit    = 16
)

// A token's marks.
const (
	inTurn    = 1 << iota // not in its context
	echoed                // the other of the two turns has it too
	byTeacher             // this and the next three are only on the turn's tokens
	afterSameSpeaker
	afterTeacher
	afterStudent
	marks = iota
)

// A pair is an example as the network reads it: [CLS] context [SEP] turn [SEP].
type pair struct {
	ids     []int32
	marks   []uint32
	turn    int // its first token
	targets []float32
}

// read also returns the tokens of the turn that it has room for.
func (b *Base) read(e Example) (p pair, own []transformer.Token) {
	context, _ := b.model.TokenizeUpTo(e.Previous, math.MaxInt)
	opening, closing := context[0], context[len(context)-1]
	context = context[max(1, len(context)-1-min(contextTokens, b.limit/4)) : len(context)-1]
	own, _ = b.model.TokenizeUpTo(e.Text, b.limit-len(context)-1)
	own = own[1 : len(own)-1]

	add := func(tokens, others []transformer.Token, marks uint32) {
		for _, t := range tokens {
			p.ids, p.marks = append(p.ids, t.ID), append(p.marks, marks)
			if slices.ContainsFunc(others, func(other transformer.Token) bool { return other.ID == t.ID }) {
				p.marks[len(p.marks)-1] |= echoed
			}
		}
		p.ids, p.marks = append(p.ids, closing.ID), append(p.marks, marks)
	}
	who := [...]uint32{SameSpeaker: afterSameSpeaker, Teacher: afterTeacher, Student: afterStudent}[e.After]
	if e.Teacher {
		who |= byTeacher
	}
	p.ids, p.marks, p.turn = []int32{opening.ID}, []uint32{0}, len(context)+2
	add(context, own, 0)
	add(own, context, inTurn|who)
	for _, target := range e.Targets {
		p.targets = append(p.targets, float32(target))
	}
	return p, own
}

func (b *Base) readAll(ctx context.Context, examples []Example) ([]pair, error) {
	pairs := make([]pair, len(examples))
	for i := 0; i < len(pairs) && ctx.Err() == nil; i++ {
		pairs[i], _ = b.read(examples[i])
	}
	return pairs, ctx.Err()
}
