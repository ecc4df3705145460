package scorer

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/internal/metrics"
	"github.com/mechtrace/mechtrace/internal/nn/trainable"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/scorer/internal/baseline"
	"github.com/mechtrace/mechtrace/scorer/internal/tokens"
)

// session is one call of Fit or CrossValidate. All its folds and items share the compiled programs.
type session struct {
	Options
	*origin         // under the published kinds
	reader  *reader // under Meaning
	run     *graphs.Runner
	items   []*item
	skipped []error
}

// withSession checks the answers, loads what training starts from, and calls work.
// With testing, one fold at a time is held out of training altogether.
func withSession(ctx context.Context, answers []Answer, o Options, testing bool, work func(*session) error) (err error) {
	if o.Kind == "" && o.Method != "" { // only the networks have gradients
		o.Kind = RNN
	}
	o.Method = cmp.Or(o.Method, Gradient)
	if o.Settings, err = o.complete(); err != nil {
		return err
	}
	if err := o.Method.validate(); err != nil {
		return err
	}
	if o.Rubric != nil {
		if o.Kind != Meaning {
			return setting.Errorf("%v is for %v meaning, and %s learns only a total; leave out one of them, and the settings of the networks", setting.Rubric, setting.Kind, o.Kind)
		}
		if err := o.Rubric.Validate(); err != nil {
			return err
		}
	}
	s := &session{Options: o}
	folds := o.Folds
	if (o.NoTuning || o.Kind == Meaning) && !testing {
		folds = 0
	}
	if s.items, s.skipped, err = prepareItems(answers, o, folds); err != nil {
		return err
	}
	if s.Device, err = device.OrFastest(o.Device); err != nil {
		return err
	}
	s.run = graphs.NewRunner(s.Device)
	defer s.run.Close()
	switch o.Kind {
	case Meaning:
		err = s.openReader(ctx, answers)
		defer func() { s.reader.close() }() // unless a model has taken it
	case RNN:
		s.origin, err = loadRNN(ctx, s.items, o)
	default:
		s.origin, err = loadTransformer(ctx, o)
	}
	if err != nil {
		return err
	}
	for _, it := range s.items {
		cut := 0
		for i, answer := range it.answers {
			if it.texts = append(it.texts, s.text(answer.Text)); it.texts[i].Cut {
				cut++
			}
		}
		if cut > 0 {
			o.warn("answers to %s that are cut after %d tokens: %d", itemLabel(it.Name), s.longest(), cut)
		}
	}
	return graphs.Try(func() error {
		if err := s.estimate(ctx, testing); err != nil {
			return err
		}
		return work(s)
	})
}

func (s *session) longest() int {
	if s.Kind == Meaning {
		return mostRead
	}
	return s.body.Longest()
}

func (s *session) text(answer string) tokens.Text {
	if s.Kind != Meaning {
		return s.read(answer)
	}
	text := tokens.Split(answer)
	text.Cut = len(text.Words) > mostRead
	return text
}

// learner trains one model on some of an item's answers.
type learner struct {
	*trainable.Trainer
	session *session
	item    *item
	rate    float64
	random  *rand.Rand
	tokens  []string // the rows of the word table: only those that the training answers use
	seen    map[string]int
	topic   *topic
	answers [][]int32
	targets []float32
}

// newLearner's random numbers depend on the seed and the label alone, so folds can be run in any order.
func (s *session) newLearner(it *item, train []int, rate float64, label string) *learner {
	l := &learner{session: s, item: it, rate: rate, random: metrics.Random(s.Seed, label), seen: it.seen(train), topic: it.topicOf(train)}
	rows := map[string]int32{}
	var table []float32
	for _, i := range train {
		var answer []int32
		for _, token := range it.texts[i].Tokens {
			if _, known := rows[token.Name]; !known {
				rows[token.Name] = int32(len(l.tokens))
				l.tokens, table = append(l.tokens, token.Name), append(table, s.lexicon.Start(token.Name, s.Seed)...)
			}
			answer = append(answer, rows[token.Name])
		}
		l.answers, l.targets = append(l.answers, answer), append(l.targets, float32(it.Scale.toUnit(*it.answers[i].Score)))
	}
	mean := it.Scale.toUnit(stat.Mean(it.scores(train), nil))
	words := trainable.Array{Dims: []int{len(l.tokens), s.body.Width()}, Data: table}
	weights := s.network().Start(s.start(l.random), float32(mean), l.random)
	l.Trainer = trainable.NewTrainer(s.run, s.network(), weights, words, s.optimiser, rate)
	return l
}

// train runs the epochs, calling after, if it is not nil, at the end of each.
func (l *learner) train(ctx context.Context, epochs int, stage string, after func(epoch int) error) error {
	size := l.session.BatchSize
	done, total := 0, epochs*((len(l.answers)+size-1)/size)
	stage = l.item.stage(stage)
	for epoch := 1; epoch <= epochs; epoch++ {
		for batch := range slices.Chunk(l.random.Perm(len(l.answers)), size) {
			if err := ctx.Err(); err != nil {
				return err
			}
			if loss := l.step(batch); math.IsNaN(loss) || math.IsInf(loss, 0) {
				return setting.Errorf("training on %s diverged in epoch %d at the rate %g; lower %v", itemLabel(l.item.Name), epoch, l.rate, setting.Rates)
			}
			done++
			l.session.progress(stage, done, total)
		}
		if after != nil {
			if err := after(epoch); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *learner) step(batch []int) float64 {
	return l.Step(baseline.Pick(l.answers, batch), baseline.Pick(l.targets, batch))
}

// network returns the model as it now stands. It is good until the next step.
func (l *learner) network() *network {
	return newNetwork(l.session.base, l.item.Scale, l.tokens, l.Words(), l.seen, l.topic, l.Predictor())
}
