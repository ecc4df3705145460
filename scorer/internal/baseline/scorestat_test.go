package baseline

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
)

func TestBaselinesMatchScikitLearn(t *testing.T) {
	var f struct {
		Answers               [][]string
		Scores, TFIDF, Length []float64
	}
	data, err := os.ReadFile("testdata/baselines.json")
	if err == nil {
		err = json.Unmarshal(data, &f)
	}
	if err != nil {
		t.Fatal(err)
	}
	train := f.Answers[:len(f.Scores)]
	tfidf, counts := newTFIDF(train)
	tfidf.fit(counts, f.Scores, 0.3)
	length := FitLength(train, f.Scores)
	for i, words := range f.Answers[len(train):] {
		if !(math.Abs(tfidf.Predict(words)-f.TFIDF[i]) < 1e-7 && math.Abs(length.Predict(words)-f.Length[i]) < 1e-9) {
			t.Errorf("%v: got %g and %g, want %g and %g", words, tfidf.Predict(words), length.Predict(words), f.TFIDF[i], f.Length[i])
		}
	}
}

func TestBaselinesFallBackOnTheMean(t *testing.T) {
	answers, scores := [][]string{nil, nil, nil}, []float64{1, 2, 6}
	tfidf := FitTFIDF(answers, scores, rand.New(rand.NewPCG(1, 1)))
	if a, b := tfidf.Predict([]string{"new"}), FitLength(answers, scores).Predict([]string{"new"}); a != 3 || b != 3 {
		t.Errorf("got %g and %g, want 3", a, b)
	}
}

func TestFoldsAreBalancedAndStratified(t *testing.T) {
	scores := make([]float64, 100)
	for i := range 20 {
		scores[i*5] = 1
	}
	foldOf := Folds(scores, nil, 10, rand.New(rand.NewPCG(1, 1)))
	for fold := range 10 {
		rest, held := Split(foldOf, fold, (fold+1)%10)
		ones := slices.DeleteFunc(Pick(scores, held), func(score float64) bool { return score == 0 })
		if len(rest) != 80 || len(held) != 10 || len(ones) != 2 {
			t.Errorf("fold %d: %d to train, %d held, of which %d ones", fold, len(rest), len(held), len(ones))
		}
	}
	if slices.Equal(foldOf, Folds(scores, nil, 10, rand.New(rand.NewPCG(2, 1)))) {
		t.Error("the seed makes no difference")
	}
}

func TestNoGroupStraddlesFolds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	scores, groups := make([]float64, 200), make([]string, 200)
	for i := range scores {
		scores[i], groups[i] = float64(random.IntN(4)), fmt.Sprint(random.IntN(30))
	}
	foldOf, used := Folds(scores, groups, 10, random), map[int]bool{}
	for i, group := range groups {
		if used[foldOf[i]] = true; foldOf[i] != foldOf[slices.Index(groups, group)] {
			t.Fatalf("group %s is in two folds", group)
		}
	}
	if len(used) != 10 {
		t.Errorf("%d folds are used", len(used))
	}
}
