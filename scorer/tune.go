package scorer

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/mechtrace/mechtrace/scorer/internal/baseline"
)

// trial is what tuning keeps of one fold at one rate.
type trial struct {
	BestEpoch    int     `json:"best_epoch"`
	SquaredError float64 `json:"squared_error"` // summed over the validation answers, at BestEpoch
}

// tuningSplit validates on the fold after this one, which is itself held out if there will be a test.
func (s *session) tuningSplit(it *item, fold int, testing bool) (train, validation []int) {
	held := []int{(fold + 1) % s.Folds}
	if testing {
		held = append(held, fold)
	}
	return it.split(held...)
}

func tuningJob(fold int, rate float64) string {
	return fmt.Sprintf("tuning fold %d at rate %g", fold+1, rate)
}

// tune picks the rate with the least pooled validation error, and its folds' median best epoch.
func (s *session) tune(ctx context.Context, it *item, testing bool) (Item, error) {
	chosen := it.describe(it.everyAnswer())
	if s.Kind == Meaning {
		return chosen, nil
	}
	chosen.Rate, chosen.Epochs = s.Rates[0], s.Epochs
	if s.NoTuning {
		return chosen, nil
	}
	trials := make([][]trial, len(s.Rates))
	for i, rate := range s.Rates {
		for fold := range s.Folds {
			result, err := remember(s, s.checkpoint(it, tuningJob(fold, rate), testing), func() (trial, error) {
				return s.try(ctx, it, fold, rate, testing)
			})
			if err != nil {
				return chosen, err
			}
			trials[i] = append(trials[i], result)
		}
	}
	best, epochs := bestSetting(trials)
	chosen.Rate, chosen.Epochs = s.Rates[best], epochs
	return chosen, nil
}

// bestSetting takes each rate's trials. A median that falls between two epochs is rounded up.
func bestSetting(trials [][]trial) (rate, epochs int) {
	least := math.Inf(1)
	for i, folds := range trials {
		pooled, best := 0.0, []int{}
		for _, fold := range folds {
			pooled, best = pooled+fold.SquaredError, append(best, fold.BestEpoch)
		}
		if slices.Sort(best); pooled < least {
			least, rate, epochs = pooled, i, (best[(len(best)-1)/2]+best[len(best)/2]+1)/2
		}
	}
	return rate, epochs
}

func (s *session) try(ctx context.Context, it *item, fold int, rate float64, testing bool) (trial, error) {
	train, validation := s.tuningSplit(it, fold, testing)
	l := s.newLearner(it, train, rate, fmt.Sprint("fold ", fold))
	defer l.Close()
	best := trial{SquaredError: math.Inf(1)}
	err := l.train(ctx, s.Epochs, tuningJob(fold, rate), func(epoch int) error {
		predictions, err := l.network().predictAnswers(ctx, baseline.Pick(it.answers, validation))
		sum := 0.0
		for i, prediction := range predictions {
			sum += math.Pow(prediction.Value-*it.answers[validation[i]].Score, 2)
		}
		if sum < best.SquaredError {
			best = trial{epoch, sum}
		}
		return err
	})
	return best, err
}
