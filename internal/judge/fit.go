package judge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mechtrace/mechtrace/classifier"
	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/judge/parallel"
)

// DefaultShare is the share of the labelled conversations that the network trains on.
const DefaultShare = 0.5

// Options controls Fit. The zero value is the default.
type Options struct {
	// Network is passed to classifier.Train. Its Seed also picks the network's conversations.
	Network classifier.Options
	// Share, above 0 and at most 1, replaces DefaultShare. The regression learns from every label
	// whatever it is, and weighs the network by how it does on the remaining conversations.
	Share float64
	// Alone leaves out the regression for evidence and ignores roles there, which gives the published classifier.
	Alone bool
	// Start, if it is not nil, is a model for the same classes and vectors, which the labels then revise.
	Start *Model
	// MadeUp is the share of the labels that are not of real talk.
	MadeUp float64
	// Codes are those to learn, without their regressions.
	Codes []Code
	// Examples, if it is not nil, has those of the evidence and then each code's.
	Examples []Examples
	// Progress counts the batches of codes.
	Progress func(done, total int)
}

func (o Options) examples(code int) Examples {
	if o.Examples == nil {
		return Examples{}
	}
	return o.Examples[code+1]
}

// madeUpShift, in log-odds, allows for made-up talk holding about three times the reasoning of real lessons.
const madeUpShift = -0.8

// revisingFreedom holds back the terms that a few labels fit by chance, where there is a trained model to lose.
const revisingFreedom = 0.2

// Fitted is the result of Fit.
type Fitted struct {
	Model *Model
	// Predictions has an entry, without codes, for each conversation given. At a labelled turn it comes from a
	// regression that did not see that label, so the switching model meets realistic mistakes.
	Predictions []Prediction
	// Report describes the network's training.
	Report *classifier.Report

	// outOfFold is for the regression for evidence, and then for each code's.
	outOfFold []heldOut
	seen      []bool // by the network, for each conversation
}

// place is a labelled turn.
type place struct{ conversation, turn int }

// corpus is a checked training set.
type corpus struct {
	priors
	device       *device.Device // for the regressions of many weights; nil is the host
	anchored     bool           // some beliefs are
	settings     []*setting
	dim, classes int
	madeUp       float64
	freedom      float64 // of the context's weights and the network's
	labelled     []place
	answers      []float64 // whether each of those shows evidence
}

// Fit learns from the labelled turns; unlabelled ones count as context. Labels run from 0 to
// classes-1. The network and the regressions are trained on d.
func Fit(ctx context.Context, d *device.Device, conversations []Conversation, classes int, o Options) (*Fitted, error) {
	share := cmp.Or(o.Share, DefaultShare)
	if !(share > 0 && share <= 1) {
		return nil, fmt.Errorf("the classifier's share of the conversations is %v; it must be above 0 and at most 1", share)
	}
	c, err := newCorpus(conversations, classes, o)
	if err != nil {
		return nil, err
	}
	m := &Model{Version: Version, FromExamples: o.examples(Evidence).With != nil && o.Start == nil && !o.Alone}
	c.device = d
	f := &Fitted{Model: m, seen: c.pickForNetwork(share, o.Network.Seed)}
	if hasBoth(c.answers) {
		if m.Network, f.Report, err = c.trainNetwork(ctx, d, f.seen, o.Network); err != nil {
			return nil, err
		}
	}
	alone := make([]classifier.Prediction, len(conversations))
	for i, conversation := range conversations {
		if alone[i], err = m.askNetwork(conversation.Vectors); err != nil {
			return nil, &ConversationError{i, err}
		}
	}
	var evidence heldOut
	if m.Codes, f.outOfFold, err = c.fitCodes(ctx, o); err == nil && !o.Alone {
		if m.Regression, evidence, err = c.fitEvidence(ctx, alone, f.seen, o); err == nil {
			m.Levels, err = c.fitLevels(ctx, o)
		}
	}
	if err != nil {
		return nil, err
	}
	f.outOfFold = append([]heldOut{evidence}, f.outOfFold...)
	f.Predictions = make([]Prediction, len(conversations))
	parallel.Each(len(conversations), func(i int) {
		f.Predictions[i] = m.ForFeedback().judge(c.settings[i], alone[i])
	})
	for i, at := range evidence.places {
		m.decide(&f.Predictions[at.conversation], at.turn, evidence.own[i], evidence.logOdds[i])
	}
	return f, nil
}

func (c *corpus) fitEvidence(ctx context.Context, alone []classifier.Prediction, seen []bool, o Options) (*Regression, heldOut, error) {
	var trained *Regression
	if o.Start != nil {
		trained = o.Start.Regression
	}
	beliefs := c.beliefs(trained, o.examples(Evidence), true)
	if c.labelled == nil {
		return beliefs[0].Regression, heldOut{}, nil
	}
	q, err := c.newTable(c.labelled, flat).ask(ctx, c.answers, beliefs)
	if err != nil {
		return nil, heldOut{}, err
	}
	network := &opinion{seen: seen, prior: priorBlend(c.freedom * (1 - c.madeUp) * float64(len(c.labelled)))}
	for _, p := range alone {
		network.logOdds = append(network.logOdds, networkLogOdds(p.Evidence))
	}
	if !hasBoth(c.answers) {
		network = nil
	}
	solutions, err := q.solve(ctx, folds, q)
	if err != nil {
		return nil, heldOut{}, err
	}
	r, held, err := q.learn(ctx, solutions[0], network)
	if err != nil {
		return nil, heldOut{}, err
	}
	shift := madeUpShift * c.madeUp
	r.Baseline, r.Surroundings.Centre = r.Baseline+shift, r.Surroundings.Centre+shift
	floats.AddConst(shift, held.own)
	floats.AddConst(shift, held.logOdds)
	// Halfway, in log-odds, between "more likely than not" and "more likely than usual". The
	// first misses much of what is rare, and the second flags two turns for each true one.
	r.Threshold = q.threshold((logit(q.rate) + shift) / 2)
	return r, held, nil
}

func newCorpus(conversations []Conversation, classes int, o Options) (*corpus, error) {
	c := &corpus{classes: classes, madeUp: o.MadeUp, freedom: 1, priors: turnPriors}
	if o.Start != nil {
		c.freedom = revisingFreedom
	}
	c.anchored = o.Start != nil || slices.ContainsFunc(o.Examples, func(e Examples) bool { return e.With != nil })
	for i := range conversations {
		if err := c.add(i, &conversations[i], o.Alone); err != nil {
			return nil, &ConversationError{i, err}
		}
	}
	c.settings = make([]*setting, len(conversations))
	parallel.Each(len(conversations), func(i int) {
		c.settings[i] = newSetting(&conversations[i], Version)
	})
	switch {
	case o.examples(Evidence).With != nil && !o.Alone:
	case !slices.Contains(c.answers, 1):
		return nil, errors.New("no turn is labelled as showing evidence; label some students' turns with evidence and some without")
	case !slices.Contains(c.answers, 0):
		return nil, errors.New("every labelled turn shows evidence; label some students' turns without evidence too")
	}
	return c, nil
}

func (c *corpus) add(number int, conversation *Conversation, teachersToo bool) error {
	turns := len(conversation.Speakers)
	if c.dim == 0 && turns > 0 {
		c.dim = max(len(conversation.Vectors)/turns, 1)
	}
	if err := conversation.check(c.dim); err != nil {
		return err
	}
	if conversation.Labels != nil && len(conversation.Labels) != turns {
		return fmt.Errorf("%d turns have %d labels", turns, len(conversation.Labels))
	}
	for turn, label := range conversation.Labels {
		if label >= c.classes {
			return fmt.Errorf("turn %d has label %d, but the last class is %d", turn+1, label, c.classes-1)
		}
		if label >= 0 && (teachersToo || !conversation.isTeacher(turn)) {
			c.labelled, c.answers = append(c.labelled, place{number, turn}), append(c.answers, indicator(label > 0))
		}
	}
	return nil
}

func (c *corpus) label(at place) int { return c.settings[at.conversation].Labels[at.turn] }

// pickForNetwork marks a seeded share of the labelled conversations, rounded up, and more if it
// takes more to hold every class.
func (c *corpus) pickForNetwork(share float64, seed uint64) []bool {
	var order []int
	counts, held := make([]int, c.classes), map[[2]int]bool{}
	for _, at := range c.labelled {
		if len(order) == 0 || order[len(order)-1] != at.conversation {
			order = append(order, at.conversation)
		}
		counts[c.label(at)]++
		held[[2]int{at.conversation, c.label(at)}] = true
	}
	rand.New(rand.NewPCG(seed, 2)).Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })

	// The slack keeps a product such as 0.07 x 100 from being rounded up to 8.
	picked, wanted := make([]bool, len(c.settings)), int(math.Ceil(share*float64(len(order))-1e-9))
	// Rare classes choose first, since their conversations usually hold the common ones too.
	rarestFirst := make([]int, c.classes)
	for class := range rarestFirst {
		rarestFirst[class] = class
	}
	slices.SortStableFunc(rarestFirst, func(a, b int) int { return counts[a] - counts[b] })
	for _, class := range rarestFirst {
		holds := func(i int) bool { return held[[2]int{i, class}] }
		if counts[class] > 0 && !slices.ContainsFunc(order, func(i int) bool { return picked[i] && holds(i) }) {
			picked[order[slices.IndexFunc(order, holds)]] = true
			wanted--
		}
	}
	for _, i := range order {
		if wanted > 0 && !picked[i] {
			picked[i] = true
			wanted--
		}
	}
	return picked
}

func (c *corpus) trainNetwork(ctx context.Context, d *device.Device, seen []bool, o classifier.Options) (*classifier.Classifier, *classifier.Report, error) {
	rows := slices.DeleteFunc(slices.Clone(c.labelled), func(at place) bool { return !seen[at.conversation] })
	x, labels := make([]float32, 0, len(rows)*c.dim), make([]int, len(rows))
	for i, at := range rows {
		x, labels[i] = append(x, c.settings[at.conversation].vector(at.turn)...), c.label(at)
	}
	return classifier.Train(ctx, d, x, c.dim, labels, c.classes, o)
}
