package scorer

import (
	"context"
	"errors"
	"fmt"
	"maps"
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
	encoder  encoderIdentity // under Meaning

	mutex sync.Mutex
	run   *graphs.Runner
	// The encoder is opened when it is first needed, with these options.
	reader  *reader
	reading Options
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
	Topic     *topic         `json:"topic,omitempty"` // nil in version 1
	Meaning   *meaningModel  `json:"meaning,omitempty"`

	words   trainable.Array
	weights trainable.Weights
}

// encoderIdentity tells whether an encoder is the one that a model learned with, and in which precision it then ran.
type encoderIdentity struct {
	Fingerprint string `json:"fingerprint"`
	Dim         int    `json:"dim"`
	Precision   string `json:"precision,omitempty"`
}

const fittingJob = "fitting"

// Fit trains on all of each item's answers. For the published kinds it first tunes the rate and the epochs over folds.
func Fit(ctx context.Context, answers []Answer, o Options) (*Model, error) {
	m := &Model{}
	err := withSession(ctx, answers, o, false, func(s *session) error {
		if m.settings = s.Settings; s.Kind == Meaning {
			m.encoder = encoderIdentity{s.reader.Fingerprint(), s.reader.dim(), s.reader.Precision()}
			m.reading = Options{Settings: s.Settings, Device: s.Device, Opened: s.Opened}
		} else {
			m.base = s.base
		}
		for _, it := range s.items {
			fitted, err := s.fit(ctx, it)
			if err != nil {
				return err
			}
			m.items = append(m.items, fitted)
		}
		m.run = graphs.NewRunner(s.Device)
		m.reader, s.reader = s.reader, nil
		return nil
	})
	if err != nil {
		return nil, err
	}
	return m, nil
}

func (s *session) fit(ctx context.Context, it *item) (*itemModel, error) {
	simple := s.fitBaselines(it, it.everyAnswer())
	if s.Kind == Meaning {
		m, err := s.fitMeaning(ctx, it, it.everyAnswer())
		if err == nil {
			m.Item, m.Baselines = it.describe(it.everyAnswer()), simple
		}
		return m, err
	}
	chosen, err := s.tune(ctx, it, false)
	if err != nil {
		return nil, err
	}
	l := s.newLearner(it, it.everyAnswer(), chosen.Rate, fittingJob)
	defer l.Close()
	if err := l.train(ctx, chosen.Epochs, fittingJob, nil); err != nil {
		return nil, err
	}
	return &itemModel{Item: chosen, Tokens: l.tokens, Seen: l.seen, Baselines: simple, Topic: l.topic, words: l.Words(), weights: l.Weights()}, nil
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

// Words lists, in lower case, those of the training answers, which the model's file holds.
func (m *Model) Words() (words []string) {
	for _, it := range m.items {
		words = slices.AppendSeq(words, maps.Keys(it.Seen))
	}
	return slices.Compact(slices.Sorted(slices.Values(words)))
}

// Rubric lists the ideas that the model looks for. It is nil if there are none.
func (m *Model) Rubric() (r Rubric) {
	for _, it := range m.items {
		for _, idea := range it.Ideas {
			r = append(r, Idea{it.Name, idea.Name, idea.Description})
		}
	}
	if len(m.items) > 1 { // an unnamed item among others is not every item
		return slices.DeleteFunc(r, func(idea Idea) bool { return idea.Item == "" })
	}
	return r
}

// FindEncoder says where a model of the kind Meaning finds its encoder, if that has moved since. Call it before the model is used.
func (m *Model) FindEncoder(name string) { m.reading.Encoder = name }

// ReportTo says where a model of the kind Meaning tells of opening its encoder, as [Options] do. Call it before the model is used.
func (m *Model) ReportTo(warn func(error), progress func(stage string, done, total int)) {
	m.reading.Warn, m.reading.Progress = warn, progress
}

// Close frees what the model holds on the device. Using the model again takes it anew.
func (m *Model) Close() error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return graphs.Try(func() error {
		m.evict()
		m.run.Close()
		reader := m.reader
		m.reader = nil
		return reader.close()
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

// ready is called with the mutex held.
func (m *Model) ready(ctx context.Context, it *itemModel) (scoring, error) {
	if m.Kind() != Meaning {
		if m.resident != it {
			m.evict()
			predictor := trainable.NewPredictor(m.run, m.base.network(), it.weights)
			m.resident, m.network = it, newNetwork(m.base, it.Scale, it.Tokens, it.words, it.Seen, it.Topic, predictor)
		}
		return m.network, nil
	}
	if m.reader == nil {
		r, err := openReader(ctx, m.encoder.Precision, m.reading)
		if err != nil {
			return nil, setting.Errorf("%w; if the scorer's encoder has moved, name it with %v", err, setting.FindEncoder)
		}
		if r.Fingerprint() != m.encoder.Fingerprint || r.dim() != m.encoder.Dim {
			r.close()
			return nil, setting.Errorf("encoder %s is not the one that the scorer learned with (%s); name a copy of that one with %v, or train again",
				m.reading.Encoder, m.settings.Encoder, setting.FindEncoder)
		}
		m.reader = r
	}
	return meaningScoring{it, m.reader}, nil
}

// apply maps f over the answers in chunks, between which other callers get the device.
func apply[T any](ctx context.Context, m *Model, answers []Answer, chunkSize int, f func(scoring, []Answer) ([]T, error)) ([]T, error) {
	results := make([]T, len(answers))
	one := func(it *itemModel, chunk []int) error {
		m.mutex.Lock()
		defer m.mutex.Unlock()
		model, err := m.ready(ctx, it)
		if err != nil {
			return err
		}
		part, err := f(model, baseline.Pick(answers, chunk))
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
	return apply(ctx, m, answers, 256, func(model scoring, chunk []Answer) ([]Prediction, error) {
		return model.predictAnswers(ctx, chunk)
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
	return apply(ctx, m, answers, chunkSize, func(model scoring, chunk []Answer) ([]Explanation, error) {
		explanations, err := explain(ctx, model, chunk, o)
		if done += len(chunk); o.Progress != nil {
			o.Progress(done, len(answers))
		}
		return explanations, err
	})
}

// Evaluate compares Predict's results with the human scores and labels of those answers that have any,
// beside the baselines that were fitted with the model. It returns a result for each such item,
// without Tested, whose Scale is widened if a human score lies outside the model's.
func (m *Model) Evaluate(answers []Answer, predictions []Prediction) ([]ItemRun, error) {
	if len(answers) != len(predictions) {
		return nil, fmt.Errorf("there are %d answers but %d predictions", len(answers), len(predictions))
	}
	var results []ItemRun
	err := m.eachItem(answers, func(it *itemModel, indices []int) (err error) {
		own := baseline.Pick(answers, indices)
		result := ItemRun{Item: it.Item, OnIdeas: agreeOnIdeas(it.Ideas, own, baseline.Pick(predictions, indices))}
		var outcomes []outcome
		for k, a := range own {
			if it.SumOfIdeas { // any other score is of another scale
				a.Score, a.Score2 = nil, nil
				a = a.summed(it.Ideas)
			}
			if own[k] = a; a.Score != nil && predictions[indices[k]].NoScore {
				result.NoScore++
			} else if a.Score != nil && it.Baselines.TFIDF != nil {
				outcomes = append(outcomes, it.Baselines.beside(a, predictions[indices[k]].Value, it.Scale))
			}
		}
		if result.Scale, err = it.Scale.cover(own, false); err != nil {
			return err
		}
		if result.Evaluation = evaluate(outcomes, result.Scale); outcomes != nil || result.OnIdeas != nil {
			results = append(results, result)
		}
		return nil
	})
	return results, err
}
