// Package scoreout writes the score command's results as files and as text.
package scoreout

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/mechtrace/mechtrace/internal/files/atomicfile"
	"github.com/mechtrace/mechtrace/internal/files/bundle"
	"github.com/mechtrace/mechtrace/internal/output/csvout"
	"github.com/mechtrace/mechtrace/scorer"
)

// RunFile, in a cross-validation's folder, holds the answers and their maps for a comparison.
const RunFile = "run.mt"

// metricsVersion numbers the JSON files. Adding a field does not change it.
const metricsVersion = 1

var runFormat = bundle.Format{Kind: "scoring run", Version: 1}

// Files maps a file's name to what writes it.
type Files map[string]func(io.Writer) error

// Write puts all the files in a folder, or none.
func (f Files) Write(folder string) error {
	var files []*atomicfile.File
	for _, name := range slices.Sorted(maps.Keys(f)) {
		path := filepath.Join(folder, name)
		file, err := atomicfile.Create(path)
		if err != nil {
			return err
		}
		defer file.Discard()
		if err := f[name](file); err != nil {
			return atomicfile.Explain(path, err)
		}
		files = append(files, file)
	}
	return atomicfile.Commit(files...)
}

// CSV returns what writes the rows.
func CSV(rows [][]string) func(io.Writer) error {
	return func(w io.Writer) error { return csv.NewWriter(w).WriteAll(rows) }
}

func jsonFile(content any) func(io.Writer) error {
	return func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", " ")
		return encoder.Encode(content)
	}
}

// Optional formats a number that may be absent.
func Optional(x *float64) string {
	if x == nil {
		return ""
	}
	return csvout.Number(*x)
}

// given formats a prediction's number, unless it has no score.
func given(p scorer.Prediction, number float64) string {
	if p.NoScore {
		return ""
	}
	return csvout.Number(number)
}

// RunFiles returns a cross-validation's files.
func RunFiles(run *scorer.Run) Files {
	rows := [][]string{tested.Header()}
	summary, scored := *run, *run
	summary.Items, scored.Items = slices.Clone(run.Items), nil
	var answers []scorer.Answer
	var predictions []scorer.Prediction
	for i, item := range run.Items {
		summary.Items[i].Tested = nil
		for _, t := range item.Tested {
			answers, predictions = append(answers, t.Answer), append(predictions, t.Prediction)
			baselines := make([]string, 2)
			if item.Evaluation.Model.Answers > 0 {
				baselines = []string{csvout.Number(t.Length), csvout.Number(t.TFIDF)}
			}
			rows = append(rows, []string{csvout.Text(t.Item), csvout.Text(t.ID), strconv.Itoa(t.Fold), Optional(t.Answer.Score),
				given(t.Prediction, t.Value), given(t.Prediction, t.Prediction.Score), baselines[0], baselines[1],
				Optional(t.Score2), csvout.Text(t.Group), csvout.Text(t.Subgroup), scoreNote(t.Prediction), csvout.Flag(t.Repeat)})
		}
		if item.Tested = slices.DeleteFunc(slices.Clone(item.Tested), func(t scorer.Tested) bool { return t.Answer.Score == nil }); len(item.Tested) > 0 {
			scored.Items = append(scored.Items, item)
		}
	}
	files := Files{
		tested.Name: CSV(rows),
		runMetrics.Name: jsonFile(struct {
			Version int `json:"version"`
			scorer.Run
		}{metricsVersion, summary}),
		RunFile: func(w io.Writer) error { return runFormat.Write(w, scored, bundle.Arrays{}) },
	}
	if slices.ContainsFunc(run.Items, func(item scorer.ItemRun) bool { return item.Ideas != nil }) {
		files[Ideas.Name] = IdeaTable(answers, predictions)
	}
	return files
}

// ReadRun reads the run in a cross-validation's folder.
func ReadRun(folder string) (*scorer.Run, error) {
	path := filepath.Join(folder, RunFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; give a folder that `mechtrace score cv --out` has finished", path, errors.Unwrap(err))
	}
	var run scorer.Run
	if _, _, err := runFormat.Read(data, &run); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, item := range run.Items {
		if i := slices.IndexFunc(item.Tested, func(t scorer.Tested) bool { return !whole(t) }); i >= 0 {
			return nil, fmt.Errorf("%s: %w", path, runFormat.Damaged(fmt.Sprintf("answer %q is incomplete", item.Tested[i].ID)))
		}
	}
	return &run, nil
}

func whole(t scorer.Tested) bool {
	end := 0
	for _, word := range t.Words {
		if word.Start < end || word.End < word.Start || word.End > len(t.Text) {
			return false
		}
		end = word.End
	}
	return t.Answer.Score != nil
}

const firstGuess = "first guess"

// Note says what is unusual about a prediction's answer.
func Note(p scorer.Prediction) string {
	switch {
	case p.Empty:
		return "empty"
	case p.OffTopic:
		return "off topic"
	case p.WordList:
		return "word list"
	case p.Cut:
		return "cut"
	}
	return ""
}

// scoreNote is for a row that is about all of an answer's ideas.
func scoreNote(p scorer.Prediction) string {
	if Note(p) == "" && slices.ContainsFunc(p.Ideas, func(idea scorer.IdeaPrediction) bool { return idea.FirstGuess }) {
		return firstGuess
	}
	return Note(p)
}

// Predictions returns what writes a model's predictions as CSV.
func Predictions(answers []scorer.Answer, predictions []scorer.Prediction) func(io.Writer) error {
	rows := [][]string{scores.Header()}
	for i, answer := range answers {
		rows = append(rows, predictionRow(answer, predictions[i]))
	}
	return CSV(withIdeas(rows, answers, predictions))
}

func predictionRow(a scorer.Answer, p scorer.Prediction) []string {
	return []string{csvout.Text(a.Item), csvout.Text(a.ID), Optional(a.Score), given(p, p.Value), given(p, p.Score), scoreNote(p), csvout.Text(a.Text)}
}

// Metrics returns what writes a fitted model's agreement as JSON.
func Metrics(items []scorer.ItemRun) func(io.Writer) error {
	return jsonFile(map[string]any{"version": metricsVersion, "items": items})
}
