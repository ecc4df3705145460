package scorer

import (
	"context"
	"os"
	"time"
)

// estimate times a typical batch and scales that by the tokens in the jobs still to do. It assumes
// that tuning chooses the last epoch, and counts a prediction as a third of a training pass.
func (s *session) estimate(ctx context.Context, testing bool) error {
	if s.Estimate == nil {
		return nil
	}
	if s.Kind == Meaning {
		return s.estimateMeaning(ctx, testing)
	}
	explaining := 1 // passes an answer
	if s.Method == Integrated {
		explaining = 32
	}
	work, jobs, finished := 0, 0, 0
	for _, it := range s.items {
		count := func(job string, tokens int) {
			jobs++
			if _, err := os.Stat(s.checkpoint(it, job, testing)); err == nil {
				finished++
				return
			}
			work += tokens
		}
		for fold := range s.Folds {
			for i := 0; i < len(s.Rates) && !s.NoTuning; i++ {
				train, validation := s.tuningSplit(it, fold, testing)
				count(tuningJob(fold, s.Rates[i]), s.Epochs*(it.tokens(train)+it.tokens(validation)/3))
			}
			if testing {
				train, test := it.split(fold)
				count(testingJob(fold), s.Epochs*it.tokens(train)+explaining*it.tokens(test))
			}
		}
		if !testing {
			count(fittingJob, s.Epochs*it.tokens(it.everyAnswer()))
		}
	}
	if finished > 0 {
		s.warn("going on from an earlier run, which finished %d of the %d trainings", finished, jobs)
	}
	if work == 0 {
		s.Estimate(0)
		return nil
	}

	it := s.items[0]
	l := s.newLearner(it, it.everyAnswer(), s.Rates[0], "estimate")
	defer l.Close()
	batch := l.random.Perm(len(it.answers))[:min(s.BatchSize, len(it.answers))]
	compiling := time.Now()
	l.step(batch)
	start, steps := time.Now(), 0
	for ; steps == 0 || time.Since(start) < time.Second/2 && steps < 10; steps++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		l.step(batch)
	}
	step := time.Since(start) / time.Duration(steps)
	const usualShapes = 8
	compile := usualShapes * max(0, start.Sub(compiling)-step)
	s.Estimate(compile + time.Duration(float64(step)*float64(work)/float64(it.tokens(batch))))
	return ctx.Err()
}

func (it *item) tokens(answers []int) (count int) {
	for _, i := range answers {
		count += len(it.texts[i].Tokens)
	}
	return count
}
