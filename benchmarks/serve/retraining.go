package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/mechtrace/mechtrace/internal/metrics"
	"github.com/mechtrace/mechtrace/internal/output/report"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

const (
	lessonsEach = 12
	chaining    = 7
)

// retraining plays a researcher who starts from the starter, labels what the queue offers and retrains now and
// then. The lessons' own labels answer, any evidence being entered as Chaining. Other lessons test each model.
func retraining(ctx context.Context, out io.Writer, s *server, dir, codebook string) error {
	book, err := transcript.LoadCodebook(codebook)
	if err != nil {
		return err
	}
	all, err := pipeline.Data{Paths: []string{dir}, Read: transcript.Options{Codebook: book}}.Load(ctx)
	if err != nil {
		return err
	}
	if len(all) < 2*lessonsEach {
		return fmt.Errorf("%s has %d lessons, and this needs %d", dir, len(all), 2*lessonsEach)
	}
	own, test := map[int64]transcript.Conversation{}, all[len(all)/2:]
	for i := range lessonsEach {
		c := all[i*(len(all)/2)/lessonsEach]
		var added struct{ Conversations []struct{ ID int64 } }
		if err := s.call(http.MethodPost, "conversations", withoutLabels(c), &added); err != nil {
			return err
		}
		own[added.Conversations[0].ID] = c
	}
	labelled, evidence := 0, 0
	for _, goal := range []int{0, 50, 100, 200, 400} {
		found, err := labelFromQueue(s, own, goal-labelled)
		if err != nil {
			return err
		}
		labelled, evidence = goal, evidence+found
		start := time.Now()
		if goal > 0 {
			if err := retrain(s); err != nil {
				fmt.Fprintf(out, "%3d labels, %2d with evidence: %v\n", labelled, evidence, err)
				continue
			}
		}
		took := time.Since(start)
		auc, err := testAUC(s, test)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%3d labels, %2d with evidence: AUC %.3f on %d other lessons (retraining took %.0f s)\n", labelled, evidence, auc, len(test), took.Seconds())
	}
	return nil
}

func withoutLabels(c transcript.Conversation) payload {
	rows := [][]string{{"speaker", "text"}}
	for _, turn := range c.Turns {
		rows = append(rows, []string{c.Speakers[turn.Speaker], turn.Text})
	}
	return tableUpload(rows)
}

func labelFromQueue(s *server, lessons map[int64]transcript.Conversation, n int) (evidence int, err error) {
	if n == 0 {
		return 0, nil
	}
	for overview := (struct{ Pending int }{1}); overview.Pending > 0; {
		if err := s.call(http.MethodGet, "conversations", payload{}, &overview); err != nil {
			return 0, err
		}
	}
	var queue struct{ Turns []struct{ ID, Turn int64 } }
	if err := s.call(http.MethodGet, fmt.Sprint("queue?limit=", n), payload{}, &queue); err != nil {
		return 0, err
	}
	for _, turn := range queue.Turns {
		class := 0
		if lessons[turn.ID].Turns[turn.Turn-1].Label() > 0 {
			class, evidence = chaining, evidence+1
		}
		if err := s.call(http.MethodPut, fmt.Sprintf("conversations/%d/turns/%d/label", turn.ID, turn.Turn), jsonBody(`{"label": %d}`, class), nil); err != nil {
			return 0, err
		}
	}
	return evidence, nil
}

// retrain trains a model and puts it in use.
func retrain(s *server) error {
	var status struct {
		Job struct {
			State, Error string
			Model        int64
		}
	}
	err := s.call(http.MethodPost, "training", payload{}, &status)
	for ; err == nil && status.Job.State == "running"; time.Sleep(100 * time.Millisecond) {
		err = s.call(http.MethodGet, "training", payload{}, &status)
	}
	if err != nil {
		return err
	}
	if status.Job.State != "done" {
		return errors.New(status.Job.Error)
	}
	return s.call(http.MethodPut, "models/current", jsonBody(`{"id": %d}`, status.Job.Model), nil)
}

func testAUC(s *server, lessons []transcript.Conversation) (float64, error) {
	var scores []float64
	var truth []bool
	for _, c := range lessons {
		var answer struct{ Conversations []report.Conversation }
		if err := s.call(http.MethodPost, "analyze", withoutLabels(c), &answer); err != nil {
			return 0, err
		}
		turns := answer.Conversations[0].Turns
		if len(turns) != len(c.Turns) {
			return 0, fmt.Errorf("%s came back with %d turns, not %d", c.Name, len(turns), len(c.Turns))
		}
		for t, turn := range c.Turns {
			if turn.Label() != transcript.Unlabelled {
				scores, truth = append(scores, *turns[t].Evidence), append(truth, turn.Label() > 0)
			}
		}
	}
	return metrics.AUC(scores, truth).Value, nil
}
