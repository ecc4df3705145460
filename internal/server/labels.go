package server

import (
	"cmp"
	"math"

	"github.com/mechtrace/mechtrace/internal/project"
)

func (s *Server) setCodebook(r *request) (any, error) {
	if r.file.Name != "" {
		return nil, s.project.LoadCodebook(r.file)
	}
	edited := decode[project.CodebookEdit](r)
	if r.err != nil {
		return nil, r.err
	}
	return nil, s.project.EditCodebook(edited)
}

func (s *Server) draftCodebook(r *request) (any, error) {
	r.needFile()
	if r.err != nil {
		return nil, r.err
	}
	dimensions, err := s.project.DraftCodebook(r.Context(), r.file)
	return object{"dimensions": dimensions}, err
}

func (s *Server) setClass(r *request) (any, error) {
	body, turn := decode[struct{ Label *int }](r), r.turn()
	if r.err != nil {
		return nil, r.err
	}
	return nil, s.project.SetClass(turn, cmp.Or(body.Label, new(outOfRange)))
}

func (s *Server) clearClass(r *request) (any, error) {
	turn := r.turn()
	if r.err != nil {
		return nil, r.err
	}
	return nil, s.project.SetClass(turn, nil)
}

func (s *Server) setLabel(r *request) (any, error) {
	turn, label := r.turn(), decode[project.LabelEdit](r)
	if r.err != nil {
		return nil, r.err
	}
	return s.project.SetLabel(turn, label)
}

func (s *Server) labelOf(r *request) (any, error) {
	turn := r.turn()
	if r.err != nil {
		return nil, r.err
	}
	return s.project.LabelOf(turn, r.field("coder"), *cmp.Or(r.place("dimension"), new(0)), r.place("revision"))
}

func (s *Server) history(r *request) (any, error) {
	limit, before := r.number("limit", 50, mostMatches), r.id("before")
	if r.err != nil {
		return nil, r.err
	}
	changes, err := s.project.History(r.given("coder"), before, limit)
	return object{"changes": changes}, err
}

func (s *Server) renameCoder(r *request) (any, error) {
	body := decode[struct{ From, To string }](r)
	if r.err != nil {
		return nil, r.err
	}
	return nil, s.project.RenameCoder(body.From, body.To)
}

func (s *Server) agreement(r *request) (any, error) {
	limit, page, settled := r.number("limit", 200, mostMatches), r.number("page", 1, math.MaxInt32), r.flag("settled")
	if r.err != nil {
		return nil, r.err
	}
	return s.project.Agreement(limit, page, settled)
}

func (s *Server) labelQueue(r *request) (any, error) {
	limit := r.number("limit", 24, mostMatches)
	errand := project.Errand{Coder: r.field("coder"), Tab: r.field("tab"), Double: r.flag("double"), Sample: r.flag("sample")}
	if r.err != nil {
		return nil, r.err
	}
	return s.project.Queue(r.Context(), errand, r.place("dimension"), limit)
}
