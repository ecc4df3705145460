package server

import (
	"github.com/mechtrace/mechtrace/internal/project"
)

// submission reads answers from a file, or else from the JSON body.
func (r *request) submission() project.Submission {
	answers := project.Submission{File: r.file}
	if r.file.Name == "" {
		answers.Typed = decode[struct {
			Answers []struct{ ID, Item, Text string }
		}](r).Answers
	}
	return answers
}

func (s *Server) addRubric(r *request) (any, error) {
	var typed project.RubricEdit
	if r.file.Name == "" {
		typed = decode[project.RubricEdit](r)
	}
	if r.err != nil {
		return nil, r.err
	}
	return s.project.AddRubric(r.file, typed)
}

func (s *Server) addAnswers(r *request) (any, error) {
	id, answers := r.pathNumber("id"), r.submission()
	if r.err != nil {
		return nil, r.err
	}
	return s.project.AddAnswers(id, answers)
}

func (s *Server) ideaTable(r *request) (any, error) {
	id, format := r.pathNumber("id"), r.field("format")
	if format != "" && format != "json" && format != "csv" {
		r.refuse(project.Invalid, "format must be json or csv")
	}
	if r.err != nil {
		return nil, r.err
	}
	table, err := s.project.IdeaTable(r.Context(), id, r.given("item"))
	if err == nil && format == "csv" {
		return table.Download(), nil
	}
	return table, err
}
