package judge

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mechtrace/mechtrace/internal/cluster"
	"github.com/mechtrace/mechtrace/internal/nn/finetune"
)

// One labelled turn in so many is held out, up to a number that is plenty for three weights.
const heldOutOneIn, mostHeldOut = 10, 5000

// A Tuning is what a fine-tuned network is to learn from, and the turns that then decide how far it is believed.
type Tuning struct {
	Train, HeldOut []LabelledTurn

	fitted        *Fitted
	conversations []Conversation
}

// A LabelledTurn has, for each target, 1, 0, or -1 if its labels do not say.
type LabelledTurn struct {
	Conversation, Turn int
	Targets            []int8
}

// Examples lays turns out for the network.
func (t *Tuning) Examples(turns []LabelledTurn) (examples []finetune.Example) {
	for _, turn := range turns {
		e := inContext(&t.conversations[turn.Conversation], turn.Turn)
		e.Targets = turn.Targets
		examples = append(examples, e)
	}
	return examples
}

// Tuning divides the labelled turns of the conversations that all the ranks gave to Fit, which need no vectors. It holds out whole conversations
// and the end of one more, and first those that the DE-ELBO network did not see either.
func (f *Fitted) Tuning(conversations []Conversation, seed uint64) *Tuning {
	order := rand.New(rand.NewPCG(seed, 3)).Perm(len(conversations))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(indicator(f.seen[b]), indicator(f.seen[a])) })
	var turns []LabelledTurn
	for _, i := range order {
		for turn := range conversations[i].Speakers {
			if targets := f.Model.targetsOf(&conversations[i], turn); slices.Max(targets) >= 0 {
				turns = append(turns, LabelledTurn{i, turn, targets})
			}
		}
	}
	kept := len(turns) - min(len(turns)/heldOutOneIn, mostHeldOut)
	return &Tuning{turns[:kept], turns[kept:], f, conversations}
}

func (m *Model) targetsOf(c *Conversation, turn int) (targets []int8) {
	label := -1
	if c.Labels != nil && !c.isTeacher(turn) {
		label = max(c.Labels[turn], -1)
	}
	targets = append(targets, int8(min(label, 1)))
	for k, code := range m.Codes {
		switch {
		case code.Regression == nil:
		case c.Codes != nil && turn < len(c.Codes[k]) && code.covers(c, turn):
			targets = append(targets, c.Codes[k][turn])
		default:
			targets = append(targets, -1)
		}
	}
	for level := 1; level <= m.levelTargets(); level++ {
		if label > 0 {
			targets = append(targets, int8(indicator(label == level)))
		} else {
			targets = append(targets, -1)
		}
	}
	return targets
}

// Join gives the fitted model its Tuned, from the network's log-odds for each held-out turn. Every rank must call it.
// It leaves the fit's predictions as they are, since the network has learned most of their labels by heart.
func (t *Tuning) Join(ctx context.Context, logOdds [][]float64) (err error) {
	m, tuned := t.fitted.Model, new(Tuned)
	for target, k := range m.targeted() {
		b, err := t.fitBlend(ctx, target, t.fitted.outOfFold[k], logOdds)
		if err != nil {
			return err
		}
		tuned.Blends = append(tuned.Blends, b)
	}
	if m.levelTargets() > 0 {
		tuned.Levels, err = t.fitLevels(logOdds)
	}
	m.Tuned = tuned
	return err
}

// heldOutIn lists the numbers of the held-out turns, by their conversations.
func (t *Tuning) heldOutIn() map[int][]int {
	in := map[int][]int{}
	for i, turn := range t.HeldOut {
		in[turn.Conversation] = append(in[turn.Conversation], i)
	}
	return in
}

// priorSay is the tuned network's weight before any held-out turn is looked at. It needs many examples to be of use.
func priorSay(examples float64) float64 { return 0.5 * examples / (examples + 100) }

// counts returns how many of the training turns have a target, and how many lack it.
func (t *Tuning) counts(target int) (yes, no float64) {
	for _, turn := range t.Train {
		yes, no = yes+indicator(turn.Targets[target] == 1), no+indicator(turn.Targets[target] == 0)
	}
	return yes, no
}

func (t *Tuning) fitBlend(ctx context.Context, target int, regression heldOut, logOdds [][]float64) (b TunedBlend, err error) {
	var outOfFold []float64
	if in := t.heldOutIn(); regression.trace != nil {
		outOfFold, err = regression.total(len(t.HeldOut), func(s *strip, outOfFold []float64) {
			for n := range len(s.starts) - 1 {
				if held := in[s.first+n]; held != nil {
					all := regression.logOdds(s, n)
					for _, i := range held {
						outOfFold[i] = all[t.HeldOut[i].Turn]
					}
				}
			}
		})
	}
	if err != nil {
		return b, err
	}
	s := &strip{columns: make([][]float32, 2)}
	for i := range outOfFold {
		if answer := t.HeldOut[i].Targets[target]; answer >= 0 {
			s.answers = append(s.answers, float32(answer))
			s.columns[byRegression], s.columns[byNetwork] = append(s.columns[byRegression], float32(outOfFold[i])), append(s.columns[byNetwork], float32(logOdds[i][target]))
		}
	}
	s.starts = []int{0, len(s.answers)}
	yes, no := t.counts(target)
	held, say := &trace{strips: []*strip{s}, rows: len(s.answers), rate: (yes + 0.5) / (yes + no + 1)}, priorSay(min(yes, no))
	joined, err := held.fitBlend(ctx, blend{regression: 1 - say, network: say}, nil)
	means, failed := held.columnMeans(2)
	if held.rows == 0 {
		means[byNetwork] = logit(held.rate)
	}
	return TunedBlend{Shift: joined.logOdds(0, means[byNetwork]), Own: joined.regression, Weight: joined.network, Mean: means[byNetwork]}, cmp.Or(err, failed)
}

// fitLevels finds, by EM, the weight of a mixture of the two opinions of which class a turn has.
func (t *Tuning) fitLevels(logOdds [][]float64) (float64, error) {
	const priorTurns, rounds = 10, 100
	m, in := t.fitted.Model, t.heldOutIn()
	level := func(i int) int { return t.conversations[t.HeldOut[i].Conversation].Labels[t.HeldOut[i].Turn] }
	untuned := make([]float64, len(t.HeldOut))
	err := t.fitted.EachPrediction(func(conversation int, p Prediction) {
		for _, i := range in[conversation] {
			if t.HeldOut[i].Targets[0] == 1 {
				untuned[i] = m.sharesAt(&p, t.HeldOut[i].Turn)[level(i)-1]
			}
		}
	})
	if err == nil {
		err = cluster.Sum(t.fitted.corpus.Ranks(), untuned)
	}
	if err != nil {
		return 0, err
	}
	withEvidence, _ := t.counts(0)
	prior := priorSay(withEvidence / float64(m.levelTargets()))
	var chances [][2]float64 // of the true class
	for i, turn := range t.HeldOut {
		if turn.Targets[0] == 1 && !t.fitted.seen[turn.Conversation] {
			chances = append(chances, [2]float64{untuned[i], m.tunedShares(logOdds[i])[level(i)-1]})
		}
	}
	weight, credits := prior, make([]float64, len(chances))
	for range rounds {
		for i, p := range chances {
			credits[i] = weight * p[1] / max((1-weight)*p[0]+weight*p[1], 1e-300)
		}
		weight = (floats.Sum(credits) + priorTurns*prior) / float64(len(credits)+priorTurns)
	}
	return weight, nil
}
