package metrics

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

// AUC is the area under the ROC curve: the chance that a positive item has a higher score than a
// negative one, a tie counting half.
func AUC(scores []float64, positive []bool) Figure {
	var positives, rankSum float64
	for i, rank := range ranks(scores) {
		if !finite(rank) {
			return Undefined("a score is not a number")
		}
		if positive[i] {
			positives++
			rankSum += rank
		}
	}
	return areaOf(rankSum-positives*(positives+1)/2, positives, float64(len(scores))-positives)
}

func areaOf(wins, positives, negatives float64) Figure {
	if positives == 0 || negatives == 0 {
		return Undefined("both positive and negative examples are needed")
	}
	return Of(wins / (positives * negatives))
}

const (
	// exactScores is how many scores are kept one by one. Later ones are only counted in bins.
	exactScores = 1 << 20
	scoreBins   = 512
)

// scoreLogs holds the evidence of all turns, that of students' turns, and each signal at students' turns.
type scoreLogs struct {
	all, students scoreLog
	signals       []scoreLog
}

func (l *scoreLogs) add(c *Conversation, turn, block int) {
	positive := c.Labels[turn] > 0
	if c.Evidence != nil {
		l.all.add(c.Evidence[turn], positive, block)
	}
	if c.isTeacher(turn) {
		return
	}
	if c.Evidence != nil {
		l.students.add(c.Evidence[turn], positive, block)
	}
	for i, signal := range c.Signals {
		l.signals[i].add(signal.Values[turn], positive, block)
	}
}

func (l *scoreLogs) binned() scoreLogs {
	b := scoreLogs{all: l.all.binned(), students: l.students.binned()}
	for i := range l.signals {
		b.signals = append(b.signals, l.signals[i].binned())
	}
	return b
}

// scoreLog gives a stream's AUC in bounded memory. It is exact up to exactScores items. Beyond that,
// and for resamples, scores that share one of scoreBins equally full bins count as tied.
type scoreLog struct {
	scores   []float64
	positive []bool
	block    []uint16

	edges     []float64   // set once the log has been binned
	histogram [][]float64 // for each block, each bin's negatives and then its positives
	total     []float64   // of the blocks' histograms
}

func (l *scoreLog) add(score float64, positive bool, block int) {
	if l.edges == nil && len(l.scores) == exactScores {
		*l = l.binned()
	}
	if l.edges == nil {
		l.scores, l.positive, l.block = append(l.scores, score), append(l.positive, positive), append(l.block, uint16(block))
		return
	}
	for len(l.histogram) <= block {
		l.histogram = append(l.histogram, make([]float64, len(l.total)))
	}
	bin, _ := slices.BinarySearch(l.edges, score)
	if bin *= 2; positive {
		bin++
	}
	l.histogram[block][bin]++
	l.total[bin]++
}

// binned returns the log as histograms, and leaves l as it is.
func (l *scoreLog) binned() scoreLog {
	if l.edges != nil || len(l.scores) == 0 {
		return *l
	}
	sorted := slices.Sorted(slices.Values(l.scores))
	var b scoreLog
	for i := range scoreBins {
		b.edges = append(b.edges, sorted[i*len(sorted)/scoreBins])
	}
	b.edges = slices.Compact(b.edges)
	b.total = make([]float64, 2*(len(b.edges)+1))
	for i, score := range l.scores {
		b.add(score, l.positive[i], int(l.block[i]))
	}
	return b
}

// area is the AUC with each block taken the given number of times, which must be 1 until l is binned.
func (l *scoreLog) area(times []int) Figure {
	if l.edges == nil {
		return AUC(l.scores, l.positive)
	}
	counts := slices.Clone(l.total)
	for block, histogram := range l.histogram {
		if times[block] != 1 {
			floats.AddScaled(counts, float64(times[block]-1), histogram)
		}
	}
	var wins, positives, negatives float64
	for bin := range slices.Chunk(counts, 2) {
		wins += bin[1] * (negatives + bin[0]/2)
		negatives, positives = negatives+bin[0], positives+bin[1]
	}
	return areaOf(wins, positives, negatives)
}
