package scorer

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mechtrace/mechtrace/internal/metrics"
)

// Agreement compares predictions with human scores. A figure is nil where it is undefined, as a
// correlation is when one side never varies.
type Agreement struct {
	Answers int `json:"answers"`
	// These three use the predictions before rounding. SMD is the predictions' mean less the human
	// mean, over the root of the mean of the two variances.
	Pearson *float64 `json:"pearson"`
	MSE     float64  `json:"mse"`
	SMD     *float64 `json:"smd"`

	QWK      *float64 `json:"qwk"` // quadratic weighted kappa over all the levels of the scale
	Exact    float64  `json:"exact"`
	Adjacent float64  `json:"adjacent"` // the share that is at most one level off
	// Confusion has a row for each human score and a column for each predicted one, as in Scale.Levels.
	Confusion [][]int `json:"confusion"`
}

// Evaluation sets a model's agreement with the human scores beside what it should be compared with.
type Evaluation struct {
	Model  Agreement `json:"model"`
	Length Agreement `json:"length"` // a regression on the number of words
	TFIDF  Agreement `json:"tfidf"`  // a ridge regression on words and pairs of words
	// Human is the second human's agreement with the first, on the answers that have both scores.
	Human     *Agreement            `json:"human,omitempty"`
	Subgroups map[string]Evaluation `json:"subgroups,omitempty"`
}

// outcome is a scored answer and the three predictions for it.
type outcome struct {
	Answer
	model, length, tfidf float64
}

func evaluate(outcomes []outcome, scale Scale) Evaluation {
	if len(outcomes) == 0 {
		return Evaluation{}
	}
	whole := evaluateTogether(outcomes, scale)
	subgroups := map[string][]outcome{}
	for _, o := range outcomes {
		subgroups[o.Subgroup] = append(subgroups[o.Subgroup], o)
	}
	if !slices.Equal(slices.Collect(maps.Keys(subgroups)), []string{""}) {
		whole.Subgroups = map[string]Evaluation{}
		for name, members := range subgroups {
			whole.Subgroups[name] = evaluateTogether(members, scale)
		}
	}
	return whole
}

func evaluateTogether(outcomes []outcome, scale Scale) Evaluation {
	var human, model, length, tfidf, first, second []float64
	for _, o := range outcomes {
		human, model, length, tfidf = append(human, *o.Score), append(model, o.model), append(length, o.length), append(tfidf, o.tfidf)
		if o.Score2 != nil {
			first, second = append(first, *o.Score), append(second, *o.Score2)
		}
	}
	e := Evaluation{Model: agree(human, model, scale), Length: agree(human, length, scale), TFIDF: agree(human, tfidf, scale)}
	if len(second) > 0 {
		e.Human = new(agree(first, second, scale))
	}
	return e
}

func agree(human, predicted []float64, scale Scale) Agreement {
	n, levels := float64(len(human)), len(scale.Levels())
	confusion := metrics.NewConfusion(levels)
	squares := 0.0
	for i := range human {
		squares += math.Pow(predicted[i]-human[i], 2)
		confusion[scale.level(human[i])][scale.level(predicted[i])]++
	}
	humanMean, humanVariance := stat.MeanVariance(human, nil)
	mean, variance := stat.MeanVariance(predicted, nil)
	return Agreement{
		Answers: len(human), MSE: squares / n, Confusion: confusion,
		Pearson: metrics.Pearson(human, predicted).Pointer(),
		SMD:     metrics.Of((mean - humanMean) / math.Sqrt((variance+humanVariance)/2)).Pointer(),
		QWK:     confusion.QuadraticKappa().Pointer(),
		Exact:   confusion.Accuracy().Value, Adjacent: confusion.Adjacent().Value,
	}
}
