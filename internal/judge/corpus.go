package judge

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mechtrace/mechtrace/internal/files/spill"
	"github.com/mechtrace/mechtrace/internal/judge/parallel"
)

// PartTurns is about the most turns in a part. Each part costs a pass over all the weights, and must fit in memory.
const PartTurns = 1 << 15

// Parts cuts conversations of the given lengths into runs of about equal size: part i is those from cuts[i] to cuts[i+1].
// The model depends on the cuts, and not on which rank has a part or whether it waits on disk.
func Parts(turns []int) (cuts []int) {
	total, before := 0, 0
	for _, n := range turns {
		total += n
	}
	parts, last := total/PartTurns+1, -1
	for i, n := range turns {
		if part := (2*before + n) * parts / (2*total + 1); part > last {
			cuts, last = append(cuts, i), part
		}
		before += n
	}
	return append(cuts, len(turns))
}

// Bytes estimates what Fit holds of conversations of the given lengths while its parts wait on disk: throughout, and for each part in use.
func Bytes(turns []int, dim int, codes []Code) (throughout, forEachPart int64) {
	const ofWeight, weightsForEachTurn = 110, 8 // in the optimiser; and the most that a turn's wording brings
	largest, regressions := 1, 0
	for cuts := Parts(turns); len(cuts) > 1; cuts = cuts[1:] {
		largest = max(largest, sum(turns[cuts[0]:cuts[1]]))
	}
	for _, code := range codes {
		regressions += int(indicator(code.Level == 0))
	}
	weights := min(max(regressions, 1), codesAtOnce) * (folds + 1) * min(weightsForEachTurn*sum(turns), 2*wordingBuckets)
	return int64(max(ofWeight*weights, 4*dim*min(sum(turns), MostNetworkTurns))), int64(largest) * int64(16*dim+1500)
}

// A Corpus is conversations to learn from, as far as one rank has them. It holds no text.
type Corpus struct {
	parallel.Site
	priors
	options      Options
	dim, classes int
	anchored     bool    // some beliefs are
	freedom      float64 // of the context's weights and the network's

	file    *spill.File
	parts   []*part
	tallies []labelTally // of this rank's conversations, and once Fit has begun, of all
}

// A part is some conversations, read.
type part struct {
	first  int // the number of its first
	sheets []sheet
	kept   *spill.Kept
}

// A labelTally is what every rank knows of a conversation.
type labelTally struct {
	Dim     int
	Classes []int // the labelled turns of each
}

// NewCorpus returns an empty corpus, whose labels run from 0 to classes-1.
func NewCorpus(site parallel.Site, classes int, o Options) (c *Corpus, err error) {
	c = &Corpus{Site: site, priors: turnPriors, options: o, classes: classes, freedom: 1}
	if o.Start != nil {
		c.freedom = revisingFreedom
	}
	c.anchored = o.Start != nil || slices.ContainsFunc(o.Examples, func(e Examples) bool { return e.With != nil })
	c.file, err = site.NewFile()
	return c, err
}

// Close deletes what waits on disk, for the corpus and for its Fitted.
func (c *Corpus) Close() error { return c.file.Close() }

// Add reads this rank's next part, whose first conversation has the given number. Unless parts wait on disk, it keeps the vectors and labels.
func (c *Corpus) Add(first int, conversations []Conversation) (err error) {
	for i := range conversations {
		if err := c.tally(&conversations[i]); err != nil {
			return &ConversationError{first + i, err}
		}
	}
	p := &part{first: first, sheets: make([]sheet, len(conversations))}
	parallel.Each(len(conversations), func(i int) {
		p.sheets[i] = newSetting(&conversations[i], Version).withoutText()
		p.sheets[i].number = first + i
	})
	var arrays []spill.Array
	for i := 0; c.file != nil && i < len(p.sheets); i++ {
		arrays = append(arrays, p.sheets[i].arrays()...)
	}
	p.kept, err = c.file.Keep(arrays...)
	c.parts = append(c.parts, p)
	return err
}

func (c *Corpus) tally(conversation *Conversation) error {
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
	t := labelTally{c.dim, make([]int, c.classes)}
	for turn, label := range conversation.Labels {
		if label >= c.classes {
			return fmt.Errorf("turn %d has label %d, but the last class is %d", turn+1, label, c.classes-1)
		}
		if c.label(conversation, turn) >= 0 {
			t.Classes[label]++
		}
	}
	c.tallies = append(c.tallies, t)
	return nil
}

// label is a turn's class, or negative if it has none that counts.
func (c *Corpus) label(conversation *Conversation, turn int) int {
	if len(conversation.Labels) == 0 || !c.options.Alone && conversation.isTeacher(turn) {
		return -1
	}
	return conversation.Labels[turn]
}

// shareTallies returns the labelled turns of each class, on all ranks.
func (c *Corpus) shareTallies() (counts []int, err error) {
	if c.tallies, _, err = parallel.Gather(c.Site, c.tallies); err != nil {
		return nil, err
	}
	counts = make([]int, c.classes)
	for _, t := range c.tallies {
		c.dim = max(c.dim, t.Dim)
		for class, n := range t.Classes {
			counts[class] += n
		}
	}
	switch {
	case c.options.examples(Evidence).With != nil && !c.options.Alone:
	case slices.Max(counts[1:]) == 0:
		return nil, errors.New("no turn is labelled as showing evidence; label some students' turns with evidence and some without")
	case counts[0] == 0:
		return nil, errors.New("every labelled turn shows evidence; label some students' turns without evidence too")
	}
	return counts, nil
}

// eachPart visits this rank's, several at a time.
func (c *Corpus) eachPart(visit func(i int, sheets []sheet) error) error {
	return c.EachPart(len(c.parts), func(i int) error { return c.withPart(i, func(sheets []sheet) error { return visit(i, sheets) }) })
}

func (c *Corpus) withPart(i int, use func([]sheet) error) error {
	return c.parts[i].kept.With(func() error { return use(c.parts[i].sheets) })
}

// total adds up, over the parts of all ranks, what visit adds to sums.
func (c *Corpus) total(size int, visit func(i int, sheets []sheet, sums []float64) error) ([]float64, error) {
	return c.Total(len(c.parts), size, func(i int, sums []float64) error {
		return c.withPart(i, func(sheets []sheet) error { return visit(i, sheets, sums) })
	})
}
