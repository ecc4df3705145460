package scorer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mechtrace/mechtrace/internal/setting"
)

func TestAgreementMatchesScikitLearn(t *testing.T) {
	var cases []struct {
		Scale            Scale
		Human, Predicted []float64
		Want             Agreement
	}
	if err := json.Unmarshal(must(os.ReadFile("testdata/agreement.json")), &cases); err != nil || len(cases) == 0 {
		t.Fatal(err)
	}
	figures := func(a Agreement) []float64 { return []float64{*a.QWK, *a.Pearson, a.MSE, *a.SMD, a.Exact, a.Adjacent} }
	for _, c := range cases {
		got := agree(c.Human, c.Predicted, c.Scale)
		same := slices.EqualFunc(figures(got), figures(c.Want), func(a, b float64) bool { return math.Abs(a-b) < 1e-12 })
		if !same || !reflect.DeepEqual(got.Confusion, c.Want.Confusion) {
			t.Errorf("%v: got %v and %v, want %v and %v", c.Scale, figures(got), got.Confusion, figures(c.Want), c.Want.Confusion)
		}
	}
	if a := agree([]float64{2}, []float64{2}, Scale{1, 3, 1}); a.QWK != nil || a.Pearson != nil || a.SMD != nil || a.Exact != 1 {
		t.Errorf("one answer gave %+v", a)
	}
}

func TestBestSettingPoolsErrorsAndTakesTheMedianEpoch(t *testing.T) {
	rate, epochs := bestSetting([][]trial{
		{{1, 0}, {1, 0}, {1, 0}, {1, 9}}, // best in most folds, but not when pooled
		{{20, 2}, {3, 2}, {6, 2}, {2, 2}},
	})
	if rate != 1 || epochs != 5 {
		t.Errorf("got rate %d and %d epochs, want 1 and 5", rate, epochs)
	}
}

func TestATestFoldIsNeitherTrainedNorValidatedOn(t *testing.T) {
	s, it := &session{Options: Options{Settings: Settings{Folds: 3}}}, &item{foldOf: []int{0, 1, 2, 0, 1, 2}, originals: []int{0, 1, 2, 3, 4, 5}}
	if train, validation := s.tuningSplit(it, 2, true); fmt.Sprint(train, validation) != "[1 4] [0 3]" {
		t.Errorf("testing fold 2 trains on %v and validates on %v", train, validation)
	}
	answers := madeUp(12, 1)
	for i := range answers {
		answers[i].Text = fmt.Sprint("only", i, " ", answers[i].Text)
	}
	for _, tested := range must(CrossValidate(t.Context(), answers, tiny(t, RNN))).Items[0].Tested {
		if tested.Words[0].Seen != 0 {
			t.Errorf("answer %s was explained by a model that trained on it", tested.ID)
		}
	}
}

func TestInterruptedRunGoesOnWithTheSameResult(t *testing.T) {
	for _, kind := range []Kind{RNN, Transformer} {
		answers, o := madeUp(12, 1), tiny(t, kind)
		o.Rates = []float64{0.01, 0.001}
		whole := must(CrossValidate(t.Context(), answers, o))

		ctx, cancel := context.WithCancel(t.Context())
		o.Checkpoint = t.TempDir()
		o.Progress = func(stage string, _, _ int) {
			if stage == testingJob(1) {
				cancel()
			}
		}
		if _, err := CrossValidate(ctx, answers, o); !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v, want an interruption", err)
		}
		var stages []string
		var estimate time.Duration
		o.Progress, o.Estimate = func(stage string, _, _ int) { stages = append(stages, stage) }, func(d time.Duration) { estimate = d }
		resumed := must(CrossValidate(t.Context(), answers, o))
		if !slices.Equal(slices.Compact(stages), []string{testingJob(1), testingJob(2)}) || estimate <= 0 {
			t.Errorf("%s: the second run did %v, estimated at %v", kind, stages, estimate)
		}
		if string(must(json.Marshal(resumed))) != string(must(json.Marshal(whole))) {
			t.Errorf("%s: the result differs from an uninterrupted run's", kind)
		}

		stages, answers[0].Text = nil, "changed"
		if must(CrossValidate(t.Context(), answers, o)); len(slices.Compact(stages)) != 9 {
			t.Errorf("%s: changed answers reused folds, and ran only %v", kind, stages)
		}
	}
}

func TestUnusableScoresNameTheirCause(t *testing.T) {
	grouped := withScores(1, 2, 1, 2)
	for i := range grouped {
		grouped[i].Group = fmt.Sprint(i / 2)
	}
	for want, answers := range map[string][]Answer{
		"2.5 is not a multiple of 1":         withScores(1, 2.5, 3),
		"has the score 3, so there is":       withScores(3, 3, 3),
		"2 scored answers, fewer than the 3": withScores(1, 2),
		"2 groups, fewer than the 3":         grouped,
		"stands for a missing score":         withScores(1, 2, 999),
		"no answer has a human score":        {{Text: "a"}},
	} {
		_, err := CrossValidate(t.Context(), answers, tiny(t, RNN))
		wantError(t, err, want)
	}
	o := tiny(t, RNN)
	o.Scale = Scale{Min: 1, Max: 2}
	_, err := Fit(t.Context(), withScores(1, 2, 3), o)
	wantError(t, err, `answer "2"`, "outside --range 1:2")
}

func TestOddScoresAndAnswersGetARightResult(t *testing.T) {
	for _, kind := range []Kind{RNN, Transformer} {
		answers, o := withScores(1, 2, 4, 1, 2, 4, 1, 2.5), tiny(t, kind)
		answers[0].Text, answers[1].Score2, answers[2].Subgroup = "", new(2.0), "b"
		answers = append(answers, Answer{Text: "unscored"}, Answer{Item: "flat", Score: new(1.0)})
		var warnings []string
		o.Scale.Step, o.Warn = 0.5, func(message error) { warnings = append(warnings, setting.ForCommand(message)) }
		run := must(CrossValidate(t.Context(), answers, o))
		item := run.Items[0]
		e := item.Evaluation
		if item.Scale != (Scale{1, 4, 0.5}) || len(e.Model.Confusion) != 7 || len(item.Tested) != 8 || !item.Tested[0].Empty || len(run.Skipped) != 1 {
			t.Errorf("%s: got %+v, skipping %v", kind, item, run.Skipped)
		}
		if e.Human.Answers != 1 || e.Human.Exact != 1 || e.Subgroups["b"].Model.Answers != 1 || e.Subgroups[""].TFIDF.Answers != 7 {
			t.Errorf("%s: got %+v", kind, e)
		}
		for _, want := range []string{"no human score", "has the score 1.5, 3, 3.5", "empty answers", `left out: every answer to item "flat"`} {
			if !strings.Contains(strings.Join(warnings, "\n"), want) {
				t.Errorf("%s: no warning of %q in %q", kind, want, warnings)
			}
		}
	}
}
