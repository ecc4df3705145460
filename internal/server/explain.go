package server

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/mechtrace/mechtrace/pipeline"
)

// A piece is a run of a text: a word with its weight, or what lies between words. Pieces join up to the text,
// so that no client has to turn byte offsets into its own kind of string index.
type piece struct {
	Text   string   `json:"text"`
	Weight *float64 `json:"weight,omitempty"`
	Seen   int      `json:"seen,omitempty"`
	Rare   bool     `json:"rare,omitempty"`
	Unseen bool     `json:"unseen,omitempty"`
}

// pieces cuts a text around its n words, which are in order.
func pieces(text string, n int, word func(i int) (start, end int, p piece)) []piece {
	list, done := []piece{}, 0
	for i := range n {
		start, end, p := word(i)
		if start > done {
			list = append(list, piece{Text: text[done:start]})
		}
		p.Text = text[start:end]
		list, done = append(list, p), end
	}
	if done < len(text) {
		list = append(list, piece{Text: text[done:]})
	}
	return list
}

type term struct {
	Key     string  `json:"key"`
	Name    string  `json:"name"`
	Detail  string  `json:"detail"`
	LogOdds float64 `json:"log_odds"`
}

type explanation struct {
	Words    []piece `json:"words"`
	Evidence []term  `json:"evidence_terms"`
	State    []term  `json:"state_terms"`
}

// turnInPath returns the conversation's id and the turn, counted from 0.
func turnInPath(r *request) (id int64, turn int, err error) {
	id, idErr := pathNumber(r.Request, "id")
	number, turnErr := pathNumber(r.Request, "turn")
	return id, int(number) - 1, cmp.Or(idErr, turnErr)
}

func (s *Server) explain(w http.ResponseWriter, r *request) error {
	id, turn, err := turnInPath(r)
	if err == nil {
		_, err = s.store.Turn(id, turn)
	}
	if err != nil {
		return err
	}
	m := s.active.Load()
	result, err := m.result(r.Context(), id)
	if err != nil {
		return err
	}
	code, err := r.code(result)
	if err != nil {
		return err
	}
	var x *pipeline.Explanation
	err = m.with(r.Context(), stored, nil, func(a *pipeline.Analyzer) error {
		if code < 0 {
			x, err = a.Explain(r.Context(), result, turn)
		} else {
			x, err = a.ExplainCode(r.Context(), result, turn, code)
		}
		return unusable(err)
	})
	if err != nil {
		return err
	}
	shown := explanation{Words: []piece{}, Evidence: []term{}, State: []term{}}
	if code < 0 {
		shown.State = stateTerms(x, result, turn, m.model.Codebook().Names())
	}
	if x.Terms != nil {
		shown.Words = pieces(result.Conversation.Turns[turn].Text, len(x.Words), func(i int) (int, int, piece) {
			return x.Words[i].Start, x.Words[i].End, piece{Weight: &x.Words[i].LogOdds}
		})
		shown.Evidence = append(shown.Evidence, term{"baseline", "An average turn", "where every turn starts", x.Baseline})
	}
	for _, t := range x.Terms {
		shown.Evidence = append(shown.Evidence, term(t))
	}
	return reply(w, http.StatusOK, shown)
}

func stateTerms(x *pipeline.Explanation, r *pipeline.Result, turn int, classes []string) []term {
	terms := []term{{"emission", "The speaker, now", "how much this resembles reasoning talk (emission)", x.Emission}}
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
		terms = append(terms, term{"group_feedback", "The group, " + when, cause, x.GroupPush})
	}
	return append(terms, term{"speaker_feedback", "The speaker, next turn", cause, (1-group)*x.SpeakerPush[0] + group*x.SpeakerPush[1]})
}
