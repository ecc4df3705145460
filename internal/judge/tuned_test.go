package judge

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// joined fits labels of three classes that only a made-up tuned network can know, to a degree from 0 to 1.
func joined(t *testing.T, knows float64) (*Fitted, Conversation) {
	all := sample(1, 21, 150, func(r *rand.Rand, _ int, _ []float32) (string, int) { return filler(r, 4), max(r.IntN(4)-1, 0) })
	random := rand.New(rand.NewPCG(1, 1))
	for i := range all {
		for _, label := range all[i].Labels {
			var tuned []float64
			for _, holds := range []bool{label > 0, label == 1, label == 2} {
				tuned = append(tuned, knows*(6*indicator(holds)-3)+random.NormFloat64())
			}
			all[i].Tuned = append(all[i].Tuned, tuned)
		}
	}
	o := quick
	o.Codes = []Code{{Class: 1, Students: true, Level: 1}, {Class: 2, Students: true, Level: 2}}
	f := fit(t, all[1:], 3, o)
	feedback := trainingPredictions(t, f)[0].Evidence
	tuning := f.Tuning(all[1:], 0)
	if len(tuning.Train) != 2700 || len(tuning.HeldOut) != 300 {
		t.Fatalf("%d turns to train on, and %d held out", len(tuning.Train), len(tuning.HeldOut))
	}
	var logOdds [][]float64
	for _, turn := range tuning.HeldOut {
		logOdds = append(logOdds, all[1+turn.Conversation].Tuned[turn.Turn])
		if f.seen[turn.Conversation] || slices.ContainsFunc(tuning.Train, func(other LabelledTurn) bool { return other.Conversation == turn.Conversation }) {
			t.Fatalf("conversation %d is held out, and is also trained on", turn.Conversation)
		}
	}
	if err := tuning.Join(t.Context(), logOdds); err != nil || f.Model.Validate() != nil || !slices.Equal(feedback, trainingPredictions(t, f)[0].Evidence) {
		t.Fatalf("joining gave %v and %v, or changed the feedback", err, f.Model.Validate())
	}
	return f, all[0]
}

func TestATunedNetworkIsBelievedAsFarAsItIsRight(t *testing.T) {
	noise, _ := joined(t, 0)
	if weight := noise.Model.Tuned.Blends[0].Weight; weight > 0.25 {
		t.Errorf("noise has the weight %.2f", weight)
	}
	f, c := joined(t, 1)
	p, right := predict(t, f.Model, c), 0.0
	for turn, label := range c.Labels {
		right += indicator(p.Class[turn] == label) / float64(len(c.Labels))
	}
	if untuned := correlation(predict(t, f.Model.ForFeedback(), c).Evidence, c.Labels); right < 0.9 || untuned > 0.3 {
		t.Errorf("%.2f of the classes are right; without the network, r is %.2f", right, untuned)
	}
	for turn := range 20 {
		e, err := f.Model.Explain(&c, turn, 1)
		sum := e.Baseline
		for _, term := range e.Terms {
			sum += term.LogOdds
		}
		if want := p.Codes[1].Probability[turn]; err != nil || !near(sigmoid(sum), want, 1e-6) || e.targetWeight < 0.5 {
			t.Errorf("turn %d: the terms give %v, want %v; the weight is %v; %v", turn, sigmoid(sum), want, e.targetWeight, err)
		}
	}
	c.Tuned[3] = nil
	if _, err := f.Model.Predict(&c); err == nil {
		t.Error("a tuned model judged a turn without its network")
	}
}
