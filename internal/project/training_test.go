package project

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/internal/project/projecttest"
)

func TestLotsNeverChange(t *testing.T) {
	if got := lotOf("  Because it   HEATS up", 3); got != 0x1932c90f8eed5129 || got != lotOf("because it heats up", 9) {
		t.Errorf("lot %#x: a change moves labels between testing and training in every workspace", uint64(got))
	}
}

func TestTheQueueOffersDoubtfulTurnsAndAFairTestSample(t *testing.T) {
	a := open(t, Config{})
	a.upload(lesson("pumps", 0, 200, projecttest.Unlabelled))
	turns := a.stored(1).Turns
	doubt := func(turn int) float64 { return *turns[turn-1].Evidence * (1 - *turns[turn-1].Evidence) }
	queue := a.offered(Errand{}, 16)
	least := math.Inf(1)
	for i, turn := range queue {
		if heldOut := lotOf(turn.Text, 0).heldOut(); heldOut != (i%oneIn == oneIn-1) {
			t.Errorf("place %d: held out is %v", i, heldOut)
		} else if !heldOut {
			least = min(least, doubt(turn.Turn))
		}
		a.label(1, turn.Turn, 0)
	}
	rest := a.offered(Errand{}, 1000)
	for _, turn := range rest {
		if slices.ContainsFunc(queue, func(done QueuedTurn) bool { return done.Text == turn.Text }) || !lotOf(turn.Text, 0).heldOut() && doubt(turn.Turn) > least {
			t.Errorf("turn %d is labelled already, or should have come sooner", turn.Turn)
		}
	}
	if len(queue) != 16 || len(rest) < 150 {
		t.Errorf("%d and then %d turns", len(queue), len(rest))
	}
}

func TestComparisonFigures(t *testing.T) {
	c := compare([]bool{true, true, false, false}, [2][]float64{{0.9, 0.2, 0.6, 0.1}, {1, 1, 0, 0}})
	if *c.Old.AUC != 0.75 || *c.Old.Kappa != 0 || math.Abs(*c.Old.Brier-0.255) > 1e-12 || *c.New.Kappa != 1 || c.Change != nil {
		t.Errorf("old %v %v %v; %+v", *c.Old.AUC, *c.Old.Kappa, *c.Old.Brier, c)
	}
	var truth []bool
	var good, poor []float64
	for i := range 40 {
		truth, good, poor = append(truth, i%2 == 0), append(good, float64(1-i%2)), append(poor, float64(i%7)/7)
	}
	for verdict, evidence := range map[string][2][]float64{"Yes.": {poor, good}, "No.": {good, poor}, "No clear": {poor, poor}} {
		if got := compare(truth, evidence).Verdict; !strings.HasPrefix(got, verdict) {
			t.Errorf("got %q, want %q", got, verdict)
		}
	}
}

func TestTheSampleIsEvenOverStudentsTurns(t *testing.T) {
	a := open(t, Config{})
	repeated := "speaker,text\n" + strings.Repeat("Teacher,Why?\nAna,Yes.\n", 1000)
	first := a.upload(fileOf("short.csv", repeated))
	a.upload(fileOf("long.csv", "speaker,text\n"+strings.Repeat("Ben,The air cools and so its water condenses.\nChi,No.\n", 500)))
	must(a.SetSample(1000))
	inFirst := 0
	for _, turn := range a.offered(Errand{Sample: true}, 1000) {
		if turn.Speaker == "Teacher" {
			t.Fatal("a teacher's turn was drawn")
		} else if turn.ID == first.ID {
			inFirst++
		}
	}
	if math.Abs(float64(inFirst-500)) > 90 { // eight standard deviations
		t.Errorf("%d of 1000 came from a lesson with half the students' turns", inFirst)
	}
}

func TestTheSampleAsksForATurnOfWhichAFileLabelledOneRow(t *testing.T) {
	a := open(t, Config{})
	a.upload(fileOf("part.csv", "speaker,text,label\nAna,Okay.,0\nAna,The air cools and so its water condenses.,\nBen,No.,0\n"))
	status, waiting := must(a.SetSample(2)), a.offered(Errand{Sample: true}, 2)
	if status.Labelled != 1 || len(waiting) != 1 || waiting[0].Speaker != "Ana" {
		t.Fatalf("the sample is %+v, and asks for %+v", status, waiting)
	}
	if a.labelAll(waiting); must(a.Sample()).Labelled != 2 {
		t.Error("the turn does not count once it is labelled whole")
	}
}

func (a *fixture) labelAll(turns []QueuedTurn) {
	for _, turn := range turns {
		a.label(turn.ID, turn.Turn, min(1, len(turn.Text)/70))
	}
}

func TestNoModelIsCheckedByWhatItLearned(t *testing.T) {
	a := open(t, Config{})
	a.upload(lesson("one", 0, 150, projecttest.Unlabelled))
	must(a.SetSample(30))
	a.labelAll(a.offered(Errand{Sample: true}, 1000))
	m := a.active.Load()
	if data := must(a.trainingData(m.scheme, true)); data.own != 0 {
		t.Fatalf("%d of the sample's labels would be learned", data.own)
	}
	a.labelAll(a.offered(Errand{}, 40))
	a.trainer.job = new(Job) // for it to report to
	options := a.trainOptions(m)
	options.Dimensions = 8 // What counts is which labels it saw, not how well it learned them.
	a.ok(a.UseModel(t.Context(), must(a.retrain(t.Context(), m.scheme, options, true))))
	if got := must(a.Findings(t.Context(), nil, "")); a.ModelName() != "Trained on 40 labels" || got.Sample.Usable != 30 {
		t.Fatalf("%s, and %+v", a.ModelName(), got.Sample)
	}
	must(a.SetSample(110))
	a.labelAll(a.offered(Errand{Sample: true}, 1000))
	if got := must(a.Findings(t.Context(), nil, "")); got.Sample.Usable != 0 || got.Findings.Prevalence[0].Interval != nil || !strings.Contains(got.Findings.Caveat, "was trained on") {
		t.Errorf("a sample that grew into the training labels gave %+v", got.Sample)
	}
}

func TestNeitherTheExamplesNorHeldOutLabelsAreLearned(t *testing.T) {
	a := open(t, Config{})
	must(a.AddExamples(t.Context()))
	a.upload(lesson("own", 3, 40, projecttest.AsLabelled))
	labels := a.active.Load().scheme
	if data, want := must(a.trainingData(labels, false)), 1; len(data.conversations) != want || data.own == 0 || data.own >= 40 {
		t.Errorf("%d conversations (want %d), %d own labels", len(data.conversations), want, data.own)
	}
}
