package server

import (
	"fmt"
	"strings"

	"github.com/mechtrace/mechtrace/internal/app/workspace"
	"github.com/mechtrace/mechtrace/transcript"
)

// Numbers of labelled turns of each kind, with evidence and without.
const (
	fewestWithExamples = 2
	fewestAlone        = 10
	// enoughAlone is where a model that began with the example conversations leaves them behind.
	enoughAlone  = 200
	trainingGoal = 50
	heldOutGoal  = 15
)

type tally struct {
	Evidence int `json:"evidence"`
	None     int `json:"none"`
}

func (t *tally) count(label int) {
	if label > 0 {
		t.Evidence++
	} else {
		t.None++
	}
}

func (t tally) scarcer() int { return min(t.Evidence, t.None) }

// readiness says whether the user's own labels are enough to retrain, and if not, what to label.
type readiness struct {
	Training     tally          `json:"training"`
	HeldOut      tally          `json:"held_out"`
	Goals        map[string]int `json:"goals"`
	WithExamples bool           `json:"with_examples"`
	Ready        bool           `json:"ready"`
	Advice       string         `json:"advice"`
}

func (s *Server) readiness(m *runner) (readiness, error) {
	r := readiness{Goals: map[string]int{"training": trainingGoal, "held_out": heldOutGoal}}
	entries, err := s.entriesByID()
	if err != nil {
		return r, err
	}
	hasExamples := false
	err = s.store.EachTurn(workspace.LabelledTurns, func(t workspace.Turn) {
		switch {
		case isExample(entries[t.Conversation]):
			hasExamples = true
		case t.HeldOut:
			r.HeldOut.count(t.Label)
		default:
			r.Training.count(t.Label)
		}
	})
	r.WithExamples = m.model.Notice() != "" && sameClasses(m.scheme.Codebook, transcript.Russ()) && r.Training.scarcer() < enoughAlone
	fewest := fewestAlone
	if r.WithExamples {
		fewest = fewestWithExamples
	}
	if r.Ready = r.Training.scarcer() >= fewest; r.Ready {
		return r, err
	}
	var needs []string
	if n := fewest - r.Training.Evidence; n > 0 {
		needs = append(needs, fmt.Sprintf("%d more with reasoning (any class but 0)", n))
	}
	if n := fewest - r.Training.None; n > 0 {
		needs = append(needs, fmt.Sprintf("%d more as %q (class 0)", n, m.scheme.Codebook.Classes[0].Name))
	}
	r.Advice = "to retrain, label more turns to learn from: at least " + strings.Join(needs, " and ")
	if hasExamples {
		r.Advice += ". They must be in your own transcripts: the example's labels do not count"
	}
	return r, err
}
