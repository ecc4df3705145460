package server

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/mechtrace/mechtrace/internal/output/report"
	"github.com/mechtrace/mechtrace/internal/project/revision"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/transcript"
)

func (s *Server) editConversation(w http.ResponseWriter, r *request) error {
	var body struct {
		revision.Edit
		Revision *int `json:"revision"`
	}
	id, err := pathNumber(r.Request, "id")
	if err = cmp.Or(err, r.decode(&body)); err != nil {
		return err
	}
	defer s.revising()()
	ids := []int64{id}
	if body.Hides() {
		siblings, err := s.store.Siblings(id)
		if err != nil {
			return err
		}
		ids = append(ids, slices.DeleteFunc(siblings, func(other int64) bool { return other == id })...)
	}
	records := make([]*workspace.Record, len(ids))
	for i, id := range ids {
		if records[i], err = s.store.Record(id); err != nil {
			return err
		}
	}
	if body.Revision != nil && *body.Revision != records[0].Revision {
		return workspace.ErrRevised
	}
	change, err := body.Plan(r.Context(), records, s.active.Load().scheme.KeepRows)
	if err != nil {
		return unusable(err)
	}
	list, err := s.apply(change)
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, map[string]any{"conversations": list})
}

// revising keeps the codebook and the conversations as they are, between planning a change and making it.
func (s *Server) revising() (done func()) {
	s.labelling.RLock()
	s.planning.Lock()
	return func() {
		s.planning.Unlock()
		s.labelling.RUnlock()
	}
}

// apply makes a change, and describes its conversations from what was stored.
func (s *Server) apply(change workspace.Change) (list []addedConversation, err error) {
	if err := s.noteSeen(change); err != nil {
		return nil, err
	}
	var outcomes []workspace.Outcome
	store := func() (err error) {
		outcomes, err = s.store.Apply(change)
		return err
	}
	replaced := func(id int64) bool { return change.Moves[id] != nil }
	switch {
	case len(change.Moves) == 0:
		err = store()
	case change.Erases():
		err = s.erase(store, replaced)
	default:
		err = s.alter(store, replaced)
	}
	for i := 0; err == nil && i < len(outcomes); i++ {
		var r *workspace.Record
		if r, err = s.store.Record(outcomes[i].ID); err == nil {
			list = append(list, describeAdded(r, outcomes[i], replaced(r.ID)))
		}
		if outcomes[i].Existing {
			s.active.Load().relabelled(outcomes[i].ID)
		}
	}
	return list, err
}

// noteSeen marks the conversations that the model in use will no longer know for its own training data.
func (s *Server) noteSeen(change workspace.Change) error {
	m := s.active.Load()
	for id, places := range change.Moves {
		old, err := s.store.Record(id)
		if err != nil {
			return err
		}
		if !m.saw(old.Conversation) {
			continue
		}
		for _, place := range slices.CompactFunc(slices.Clone(places), func(a, b workspace.Place) bool { return a.Draft == b.Draft }) {
			if place != workspace.Nowhere && !m.saw(change.Drafts[place.Draft].Conversation) {
				change.Drafts[place.Draft].Seen = true
			}
		}
	}
	return nil
}

func describeAdded(r *workspace.Record, o workspace.Outcome, revised bool) addedConversation {
	a := addedConversation{r.ID, r.Name, len(r.Turns), r.Speakers, []string{}, r.Reading.Anonymized, o.Existing, revised, o.NewLabels, o.Disagreed, nil}
	for i, name := range r.Speakers {
		if r.Member(i).Role == transcript.Teacher {
			a.Teachers = append(a.Teachers, name)
		}
	}
	for t := range min(previewTurns, len(r.Turns)) {
		a.Preview = append(a.Preview, quote(r.Conversation, t))
	}
	return a
}

func quote(c transcript.Conversation, t int) report.Quote {
	return report.Quote{Turn: t + 1, Speaker: c.Speakers[c.Turns[t].Speaker], Text: c.Turns[t].Text}
}
