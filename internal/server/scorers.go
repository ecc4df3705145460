package server

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/flagnames"
	"github.com/mechtrace/mechtrace/internal/output/scoreout"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/scorer"
)

const mostAnswers = 20_000

type scorerEntry struct {
	// ID is the workspace's number for a stored scorer, and "file-N" for the Nth --scorer.
	ID     string        `json:"id"`
	Name   string        `json:"name"`
	Kind   scorer.Kind   `json:"kind"`
	Items  []scorer.Item `json:"items"`
	Stored bool          `json:"stored"`
	model  *scorer.Model
}

func newScorerEntry(id, name string, stored bool, m *scorer.Model) scorerEntry {
	return scorerEntry{id, name, m.Kind(), m.Items(), stored, m}
}

// scorerShelf holds the scorers ready to use, so that each compiles its graphs once.
type scorerShelf struct {
	mu      sync.Mutex
	entries []scorerEntry
}

func (shelf *scorerShelf) openFiles(paths []string, d *scorer.Device) error {
	for i, path := range paths {
		m, err := scorer.Load(path, d)
		if err != nil {
			return err
		}
		shelf.entries = append(shelf.entries, newScorerEntry(fmt.Sprint("file-", i+1), scorerName(paths, i), false, m))
	}
	return nil
}

// scorerName is a file's name, with its folder if another file shares that.
func scorerName(paths []string, i int) string {
	name := filepath.Base(paths[i])
	if slices.ContainsFunc(paths, func(other string) bool { return other != paths[i] && filepath.Base(other) == name }) {
		return filepath.Join(filepath.Base(filepath.Dir(paths[i])), name)
	}
	return name
}

func (shelf *scorerShelf) index(id string) int {
	return slices.IndexFunc(shelf.entries, func(e scorerEntry) bool { return e.ID == id })
}

func (shelf *scorerShelf) close() {
	shelf.mu.Lock()
	defer shelf.mu.Unlock()
	for _, e := range shelf.entries {
		e.model.Close()
	}
}

// allScorers returns the scorers, first opening any in the workspace that are not yet on the shelf.
func (s *Server) allScorers() ([]scorerEntry, error) {
	s.scorers.mu.Lock()
	defer s.scorers.mu.Unlock()
	list, err := s.store.ListSaved(workspace.Scorer)
	if err != nil {
		return nil, err
	}
	for _, saved := range slices.Backward(list) {
		id := strconv.FormatInt(saved.ID, 10)
		if i := s.scorers.index(id); i >= 0 {
			s.scorers.entries[i].Name = saved.Name
			continue
		}
		_, data, err := s.store.Load(workspace.Scorer, saved.ID)
		if err != nil {
			return nil, err
		}
		m, err := scorer.Decode(saved.Name, data, s.device)
		if err != nil {
			return nil, err
		}
		s.scorers.entries = append(s.scorers.entries, newScorerEntry(id, saved.Name, true, m))
	}
	return append([]scorerEntry{}, s.scorers.entries...), nil
}

func (s *Server) findScorer(id string) (scorerEntry, error) {
	entries, err := s.allScorers()
	for _, e := range entries {
		if e.ID == id {
			return e, nil
		}
	}
	return scorerEntry{}, cmp.Or(err, fmt.Errorf("that scorer %w", workspace.ErrNotFound))
}

func (s *Server) listScorers(w http.ResponseWriter, _ *request) error {
	entries, err := s.allScorers()
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, map[string]any{"scorers": entries})
}

func (s *Server) addScorer(w http.ResponseWriter, r *request) error {
	if err := r.needFile(); err != nil {
		return err
	}
	m, err := scorer.Decode(r.name, r.body, s.device)
	if err != nil {
		return unusable(err)
	}
	m.Close()
	id, err := s.store.Save(workspace.Scorer, r.name, workspace.Details{}, r.body)
	if err != nil {
		return err
	}
	entry, err := s.findScorer(strconv.FormatInt(id, 10))
	if err != nil {
		return err
	}
	return reply(w, http.StatusCreated, entry)
}

func (s *Server) deleteScorer(w http.ResponseWriter, r *request) error {
	s.scorers.mu.Lock()
	defer s.scorers.mu.Unlock()
	i := s.scorers.index(r.PathValue("id"))
	if i >= 0 && !s.scorers.entries[i].Stored {
		return refuse(http.StatusConflict, "that scorer is not in the workspace; start serve without its --scorer")
	}
	id, err := pathNumber(r.Request, "id")
	if err == nil {
		err = s.store.DeleteSaved(workspace.Scorer, id)
	}
	if err == nil && i >= 0 {
		s.scorers.entries[i].model.Close()
		s.scorers.entries = slices.Delete(s.scorers.entries, i, i+1)
	}
	return noContent(w, err)
}

// answers reads typed answers from JSON, or a table of them from a file. The parameter item is for
// those that name none; in a table that has items, it chooses one. default_item chooses nothing.
func (r *request) answers() (answers []scorer.Answer, warnings []string, err error) {
	item := r.fields.Get("item")
	defer func() {
		for i := range answers {
			answers[i].Item = cmp.Or(answers[i].Item, r.fields.Get("default_item"))
		}
	}()
	warnings = []string{}
	if r.name != "" {
		field := r.fields.Get
		options := scorer.ReadOptions{TextColumn: field("text_column"), ItemColumn: field("item_column"), IDColumn: field("id_column"),
			ScoreColumn: field("score_column"), Sheet: field("sheet"), Encoding: field("encoding"), MostAnswers: mostAnswers,
			Warn: func(message string) { warnings = append(warnings, flagnames.Reword(message)) }}
		if item != "" {
			options.Items = []string{item}
		}
		answers, err = scorer.Read(r.name, r.body, options)
		if errors.Is(err, scorer.ErrTooManyAnswers) {
			return nil, nil, refuse(http.StatusRequestEntityTooLarge, "%v", err)
		}
		return answers, warnings, unusable(err)
	}
	var body struct {
		Answers []struct{ ID, Item, Text string }
	}
	if err := r.decode(&body); err != nil {
		return nil, nil, err
	}
	if len(body.Answers) == 0 {
		return nil, nil, refuse(http.StatusBadRequest, "there is nothing to score; type an answer, or choose a file")
	}
	for i, a := range body.Answers[:min(len(body.Answers), mostAnswers+1)] {
		answers = append(answers, scorer.Answer{ID: cmp.Or(a.ID, strconv.Itoa(i+1)), Item: cmp.Or(a.Item, item), Text: a.Text})
	}
	return answers, warnings, nil
}

// keepKnown leaves out, with a warning, the answers to questions that the scorer has not learned.
func (e scorerEntry) keepKnown(answers []scorer.Answer, warnings []string) ([]scorer.Answer, []string, error) {
	others := map[string]bool{}
	known := slices.DeleteFunc(slices.Clone(answers), func(a scorer.Answer) bool {
		isOther := !slices.ContainsFunc(e.Items, func(item scorer.Item) bool { return item.Name == a.Item })
		if isOther {
			others[a.Item] = true
		}
		return isOther
	})
	names := table.Quote(slices.Sorted(maps.Keys(others))...)
	switch {
	case len(others) == 0, len(known) == 0 && len(others) == 1 && len(e.Items) == 1 && (e.Items[0].Name == "" || others[""]): // a lone item needs no name
		return answers, warnings, nil
	case len(known) == 0:
		return nil, nil, refuse(http.StatusUnprocessableEntity, "this scorer has learned none of the file's questions (%s); choose another scorer, "+
			"or set ReadOptions.ItemColumn to none to score every answer for the chosen question", names)
	}
	return known, append(warnings, fmt.Sprintf("%d of the %d answers were not scored, since this scorer has not learned their questions: %s",
		len(answers)-len(known), len(answers), names)), nil
}

type scoredAnswer struct {
	ID    string   `json:"id"`
	Item  string   `json:"item"`
	Human *float64 `json:"human_score"`
	scorer.Prediction
	Words []piece `json:"words"`
}

func (s *Server) score(w http.ResponseWriter, r *request) error {
	entry, err := s.findScorer(r.PathValue("id"))
	if err != nil {
		return err
	}
	method, format := scorer.Method(cmp.Or(r.fields.Get("method"), string(scorer.Gradient))), cmp.Or(r.fields.Get("format"), "json")
	if method != scorer.Gradient && method != scorer.Integrated || format != "json" && format != "csv" {
		return refuse(http.StatusBadRequest, "method must be gradient or integrated, and format json or csv")
	}
	answers, warnings, err := r.answers()
	if err != nil {
		return err
	}
	if len(answers) > mostAnswers {
		return refuse(http.StatusRequestEntityTooLarge, "at most %d answers can be scored at once; split them, or use score predict", mostAnswers)
	}
	if r.fields.Has("default_item") && r.name != "" {
		if answers, warnings, err = entry.keepKnown(answers, warnings); err != nil {
			return err
		}
	}
	if format == "csv" {
		predictions, err := entry.model.Predict(r.Context(), answers)
		if err != nil {
			return unusable(err)
		}
		download(w, strings.TrimPrefix(fileName(strings.TrimSuffix(r.name, filepath.Ext(r.name)), "")+"-scores.csv", "-"), exportTypes[".csv"])
		return scoreout.Predictions(answers, predictions)(w)
	}
	explanations, err := entry.model.Explain(r.Context(), answers, scorer.ExplainOptions{Method: method})
	if err != nil {
		return unusable(err)
	}
	scored := make([]scoredAnswer, len(answers))
	for i, a := range answers {
		words := explanations[i].Words
		scored[i] = scoredAnswer{a.ID, a.Item, a.Score, explanations[i].Prediction, pieces(a.Text, len(words), func(k int) (int, int, piece) {
			return words[k].Start, words[k].End, piece{Weight: &words[k].Weight, Seen: words[k].Seen, Rare: words[k].Rare, Unseen: words[k].Seen == 0}
		})}
	}
	return reply(w, http.StatusOK, map[string]any{"answers": scored, "method": method, "warnings": warnings})
}
