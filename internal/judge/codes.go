package judge

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/cluster"
	"github.com/mechtrace/mechtrace/internal/graphs"
)

// A Code is one class of one of a codebook's dimensions, which a turn has or lacks.
type Code struct {
	Dimension int `json:"dimension"`
	Class     int `json:"class"`
	// Students and Teachers say whose turns can have it.
	Students bool `json:"students,omitempty"`
	Teachers bool `json:"teachers,omitempty"`
	// Reasoning is set if it counts as evidence, so that its regression starts from the rule.
	Reasoning bool `json:"reasoning,omitempty"`
	// Level, if it is above 0, is the class of evidence that is this code. It then needs no regression.
	Level int `json:"level,omitempty"`
	// Regression is also nil if the code has neither labels nor examples.
	Regression *Regression `json:"regression,omitempty"`
}

func (code Code) covers(c *Conversation, turn int) bool {
	if c.isTeacher(turn) {
		return code.Teachers
	}
	return code.Students
}

// CodePrediction has an entry for each turn. Probability is NaN where the code does not apply or was not learned.
type CodePrediction struct {
	Probability []float64
	Predicted   []bool
}

// answer is a turn's for code k.
func (c *Corpus) answer(k int) func(s *sheet, turn int) float32 {
	code := c.options.Codes[k]
	return func(s *sheet, turn int) float32 {
		if s.Codes == nil || turn >= len(s.Codes[k]) || !code.covers(s.Conversation, turn) {
			return unanswered
		}
		return float32(max(s.Codes[k][turn], unanswered))
	}
}

// codesAtOnce, with their folds, fill the vectors of a CPU and bound the optimiser's memory. A GPU takes all.
const codesAtOnce = 6

// batches groups the codes that need a regression and have labels. Those of a group are labelled on the same turns, as a dimension's mostly are.
func (c *Corpus) batches(d *device.Device) (batches [][]int, err error) {
	codes, most := c.options.Codes, codesAtOnce
	if graphs.Of(d).GPUGeometry && c.Folder == "" {
		most = len(codes)
	}
	if most, err = cluster.Least(c.Ranks(), most); err != nil {
		return nil, err
	}
	digests, err := c.total(len(codes), func(_ int, sheets []sheet, digests []float64) error {
		for k, code := range codes {
			answer := c.answer(k)
			for i := 0; code.Level == 0 && i < len(sheets); i++ {
				for turn := range sheets[i].Speakers {
					if answer(&sheets[i], turn) != unanswered {
						digests[k] += 1 + float64(pairBucket(uint64(sheets[i].number), uint64(turn)))
					}
				}
			}
		}
		return nil
	})
	for k, digest := range digests {
		if same := slices.IndexFunc(batches, func(batch []int) bool { return digests[batch[0]] == digest && len(batch) < most }); same >= 0 {
			batches[same] = append(batches[same], k)
		} else if digest > 0 {
			batches = append(batches, []int{k})
		}
	}
	return batches, err
}

// codesFromExamples gives the codes the regressions that stand if they have no label.
func (c *Corpus) codesFromExamples() []Code {
	codes := slices.Clone(c.options.Codes)
	for k, code := range codes {
		if examples := c.options.examples(k); code.Level == 0 && examples.With != nil {
			codes[k].Regression = examples.regression(c.dim)
		}
	}
	return codes
}

// fitCodes gives each code of a batch its regression, and its held-out log-odds.
func (c *Corpus) fitCodes(ctx context.Context, d *device.Device, batch []int, codes []Code, held []heldOut) error {
	var questions []*question
	for _, k := range batch {
		questions = append(questions, &question{answer: c.answer(k), beliefs: c.beliefs(nil, c.options.examples(k), codes[k].Reasoning)})
	}
	t, err := c.ask(ctx, d, shared, folds, questions...)
	if err == nil {
		err = t.traceFits(new(Model))
	}
	for i := 0; err == nil && i < len(batch); i++ {
		codes[batch[i]].Regression, held[batch[i]], err = questions[i].learnCode(ctx)
	}
	return err
}

func (q *question) learnCode(ctx context.Context) (*Regression, heldOut, error) {
	r, held, err := q.learn(ctx, blend{regression: 1}, nil)
	if err != nil {
		return nil, held, err
	}
	byLabels, err := held.thresholdForF1()
	r.Threshold = q.threshold(byLabels)
	return r, held, err
}

// thresholdForF1 is at half the best F1. For calibrated probabilities the best cut lies there, and it is steadier than the cut that was found.
func (h heldOut) thresholdForF1() (float64, error) {
	const lowest = 0.1             // or a code that cannot be learned would be predicted everywhere
	const bins, step = 4096, 0.005 // of log-odds, from the highest down
	counts, err := h.total(2*bins, func(s *strip, counts []float64) {
		for n, start := range s.starts[:len(s.starts)-1] {
			for turn, logOdds := range h.logOdds(s, n) {
				if answer := s.answers[start+turn]; answer != unanswered {
					bin := int(min(max(bins/2-logOdds/step, 0), bins-1))
					counts[bin]++
					counts[bins+bin] += float64(answer)
				}
			}
		}
	})
	if err != nil {
		return 0, err
	}
	var taken, found, best float64
	positives := floats.Sum(counts[bins:])
	for bin := range bins {
		taken, found = taken+counts[bin], found+counts[bins+bin]
		best = max(best, 2*found/max(taken+positives, 1))
	}
	return logit(max(best/2, lowest)), nil
}

// predictCode takes the log-odds of the code's regression, if it has one.
func (m *Model) predictCode(c *Conversation, code Code, logOdds []float64, p *Prediction) CodePrediction {
	out := CodePrediction{slices.Repeat([]float64{math.NaN()}, len(c.Speakers)), make([]bool, len(c.Speakers))}
	for turn := range c.Speakers {
		switch {
		case !code.covers(c, turn):
		case code.Level > 0:
			out.Probability[turn], out.Predicted[turn] = p.Evidence[turn]*m.sharesAt(p, turn)[code.Level-1], p.Class[turn] == code.Level
		case code.Regression != nil:
			out.Probability[turn], out.Predicted[turn] = sigmoid(logOdds[turn]), logOdds[turn] > code.Regression.Threshold
		}
	}
	return out
}
