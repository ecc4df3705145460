package metrics

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"reflect"
	"testing"
)

// reference holds what scipy and scikit-learn give, with nil for an undefined figure.
type reference struct {
	Series []struct {
		X, Y                   []float64
		Pearson, Spearman, AUC *float64
	}
	Confusions    []confusionReference
	Conversations []Conversation
	Report        struct {
		H1, Group, AUC *float64
		Members        [][memberStates]*float64
		Splits         [3][7]*float64
		Classifier     confusionReference
		Windows        struct {
			Count   int
			Chance  *float64
			Signals [][2]*float64
		}
	}
	GapInterval [2]float64
}

type confusionReference struct {
	Confusion         Confusion
	Accuracy, Kappa   *float64
	Recall, Precision []*float64
}

var fourClasses = []string{"None", "One", "Two", "Three"}

func loadReference(t *testing.T) (r reference) {
	t.Helper()
	data, err := os.ReadFile("testdata/reference.json")
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(data, &r); err != nil {
		t.Fatal(err)
	}
	return r
}

func accumulate(t *testing.T, o Options, conversations ...Conversation) *Accumulator {
	t.Helper()
	o.Classes = fourClasses
	a := NewAccumulator(o)
	for _, c := range conversations {
		if err := a.Add(c); err != nil {
			t.Fatal(err)
		}
	}
	return a
}

func expect(t *testing.T, name string, got Figure, want *float64) {
	t.Helper()
	expectWithin(t, name, got, want, 1e-12)
}

func expectWithin(t *testing.T, name string, got Figure, want *float64, tolerance float64) {
	t.Helper()
	switch {
	case want == nil && got.Defined():
		t.Errorf("%s is %v, want undefined", name, got.Value)
	case want != nil && !(math.Abs(got.Or(math.NaN())-*want) <= tolerance):
		t.Errorf("%s is %v %s, want %v", name, got.Value, got.Reason, *want)
	}
}

func TestSeriesMatchScipy(t *testing.T) {
	for i, c := range loadReference(t).Series {
		positive := make([]bool, len(c.X))
		for j, v := range c.X {
			positive[j] = v > 0
		}
		expect(t, fmt.Sprint("Pearson ", i), Pearson(c.X, c.Y), c.Pearson)
		expect(t, fmt.Sprint("Spearman ", i), Spearman(c.X, c.Y), c.Spearman)
		expect(t, fmt.Sprint("AUC ", i), AUC(c.Y, positive), c.AUC)
	}
	x, withNaN := []float64{1, 2, 3}, []float64{1, math.NaN(), 2}
	for _, f := range []Figure{Pearson(x, withNaN), Spearman(x, withNaN), AUC(withNaN, []bool{true, false, false})} {
		expect(t, "a figure of NaN", f, nil)
	}
}

func TestConfusionMatchesScikitLearn(t *testing.T) {
	for i, c := range loadReference(t).Confusions {
		expect(t, fmt.Sprint("accuracy ", i), c.Confusion.Accuracy(), c.Accuracy)
		expect(t, fmt.Sprint("kappa ", i), c.Confusion.Kappa(), c.Kappa)
		for k := range c.Confusion {
			expect(t, fmt.Sprint("recall ", i, k), c.Confusion.Recall(k), c.Recall[k])
			expect(t, fmt.Sprint("precision ", i, k), c.Confusion.Precision(k), c.Precision[k])
		}
	}
	expect(t, "kappa of nothing", NewConfusion(2).Kappa(), nil)
}

func TestReportMatchesTheReference(t *testing.T) {
	ref := loadReference(t)
	got, want := accumulate(t, Options{Window: 5}, ref.Conversations...).Report(), ref.Report

	expect(t, "H(i)", got.H1.Pooled, want.H1)
	expect(t, "group correlation", got.GroupCorrelation, want.Group)
	if len(got.H1.Members) != len(want.Members) {
		t.Fatalf("%d members, want %d", len(got.H1.Members), len(want.Members))
	}
	for i, m := range got.H1.Members {
		for k, f := range []Figure{m.S0, m.S1, m.T0, m.T1} {
			expect(t, fmt.Sprint(m.Conversation, m.Member, " state ", k), f, want.Members[i][k])
		}
	}
	for i, s := range []Split{got.H2, got.H3.NextSpeaker, got.H3.Listeners} {
		some, none := s.Evidence, s.NoEvidence
		for j, f := range []Figure{Of(float64(some.Count)), some.Mean, some.SD, Of(float64(none.Count)), none.Mean, none.SD, s.Gap} {
			expect(t, fmt.Sprint("split ", i, j), f, want.Splits[i][j])
		}
	}

	expect(t, "AUC", got.Classifier.AUC, want.AUC)
	expect(t, "kappa", got.Classifier.Kappa, want.Classifier.Kappa)
	if !reflect.DeepEqual(got.Classifier.Confusion, want.Classifier.Confusion) {
		t.Errorf("confusion %v, want %v", got.Classifier.Confusion, want.Classifier.Confusion)
	}
	for k, class := range got.Classifier.Classes {
		expect(t, "recall of "+class.Name, class.Recall, want.Classifier.Recall[k])
	}

	if got.Windows.Conversations != want.Windows.Count {
		t.Errorf("windows of %d conversations, want %d", got.Windows.Conversations, want.Windows.Count)
	}
	expect(t, "random yield", got.Windows.RandomYield, want.Windows.Chance)
	for i, name := range []string{"signal", "coarse", "constant"} {
		signal, first, own := got.Windows.Signal(name), want.Windows.Signals[0], want.Windows.Signals[i]
		expect(t, "yield of "+name, signal.Yield, own[0])
		expect(t, "rho of "+name, signal.Rho, own[1])
		if i > 0 {
			expect(t, "yield lead over "+name, *signal.YieldLead, new(*first[0]-*own[0]))
			expect(t, "rho lead over "+name, *signal.RhoLead, new(*first[1]-*own[1]))
		}
	}

	for side, bound := range ref.GapInterval {
		expectWithin(t, "a bound of the gap", Of(got.H2.Gap.Interval[side]), &bound, 1e-8)
	}
}
