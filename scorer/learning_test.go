package scorer

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
)

// keyShare is the mean share of the saliency on the deciding words, and their share of the words.
func keyShare(tested []Tested) (saliency, words float64) {
	for _, t := range tested {
		for _, word := range t.Words {
			if slices.Contains([]string{"heat", "rises", "cold", "falls"}, t.Text[word.Start:word.End]) {
				saliency += word.Weight / float64(len(tested))
				words += 1 / float64(len(t.Words)*len(tested))
			}
		}
	}
	return saliency, words
}

func TestRNNLearnsWordOrderAndNothingFromShuffledScores(t *testing.T) {
	if testing.Short() {
		t.Skip("it trains eight networks")
	}
	o := Options{Device: devicetest.XLA(t, device.F32), Settings: Settings{Folds: 4, Epochs: 15, Units: 32, Rates: []float64{0.005}}}
	answers := madeUp(256, 1)
	item := must(CrossValidate(t.Context(), answers, o)).Items[0]
	saliency, chance := keyShare(item.Tested)
	t.Logf("r %.3f; the deciding words are %.2f of the words and have %.2f of the saliency", *item.Evaluation.Model.Pearson, chance, saliency)
	if *item.Evaluation.Model.Pearson < 0.85 || saliency < 0.6 {
		t.Error("the order of the words was not learnt")
	}

	rand.New(rand.NewPCG(1, 1)).Shuffle(len(answers), func(i, j int) { answers[i].Score, answers[j].Score = answers[j].Score, answers[i].Score })
	item = must(CrossValidate(t.Context(), answers, o)).Items[0]
	saliency, _ = keyShare(item.Tested)
	t.Logf("shuffled: r %.3f, saliency %.2f", *item.Evaluation.Model.Pearson, saliency)
	if math.Abs(*item.Evaluation.Model.Pearson) > 0.2 || saliency > chance+0.1 {
		t.Error("something was found in noise")
	}
}

func TestExplanationsAreFaithfulAndFlagShortcuts(t *testing.T) {
	o := tiny(t, RNN)
	o.Units, o.Epochs, o.NoTuning = 16, 20, true
	answers := madeUp(128, 2)
	answers[0].Text, answers[1].Text = answers[0].Text+" Zebra", answers[1].Text+" zebra"
	model := must(Fit(t.Context(), answers, o))
	defer model.Close()

	var moved Faithfulness
	for _, e := range must(model.Explain(t.Context(), madeUp(30, 3), ExplainOptions{Faithfulness: true})) {
		moved.Salient, moved.Random = moved.Salient+e.Faithfulness.Salient, moved.Random+e.Faithfulness.Random
	}
	if moved.Salient < 1.3*moved.Random {
		t.Errorf("removing salient words moves predictions by %.2f in all, and random words by %.2f", moved.Salient, moved.Random)
	}

	model.items[0].Topic = nil // an answer off it has no weights
	model.evict()
	explanations := must(model.Explain(t.Context(), []Answer{{Text: "ZEBRA"}, {Text: "heat"}, {Text: "yak"}}, ExplainOptions{}))
	for i, seen := range []int{2, 128, 0} {
		if word := explanations[i].Words[0]; word.Seen != seen || !word.Salient || word.Rare != (seen == 2) {
			t.Errorf("a word seen %d times gave %+v", seen, word)
		}
	}
}
