package server

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/mechtrace/mechtrace/internal/app/workspace"
	"github.com/mechtrace/mechtrace/internal/flagnames"
	"github.com/mechtrace/mechtrace/internal/results/report"
	"github.com/mechtrace/mechtrace/pipeline"
)

const (
	mostWindow  = 1_000_000
	mostTop     = 1000
	mostMatches = 1000
)

// ranking reads the parameters that mean what --window and --top do.
func (r *request) ranking() (window, top int, err error) {
	window, windowErr := r.number("window", pipeline.DefaultWindow, mostWindow)
	top, topErr := r.number("top", pipeline.DefaultTop, mostTop)
	return window, top, cmp.Or(windowErr, topErr)
}

func (s *Server) analyze(w http.ResponseWriter, r *request) error {
	window, top, err := r.ranking()
	if err != nil {
		return err
	}
	if err := r.takeTurns(); err != nil {
		return err
	}
	m := s.active.Load()
	labels := m.scheme
	if !labels.Chosen { // As in analyze, whatever the workspace's own labels follow.
		labels.Codebook = m.model.Codebook()
	}
	conversations, how, err := r.read(labels)
	if err != nil {
		return err
	}
	results, err := m.analyze(r.Context(), passing, conversations...)
	if err != nil {
		return err
	}
	views := make([]report.Conversation, len(results))
	for i, result := range results {
		views[i] = report.NewConversation(0, result, window, top)
	}
	return reply(w, http.StatusOK, struct {
		Conversations []report.Conversation `json:"conversations"`
		Reading       reading               `json:"reading"`
		Notice        string                `json:"notice"`
		report.Legend
	}{views, how, m.model.Notice(), m.legend(labels)})
}

func (s *Server) overview(w http.ResponseWriter, r *request) error {
	window, top, err := r.ranking()
	if err != nil {
		return err
	}
	entries, err := s.store.List()
	if err != nil {
		return err
	}
	digests, err := s.active.Load().catchUp(r.Context(), entries)
	if err != nil {
		return err
	}
	overview, pending := report.NewOverview(window, top), 0
	for _, e := range entries {
		d := digests[e.ID]
		if d != nil && d.problem == nil {
			row := overview.Add(e.ID, d.conversation, d.signal)
			row.Labelled, row.Example = e.Labelled, isExample(e)
			continue
		}
		row := report.Row{ID: e.ID, Name: e.Name, Turns: e.Turns, Speakers: len(e.Speakers), Labelled: e.Labelled, Example: isExample(e)}
		if d == nil {
			pending++
		} else {
			row.Problem = flagnames.Reword(d.problem.Error())
		}
		overview.Conversations = append(overview.Conversations, row)
	}
	return reply(w, http.StatusOK, struct {
		*report.Overview
		Pending int `json:"pending"`
	}{overview, pending})
}

func (s *Server) conversation(w http.ResponseWriter, r *request) error {
	id, idErr := pathNumber(r.Request, "id")
	window, top, err := r.ranking()
	if err = cmp.Or(idErr, err); err != nil {
		return err
	}
	entry, err := s.store.Entry(id)
	if err != nil {
		return err
	}
	result, err := s.active.Load().result(r.Context(), id)
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, struct {
		report.Conversation
		Reading workspace.Reading `json:"reading"`
	}{report.NewConversation(id, result, window, top), entry.Reading})
}

func (s *Server) deleteConversation(w http.ResponseWriter, r *request) error {
	id, err := pathNumber(r.Request, "id")
	if err == nil {
		_, err = s.store.Entry(id) // A mistaken id should not cancel a training.
	}
	if err != nil {
		return err
	}
	return noContent(w, s.erase(func() error { return s.store.Delete(id) }, func(other int64) bool { return other == id }))
}

func (s *Server) deleteConversations(w http.ResponseWriter, _ *request) error {
	return noContent(w, s.erase(s.store.DeleteAll, func(int64) bool { return true }))
}

// erase deletes while nothing else is reading. A training is cancelled, or it would learn from what was deleted.
func (s *Server) erase(remove func() error, match func(id int64) bool) error {
	s.trainer.starting.Lock()
	defer s.trainer.starting.Unlock()
	s.trainer.stop()
	s.erasing.Lock()
	defer s.erasing.Unlock()
	s.active.Load().forget(match)
	return remove()
}

// A place is a turn with the conversation that it comes from.
type place struct {
	ID           int64  `json:"id"`
	Conversation string `json:"conversation"`
	report.Quote
}

func (s *Server) entriesByID() (map[int64]workspace.Entry, error) {
	entries, err := s.store.List()
	byID := make(map[int64]workspace.Entry, len(entries))
	for _, e := range entries {
		byID[e.ID] = e
	}
	return byID, err
}

// search matches in Go, because SQLite folds the case of ASCII letters only.
func (s *Server) search(w http.ResponseWriter, r *request) error {
	wanted := strings.ToLower(strings.TrimSpace(r.fields.Get("q")))
	limit, err := r.number("limit", 200, mostMatches)
	if err != nil {
		return err
	}
	if wanted == "" {
		return refuse(http.StatusBadRequest, "give the words to search for, as q")
	}
	entries, err := s.entriesByID()
	if err != nil {
		return err
	}
	total, matches := 0, []place{}
	err = s.store.EachTurn(workspace.AllTurns, func(t workspace.Turn) {
		if e, ok := entries[t.Conversation]; ok && strings.Contains(strings.ToLower(t.Text), wanted) {
			if total++; total <= limit {
				matches = append(matches, place{e.ID, e.Name, report.Quote{Turn: t.Number + 1, Speaker: e.Speakers[t.Speaker], Text: t.Text}})
			}
		}
	})
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, map[string]any{"total": total, "matches": matches})
}
