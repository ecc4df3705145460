package metrics

import (
	"bytes"
	"encoding/json"
	"flag"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the expected text files")

func written(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var out bytes.Buffer
	if err := write(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func expectFile(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(path); err != nil || got != string(want) {
		t.Errorf("%s differs (%v); got:\n%s", path, err, got)
	}
}

// expectVersion1 fails if got has lost or changed anything that a stored file holds.
func expectVersion1(t *testing.T, path, got string) {
	t.Helper()
	stored, err := os.ReadFile(path)
	if os.IsNotExist(err) && *update {
		expectFile(t, path, got)
		return
	}
	var old, now any
	if err != nil || json.Unmarshal(stored, &old) != nil || json.Unmarshal([]byte(got), &now) != nil || !holds(now, old) {
		t.Errorf("the output no longer holds all of %s (%v):\n%s", path, err, got)
	}
}

func holds(now, old any) bool {
	switch old := old.(type) {
	case map[string]any:
		fields, _ := now.(map[string]any)
		for key, value := range old {
			// The first release made its intervals another way, and they were too narrow. Those with no width are gone.
			if ends, _ := value.([]any); key == "interval" && ends[0] == ends[1] {
				continue
			}
			if field, ok := fields[key]; !ok || key != "interval" && key != "resamples" && !holds(field, value) {
				return false
			}
		}
		return true
	case []any:
		items, ok := now.([]any)
		return ok && slices.EqualFunc(items, old, holds)
	case float64:
		number, ok := now.(float64)
		return ok && math.Abs(number-old) < 1e-12
	}
	return now == old
}

func TestReportFormats(t *testing.T) {
	r := accumulate(t, Options{Window: 5, Circular: true}, loadReference(t).Conversations[:3]...).Report()
	expectFile(t, "testdata/report.txt", written(t, r.WriteText))
	encoded := written(t, r.WriteJSON)
	expectVersion1(t, "testdata/metrics-v1.json", encoded)
	var decoded Report
	if err := json.Unmarshal([]byte(encoded), &decoded); err != nil || !reflect.DeepEqual(&decoded, r) {
		t.Errorf("the report does not survive JSON: %v", err)
	}
}

func TestEveryIntervalHoldsItsFigure(t *testing.T) {
	first := accumulate(t, Options{Window: 5}, loadReference(t).Conversations...).Report()
	if auc := first.Classifier.AUC.Interval; auc[0] < 0 || auc[1] > 1 {
		t.Errorf("the AUC's interval is %v", *auc)
	}
	var unmoved []float64
	for i, f := range first.figures() {
		if f.Defined() && f.Interval == nil {
			unmoved = append(unmoved, f.Value)
		} else if f.Defined() && (f.Value < f.Interval[0] || f.Value > f.Interval[1] || f.Interval[0] == f.Interval[1]) {
			t.Errorf("figure %d is %v", i, f)
		}
	}
	// The precision of a class that is never right, and a constant signal's AUC and rho.
	if !slices.Equal(unmoved, []float64{0, 0.5, 0}) {
		t.Errorf("these have no interval: %v", unmoved)
	}
}

func TestOneConversationGivesNoInterval(t *testing.T) {
	conversations := loadReference(t).Conversations
	if gap := accumulate(t, Options{}, conversations[0]).Report().H2.Gap; !gap.Defined() || gap.Interval != nil {
		t.Errorf("gap %v", gap)
	}
	// The second is too short for windows.
	r := accumulate(t, Options{Window: 5}, conversations[0], conversations[2]).Report()
	if yield := r.Windows.Signal("signal").Yield; !yield.Defined() || yield.Interval != nil || r.H2.Gap.Interval == nil {
		t.Errorf("yield %v, gap %v", yield, r.H2.Gap)
	}
}

func TestAPerfectFigureIsNotCalledCertain(t *testing.T) {
	conversations := loadReference(t).Conversations
	for _, c := range conversations {
		for turn, label := range c.Labels {
			c.Evidence[turn] = float64(bit(label > 0))
		}
	}
	r := accumulate(t, Options{Window: 5}, conversations...).Report()
	if auc := r.Classifier.AUC; auc.Value != 1 || auc.Interval != nil || r.H2.Gap.Interval == nil {
		t.Errorf("AUC %v, gap %v", auc, r.H2.Gap)
	}
}

func TestUndefinedFiguresGiveTheirReasons(t *testing.T) {
	pair := func(labels ...int) Conversation {
		c := Conversation{Members: []string{"A", "B"}, Labels: labels, Signals: []Signal{{"absent", nil}, {"time", nil}}}
		for t := range labels {
			c.Speakers, c.Reasoning, c.Group = append(c.Speakers, t%2), append(c.Reasoning, 0.1*float64(t), 0.2), append(c.Group, 0.5)
			c.Signals[1].Values = append(c.Signals[1].Values, float64(t))
		}
		return c
	}
	report := func(c ...Conversation) *Report { return accumulate(t, Options{Window: 1}, c...).Report() }
	labelsOnly := Conversation{Members: []string{"A"}, Speakers: []int{0, 0, 0}, Labels: []int{0, 1, 0}}
	for want, got := range map[string]Figure{
		"fewer than two labelled turns":        report(pair(1)).H1.Pooled,
		"labels are all the same":              report(pair(0, 0, 0, 1)).H1.Pooled,
		"probability never changes":            report(pair(0, 1, 0, 1)).GroupCorrelation,
		"no labelled turn with evidence":       report(pair(0, 0, 1)).H2.Gap,
		"no labelled turn without evidence":    report(pair(1, -1, 1)).H2.Gap,
		"only one value":                       report(pair(0, 1, 0)).H2.Evidence.SD,
		"nobody is silent":                     report(pair(0, 1, 0)).H3.Listeners.Gap,
		"no classifier":                        report(pair(0, 1, 0)).Classifier.AUC,
		"no fully labelled conversation has 3": report(pair(1, 1, 1, -1)).Windows.Signal("time").Yield,
		"same amount of evidence":              report(pair(1, 1, 1)).Windows.Signal("time").Rho,
		"does not give this signal":            report(pair(1, 1, 1)).Windows.Signal("absent").Yield,
		"no member states":                     report(labelsOnly).H2.Gap,
		"no group signal":                      report(labelsOnly).GroupCorrelation,
		"nothing to compare":                   report().Classifier.Kappa,
	} {
		encoded, err := json.Marshal(got)
		if err != nil || !strings.Contains(got.Reason, want) || !strings.HasPrefix(string(encoded), `{"value":null,"undefined":"`) {
			t.Errorf("got %s, %v; want the reason %q", encoded, err, want)
		}
	}
	for _, r := range []*Report{report(), report(pair(-1, -1)), report(pair(1)), report(labelsOnly)} {
		if text := written(t, r.WriteText) + written(t, r.WriteJSON); strings.Contains(text, "NaN") {
			t.Error(text)
		}
	}
}

func TestAddRefusesMalformedConversations(t *testing.T) {
	for want, damage := range map[string]func(*Conversation){
		"39 labels, not 40":          func(c *Conversation) { c.Labels = c.Labels[1:] },
		"labels hold 4 at turn 2":    func(c *Conversation) { c.Labels[1] = 4 },
		"speakers hold 3":            func(c *Conversation) { c.Speakers[0] = 3 },
		"predicted classes hold -1":  func(c *Conversation) { c.Predicted[0] = -1 },
		"119 member probabilities":   func(c *Conversation) { c.Reasoning = c.Reasoning[1:] },
		"values of coarse hold NaN":  func(c *Conversation) { c.Signals[1].Values[0] = math.NaN() },
		"not have the same kinds of": func(c *Conversation) { c.Group = nil },
	} {
		conversations := loadReference(t).Conversations
		a := accumulate(t, Options{}, conversations[1])
		before := a.Report()
		damage(&conversations[0])
		if err := a.Add(conversations[0]); err == nil || !strings.Contains(err.Error(), want) || !reflect.DeepEqual(before, a.Report()) {
			t.Errorf("got %v, want %q and no change", err, want)
		}
	}
}

func TestALongStreamStaysSmallAndRight(t *testing.T) {
	const conversations, turns = 5400, 200
	random := rand.New(rand.NewPCG(1, 2))
	a := accumulate(t, Options{Window: turns})
	var scores, labels []float64
	var positive []bool
	for range conversations {
		c := Conversation{Members: []string{"A", "B"}, Reasoning: make([]float64, 2*turns), Group: []float64{0}}
		for turn := range turns {
			label := random.IntN(5) / 4
			score := 0.5 + 1e-4*(random.NormFloat64()+float64(label)) // as narrow as the published recipe's
			c.Speakers, c.Labels, c.Evidence = append(c.Speakers, turn%2), append(c.Labels, label), append(c.Evidence, score)
			scores, labels, positive = append(scores, score), append(labels, float64(label)), append(positive, label > 0)
		}
		c.Group = append(c.Group, c.Evidence[:turns-1]...)
		if err := a.Add(c); err != nil {
			t.Fatal(err)
		}
	}
	r := a.Report()
	if len(a.scores.all.scores) > 0 || len(a.blocks.summaries) != maxBlocks || len(r.H1.Members)+r.H1.MembersOmitted != 2*conversations || len(r.H1.Members) != maxListedMembers {
		t.Errorf("kept %d scores, %d summaries and %d members", len(a.scores.all.scores), len(a.blocks.summaries), len(r.H1.Members))
	}
	expectWithin(t, "AUC", r.Classifier.AUC, new(AUC(scores, positive).Value), 1e-4)
	var all pairs
	for i := range scores {
		if i%turns < turns-1 {
			all.add(labels[i], scores[i])
		}
	}
	expectWithin(t, "group correlation", r.GroupCorrelation, new(withLabels(all).Value), 1e-9)
	// Turns are independent here, so the standard error is near (1 - r²) / sqrt(n).
	group := r.GroupCorrelation
	want := 2 * 1.96 * (1 - group.Value*group.Value) / math.Sqrt(all.x.n)
	expectWithin(t, "its interval's width", Of(group.Interval[1]-group.Interval[0]), &want, 0.15*want)
}

func TestTableKeepsNamesInTheirCells(t *testing.T) {
	table := Table{Title: "T"}
	table.Add("a\tb\n\x1b[2J", Of(-1e-9))
	if got, want := table.String(), "T\n  a b  [2J   0.000\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
