package scorer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/internal/nn/trainable"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/scorer/internal/baseline"
)

// Model scores answers to the items that it was fitted on. It is safe for concurrent use.
type Model struct {
	base
	settings Settings
	items    []*itemModel

	mutex sync.Mutex
	run   *graphs.Runner
	// One item at a time is on the device, since a transformer's weights are large.
	resident *itemModel
	network  *network
}

// itemModel is one item's model on the host.
type itemModel struct {
	Item
	Tokens    []string       `json:"tokens"` // the rows of words
	Seen      map[string]int `json:"seen"`
	Baselines baselines      `json:"baselines"`

	words   trainable.Array
	weights trainable.Weights
}

const fittingJob = "fitting"

// Fit tunes the rate and the epochs over folds, then trains on all of each item's scored answers.
func Fit(ctx context.Context, answers []Answer, o Options) (*Model, error) {
	m := &Model{}
	err := withSession(ctx, answers, o, false, func(s *session) error {
		m.base, m.settings = s.base, s.Settings
		for _, it := range s.items {
			fitted, err := s.fit(ctx, it)
			if err != nil {
				return err
			}
			m.items = append(m.items, fitted)
		}
		m.run = graphs.NewRunner(s.Device)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return m, nil
}

func (s *session) fit(ctx context.Context, it *item) (*itemModel, error) {
	chosen, err := s.tune(ctx, it, false)
	if err != nil {
		return nil, err
	}
	l := s.newLearner(it, it.everyAnswer(), chosen.Rate, fittingJob)
	defer l.Close()
	if err := l.train(ctx, chosen.Epochs, fittingJob, nil); err != nil {
		return nil, err
	}
	return &itemModel{chosen, l.tokens, l.seen, s.fitBaselines(it, it.everyAnswer()), l.Words(), l.Weights()}, nil
}

// Kind says what kind of model this is.
func (m *Model) Kind() Kind { return m.settings.Kind }

// Items lists the items that the model can score.
func (m *Model) Items() []Item {
	items := make([]Item, len(m.items))
	for i, it := range m.items {
		items[i] = it.Item
	}
	return items
}

// Close frees what the model holds on the device. Using the model again takes it anew.
func (m *Model) Close() error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return graphs.Try(func() error {
		m.evict()
		m.run.Close()
		return nil
	})
}

func (m *Model) evict() {
	if m.resident != nil {
		m.resident = nil
		m.network.predictor.Close()
	}
}

// ErrUnknownItem is wrapped by the error for an answer whose item the model cannot score.
var ErrUnknownItem = errors.New("unknown item")

// find returns an answer's model. Where there is only one item, either side may leave it unnamed.
func (m *Model) find(answer Answer, alone bool) (*itemModel, error) {
	var names []string
	for _, it := range m.items {
		if it.Name == answer.Item || len(m.items) == 1 && alone && (it.Name == "" || answer.Item == "") {
			return it, nil
		}
		names = append(names, strconv.Quote(it.Name))
	}
	return nil, setting.Errorf("%s: %w %q: the model has %s; choose with %v",
		answer.place(), ErrUnknownItem, answer.Item, shortList(names), setting.AnswerItems)
}

// eachItem calls f with each item's model and the indices of its answers, once all are known to have one.
func (m *Model) eachItem(answers []Answer, f func(it *itemModel, indices []int) error) (err error) {
	names, indices := byItem(answers)
	models := make([]*itemModel, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		models[i], err = m.find(answers[indices[names[i]][0]], len(names) == 1)
	}
	for i := 0; i < len(names) && err == nil; i++ {
		err = f(models[i], indices[names[i]])
	}
	return err
}

// apply maps f over the answers in chunks, between which other callers get the device.
func apply[T any](m *Model, answers []Answer, chunkSize int, f func(*network, []Answer) ([]T, error)) ([]T, error) {
	results := make([]T, len(answers))
	one := func(it *itemModel, chunk []int) error {
		m.mutex.Lock()
		defer m.mutex.Unlock()
		if m.resident != it {
			m.evict()
			predictor := trainable.NewPredictor(m.run, m.base.network(), it.weights)
			m.resident, m.network = it, newNetwork(m.base, it.Scale, it.Tokens, it.words, it.Seen, predictor)
		}
		part, err := f(m.network, baseline.Pick(answers, chunk))
		for k, result := range part {
			results[chunk[k]] = result
		}
		return err
	}
	err := m.eachItem(answers, func(it *itemModel, indices []int) error {
		for chunk := range slices.Chunk(indices, chunkSize) {
			if err := graphs.Try(func() error { return one(it, chunk) }); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return results, nil
}

// Predict scores the answers. It reads only their Item and Text.
func (m *Model) Predict(ctx context.Context, answers []Answer) ([]Prediction, error) {
	return apply(m, answers, 256, func(n *network, chunk []Answer) ([]Prediction, error) {
		return n.predict(ctx, n.readAll(chunk))
	})
}

// Explain scores the answers and weighs their words.
func (m *Model) Explain(ctx context.Context, answers []Answer, o ExplainOptions) ([]Explanation, error) {
	if err := o.Method.validate(); err != nil {
		return nil, err
	}
	done, chunkSize := 0, 64
	if o.Method == Integrated {
		chunkSize = 4
	}
	return apply(m, answers, chunkSize, func(n *network, chunk []Answer) ([]Explanation, error) {
		explanations, err := n.explain(ctx, chunk, o)
		if done += len(chunk); o.Progress != nil {
			o.Progress(done, len(answers))
		}
		return explanations, err
	})
}

// Evaluate compares Predict's results with the human scores of those answers that have one,
// beside the baselines that were fitted with the model. It returns a result for each such item,
// without Tested, whose Scale is widened if a human score lies outside the model's.
func (m *Model) Evaluate(answers []Answer, predictions []Prediction) ([]ItemRun, error) {
	if len(answers) != len(predictions) {
		return nil, fmt.Errorf("there are %d answers but %d predictions", len(answers), len(predictions))
	}
	var results []ItemRun
	err := m.eachItem(answers, func(it *itemModel, indices []int) (err error) {
		result := ItemRun{Item: it.Item}
		if result.Scale, err = it.Scale.cover(baseline.Pick(answers, indices), false); err != nil {
			return err
		}
		var outcomes []outcome
		for _, i := range indices {
			if answers[i].Score != nil {
				outcomes = append(outcomes, it.Baselines.beside(answers[i], predictions[i].Value, it.Scale))
			}
		}
		if len(outcomes) > 0 {
			result.Evaluation = evaluate(outcomes, result.Scale)
			results = append(results, result)
		}
		return nil
	})
	return results, err
}
