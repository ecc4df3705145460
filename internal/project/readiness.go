package project

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// Numbers of labelled turns of each kind, with evidence and without.
const (
	fewestWithStarter = 2
	fewestAlone       = 10
	trainingGoal      = 50
	heldOutGoal       = 15
)

type Tally struct {
	Evidence int `json:"evidence"`
	None     int `json:"none"`
}

func (t *Tally) count(label int) {
	if label > 0 {
		t.Evidence++
	} else {
		t.None++
	}
}

func (t Tally) scarcer() int { return min(t.Evidence, t.None) }

// A TeachersTally counts labelled turns of teachers.
type TeachersTally struct {
	Training int `json:"training"`
	HeldOut  int `json:"held_out"`
}

func isTeachersLabel(book *transcript.Codebook, c *transcript.Conversation, t int) bool {
	return c.RoleAt(t) == transcript.Teacher && slices.ContainsFunc(c.Turns[t].Annotations, func(a transcript.Annotation) bool {
		return book.Dimensions[a.Dimension].Covers(transcript.Teacher)
	})
}

// Readiness says whether the user's own labels are enough to retrain, and if not, what to label.
type Readiness struct {
	Training Tally          `json:"training"`
	HeldOut  Tally          `json:"held_out"`
	Teachers TeachersTally  `json:"teachers"`
	Goals    map[string]int `json:"goals"`
	// FromStarter says that the labels would revise a starter, and FromExamples that the codebook's examples would do without any.
	FromStarter  bool   `json:"with_examples"`
	FromExamples bool   `json:"from_examples"`
	Ready        bool   `json:"ready"`
	Advice       string `json:"advice"`
}

// readiness counts one coder's labels, or with nil the team's.
func (p *Project) readiness(m *runner, coder *string) (Readiness, error) {
	r := Readiness{Goals: map[string]int{"training": trainingGoal, "held_out": heldOutGoal}}
	hasExamples, hasSample, english := false, false, true
	drawn, err := p.drawn()
	if err != nil {
		return r, err
	}
	err = p.eachLabelled(m.scheme.Codebook, func(e workspace.Entry, c *workspace.Record) error {
		english = english && (isExample(e) || !notEnglish(c.Conversation))
		if coder != nil {
			for t, turn := range c.Turns {
				c.Turns[t].Annotations = slices.DeleteFunc(slices.Clone(turn.Annotations), func(a transcript.Annotation) bool { return a.Coder != *coder })
			}
			m.scheme.Codebook.Settle(&c.Conversation)
		}
		for t, turn := range c.Turns {
			switch teachers := !isExample(e) && isTeachersLabel(m.scheme.Codebook, &c.Conversation, t); {
			case teachers && c.Marks[t].HeldOut:
				r.Teachers.HeldOut++
			case teachers:
				r.Teachers.Training++
			case turn.Label() == transcript.Unlabelled || c.RoleAt(t) != transcript.Student:
			case isExample(e):
				hasExamples = true
			case c.Marks[t].HeldOut:
				r.HeldOut.count(turn.Label())
			case drawn.has(workspace.Key{Conversation: c.ID, Turn: t}):
				hasSample = true
			default:
				r.Training.count(turn.Label())
			}
		}
		return nil
	})
	if !hasReasoning(m.scheme.Codebook) {
		r.Advice = "to retrain, mark at least one of the students' classes as reasoning, in the codebook"
		return r, err
	}
	r.FromStarter = english && m.model.RetrainsFromStarter(m.scheme.Codebook)
	r.FromExamples = !r.FromStarter && pipeline.CanStartFromExamples(m.scheme.Codebook)
	if r.FromExamples {
		entries, listErr := p.store.List()
		if r.Ready = len(entries) > 0; !r.Ready {
			r.Advice = "to train from the codebook's examples, add a transcript first"
		}
		return r, cmp.Or(err, listErr)
	}
	fewest := fewestAlone
	if r.FromStarter {
		fewest = fewestWithStarter
	}
	if r.Ready = r.Training.scarcer() >= fewest; r.Ready {
		return r, err
	}
	var needs []string
	if n := fewest - r.Training.Evidence; n > 0 {
		needs = append(needs, fmt.Sprintf("%d more with reasoning", n))
	}
	if n := fewest - r.Training.None; n > 0 {
		needs = append(needs, fmt.Sprintf("%d more as %q", n, m.scheme.Codebook.Classes()[0].Name))
	}
	r.Advice = "to retrain, label more turns to learn from: at least " + strings.Join(needs, " and ")
	if hasSample && !hasExamples {
		r.Advice += ". No model learns from the random sample"
	}
	if hasExamples {
		r.Advice += ". They must be in your own transcripts: the example's labels do not count"
	}
	if !r.FromStarter {
		r.Advice += ". Or give a class of reasoning a few examples, in the codebook"
	}
	return r, err
}

// eachLabelled visits the conversations that have labels. One that is deleted meanwhile is passed over.
func (p *Project) eachLabelled(book *transcript.Codebook, visit func(workspace.Entry, *workspace.Record) error) error {
	entries, err := p.store.List()
	for _, e := range entries {
		if err != nil || e.Labelled == 0 {
			continue
		}
		var r *workspace.Record
		if r, err = p.load(e.ID, book); err == nil {
			err = visit(e, r)
		} else if errors.Is(err, workspace.ErrNotFound) {
			err = nil
		}
	}
	return err
}
