package main

import (
	"bytes"
	"context"
	"encoding/csv"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mechtrace/mechtrace/internal/metrics"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// reasons measures the built-in model of reason-giving against labels that it has not seen.
func (b *benchmark) reasons(ctx context.Context) error {
	model, err := pipeline.Reasons()
	if err != nil {
		return err
	}
	for _, set := range []struct {
		name string
		corpus
		window int
	}{
		{"all TalkMoves lessons", b.test.with(slices.Concat(b.train.conversations, b.test.conversations)), pipeline.DefaultWindow},
		{"all DeliData chats", b.deli, chatWindow},
	} {
		r, err := b.measure(ctx, model, set.corpus, set.window)
		if err != nil {
			return err
		}
		t := b.newTable(fmt.Sprintf("The model of reasons on %s (episodes: %v)", set.name, r.Episodes), "signal", "yield", "rho", "student AUC")
		t.signal("reasons", r.Windows.Signals[0])
		for _, name := range append(baselines, metrics.TurnLength) {
			t.signal(name, r.Windows.Signal(name))
		}
	}
	return b.writtenAnswers(ctx, model)
}

// writtenAnswers takes each of AuSeM's answers as a conversation of one turn.
func (b *benchmark) writtenAnswers(ctx context.Context, model *pipeline.Model) error {
	data, err := os.ReadFile(filepath.Join(b.folder, "ausem", "ausem.csv"))
	if err != nil {
		return err
	}
	rows, err := csv.NewReader(bytes.NewReader(data)).ReadAll()
	if err != nil {
		return err
	}
	const item, text, score = 0, 2, 3
	var answers corpus
	for _, row := range rows[1:] {
		answers.conversations = append(answers.conversations, transcript.Conversation{
			Name: row[item], Speakers: []string{"S"}, Members: []transcript.Member{{Role: transcript.Student}}, Turns: []transcript.Turn{{Text: row[text]}},
		})
	}
	scores, byModel, byLength := map[string][]float64{}, map[string][]float64{}, map[string][]float64{}
	err = b.analyze(ctx, model, answers.data(), pipeline.AnalyzeOptions{}, func(r *pipeline.Result) error {
		rows = rows[1:]
		given, err := strconv.ParseFloat(rows[0][score], 64)
		for _, name := range []string{rows[0][item], "all"} {
			scores[name], byModel[name] = append(scores[name], given), append(byModel[name], r.Evidence[0])
			byLength[name] = append(byLength[name], float64(len(strings.Fields(rows[0][text]))))
		}
		return err
	})
	t := b.newTable("Rank correlation with AuSeM's scores", "item", "answers", "reasons", "length")
	for _, name := range slices.Sorted(maps.Keys(scores)) {
		t.row(name, len(scores[name]), metrics.Spearman(byModel[name], scores[name]), metrics.Spearman(byLength[name], scores[name]))
	}
	return err
}

// fewLabels trains on the training lessons with all but some random students' turns unlabelled.
func (b *benchmark) fewLabels(ctx context.Context) error {
	const labels, draws = 100, 5
	t := b.newTable(fmt.Sprintf("%d labels, on the test lessons", labels), "model", "yield", "rho", "student AUC")
	model, err := pipeline.Reasons()
	for draw, name := 0, "reasons"; err == nil; draw, name = draw+1, fmt.Sprint("draw ", draw+1) {
		var r *metrics.Report
		if r, err = b.measure(ctx, model, b.test, pipeline.DefaultWindow); err != nil {
			break
		}
		if t.signal(name, r.Windows.Signals[0]); draw == draws {
			break
		}
		model, err = b.trainOn(ctx, b.train.labelledOnly(labels, uint64(draw)), b.encoder, false)
	}
	return err
}

func (c corpus) labelledOnly(labels int, seed uint64) corpus {
	conversations := slices.Clone(c.conversations)
	var students, others []*transcript.Turn
	for i := range conversations {
		conversation := &conversations[i]
		conversation.Turns = slices.Clone(conversation.Turns)
		for t := range conversation.Turns {
			if conversation.RoleAt(t) == transcript.Student && conversation.Turns[t].Label() >= 0 {
				students = append(students, &conversation.Turns[t])
			} else {
				others = append(others, &conversation.Turns[t])
			}
		}
	}
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(students), func(i, j int) { students[i], students[j] = students[j], students[i] })
	for _, turn := range append(others, students[min(labels, len(students)):]...) {
		turn.Codes, turn.Annotations = 0, nil
	}
	return c.with(conversations)
}
