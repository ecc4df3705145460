package scorer

import (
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
)

// session is one call of Fit or CrossValidate. All its folds and items share the compiled programs.
type session struct {
	Options
	*origin
	run     *graphs.Runner
	items   []*item
	skipped []error
}

// withSession checks the answers, loads what training starts from, and calls work.
// With testing, one fold at a time is held out of training altogether.
func withSession(ctx context.Context, answers []Answer, o Options, testing bool, work func(*session) error) (err error) {
	if o.Settings, err = o.complete(); err != nil {
		return err
	}
	if err := o.Method.validate(); err != nil {
		return err
	}
	s := &session{Options: o}
	folds := o.Folds
	if o.NoTuning && !testing {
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
	if o.Kind == RNN {
		s.origin, err = loadRNN(ctx, s.items, o)
	} else {
		s.origin, err = loadTransformer(ctx, o)
	}
	if err != nil {
		return err
	}
	for _, it := range s.items {
		cut := 0
		for i, answer := range it.answers {
			if it.texts = append(it.texts, s.read(answer.Text)); it.texts[i].Cut {
				cut++
			}
		}
		if cut > 0 {
			o.warn("answers to %s that are cut after %d tokens: %d", itemLabel(it.name), s.body.Longest(), cut)
		}
	}
	return graphs.Try(func() error {
		if err := s.estimate(ctx, testing); err != nil {
			return err
		}
		return work(s)
	})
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
	answers [][]int32
	targets []float32
}

// newLearner's random numbers depend on the seed and the label alone, so folds can be run in any order.
func (s *session) newLearner(it *item, train []int, rate float64, label string) *learner {
	l := &learner{session: s, item: it, rate: rate, random: metrics.Random(s.Seed, label), seen: map[string]int{}}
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
		for _, word := range it.texts[i].Words {
			l.seen[word]++
		}
		l.answers, l.targets = append(l.answers, answer), append(l.targets, float32(it.scale.toUnit(it.scores[i])))
	}
	mean := it.scale.toUnit(stat.Mean(baseline.Pick(it.scores, train), nil))
	words := trainable.Array{Dims: []int{len(l.tokens), s.body.Width()}, Data: table}
	weights := s.network().Start(s.start(l.random), float32(mean), l.random)
	l.Trainer = trainable.NewTrainer(s.run, s.network(), weights, words, s.optimiser, rate)
	return l
}

// train runs the epochs, calling after, if it is not nil, at the end of each.
func (l *learner) train(ctx context.Context, epochs int, stage string, after func(epoch int) error) error {
	size := l.session.BatchSize
	done, total := 0, epochs*((len(l.answers)+size-1)/size)
	if l.item.name != "" {
		stage = l.item.name + ": " + stage
	}
	for epoch := 1; epoch <= epochs; epoch++ {
		for batch := range slices.Chunk(l.random.Perm(len(l.answers)), size) {
			if err := ctx.Err(); err != nil {
				return err
			}
			if loss := l.step(batch); math.IsNaN(loss) || math.IsInf(loss, 0) {
				return setting.Errorf("training on %s diverged in epoch %d at the rate %g; lower %v", itemLabel(l.item.name), epoch, l.rate, setting.Rates)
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
	return newNetwork(l.session.base, l.item.scale, l.tokens, l.Words(), l.seen, l.Predictor())
}
