package judge

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/judge/logistic"
	"github.com/mechtrace/mechtrace/internal/judge/parallel"
)

// folds are runs of consecutive labelled turns, which keeps most conversations whole, and
// files of similar names together, and also works for a single conversation.
const folds = 4

// A question is what one regression learns.
type question struct {
	// answer is from 0 to 1, or unanswered.
	answer  func(s *sheet, turn int) float32
	beliefs []belief

	// The trace's columns are first the beliefs' log-odds, and then those that traceFits gives it.
	trace
	table  *table
	before []int   // the answers in the parts before each
	level  float64 // the mean log-odds that the beliefs give
	// fits are the weights from all the answers, and then from all but each fold's.
	fits [][]float32
}

func answerOf(holds bool) float32 { return float32(indicator(holds)) }

// fold is that of the question's answer with the given number.
func (q *question) fold(answer, folds int) int { return ((answer+1)*folds - 1) / q.rows }

// ask fits questions, and so many folds of each, as one batch. A nil device is the host.
func (c *Corpus) ask(ctx context.Context, d *device.Device, w weighing, folds int, questions ...*question) (*table, error) {
	t, err := c.newTable(w, questions...)
	if err == nil {
		err = t.startFromBeliefs(ctx)
	}
	if err != nil {
		return nil, err
	}
	task := logistic.Task{Site: c.Site, Device: d, Width: t.width(), SparseWidth: len(t.buckets), Problems: len(questions) * (folds + 1), Rows: t.rows, Blocks: len(c.parts)}
	task.Thorough = c.options.Thorough
	task.Block = func(i int) (b *logistic.Block, err error) {
		var turns []int
		err = c.withPart(i, func(sheets []sheet) error {
			turns, b = t.features(sheets)
			return nil
		})
		for k := 0; err == nil && k < len(questions); k++ {
			err = questions[k].withStrip(i, func(s *strip) { questions[k].pose(b, s, turns, questions[k].before[i], folds) })
		}
		return b, err
	}
	weights, err := logistic.Solve(ctx, task)
	for k := 0; err == nil && k < len(questions); k++ {
		questions[k].fits = weights[k*(folds+1):][:folds+1]
	}
	return t, err
}

// pose adds the question's problems to a block, whose rows are those turns of the strip. So many answers come before it.
func (q *question) pose(b *logistic.Block, s *strip, turns []int, before, folds int) {
	offsets, targets := make([]float32, len(turns)), make([][]float32, 1+folds)
	for n := range targets {
		targets[n] = make([]float32, len(turns))
		b.Offsets, b.Targets = append(b.Offsets, offsets), append(b.Targets, targets[n])
	}
	for row, turn := range turns {
		offsets[row] = float32(q.believed(s, turn))
		for _, target := range targets {
			target[row] = s.answers[turn]
		}
		if folds > 0 && s.answers[turn] != unanswered {
			targets[1+q.fold(before, folds)][row] = unanswered
			before++
		}
	}
}

// retrace gives each question a new trace, of so many columns. write fills in those of a conversation, which starts at a turn of the strips.
func (t *table) retrace(columns func(*question) int, write func(part int, s *sheet, start int, strips []*strip) error) error {
	for _, q := range t.questions {
		q.strips = make([]*strip, len(t.parts))
	}
	return t.eachPart(func(i int, sheets []sheet) error {
		starts, strips := []int{0}, make([]*strip, len(t.questions))
		for n := range sheets {
			starts = append(starts, starts[n]+len(sheets[n].Speakers))
		}
		for k, q := range t.questions {
			s := &strip{first: t.parts[i].first, starts: starts, answers: make([]float32, starts[len(sheets)])}
			for range columns(q) {
				s.columns = append(s.columns, make([]float32, len(s.answers)))
			}
			for n := range sheets {
				for turn := range sheets[n].Speakers {
					s.answers[starts[n]+turn] = q.answer(&sheets[n], turn)
				}
			}
			q.strips[i], strips[k] = s, s
		}
		for n := range sheets {
			if err := write(i, &sheets[n], starts[n], strips); err != nil {
				return err
			}
		}
		for _, s := range strips {
			if err := s.keep(t.file); err != nil {
				return err
			}
		}
		return nil
	})
}

// The columns that traceFits gives. The second is there only with a network.
const byRegression, byNetwork = 0, 1

// traceFits notes each turn's own log-odds, which at an answered turn come from the fit without its fold, and the network's if m has one.
func (t *table) traceFits(m *Model) error {
	weighers, answered := make([][]weigher, len(t.questions)), make([][]int, len(t.questions))
	parallel.Each(len(t.questions), func(k int) {
		q := t.questions[k]
		for _, weights := range q.fits {
			weighers[k] = append(weighers[k], q.assemble(weights, blend{regression: 1}, 0).weigher())
		}
		answered[k] = slices.Clone(q.before)
	})
	return t.retrace(func(*question) int { return 1 + int(indicator(m.Network != nil)) }, func(part int, s *sheet, start int, strips []*strip) error {
		alone, err := m.askNetwork(s.Vectors)
		if err != nil {
			return &ConversationError{s.number, err}
		}
		network := networkLogOdds(alone.Evidence)
		for turn, v := range s.views() {
			for k, q := range t.questions {
				fit := 0
				if strips[k].answers[start+turn] != unanswered {
					fit = 1 + q.fold(answered[k][part], folds)
					answered[k][part]++
				}
				if strips[k].columns[byRegression][start+turn] = float32(weighers[k][fit].own(v, 0)); network != nil {
					strips[k].columns[byNetwork][start+turn] = float32(network[turn])
				}
			}
		}
		return nil
	})
}

// heldOut gives the log-odds that a regression's turns have by fits that did not see their labels.
type heldOut struct {
	*trace
	blend        blend
	surroundings *Surroundings
}

// own is for conversation n of a strip, without the surroundings.
func (h heldOut) own(s *strip, n int) []float64 {
	own := make([]float64, s.starts[n+1]-s.starts[n])
	for turn := range own {
		own[turn] = h.blend.logOdds(s.opinions(s.starts[n] + turn))
	}
	return own
}

func (h heldOut) logOdds(s *strip, n int) []float64 { return h.surroundings.revise(h.own(s, n), false) }

// opinions are a turn's log-odds by the regression and by the network.
func (s *strip) opinions(turn int) (regression, network float64) {
	if len(s.columns) > byNetwork {
		network = float64(s.columns[byNetwork][turn])
	}
	return float64(s.columns[byRegression][turn]), network
}

// learn comes after traceFits, and returns the regression that answers the question, but for its Threshold.
// seen is nil, or marks the conversations that the network trained on.
func (q *question) learn(ctx context.Context, prior blend, seen []bool) (r *Regression, h heldOut, err error) {
	h.trace = &q.trace
	if h.blend, err = q.fitBlend(ctx, prior, seen); err != nil {
		return nil, h, err
	}
	means, err := q.columnMeans(2)
	if err != nil {
		return nil, h, err
	}
	var start *Surroundings
	if q.beliefs != nil {
		start = q.beliefs[0].Surroundings
	}
	if start == nil {
		start = &Surroundings{Centre: h.blend.logOdds(means[byRegression], means[byNetwork])}
	}
	h.surroundings, err = h.fitSurroundings(ctx, *start, q.table.baselineSpread())
	r = q.assemble(q.fits[0], h.blend, means[byNetwork])
	r.Surroundings = h.surroundings
	return r, h, err
}

// assemble folds the table's scales, the beliefs and the blend into weights on the raw features.
func (q *question) assemble(w []float32, b blend, networkMean float64) *Regression {
	t := q.table
	raw := make([]float64, len(t.means))
	for j := range raw {
		raw[j] = t.spreads[j] * float64(w[j])
	}
	term := func(from, to int) Linear { return Linear{raw[from:to], slices.Clone(t.means[from:to])} }
	r := &Regression{Network: Linear{[]float64{0}, []float64{networkMean}}, Weighing: t.weighing}
	if r.Vector, r.Context = term(0, t.dim), term(t.vectors, len(raw)); t.vectors > t.dim {
		r.Previous = term(t.dim, t.vectors)
	}
	meanLogOdds := q.level + t.baselineSpread()*float64(w[len(raw)]) // the other dense columns are centred
	if t.weighing != unworded {
		both := make([]float32, 2*wordingBuckets)
		for j, bucket := range t.buckets {
			both[bucket] = float32(t.bucketSpread(bucket) * float64(w[t.width()+j]))
			meanLogOdds += float64(both[bucket]) * t.bucketMeans[bucket]
		}
		r.Wording, r.Before = both[:wordingBuckets:wordingBuckets], both[wordingBuckets:]
	}
	for _, belief := range q.beliefs {
		r.addWeights(belief.Regression, belief.weight)
	}
	for bucket := range r.Wording {
		r.WordingMean += float64(r.Wording[bucket]) * t.bucketMeans[bucket]
		r.BeforeMean += float64(r.Before[bucket]) * t.bucketMeans[wordingBuckets+bucket]
	}
	r.scale(b.regression)
	r.Baseline, r.Network.Weights[0] = b.logOdds(meanLogOdds, networkMean), b.network
	return r
}

// scale multiplies the own log-odds.
func (r *Regression) scale(by float64) {
	r.Baseline, r.WordingMean, r.BeforeMean = by*r.Baseline, by*r.WordingMean, by*r.BeforeMean
	for _, term := range []Linear{r.Network, r.Vector, r.Previous, r.Context} {
		floats.Scale(by, term.Weights)
	}
	for _, table := range [][]float32{r.Wording, r.Before} {
		for j := range table {
			table[j] *= float32(by)
		}
	}
}
