package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/mechtrace/mechtrace/internal/metrics"
)

// table is a block of metrics in plain words, ready to show.
type table struct {
	Title  string     `json:"title"`
	Header []string   `json:"header"`
	Rows   [][]string `json:"rows"`
	Notes  []string   `json:"notes"`
}

// cell formats a figure. One with no value gets a note that says why.
func (t *table) cell(f metrics.Figure) string {
	switch {
	case !f.Defined():
		if note := "Where a figure is undefined, " + f.Reason + "."; !slices.Contains(t.Notes, note) {
			t.Notes = append(t.Notes, note)
		}
		return "undefined"
	case f.Interval != nil:
		return fmt.Sprintf("%.2f (%.2f to %.2f)", f.Value, f.Interval[0], f.Interval[1])
	}
	return fmt.Sprintf("%.2f", f.Value)
}

func (t *table) add(cells ...string) { t.Rows = append(t.Rows, cells) }

func metricTables(m *metrics.Report) []table {
	if m == nil || m.LabelledTurns == 0 {
		return nil
	}
	tables := []table{summaryTable(m)}
	if m.Windows.Conversations > 0 {
		tables = append(tables, windowTable(m.Windows))
	}
	if len(m.Classifier.Classes) > 0 {
		tables = append(tables, classTable(m.Classifier))
	}
	for _, d := range m.Dimensions {
		if d.IsLabelled() {
			tables = append(tables, codeTable(d))
		}
	}
	return tables
}

func summaryTable(m *metrics.Report) table {
	t := table{
		Title:  fmt.Sprintf("On %d labelled turns in %d of the conversations", m.LabelledTurns, m.LabelledConversations),
		Header: []string{"Question", "Measure", "Value (95% interval)"},
		Notes:  []string{"These figures flatter the model if it was trained on the same conversations. analyze writes these and more to metrics.json."},
	}
	if m.Circular {
		t.Notes = append(t.Notes, metrics.CircularNote)
	}
	t.add("Does a student's reasoning turn outrank other students' turns?", "AUC: 0.5 is guessing, 1 is perfect", t.cell(m.Classifier.StudentAUC))
	t.add("Does the classifier pick the label's class?", "Cohen's kappa: 0 is chance, 1 is perfect", t.cell(m.Classifier.Kappa))
	t.add("Does a speaker's state follow their labels?", "H(i), a correlation", t.cell(m.H1.Pooled))
	t.add("How far does it rise after reasoning?", "H(ii) gap, a difference in probability", t.cell(m.H2.Gap))
	t.add("Does the group's state follow the labels?", "Group correlation", t.cell(m.GroupCorrelation))
	return t
}

func windowTable(w metrics.Windows) table {
	t := table{
		Title:  "Are the moments the right ones?",
		Header: []string{"Ranked by", "Yield", "Rank correlation"},
		Notes: []string{fmt.Sprintf("Yield is the labelled reasoning in the top window of %d turns, as a share of that in the truly best one, "+
			"averaged over the fully labelled conversations that are long enough (%d).", w.Width, w.Conversations)},
	}
	names := map[string]string{
		"signal": "This report's signal", "group": "The group's state", "classifier": "The classifier's network alone",
		metrics.TurnLength: "The length of anyone's turns", metrics.StudentTurnLength: "The length of students' turns", metrics.Rule: "A rule of length and words such as because",
	}
	for _, signal := range w.Signals {
		t.add(cmp.Or(names[signal.Name], signal.Name), t.cell(signal.Yield), t.cell(signal.Rho))
	}
	t.add("Chance", t.cell(w.RandomYield), "")
	return t
}

func classTable(c metrics.Classifier) table {
	t := table{Title: "Class by class", Header: []string{"Class", "Labelled", "Predicted", "Found (recall)", "Right when predicted (precision)"}}
	for _, class := range c.Classes {
		t.add(class.Name, strconv.Itoa(class.Labelled), strconv.Itoa(class.Predicted), t.cell(class.Recall), t.cell(class.Precision))
	}
	return t
}

func codeTable(d metrics.DimensionResult) table {
	t := table{Title: d.Name, Header: []string{"Code", "Labelled", "Predicted", "Found (recall)", "Right when predicted (precision)", "F1"}}
	for _, code := range d.Codes {
		t.add(code.Name, strconv.Itoa(code.Labelled), strconv.Itoa(code.Predicted), t.cell(code.Recall), t.cell(code.Precision), t.cell(code.F1))
	}
	t.add("Mean", "", "", "", "", t.cell(d.MeanF1))
	return t
}
