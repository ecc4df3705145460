package server

import (
	"context"

	"github.com/mechtrace/mechtrace/internal/project"
)

func (s *Server) editPeople(r *request) (any, error) {
	edit := decode[project.PeopleEdit](r)
	if r.err != nil {
		return nil, r.err
	}
	return s.project.EditPeople(edit)
}

func onNames[T any](call func(context.Context, project.NamesOrder) (T, error)) handler {
	return func(r *request) (any, error) {
		order := decode[project.NamesOrder](r)
		if r.err != nil {
			return nil, r.err
		}
		return call(r.Context(), order)
	}
}
