package pipeline

import (
	"math"
	"strings"

	"github.com/mechtrace/mechtrace/internal/judge"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/transcript"
)

// CodeResult is what a model finds of one code: a class, other than the first, of one of its codebook's dimensions.
type CodeResult struct {
	Dimension, Class int // index Codebook.Dimensions and that dimension's Classes
	Name             string
	// Probability is NaN at turns that the dimension does not cover, and everywhere if the model could not learn the code.
	Probability []float64
	Predicted   []bool
}

func codeResults(book *transcript.Codebook, predictions []judge.CodePrediction) (results []CodeResult) {
	dimensions, codes := book.Dimensions, judge.CodesOf(book)
	for k, code := range codes[:len(predictions)] {
		results = append(results, CodeResult{code.Dimension, code.Class, dimensions[code.Dimension].Classes[code.Class].Name, predictions[k].Probability, predictions[k].Predicted})
	}
	return results
}

// RankedBy returns a copy of r whose Signal is the probability of one of its Codes, and 0 where that has none.
func (r *Result) RankedBy(code int) *Result {
	ranked := *r
	ranked.Signal = make([]float64, len(r.Conversation.Turns))
	for t, p := range r.Codes[code].Probability {
		if !math.IsNaN(p) {
			ranked.Signal[t] = p
		}
	}
	return &ranked
}

// findCode returns the number of the code called "name" or "dimension/name", in any case.
func (c *modelContent) findCode(name string) (int, error) {
	if c.Evidence == nil {
		return 0, setting.Errorf("%v needs a classifier, and this model was trained with %v %s",
			setting.Code, setting.Feedback, c.Chosen.Feedback)
	}
	var all, matches []string
	found, dimensions := 0, c.Classes.Dimensions
	for k, code := range c.Evidence.Codes {
		own := dimensions[code.Dimension].Classes[code.Class].Name
		full := dimensions[code.Dimension].Name + "/" + own
		if all = append(all, own); strings.EqualFold(name, own) || strings.EqualFold(name, full) {
			found, matches = k, append(matches, full)
		}
	}
	switch {
	case matches == nil:
		return 0, setting.Errorf("%v is %q; the model's codes are %q", setting.Code, name, all)
	case len(matches) > 1:
		return 0, setting.Errorf("%v %q is in several dimensions; give one of %q", setting.Code, name, matches)
	case c.Evidence.Codes[found].Level == 0 && c.Evidence.Codes[found].Regression == nil:
		return 0, setting.Errorf("%v is %q, for which the model has seen no label", setting.Code, name)
	}
	return found, nil
}
