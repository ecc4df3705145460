package server

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"

	"github.com/mechtrace/mechtrace/internal/metrics"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

const (
	// fewestToJudge is the number of held-out turns of each kind below which no interval is worth giving.
	fewestToJudge = 5
	resamples     = 500
)

type scores struct {
	ID    int64    `json:"id"`
	Name  string   `json:"name"`
	AUC   *float64 `json:"auc"`
	Kappa *float64 `json:"kappa"`
	Brier *float64 `json:"brier"`
}

type interval struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

type comparison struct {
	Old      scores    `json:"old"`
	New      scores    `json:"new"`
	Turns    int       `json:"turns"`
	Evidence int       `json:"evidence"`
	Change   *interval `json:"auc_change"`
	Verdict  string    `json:"verdict"`
}

// saw reports whether the model may have learned from a conversation's held-out labels.
func (m *runner) saw(c transcript.Conversation) bool { return !m.HeldOut && m.model.TrainedOn(c) }

func (s *Server) compareModel(w http.ResponseWriter, r *request) error {
	old := s.active.Load()
	candidate, err := s.modelInPath(r)
	if err != nil {
		return err
	}
	defer candidate.retire()
	models := [2]*runner{old, candidate}
	for _, m := range models {
		if m.model.Settings().Feedback != pipeline.FeedbackClassifier {
			return unusable(fmt.Errorf("%s has no classifier, so it cannot be tested on labels that it is not shown", m.Name))
		}
	}
	truth, evidence, err := s.heldOutEvidence(r.Context(), models)
	if err != nil {
		return err
	}
	c := compare(truth, evidence)
	c.Old.ID, c.Old.Name, c.New.ID, c.New.Name = old.ID, old.Name, candidate.ID, candidate.Name
	return reply(w, http.StatusOK, c)
}

// heldOutEvidence returns the held-out labels that neither model trained on, and each model's probability for them.
func (s *Server) heldOutEvidence(ctx context.Context, models [2]*runner) (truth []bool, evidence [2][]float64, err error) {
	entries, err := s.store.List()
	if err != nil {
		return nil, evidence, err
	}
	for _, e := range entries {
		if e.Labelled == 0 || isExample(e) || e.Seen {
			continue
		}
		c, err := s.store.Conversation(e.ID)
		if err != nil {
			return nil, evidence, err
		}
		heldOut, err := s.store.HeldOut(e.ID)
		if err != nil {
			return nil, evidence, err
		}
		var turns []int
		for t, turn := range c.Turns {
			if turn.Label != transcript.Unlabelled && heldOut[t] {
				turns = append(turns, t)
			}
		}
		if len(turns) == 0 || models[0].saw(c) || models[1].saw(c) {
			continue
		}
		for _, t := range turns {
			truth = append(truth, c.Turns[t].Label > 0)
		}
		for i, m := range models {
			result, err := m.result(ctx, e.ID)
			if err != nil {
				return nil, evidence, err
			}
			for _, t := range turns {
				evidence[i] = append(evidence[i], result.Evidence[t])
			}
		}
	}
	return truth, evidence, nil
}

func compare(truth []bool, evidence [2][]float64) comparison {
	c := comparison{Old: measure(truth, evidence[0]), New: measure(truth, evidence[1]), Turns: len(truth)}
	var kinds [2][]int
	for i, positive := range truth {
		kinds[bit(positive)] = append(kinds[bit(positive)], i)
	}
	if c.Evidence = len(kinds[1]); min(len(kinds[0]), c.Evidence) < fewestToJudge {
		c.Verdict = fmt.Sprintf("Too few labels to tell. A fair test needs at least %d held-out turns with reasoning and %[1]d without, "+
			"which neither model trained on; there are %d and %d. Label more turns.", fewestToJudge, c.Evidence, len(kinds[0]))
		return c
	}
	low, high := changeInterval(kinds, evidence)
	c.Change = &interval{*c.New.AUC - *c.Old.AUC, low, high}
	switch {
	case low > 0:
		c.Verdict = "Yes. The new model ranks the turns that you labelled as reasoning higher than the old one does."
	case high < 0:
		c.Verdict = "No. The old model ranks your held-out turns better."
	default:
		c.Verdict = "No clear difference in how they rank your held-out turns: the gap is within chance. More labels would make the test sharper."
	}
	return c
}

func measure(truth []bool, evidence []float64) scores {
	if len(truth) == 0 {
		return scores{}
	}
	confusion, squares := metrics.NewConfusion(2), 0.0
	for i, p := range evidence {
		confusion[bit(truth[i])][bit(p > 0.5)]++
		miss := p - float64(bit(truth[i]))
		squares += miss * miss
	}
	return scores{AUC: value(metrics.AUC(evidence, truth)), Kappa: value(confusion.Kappa()), Brier: new(squares / float64(len(truth)))}
}

// changeInterval bootstraps the change in AUC, drawing the same turns for both models, and each kind apart.
func changeInterval(kinds [2][]int, evidence [2][]float64) (low, high float64) {
	random := rand.New(rand.NewPCG(0, 0))
	changes := make([]float64, resamples)
	for i := range changes {
		var truth []bool
		var before, after []float64
		for kind, turns := range kinds {
			for range turns {
				t := turns[random.IntN(len(turns))]
				truth, before, after = append(truth, kind == 1), append(before, evidence[0][t]), append(after, evidence[1][t])
			}
		}
		changes[i] = metrics.AUC(after, truth).Value - metrics.AUC(before, truth).Value
	}
	slices.Sort(changes)
	const tail = resamples / 40
	return changes[tail], changes[resamples-1-tail]
}

func value(f metrics.Figure) *float64 {
	if !f.Defined() {
		return nil
	}
	return &f.Value
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}
