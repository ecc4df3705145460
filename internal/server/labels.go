package server

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/transcript"
)

const mostMemoRunes = 4000

// setLabel and clearLabel are for programs that know one ladder and no coder.
func (s *Server) setLabel(w http.ResponseWriter, r *request) error {
	var body struct {
		Label *int `json:"label"`
	}
	if err := r.decode(&body); err != nil {
		return err
	}
	return s.setLadder(w, r, func(classes int) (uint64, error) {
		if body.Label == nil || *body.Label < 0 || *body.Label >= classes {
			return 0, refuse(http.StatusBadRequest, "label must be a class number from 0 to %d", classes-1)
		}
		return 1 << *body.Label, nil
	})
}

func (s *Server) clearLabel(w http.ResponseWriter, r *request) error {
	return s.setLadder(w, r, func(int) (uint64, error) { return 0, nil })
}

func (s *Server) setLadder(w http.ResponseWriter, r *request, codes func(classes int) (uint64, error)) (err error) {
	s.labelling.RLock()
	defer s.labelling.RUnlock()
	m := s.active.Load()
	var l workspace.Label
	var isLadder bool
	if l.Dimension, isLadder = m.scheme.Codebook.LabelDimension(); !isLadder {
		return refuse(http.StatusConflict, "this codebook is not one ladder; label with PUT on the turn's /codes")
	}
	if l.Codes, err = codes(len(m.scheme.Codebook.Classes)); err != nil {
		return err
	}
	if l.Conversation, l.Turn, err = turnInPath(r); err != nil {
		return err
	}
	defer m.relabelled(l.Conversation)
	_, _, err = s.store.SetLabel(l, true, workspace.Seen{})
	return noContent(w, err)
}

func coderNamed(name string) (string, error) {
	if name = transcript.CoderName(name); utf8.RuneCountInString(name) > mostNameRunes {
		return "", refuse(http.StatusBadRequest, "a coder's name may have at most %d characters", mostNameRunes)
	}
	return name, nil
}

// savedLabel is the answer to a change of a label. Label is what all the turn's coders now say together.
type savedLabel struct {
	Saved  labelView `json:"saved"`
	Label  *int      `json:"label"`
	Change int64     `json:"change,omitempty"`
}

func (s *Server) setCodes(w http.ResponseWriter, r *request) (err error) {
	var body struct {
		Coder             string
		Dimension         int
		Codes             []int
		Memo              *string
		Version, Revision *int
		Codebook          string
	}
	var l workspace.Label
	if l.Conversation, l.Turn, err = turnInPath(r); err == nil {
		err = r.decode(&body)
	}
	if err == nil {
		l.Coder, err = coderNamed(body.Coder)
	}
	if err != nil {
		return err
	}
	s.labelling.RLock()
	defer s.labelling.RUnlock()
	m := s.active.Load()
	if err := m.scheme.checkVersion(body.Codebook); err != nil {
		return err
	}
	dimensions := m.scheme.Codebook.AllDimensions()
	switch l.Dimension = body.Dimension; {
	case l.Dimension < 0 || l.Dimension >= len(dimensions):
		return refuse(http.StatusBadRequest, "dimension must be a number from 0 to %d", len(dimensions)-1)
	case body.Codes == nil:
		return refuse(http.StatusBadRequest, "give codes, a list of class numbers; an empty list clears the label")
	case body.Memo != nil && utf8.RuneCountInString(*body.Memo) > mostMemoRunes:
		return refuse(http.StatusBadRequest, "a memo may have at most %d characters", mostMemoRunes)
	case body.Memo != nil:
		l.Memo = strings.TrimSpace(*body.Memo)
	}
	for _, class := range body.Codes {
		if classes := len(dimensions[l.Dimension].Classes); class < 0 || class >= classes {
			return refuse(http.StatusBadRequest, "codes must be class numbers from 0 to %d", classes-1)
		}
		l.Codes |= 1 << class
	}
	l, change, err := s.store.SetLabel(l, body.Memo == nil, workspace.Seen{Version: body.Version, Revision: body.Revision})
	if err != nil {
		return err
	}
	return s.replySaved(w, l, change)
}

func (s *Server) undo(w http.ResponseWriter, r *request) error {
	change, err := pathNumber(r.Request, "id")
	if err != nil {
		return err
	}
	s.labelling.RLock()
	defer s.labelling.RUnlock()
	l, err := s.store.Undo(change)
	if err != nil {
		return err
	}
	return s.replySaved(w, l, 0)
}

func (s *Server) replySaved(w http.ResponseWriter, l workspace.Label, change int64) error {
	m := s.active.Load()
	m.relabelled(l.Conversation)
	turn, err := s.store.Alone(l.Key)
	if err != nil {
		return err
	}
	answer := savedLabel{Saved: viewLabel(l), Change: change}
	if m.scheme.Codebook.Settle(&turn); turn.Turns[0].Label != transcript.Unlabelled {
		answer.Label = &turn.Turns[0].Label
	}
	return reply(w, http.StatusOK, answer)
}

func (s *Server) renameCoder(w http.ResponseWriter, r *request) error {
	var body struct{ From, To string }
	if err := r.decode(&body); err != nil {
		return err
	}
	to, err := coderNamed(body.To)
	if err != nil {
		return err
	} else if to == "" || to == transcript.CoderName(body.From) {
		return refuse(http.StatusBadRequest, "give the coder's new name, as to")
	}
	defer s.revising()()
	entries, err := s.store.List()
	if err != nil {
		return err
	}
	examples := idsOf(slices.DeleteFunc(entries, func(e workspace.Entry) bool { return !isExample(e) })) // A model wrote their labels.
	return noContent(w, s.alter(func() error { return s.store.RenameCoder(transcript.CoderName(body.From), to, examples) }, func(int64) bool { return to == transcript.Settled }))
}

type changeView struct {
	Change int64 `json:"change"`
	place
	Coder     string `json:"coder"`
	Dimension int    `json:"dimension"`
	Codes     []int  `json:"codes"`
	OldCodes  []int  `json:"old_codes"`
	Memo      string `json:"memo"`
	Made      string `json:"made"`
	Undone    bool   `json:"undone"`
}

func (s *Server) history(w http.ResponseWriter, r *request) error {
	limit, limitErr := r.number("limit", 50, mostMatches)
	before, err := r.number("before", 0, math.MaxInt32)
	if err = cmp.Or(limitErr, err); err != nil {
		return err
	}
	var coder *string
	if r.fields.Has("coder") {
		coder = new(transcript.CoderName(r.fields.Get("coder")))
	}
	s.erasing.RLock()
	defer s.erasing.RUnlock()
	events, err := s.store.History(coder, int64(before), limit)
	if err != nil {
		return err
	}
	changes := []changeView{}
	for _, e := range events {
		entry, entryErr := s.store.Entry(e.Conversation)
		turn, err := s.store.Turn(e.Conversation, e.Turn)
		if err = cmp.Or(entryErr, err); err != nil {
			return err
		}
		changes = append(changes, changeView{e.ID, placeOf(entry, turn), e.Coder, e.Dimension, classesIn(e.Codes), classesIn(e.OldCodes), e.Memo, e.Made, e.Undone})
	}
	return reply(w, http.StatusOK, map[string]any{"changes": changes})
}
