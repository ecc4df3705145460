package scorer

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/mechtrace/mechtrace/internal/judge"
	"github.com/mechtrace/mechtrace/internal/judge/parallel"
	"github.com/mechtrace/mechtrace/scorer/internal/baseline"
	"github.com/mechtrace/mechtrace/scorer/internal/tokens"
)

// meaningModel is what the kind Meaning learns of an item.
type meaningModel struct {
	// Total is nil if the score is the sum of the ideas.
	Total *judge.Total  `json:"total,omitempty"`
	Ideas []*judge.Idea `json:"ideas,omitempty"`
}

// fitMeaning learns from each answer once, however often it is repeated.
func (s *session) fitMeaning(ctx context.Context, it *item, train []int) (*itemModel, error) {
	train = slices.DeleteFunc(slices.Clone(train), func(i int) bool { return it.repeats[i] })
	answers := baseline.Pick(it.answers, train)
	m := &itemModel{Item: it.describe(train), Seen: it.seen(train), Topic: it.topicOf(train), Meaning: new(meaningModel)}
	texts := textsOf(answers)
	for _, idea := range it.Ideas {
		texts = append(texts, idea.Description)
	}
	read, err := s.reader.read(ctx, append(texts, unrelated...))
	if err != nil {
		return nil, err
	}
	if s.reader.dim() > 0 {
		m.Topic.locate(read[:len(texts)], read[len(texts):])
	}
	var scored []*judge.Answer
	var scores []float64
	labels := make([][]int8, len(answers))
	for i, a := range answers {
		if labels[i] = a.labels(it.Ideas); a.Score != nil {
			scored, scores = append(scored, read[i]), append(scores, *a.Score)
		}
	}
	if m.Meaning.Ideas, err = judge.FitIdeas(ctx, read[len(answers):len(texts)], read[:len(answers)], labels); err != nil || it.SumOfIdeas {
		return m, err
	}
	if scored == nil {
		return nil, errors.New("all the scored answers to " + itemLabel(it.Name) + " fall in one fold, which leaves none to learn from; score more of them")
	}
	m.Meaning.Total, err = judge.FitTotal(ctx, scored, scores)
	return m, err
}

// estimateMeaning times the reading and the fitting of a few answers.
func (s *session) estimateMeaning(ctx context.Context, testing bool) error {
	const few = 32
	it, size, sampleSize := s.items[0], 0, 1
	sample := it.everyAnswer()[:min(few, len(it.answers))]
	for _, it := range s.items {
		size += it.tokens(it.everyAnswer())
	}
	sampleSize += it.tokens(sample)
	start := time.Now()
	if _, err := s.reader.read(ctx, textsOf(baseline.Pick(it.answers, sample))); err != nil {
		return err
	}
	reading := time.Since(start)
	s.fitMeaning(ctx, it, sample) // a sample may have too little to learn from, and any other fault comes again
	fitting := time.Since(start) - reading
	if testing {
		fitting *= time.Duration(s.Folds)
	}
	s.Estimate((reading + fitting) * time.Duration(size) / time.Duration(sampleSize))
	return ctx.Err()
}

func (m *meaningModel) validate(item Item, dim int) error {
	if m == nil || len(m.Ideas) != len(item.Ideas) || (m.Total == nil) != item.SumOfIdeas {
		return errors.New("it is incomplete")
	}
	for _, idea := range m.Ideas {
		if err := idea.Validate(dim); err != nil {
			return err
		}
	}
	if m.Total == nil {
		return nil
	}
	return m.Total.Validate(dim)
}

func (m *meaningModel) value(a *judge.Answer) (sum float64) {
	if m.Total != nil {
		return m.Total.Score(a)
	}
	for _, idea := range m.Ideas {
		sum += idea.Probability(a)
	}
	return sum
}

func (m *meaningModel) weights(a *judge.Answer) []judge.Word {
	if m.Total != nil {
		return m.Total.Weights(a)
	}
	return judge.SumWeights(m.Ideas, a)
}

// meaningScoring implements scoring.
type meaningScoring struct {
	*itemModel
	reader *reader
}

func (m meaningScoring) values(ctx context.Context, texts []string) ([]float64, error) {
	read, err := m.reader.read(ctx, texts)
	values := make([]float64, len(read))
	for i, a := range read {
		values[i] = m.Meaning.value(a)
	}
	return values, err
}

func (m meaningScoring) predictAnswers(ctx context.Context, answers []Answer) ([]Prediction, error) {
	read, err := m.reader.read(ctx, textsOf(answers))
	predictions := make([]Prediction, len(read))
	parallel.Each(len(read), func(i int) { predictions[i] = m.predict(read[i], answers[i].Text) })
	return predictions, err
}

func (m meaningScoring) predict(a *judge.Answer, whole string) Prediction {
	text := tokens.Split(whole)
	text.Cut = len(a.Text) < len(whole)
	p := m.Scale.prediction(m.Meaning.value(a), text, m.Topic, a.Vector)
	for k, span := range judge.Carriers(m.Meaning.Ideas, a) {
		idea := IdeaPrediction{Name: m.Ideas[k].Name, FirstGuess: m.Ideas[k].Labels == 0}
		if !p.unscorable() {
			idea.Probability, idea.Start, idea.End = m.Meaning.Ideas[k].Probability(a), span.Start, span.End
			idea.Predicted = idea.Probability > 0.5
		}
		p.Ideas = append(p.Ideas, idea)
	}
	return p
}

func (m meaningScoring) weigh(ctx context.Context, answers []Answer, method Method) ([]weighed, error) {
	read, err := m.reader.read(ctx, textsOf(answers))
	all := make([]weighed, len(read))
	parallel.Each(len(read), func(i int) {
		a := read[i]
		w := weighed{Prediction: m.predict(a, answers[i].Text), value: m.Meaning.value(a), words: wordsOf(tokens.Split(answers[i].Text), m.Seen)}
		for k, word := range m.Meaning.weights(a) {
			if w.words[k].Weight, w.difference = word.LogOdds, w.difference+word.LogOdds; method != Integrated {
				w.words[k].Weight = math.Abs(word.LogOdds)
			}
		}
		all[i] = w
	})
	return all, err
}

func textsOf(answers []Answer) []string {
	texts := make([]string, len(answers))
	for i, a := range answers {
		texts[i] = a.Text
	}
	return texts
}
