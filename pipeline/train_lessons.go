package pipeline

import (
	"context"
	"os"
	"slices"

	"github.com/mechtrace/mechtrace/internal/judge"
	"github.com/mechtrace/mechtrace/internal/judge/parallel"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/transcript"
)

// lessons are the conversations that teach the judge, cut into its parts. A part is with the rank that has its first lesson.
type lessons struct {
	numbers []int // among all conversations
	cuts    []int // of the parts, among the lessons
	// This rank's share has the lessons from first to end, and its parts those from firstOwned to endOwned.
	first, end, firstOwned, endOwned int
}

func (t *trainer) lessons() (l lessons) {
	for i, o := range t.outlines {
		if o.Coded {
			l.numbers = append(l.numbers, i)
		}
	}
	if l.numbers == nil { // the codebook's examples are all there is to learn from
		l.numbers = []int{0}
	}
	l.cuts = judge.Parts(t.turnsOf(l.numbers))
	l.first, l.end = firstFrom(l.numbers, t.first), firstFrom(l.numbers, t.end)
	l.firstOwned, l.endOwned = l.cuts[firstFrom(l.cuts, l.first)], l.cuts[firstFrom(l.cuts, l.end)]
	return l
}

// firstFrom is the place of the first number that is at least the given one.
func firstFrom(ascending []int, least int) int {
	place, _ := slices.BinarySearch(ascending, least)
	return place
}

func (t *trainer) turnsOf(numbers []int) []int {
	turns := make([]int, len(numbers))
	for i, number := range numbers {
		turns[i] = t.outlines[number].Turns
	}
	return turns
}

// judgeBytes is what the judge needs of Runtime.Memory: throughout, and for each part in use.
func (t *trainer) judgeBytes(dim int) (throughout, forEachPart int64) {
	turns, _ := totals(t.share())
	throughout, forEachPart = judge.Bytes(t.turnsOf(t.lessons().numbers), dim, judge.CodesOf(t.codebook))
	// The encoder is closed by then, which frees about half of what is set aside.
	return throughout + int64(turns)*(standingBytes+softBytes) - setting.ProgramBytes/2, forEachPart
}

// leastMemory is the least in which the judge can learn. The vectors stay in memory only if they take at most a quarter of it.
func (t *trainer) leastMemory(dim int) int64 {
	if t.Memory == 0 || !t.judgeKind().learned {
		return 0
	}
	turns, _ := totals(t.share())
	throughout, forEachPart := t.judgeBytes(dim)
	return throughout + forEachPart + min(4*int64(dim*turns), max(throughout+forEachPart, 0)/3)
}

// site has the judge's parts wait on disk under Runtime.Memory.
func (t *trainer) site() parallel.Site {
	site := parallel.Site{Peers: t.peers}
	if t.Memory == 0 {
		return site
	}
	if site.Folder = os.TempDir(); t.saved != nil {
		site.Folder = t.saved.Path("")
	}
	throughout, forEachPart := t.judgeBytes(t.corpus.dim)
	site.AtOnce = max(int((t.Memory-throughout-4*int64(len(t.corpus.resident)))/forEachPart), 1)
	return site
}

// eachBatch reads some of this rank's conversations, and calls f with each run of them from one cut to the next.
// The judge's form of them has their labels and their vectors.
func (t *trainer) eachBatch(ctx context.Context, numbers, cuts []int, f func(first int, read []transcript.Conversation, inputs []judge.Conversation) error) error {
	outlines, codes := make([]outline, len(numbers)), judge.CodesOf(t.codebook)
	for i, number := range numbers {
		outlines[i] = t.outlines[number]
	}
	var read []transcript.Conversation
	return t.reader.eachOutlined(ctx, outlines, func(i int, c transcript.Conversation) (err error) {
		if read = append(read, c); i+1 < len(numbers) && cuts[firstFrom(cuts, i+1)] > i+1 {
			return nil
		}
		first, inputs := i+1-len(read), make([]judge.Conversation, len(read))
		err = parallel.Try(len(read), func(n int) (err error) {
			inputs[n], err = t.forJudge(numbers[first+n]-t.first, &read[n])
			inputs[n].Labels, inputs[n].Codes = roleBlindLabels(read[n], t.codebook), judge.LabelsOf(&read[n], t.codebook, codes)
			return err
		})
		if err == nil {
			err = f(first, read, inputs)
		}
		read = nil
		return err
	})
}

// readLessons gives the judge this rank's parts.
func (t *trainer) readLessons(ctx context.Context, l lessons, corpus *judge.Corpus) error {
	borrowed, err := t.borrow(ctx, l, corpus.Site)
	if err != nil || l.firstOwned >= l.end {
		return err
	}
	var cuts []int
	for _, cut := range l.cuts {
		cuts = append(cuts, cut-l.firstOwned)
	}
	return t.eachBatch(ctx, l.numbers[l.firstOwned:l.end], cuts, func(first int, _ []transcript.Conversation, part []judge.Conversation) error {
		if first += l.firstOwned; first+len(part) == l.end {
			part = append(part, borrowed...)
		}
		return corpus.Add(first, part)
	})
}

// borrow returns the lessons of this rank's last part that are in other ranks' shares. It lends those that are in an earlier rank's part.
func (t *trainer) borrow(ctx context.Context, l lessons, site parallel.Site) (borrowed []judge.Conversation, err error) {
	var lent []judge.Conversation
	numbers := l.numbers[l.first:min(l.firstOwned, l.end)]
	err = t.eachBatch(ctx, numbers, []int{len(numbers)}, func(_ int, _ []transcript.Conversation, inputs []judge.Conversation) error {
		lent = inputs
		return nil
	})
	if err != nil {
		return nil, err
	}
	var ends []int // of the parts that straddle ranks
	if lent != nil {
		ends = []int{l.firstOwned}
	}
	if ends, _, err = parallel.Gather(site, ends); err != nil {
		return nil, err
	}
	for _, end := range slices.Compact(ends) {
		var mine []judge.Conversation
		if end == l.firstOwned {
			mine = lent
		}
		all, _, err := parallel.Gather(site, mine)
		if err != nil {
			return nil, err
		}
		if end == l.endOwned && l.firstOwned < l.end {
			borrowed = all
		}
	}
	return borrowed, nil
}

// feedbackOf returns the judge's feedback for each of the lessons in this rank's share.
func (l lessons) feedbackOf(fitted *judge.Fitted, site parallel.Site) ([]judge.Feedback, error) {
	type returned struct {
		Lesson int
		judge.Feedback
	}
	feedback, borrowed := make([]judge.Feedback, l.end-l.first), make([]returned, max(l.endOwned-max(l.end, l.firstOwned), 0))
	err := fitted.EachPrediction(func(lesson int, p judge.Prediction) {
		if lesson < l.end {
			feedback[lesson-l.first] = p.Feedback
		} else {
			borrowed[lesson-l.end] = returned{lesson, p.Feedback}
		}
	})
	if err != nil {
		return nil, err
	}
	all, _, err := parallel.Gather(site, borrowed)
	for _, r := range all {
		if r.Lesson >= l.first && r.Lesson < l.end {
			feedback[r.Lesson-l.first] = r.Feedback
		}
	}
	return feedback, err
}

// textsOfLessons gives every rank all the lessons, without their vectors.
func (t *trainer) textsOfLessons(ctx context.Context, l lessons) ([]judge.Conversation, error) {
	var mine []judge.Conversation
	numbers := l.numbers[l.first:l.end]
	err := t.eachBatch(ctx, numbers, judge.Parts(t.turnsOf(numbers)), func(_ int, _ []transcript.Conversation, inputs []judge.Conversation) error {
		for _, c := range inputs {
			mine = append(mine, judge.Conversation{Speakers: c.Speakers, Texts: c.Texts, Members: c.Members, Labels: c.Labels, Codes: c.Codes})
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	all, _, err := parallel.Gather(parallel.Site{Peers: t.peers}, mine)
	return all, err
}
