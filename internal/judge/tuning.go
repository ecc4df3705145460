package judge

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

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

// Tuning divides the labelled turns of the conversations that were given to Fit. It holds out whole conversations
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

// Join gives the fitted model its Tuned, from the network's log-odds for each held-out turn. It leaves the fit's
// Predictions as they are, since the network has learned most of their labels by heart.
func (t *Tuning) Join(ctx context.Context, logOdds [][]float64) error {
	m, tuned := t.fitted.Model, new(Tuned)
	for target, k := range m.targeted() {
		b, err := t.fitBlend(ctx, target, t.fitted.outOfFold[k], logOdds)
		if err != nil {
			return err
		}
		tuned.Blends = append(tuned.Blends, b)
	}
	if m.levelTargets() > 0 {
		tuned.Levels = t.fitLevels(logOdds)
	}
	m.Tuned = tuned
	return nil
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

func (t *Tuning) fitBlend(ctx context.Context, target int, regression heldOut, logOdds [][]float64) (TunedBlend, error) {
	outOfFold := make(map[place]float64, len(regression.places))
	for i, at := range regression.places {
		outOfFold[at] = regression.logOdds[i]
	}
	yes, no := t.counts(target)
	q := &question{table: new(table), rate: (yes + 0.5) / (yes + no + 1)}
	var byRegression, byTuned []float64
	for i, turn := range t.HeldOut {
		at := place{turn.Conversation, turn.Turn}
		if _, labelled := outOfFold[at]; labelled {
			q.places, q.Target = append(q.places, at), append(q.Target, float64(turn.Targets[target]))
			byRegression, byTuned = append(byRegression, outOfFold[at]), append(byTuned, logOdds[i][target])
		}
	}
	say, mean := priorSay(min(yes, no)), logit(q.rate)
	b, err := q.fitBlend(ctx, blend{regression: 1 - say, network: say}, byRegression, byTuned, func(int) bool { return true })
	if byTuned != nil {
		mean = stat.Mean(byTuned, nil)
	}
	return TunedBlend{Shift: b.logOdds(0, mean), Own: b.regression, Weight: b.network, Mean: mean}, err
}

// fitLevels finds, by EM, the weight of a mixture of the two opinions of which class a turn has.
func (t *Tuning) fitLevels(logOdds [][]float64) float64 {
	const priorTurns, rounds = 10, 100
	m := t.fitted.Model
	withEvidence, _ := t.counts(0)
	prior := priorSay(withEvidence / float64(m.levelTargets()))
	var chances [][2]float64 // of the true class
	for i, turn := range t.HeldOut {
		if turn.Targets[0] == 1 && !t.fitted.seen[turn.Conversation] {
			level := t.conversations[turn.Conversation].Labels[turn.Turn]
			untuned := m.sharesAt(&t.fitted.Predictions[turn.Conversation], turn.Turn)
			chances = append(chances, [2]float64{untuned[level-1], m.tunedShares(logOdds[i])[level-1]})
		}
	}
	weight, credits := prior, make([]float64, len(chances))
	for range rounds {
		for i, p := range chances {
			credits[i] = weight * p[1] / max((1-weight)*p[0]+weight*p[1], 1e-300)
		}
		weight = (floats.Sum(credits) + priorTurns*prior) / float64(len(credits)+priorTurns)
	}
	return weight
}
