package scorer

import (
	"context"
	"fmt"

	"github.com/mechtrace/mechtrace/internal/metrics"
	"github.com/mechtrace/mechtrace/scorer/internal/baseline"
	"github.com/mechtrace/mechtrace/scorer/internal/tokens"
)

// Run is the result of a cross-validation.
type Run struct {
	Settings Settings  `json:"settings"` // with the defaults filled in
	Backend  string    `json:"backend"`
	Method   Method    `json:"method"`
	Items    []ItemRun `json:"items"`
	Skipped  []string  `json:"skipped,omitempty"` // why items were left out
}

// ItemRun is one item's pooled test results.
type ItemRun struct {
	Item
	Evaluation Evaluation `json:"agreement"`
	Tested     []Tested   `json:"tested,omitempty"` // in the order of the input
}

// Tested is an answer, scored and explained by a model that did not train on it.
type Tested struct {
	Answer
	Explanation
	Fold   int     `json:"fold"`   // from 1
	Length float64 `json:"length"` // the baselines' predictions
	TFIDF  float64 `json:"tfidf"`
}

// CrossValidate runs the whole protocol on each item: tuning on train and validation splits, then
// for each fold a model that is trained on the other folds and tested on that one.
func CrossValidate(ctx context.Context, answers []Answer, o Options) (*Run, error) {
	if o.Method == "" {
		o.Method = Gradient
	}
	var run *Run
	err := withSession(ctx, answers, o, true, func(s *session) error {
		result := &Run{Settings: s.Settings, Backend: s.Device.Name(), Method: s.Method}
		for _, reason := range s.skipped {
			result.Skipped = append(result.Skipped, reason.Error())
		}
		for _, it := range s.items {
			itemRun, err := s.crossValidate(ctx, it)
			if err != nil {
				return err
			}
			result.Items = append(result.Items, itemRun)
		}
		run = result
		return nil
	})
	return run, err
}

func testingJob(fold int) string { return fmt.Sprintf("testing fold %d", fold+1) }

func (s *session) crossValidate(ctx context.Context, it *item) (ItemRun, error) {
	chosen, err := s.tune(ctx, it, true)
	if err != nil {
		return ItemRun{}, err
	}
	tested, outcomes := make([]Tested, len(it.answers)), make([]outcome, len(it.answers))
	for fold := range s.Folds {
		train, test := baseline.Split(it.foldOf, fold)
		explanations, err := remember(s, s.checkpoint(it, testingJob(fold), true), func() ([]Explanation, error) {
			l := s.newLearner(it, train, chosen.Rate, fmt.Sprint("fold ", fold))
			defer l.Close()
			if err := l.train(ctx, chosen.Epochs, testingJob(fold), nil); err != nil {
				return nil, err
			}
			return l.network().explain(ctx, baseline.Pick(it.answers, test), ExplainOptions{Method: s.Method})
		})
		if err != nil {
			return ItemRun{}, err
		}
		simple := s.fitBaselines(it, train)
		for k, i := range test {
			outcomes[i] = simple.beside(it.answers[i], explanations[k].Value, it.scale)
			tested[i] = Tested{it.answers[i], explanations[k], fold + 1, outcomes[i].length, outcomes[i].tfidf}
		}
	}
	return ItemRun{chosen, evaluate(outcomes, it.scale), tested}, nil
}

// baselines are the two simple models that every agreement figure stands beside.
type baselines struct {
	Length baseline.Length `json:"length"`
	TFIDF  *baseline.TFIDF `json:"tfidf"`
}

func (s *session) fitBaselines(it *item, train []int) baselines {
	words := make([][]string, len(train))
	for k, i := range train {
		words[k] = it.texts[i].Words
	}
	scores := baseline.Pick(it.scores, train)
	return baselines{baseline.FitLength(words, scores), baseline.FitTFIDF(words, scores, metrics.Random(s.Seed, "tfidf"))}
}

func (b baselines) beside(answer Answer, prediction float64, scale Scale) outcome {
	words := tokens.Split(answer.Text).Words
	return outcome{answer, prediction, scale.clip(b.Length.Predict(words)), scale.clip(b.TFIDF.Predict(words))}
}
