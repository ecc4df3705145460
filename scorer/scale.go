package scorer

import (
	"fmt"
	"math"

	"github.com/mechtrace/mechtrace/internal/setting"
)

// Scale is a rubric's scores: Min, Min + Step, and so on up to Max.
type Scale struct {
	Min  float64 `json:"min"`
	Max  float64 `json:"max"`
	Step float64 `json:"step"`
}

// mostLevels allows marks out of 100, and catches codes for a missing score such as 999.
const mostLevels = 201

// Levels returns the scores, lowest first.
func (s Scale) Levels() []float64 {
	levels := make([]float64, s.level(s.Max)+1)
	for i := range levels {
		levels[i] = s.score(i)
	}
	return levels
}

func (s Scale) validate() error {
	switch {
	case !(s.Step > 0) || math.IsInf(s.Step, 0):
		return setting.Errorf("%v must be above 0", setting.ScaleStep)
	case !(s.Min <= s.Max):
		return setting.Errorf("%v must go from the lowest score to the highest", setting.Scale)
	case !s.onStep(s.Min) || !s.onStep(s.Max):
		return setting.Errorf("the ends of %v must be multiples of the step, %g", setting.Scale, s.Step)
	case (s.Max-s.Min)/s.Step >= mostLevels:
		return fmt.Errorf("scores from %g to %g in steps of %g make more than %d levels", s.Min, s.Max, s.Step, mostLevels)
	}
	return nil
}

func (s Scale) onStep(score float64) bool {
	return math.Abs(score/s.Step-math.Round(score/s.Step)) < 1e-6
}

// level counts the steps from Min to the score nearest to value. Halves go up.
func (s Scale) level(value float64) int { return int(math.Round((s.clip(value) - s.Min) / s.Step)) }

// score drops the binary noise of steps such as 0.1.
func (s Scale) score(level int) float64 { return math.Round((s.Min+float64(level)*s.Step)*1e9) / 1e9 }

func (s Scale) clip(value float64) float64 { return min(max(value, s.Min), s.Max) }

// toUnit and fromUnit convert between scores and the networks' range of 0 to 1.
func (s Scale) toUnit(score float64) float64   { return (score - s.Min) / (s.Max - s.Min) }
func (s Scale) fromUnit(value float64) float64 { return s.Min + value*(s.Max-s.Min) }

// cover returns the scale that holds the answers' human scores. Unless fixed, it may be wider than s.
func (s Scale) cover(answers []Answer, fixed bool) (Scale, error) {
	for _, answer := range answers {
		for _, score := range []*float64{answer.Score, answer.Score2} {
			switch {
			case score == nil:
				continue
			case !s.onStep(*score):
				return s, setting.Errorf("%s: the score %g is not a multiple of %g, and it will not be rounded; correct it, or if the rubric has part marks train with %v, such as %v 0.5",
					answer.place(), *score, s.Step, setting.ScaleStep, setting.ScaleStep)
			case fixed && s.clip(*score) != *score:
				return s, setting.Errorf("%s: the score %g is outside %v %g:%g; correct it, or leave its cell empty",
					answer.place(), *score, setting.Scale, s.Min, s.Max)
			}
			s.Min, s.Max = min(s.Min, *score), max(s.Max, *score)
			if err := s.validate(); err != nil {
				return s, fmt.Errorf("%s: %w; if one of these stands for a missing score, leave its cell empty", answer.place(), err)
			}
		}
	}
	return s, nil
}
