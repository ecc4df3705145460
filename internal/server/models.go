package server

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/mechtrace/mechtrace/internal/project"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/scorer"
)

func (s *Server) training(r *request) (any, error) { return s.project.Training(r.given("only_coder")) }

func (s *Server) startTraining(r *request) (any, error) {
	body := decode[struct {
		UseHeldOut bool `json:"use_held_out"`
	}](r)
	if r.err != nil {
		return nil, r.err
	}
	return s.project.StartTraining(body.UseHeldOut)
}

func (s *Server) cancelTraining(*request) (any, error) {
	s.project.CancelTraining()
	return nil, nil
}

func (s *Server) useModel(r *request) (any, error) {
	choice := decode[struct{ ID *int64 }](r)
	if choice.ID == nil {
		r.refuse(project.Invalid, `say which model, as in {"id": 1}`)
	}
	if r.err != nil {
		return nil, r.err
	}
	return nil, s.project.UseModel(r.Context(), *choice.ID)
}

func (s *Server) compareModel(r *request) (any, error) {
	id := r.pathNumber("id")
	if r.err != nil {
		return nil, r.err
	}
	return s.project.CompareModel(r.Context(), id)
}

func (s *Server) rename(kind workspace.Kind) handler {
	return func(r *request) (any, error) {
		body := decode[struct {
			Name string
			Was  project.Was
		}](r)
		if r.err != nil {
			return nil, r.err
		}
		return nil, s.project.Rename(kind, r.PathValue("id"), body.Name, body.Was)
	}
}

func (s *Server) deleteScorer(r *request) (any, error) {
	return nil, s.project.DeleteScorer(r.PathValue("id"))
}

func (s *Server) score(r *request) (any, error) {
	// A stored scorer is part of the workspace, and tells how often the students wrote any word that it is sent.
	if !strings.HasPrefix(r.PathValue("id"), "file-") && !s.access.Authorized(r.Request) {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { s.askForToken(w, r.Pattern) }), nil
	}
	method, format := cmp.Or(scorer.Method(r.field("method")), scorer.Gradient), cmp.Or(r.field("format"), "json")
	if method != scorer.Gradient && method != scorer.Integrated || format != "json" && format != "csv" {
		r.refuse(project.Invalid, "method must be gradient or integrated, and format json or csv")
	}
	answers := r.submission()
	if r.err != nil {
		return nil, r.err
	}
	if format == "csv" {
		return s.project.ScoreTable(r.Context(), r.PathValue("id"), answers)
	}
	return s.project.Score(r.Context(), r.PathValue("id"), answers, method)
}
