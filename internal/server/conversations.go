package server

import (
	"cmp"
	"math/bits"
	"net/http"
	"slices"
	"strconv"

	"github.com/mechtrace/mechtrace/internal/coders"
	"github.com/mechtrace/mechtrace/internal/flagnames"
	"github.com/mechtrace/mechtrace/internal/output/report"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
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
	file, how, err := r.read(labels)
	if err != nil {
		return err
	}
	results, err := m.analyze(r.Context(), passing, file.Conversations...)
	if err != nil {
		return err
	}
	views := make([]conversationView, len(results))
	for i, result := range results {
		views[i] = m.view(0, result, labelsOf(result.Conversation), window, top)
	}
	return reply(w, http.StatusOK, struct {
		Conversations []conversationView     `json:"conversations"`
		Reading       reading                `json:"reading"`
		Notice        string                 `json:"notice"`
		Dimensions    []transcript.Dimension `json:"dimensions"`
		report.Legend
	}{views, how, m.model.Notice(), labels.Codebook.AllDimensions(), m.legend(labels)})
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
	m := s.active.Load()
	result, record, err := m.resultOf(r.Context(), id)
	if err == nil {
		result, err = r.rankedBy(result)
	}
	if err != nil {
		return err
	}
	labels, labelsErr := s.store.Labels(id)
	upload, uploadErr := s.store.Upload(record.Upload)
	siblings, err := s.store.Siblings(id)
	if err = cmp.Or(labelsErr, uploadErr, err); err != nil {
		return err
	}
	only, blind := transcript.CoderName(r.fields.Get("only_coder")), r.fields.Has("only_coder")
	labels = slices.DeleteFunc(labels, func(l workspace.Label) bool { return l.Turn >= len(record.Turns) || blind && l.Coder != only })
	if blind {
		own := make([][]transcript.Annotation, len(record.Turns))
		for _, l := range labels {
			if l.Codes != 0 {
				own[l.Turn] = append(own[l.Turn], l.Annotation)
			}
		}
		result.Conversation = coders.With(result.Conversation, m.scheme.Codebook, own)
	}
	return reply(w, http.StatusOK, struct {
		conversationView
		Revision int           `json:"revision"`
		Reading  storedReading `json:"reading"`
	}{m.view(id, result, labels, window, top), record.Revision, storedReading{record.Reading, upload.Options, upload.Data != nil, len(siblings) - 1}})
}

// storedReading says how a stored conversation was read, and whether it can be read again without its file.
type storedReading struct {
	workspace.Reading
	workspace.Options
	FileKept bool `json:"file_kept"`
	Siblings int  `json:"siblings"`
}

// code reads the parameter that chooses one of a result's codes, and gives -1 if there is none.
func (r *request) code(result *pipeline.Result) (int, error) {
	text := r.fields.Get("code")
	if text == "" {
		return -1, nil
	}
	code, err := strconv.Atoi(text)
	if err != nil || code < 0 || code >= len(result.Codes) {
		return 0, refuse(http.StatusBadRequest, "code must be the place, from 0, of one of the model's %d codes", len(result.Codes))
	}
	return code, nil
}

// rankedBy makes the signal that of the code in the request, if it has one.
func (r *request) rankedBy(result *pipeline.Result) (*pipeline.Result, error) {
	code, err := r.code(result)
	if err != nil || code < 0 {
		return result, err
	}
	return result.RankedBy(code), nil
}

func (s *Server) deleteConversation(w http.ResponseWriter, r *request) error {
	defer s.revising()()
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
	defer s.revising()()
	return noContent(w, s.erase(s.store.DeleteAll, func(int64) bool { return true }))
}

// erase deletes while nothing else is reading. A training is cancelled, or it would learn from what was deleted.
func (s *Server) erase(remove func() error, match func(id int64) bool) error {
	s.trainer.starting.Lock()
	defer s.trainer.starting.Unlock()
	s.trainer.stop()
	return s.alter(remove, match)
}

// alter changes conversations while nothing is being made from them.
func (s *Server) alter(change func() error, match func(id int64) bool) error {
	s.erasing.Lock()
	defer s.erasing.Unlock()
	s.active.Load().forget(match)
	return change()
}

// load returns a stored conversation with the labels that follow from its annotations, and its typed attributes.
func (s *Server) load(id int64, book *transcript.Codebook) (*workspace.Record, error) {
	r, err := s.store.Record(id)
	if err != nil {
		return nil, err
	}
	dimensions := book.AllDimensions()
	for _, turn := range r.Turns {
		for _, a := range turn.Annotations {
			if a.Dimension >= len(dimensions) || bits.Len64(a.Codes) > len(dimensions[a.Dimension].Classes) {
				return nil, errRecoded
			}
		}
	}
	r.Conversation = r.Shown()
	book.Settle(&r.Conversation)
	return r, nil
}

var errRecoded = stale{refuse(http.StatusConflict, "the codebook has just been changed; try again")}
