package server

import (
	"cmp"
	"math"

	"github.com/mechtrace/mechtrace/internal/project"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/transcript"
)

func (s *Server) search(r *request) (any, error) {
	q := project.Query{
		Words: r.field("q"), Like: r.field("like"), Role: transcript.Role(r.field("role")), Attribute: r.field("attribute"), Value: r.field("value"),
		Dimension: *cmp.Or(r.place("dimension"), new(0)), Code: r.place("code"), Coder: r.given("only_coder"),
		Limit: r.number("limit", 200, mostMatches), Page: r.number("page", 1, math.MaxInt32/mostMatches),
	}
	if id, turn := r.id("like_conversation"), r.id("like_turn"); id > 0 && turn > 0 {
		q.LikeTurn = &workspace.Key{Conversation: id, Turn: int(turn) - 1}
	} else if id > 0 || turn > 0 {
		r.refuse(project.Invalid, "give like_conversation and like_turn together")
	}
	if r.err != nil {
		return nil, r.err
	}
	return s.project.Search(r.Context(), q)
}
