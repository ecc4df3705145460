package project

import (
	"context"
	"fmt"

	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/pipeline"
)

// A Piece is a run of a text: a word with its weight, or what lies between words. Pieces join up to the text,
// so that no client has to turn byte offsets into its own kind of string index.
type Piece struct {
	Text   string   `json:"text"`
	Weight *float64 `json:"weight,omitempty"`
	Seen   int      `json:"seen,omitempty"`
	Rare   bool     `json:"rare,omitempty"`
	Unseen bool     `json:"unseen,omitempty"`
}

// pieces cuts a text around its n words, which are in order.
func pieces(text string, n int, word func(i int) (start, end int, p Piece)) []Piece {
	list, done := []Piece{}, 0
	for i := range n {
		start, end, p := word(i)
		if start > done {
			list = append(list, Piece{Text: text[done:start]})
		}
		p.Text = text[start:end]
		list, done = append(list, p), end
	}
	if done < len(text) {
		list = append(list, Piece{Text: text[done:]})
	}
	return list
}

type Term struct {
	Key     string  `json:"key"`
	Name    string  `json:"name"`
	Detail  string  `json:"detail"`
	LogOdds float64 `json:"log_odds"`
}

// An Explanation has a turn's words with their weights, and the terms of its log-odds.
type Explanation struct {
	Words    []Piece `json:"words"`
	Evidence []Term  `json:"evidence_terms"`
	State    []Term  `json:"state_terms"`
}

// Explain says why the model in use gives a turn its probability: of the evidence, or of one of its codes.
func (p *Project) Explain(ctx context.Context, key workspace.Key, code *int) (Explanation, error) {
	turn := key.Turn
	if _, err := p.store.Turn(key.Conversation, turn); err != nil {
		return Explanation{}, err
	}
	m := p.active.Load()
	result, err := m.result(ctx, key.Conversation)
	if err == nil {
		err = checkCode(code, result)
	}
	if err != nil {
		return Explanation{}, err
	}
	var x *pipeline.Explanation
	err = m.with(ctx, stored, func(a *pipeline.Analyzer) error {
		if code == nil {
			x, err = a.Explain(ctx, result, turn)
		} else {
			x, err = a.ExplainCode(ctx, result, turn, *code)
		}
		return unusable(err)
	})
	if err != nil {
		return Explanation{}, err
	}
	shown := Explanation{Words: []Piece{}, Evidence: []Term{}, State: []Term{}}
	if code == nil {
		shown.State = stateTerms(x, result, turn, m.model.Codebook().Names())
	}
	if x.Terms != nil {
		shown.Words = pieces(result.Conversation.Turns[turn].Text, len(x.Words), func(i int) (int, int, Piece) {
			return x.Words[i].Start, x.Words[i].End, Piece{Weight: &x.Words[i].LogOdds}
		})
		shown.Evidence = append(shown.Evidence, Term{"baseline", "An average turn", "where every turn starts", x.Baseline})
	}
	for _, t := range x.Terms {
		shown.Evidence = append(shown.Evidence, Term(t))
	}
	return shown, nil
}

func stateTerms(x *pipeline.Explanation, r *pipeline.Result, turn int, classes []string) []Term {
	terms := []Term{{"emission", "The speaker, now", "how much this resembles reasoning talk (emission)", x.Emission}}
	if x.FeedbackClass < 0 {
		return terms
	}
	cause, when := fmt.Sprintf("feedback from the class “%s”", classes[x.FeedbackClass]), "next turn"
	if x.SoftFeedback {
		cause, when = "this turn's probability, against the usual one", "now and after"
		terms[0].Detail = cause
	}
	group := 1.0 // A model with no group state acts as if the group were always reasoning.
	if r.Group != nil {
		group = r.Group[min(turn+1, len(r.Group)-1)]
		terms = append(terms, Term{"group_feedback", "The group, " + when, cause, x.GroupPush})
	}
	return append(terms, Term{"speaker_feedback", "The speaker, next turn", cause, (1-group)*x.SpeakerPush[0] + group*x.SpeakerPush[1]})
}
