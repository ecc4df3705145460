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
	Evaluation Evaluation `json:"agreement,omitzero"` // zero if no answer has a score
	// OnIdeas has an entry for each idea with a label.
	OnIdeas []IdeaAgreement `json:"idea_agreement,omitempty"`
	// Repeats counts the answers that the figures leave out, since they repeat an earlier one.
	Repeats int `json:"repeats,omitempty"`
	// NoScore counts those that they leave out since the model gave them no score.
	NoScore int      `json:"no_score,omitempty"`
	Tested  []Tested `json:"tested,omitempty"` // in the order of the input
}

// Tested is an answer, scored and explained by a model that did not train on it.
type Tested struct {
	Answer
	Explanation
	Fold   int     `json:"fold"`   // from 1
	Length float64 `json:"length"` // the baselines' predictions
	TFIDF  float64 `json:"tfidf"`
	// Repeat marks a copy or near copy of an earlier answer that people judged alike.
	Repeat bool `json:"repeat,omitempty"`
}

// CrossValidate runs the whole protocol on each item: tuning on train and validation splits, then
// for each fold a model that is trained on the other folds and tested on that one.
func CrossValidate(ctx context.Context, answers []Answer, o Options) (*Run, error) {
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
	run := ItemRun{Item: chosen, Tested: make([]Tested, len(it.answers))}
	for fold := range s.Folds {
		train, test := it.split(fold)
		explanations, err := remember(s, s.checkpoint(it, testingJob(fold), true), func() ([]Explanation, error) {
			return s.test(ctx, it, chosen, fold, train, baseline.Pick(it.answers, test))
		})
		if err != nil {
			return ItemRun{}, err
		}
		simple := s.fitBaselines(it, train)
		for k, i := range test {
			o := simple.beside(it.answers[i], explanations[k].Value, it.Scale)
			run.Tested[i] = Tested{it.answers[i], explanations[k], fold + 1, o.length, o.tfidf, it.repeats[i]}
		}
	}
	var answers []Answer
	var predictions []Prediction
	var outcomes []outcome
	for _, t := range run.Tested {
		if t.Repeat {
			run.Repeats++
			continue
		}
		if answers, predictions = append(answers, t.Answer), append(predictions, t.Prediction); t.NoScore {
			run.NoScore++
		} else if t.Answer.Score != nil {
			outcomes = append(outcomes, outcome{t.Answer, t.Value, t.Length, t.TFIDF})
		}
	}
	run.Evaluation, run.OnIdeas = evaluate(outcomes, it.Scale), agreeOnIdeas(it.Ideas, answers, predictions)
	return run, nil
}

// test trains on some answers and explains others.
func (s *session) test(ctx context.Context, it *item, chosen Item, fold int, train []int, test []Answer) ([]Explanation, error) {
	if s.Kind == Meaning {
		m, err := s.fitMeaning(ctx, it, train)
		if err != nil {
			return nil, err
		}
		s.progress(it.stage("testing folds"), fold+1, s.Folds)
		return explain(ctx, meaningScoring{m, s.reader}, test, ExplainOptions{Method: s.Method})
	}
	l := s.newLearner(it, train, chosen.Rate, fmt.Sprint("fold ", fold))
	defer l.Close()
	if err := l.train(ctx, chosen.Epochs, testingJob(fold), nil); err != nil {
		return nil, err
	}
	return explain(ctx, l.network(), test, ExplainOptions{Method: s.Method})
}

// baselines are the two simple models that every agreement figure stands beside.
type baselines struct {
	Length baseline.Length `json:"length"`
	TFIDF  *baseline.TFIDF `json:"tfidf"`
}

func (s *session) fitBaselines(it *item, train []int) baselines {
	if train = it.scored(train); len(train) == 0 {
		return baselines{}
	}
	words := make([][]string, len(train))
	for k, i := range train {
		words[k] = it.texts[i].Words
	}
	scores := it.scores(train)
	return baselines{baseline.FitLength(words, scores), baseline.FitTFIDF(words, scores, metrics.Random(s.Seed, "tfidf"))}
}

func (b baselines) beside(answer Answer, prediction float64, scale Scale) outcome {
	if b.TFIDF == nil { // no answer had a score
		return outcome{answer, prediction, scale.Min, scale.Min}
	}
	words := tokens.Split(answer.Text).Words
	return outcome{answer, prediction, scale.clip(b.Length.Predict(words)), scale.clip(b.TFIDF.Predict(words))}
}
