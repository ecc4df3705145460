package server

import (
	"cmp"
	"errors"
	"math"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/mechtrace/mechtrace/internal/output/report"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
)

type excerptView struct {
	Excerpt      int64          `json:"excerpt"`
	ID           int64          `json:"id"`
	Conversation string         `json:"conversation"`
	Revision     int            `json:"revision"`
	Length       int            `json:"conversation_turns"`
	First        int            `json:"first_turn"`
	Last         int            `json:"last_turn"`
	Note         string         `json:"note"`
	Turns        []report.Quote `json:"turns"`
}

func viewExcerpt(e workspace.Excerpt, r *workspace.Record) excerptView {
	v := excerptView{e.ID, r.ID, r.Name, r.Revision, len(r.Turns), e.First + 1, e.Last + 1, e.Note, nil}
	for t := e.First; t <= e.Last; t++ {
		v.Turns = append(v.Turns, quote(r.Conversation, t))
	}
	return v
}

func (s *Server) listExcerpts(w http.ResponseWriter, r *request) error {
	only, err := r.number("conversation", 0, math.MaxInt32)
	if err != nil {
		return err
	}
	s.erasing.RLock()
	defer s.erasing.RUnlock()
	excerpts, err := s.store.Excerpts(int64(only))
	if err != nil {
		return err
	}
	views, record := []excerptView{}, &workspace.Record{}
	for _, e := range excerpts {
		if record.ID != e.Conversation {
			if record, err = s.store.Record(e.Conversation); err != nil {
				return err
			}
		}
		views = append(views, viewExcerpt(e, record))
	}
	return reply(w, http.StatusOK, map[string]any{"excerpts": views})
}

func (s *Server) addExcerpt(w http.ResponseWriter, r *request) error {
	id, err := pathNumber(r.Request, "id")
	if err != nil {
		return err
	}
	defer s.revising()()
	return s.saveExcerpt(w, r, workspace.Excerpt{Conversation: id, First: -1, Last: -1}, http.StatusCreated)
}

func (s *Server) excerptInPath(r *request) (workspace.Excerpt, error) {
	id, err := pathNumber(r.Request, "id")
	if err != nil {
		return workspace.Excerpt{}, err
	}
	return s.store.Excerpt(id)
}

func (s *Server) changeExcerpt(w http.ResponseWriter, r *request) error {
	defer s.revising()()
	e, err := s.excerptInPath(r)
	if err != nil {
		return err
	}
	return s.saveExcerpt(w, r, e, http.StatusOK)
}

// saveExcerpt stores e with the fields that the request gives.
func (s *Server) saveExcerpt(w http.ResponseWriter, r *request, e workspace.Excerpt, status int) error {
	body := struct {
		First    int `json:"first_turn"`
		Last     int `json:"last_turn"`
		Note     string
		Revision *int
	}{First: e.First + 1, Last: e.Last + 1, Note: e.Note}
	if err := r.decode(&body); err != nil {
		return err
	}
	if utf8.RuneCountInString(body.Note) > mostMemoRunes {
		return refuse(http.StatusBadRequest, "a note may have at most %d characters", mostMemoRunes)
	}
	e.First, e.Last, e.Note = body.First-1, body.Last-1, strings.TrimSpace(body.Note)
	e, err := s.store.SaveExcerpt(e, body.Revision)
	if errors.Is(err, workspace.ErrEnds) {
		return refusal{http.StatusBadRequest, err}
	}
	record, recordErr := s.store.Record(e.Conversation)
	if err = cmp.Or(err, recordErr); err != nil {
		return err
	}
	return reply(w, status, viewExcerpt(e, record))
}

func (s *Server) deleteExcerpt(w http.ResponseWriter, r *request) error {
	defer s.revising()()
	e, err := s.excerptInPath(r)
	if err != nil {
		return err
	}
	return noContent(w, s.store.DeleteExcerpt(e.ID))
}
