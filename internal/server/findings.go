package server

import (
	"cmp"
	"strconv"

	"github.com/mechtrace/mechtrace/internal/project"
)

func (s *Server) findings(r *request) (any, error) {
	var margin *float64
	if text := r.field("margin"); text != "" {
		share, _ := strconv.ParseFloat(text, 64) // What is no number gives 0, which is out of range.
		margin = &share
	}
	return s.project.Findings(r.Context(), margin, r.field("cluster"))
}

func (s *Server) setSample(r *request) (any, error) {
	body := decode[struct {
		Size *int
		Was  project.Was
	}](r)
	if r.err != nil {
		return nil, r.err
	}
	return s.project.EditSample(*cmp.Or(body.Size, new(outOfRange)), body.Was)
}

func (s *Server) setAttributes(r *request) (any, error) {
	if r.file.Name != "" {
		return s.project.LoadAttributes(r.file.Data)
	}
	body := decode[struct {
		Conversations map[int64]map[string]string
		Was           project.Was
	}](r)
	if body.Conversations == nil {
		r.refuse(project.Invalid, "send a table in the field named file, or JSON with conversations")
	}
	if r.err != nil {
		return nil, r.err
	}
	return s.project.SetAttributes(body.Conversations, body.Was)
}

func (s *Server) listExcerpts(r *request) (any, error) {
	id := r.id("conversation")
	if r.err != nil {
		return nil, r.err
	}
	excerpts, err := s.project.Excerpts(id)
	return object{"excerpts": excerpts}, err
}

func (s *Server) export(r *request) (any, error) {
	order := project.Order{File: r.PathValue("file"), Conversation: r.id("conversation"), Moment: r.number("moment", 1, mostTop), Ranking: r.ranking(), Excel: r.flag("excel"), Cluster: r.field("cluster")}
	if r.err != nil {
		return nil, r.err
	}
	return s.project.Export(r.Context(), order)
}
