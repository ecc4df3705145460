package judge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mechtrace/mechtrace/classifier"
	"github.com/mechtrace/mechtrace/device"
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
	// Doubt, from 0 to 1, moves the log-odds of evidence that share of the way to the rule's. It is for labels that are not of real talk.
	Doubt float64
	// Codes are those to learn, without their regressions.
	Codes []Code
	// Progress counts the codes.
	Progress func(done, total int)
}

// Fitted is the result of Fit.
type Fitted struct {
	Model *Model
	// Predictions has an entry for each conversation given. At a labelled turn it comes from a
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
	conversations []Conversation
	dim, classes  int
	labelled      []place
	// rate is the share of the labelled turns that show evidence.
	rate float64
}

// Fit learns from the labelled turns; unlabelled ones count as context. Labels run from 0 to
// classes-1. The network is trained on d, and the regression on the host.
func Fit(ctx context.Context, d *device.Device, conversations []Conversation, classes int, o Options) (*Fitted, error) {
	share := cmp.Or(o.Share, DefaultShare)
	if !(share > 0 && share <= 1) {
		return nil, fmt.Errorf("the classifier's share of the conversations is %v; it must be above 0 and at most 1", share)
	}
	c, err := newCorpus(conversations, classes, o)
	if err != nil {
		return nil, err
	}
	seen := c.pickForNetwork(share, o.Network.Seed)
	f := &Fitted{Model: &Model{Version: Version}, seen: seen}
	if f.Model.Network, f.Report, err = c.trainNetwork(ctx, d, seen, o.Network); err != nil {
		return nil, err
	}
	if f.Predictions, err = c.predict(ctx, f.Model); err != nil {
		return nil, err
	}
	codes := slices.Clone(o.Codes)
	byCode, err := c.fitCodes(ctx, codes, o.Progress)
	if err != nil {
		return nil, err
	}
	byNetwork := make([]float64, len(c.labelled))
	for i, at := range c.labelled {
		byNetwork[i] = networkLogOdds(f.Predictions[at.conversation].Evidence[at.turn])
	}
	var outOfFold []float64
	if !o.Alone {
		if f.Model.Regression, outOfFold, err = c.fitRegression(ctx, byNetwork, seen, o.Doubt); err != nil {
			return nil, err
		}
	}
	f.Model.Codes, f.outOfFold = codes, append([]heldOut{{c.labelled, outOfFold}}, byCode...)
	for i, conversation := range conversations {
		f.Predictions[i] = f.Model.judge(conversation, f.Predictions[i].Network)
	}
	for i, logOdds := range outOfFold {
		f.Model.decide(f.Predictions[c.labelled[i].conversation], c.labelled[i].turn, logOdds)
	}
	return f, nil
}

func newCorpus(conversations []Conversation, classes int, o Options) (*corpus, error) {
	c := &corpus{conversations: conversations, classes: classes}
	withEvidence := 0
	for i, conversation := range conversations {
		turns := len(conversation.Speakers)
		if c.dim == 0 && turns > 0 {
			c.dim = max(len(conversation.Vectors)/turns, 1)
		}
		if err := conversation.check(c.dim); err != nil {
			return nil, fmt.Errorf("conversation %d: %w", i+1, err)
		}
		if conversation.Labels != nil && len(conversation.Labels) != turns {
			return nil, fmt.Errorf("conversation %d: %d turns have %d labels", i+1, turns, len(conversation.Labels))
		}
		for turn, label := range conversation.Labels {
			if label >= classes {
				return nil, fmt.Errorf("conversation %d: turn %d has label %d, but the last class is %d", i+1, turn+1, label, classes-1)
			}
			if label >= 0 && (o.Alone || !conversation.isTeacher(turn)) {
				c.labelled, withEvidence = append(c.labelled, place{i, turn}), withEvidence+min(label, 1)
			}
		}
	}
	switch withEvidence {
	case 0:
		return nil, errors.New("no turn is labelled as showing evidence; label some students' turns with evidence and some without")
	case len(c.labelled):
		return nil, errors.New("every labelled turn shows evidence; label some students' turns without evidence too")
	}
	c.rate = float64(withEvidence) / float64(len(c.labelled))
	return c, nil
}

func (c *corpus) label(at place) int { return c.conversations[at.conversation].Labels[at.turn] }

func (c *corpus) vector(at place) []float32 {
	return c.conversations[at.conversation].vector(at.turn, c.dim)
}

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
	picked, wanted := make([]bool, len(c.conversations)), int(math.Ceil(share*float64(len(order))-1e-9))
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
		x, labels[i] = append(x, c.vector(at)...), c.label(at)
	}
	return classifier.Train(ctx, d, x, c.dim, labels, c.classes, o)
}

func (c *corpus) predict(ctx context.Context, m *Model) ([]Prediction, error) {
	predictions := make([]Prediction, len(c.conversations))
	for i, conversation := range c.conversations {
		err := ctx.Err()
		if err != nil {
			return nil, err
		}
		if predictions[i], err = m.Predict(conversation); err != nil {
			return nil, fmt.Errorf("conversation %d: %w", i+1, err)
		}
	}
	return predictions, nil
}
