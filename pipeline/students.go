package pipeline

import (
	"context"
	"slices"

	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/internal/judge"
	"github.com/mechtrace/mechtrace/transcript"
)

// A turn of a teacher, or of any other who is no student, tells nothing of the students' reasoning, so under soft feedback the engine is given the students' turns alone.

// teachersTurn stands in Conversation.Soft for a turn that the engine is not to see.
const teachersTurn = -1

// feed gives the engine's conversation a judge's feedback, with the teachers' turns marked if it is soft.
func feed(input *engine.Conversation, c *transcript.Conversation, f judge.Feedback, soft bool) {
	if f.Class != nil {
		input.Feedback = convert[int8](f.Class)
	}
	if !soft {
		return
	}
	input.Soft = slices.Clone(f.Evidence)
	for t := range input.Soft {
		if c.RoleAt(t) != transcript.Student {
			input.Soft[t] = teachersTurn
		}
	}
}

// studentsTurns leaves out the marked turns, and so may have none.
func studentsTurns(c engine.Conversation) engine.Conversation {
	students := engine.Conversation{Members: c.Members}
	for t, probability := range c.Soft {
		if probability != teachersTurn {
			students.Speakers, students.Soft = append(students.Speakers, c.Speakers[t]), append(students.Soft, probability)
		}
	}
	return students
}

// latestStudents gives each turn the number, among the students' turns, of the latest so far, or -1.
func latestStudents(soft []float64) []int {
	latest, n := make([]int, len(soft)), -1
	for t, probability := range soft {
		if probability != teachersTurn {
			n++
		}
		latest[t] = n
	}
	return latest
}

// spreadOver gives each turn the row of the latest student's turn, or zeros before the first.
func spreadOver[T any](latest []int, rows []T, width int) []T {
	if rows == nil {
		return nil
	}
	all := make([]T, len(latest)*width)
	for t, n := range latest {
		if n >= 0 {
			copy(all[t*width:], rows[n*width:][:width])
		}
	}
	return all
}

// softSource is a corpus as a model of soft feedback takes it. It never touches the vectors.
type softSource struct{ *corpus }

func (s softSource) Shard(_ context.Context, i int) (shard []engine.Conversation, _ error) {
	for _, c := range s.conversations[s.cuts[i]:s.cuts[i+1]] {
		if students := studentsTurns(c); students.Soft != nil {
			shard = append(shard, students)
		}
	}
	return shard, nil
}

func (c *corpus) source(s engine.Structure) engine.Source {
	if s.SoftFeedback {
		return softSource{c}
	}
	return c
}
