package metrics

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
)

// CircularNote is the warning that goes with figures made under human feedback.
const CircularNote = "Under human feedback the labels drive the states, so figures for the states are circular:\n" +
	"they show that the mechanism works, not that reasoning was found."

// maxPrintedMembers is how many members get a row each in the text; metrics.json has the rest.
const maxPrintedMembers = 12

// WriteText writes the report as tables for a terminal.
func (r *Report) WriteText(w io.Writer) error {
	if r.LabelledTurns == 0 {
		_, err := fmt.Fprintln(w, "No turn is labelled, so there is nothing to measure against.")
		return err
	}
	sections := []string{r.Heading(), r.Windows.text(), r.episodesTable().String(), r.splitsTable().String(), r.correlationsTable().String()}
	if len(r.H1.Members) > 0 && len(r.H1.Members) <= maxPrintedMembers {
		sections = append(sections, r.H1.membersTable().String())
	}
	if len(r.Classifier.Classes) > 0 {
		sections = append(sections, r.Classifier.overallTable().String(), r.Classifier.classesTable().String())
	}
	for _, d := range r.Dimensions {
		if d.IsLabelled() {
			sections = append(sections, d.table().String())
		}
	}
	_, err := io.WriteString(w, strings.Join(sections, "\n"))
	return err
}

// Heading is the lines that say what the figures rest on and how far to trust them.
func (r *Report) Heading() string {
	heading := fmt.Sprintf("Measured against %s in %s.\n", counted(r.LabelledTurns, "labelled turn"), counted(r.LabelledConversations, "conversation"))
	if r.Bootstrap.Resamples > 0 {
		heading += intervalNote(r.LabelledConversations) + "\n"
	}
	if r.OnTrainingData {
		heading += "This is no test: the model trained on these conversations, or on near copies of them.\n"
	} else if r.LeftOut > 0 {
		heading += fmt.Sprintf("Left out, since the model trained on the same or nearly the same talk: %s.\n", counted(r.LeftOut, "conversation"))
	}
	if r.Circular {
		heading += CircularNote + "\n"
	}
	return heading
}

// signalTitles spells out the names that would be unclear in a table.
var signalTitles = map[string]string{"signal": "signal in use", "group": "group state", "classifier": "classifier's network alone", TurnLength: "turn length, teachers' too"}

func (w Windows) text() string {
	const title = "Finding the moments"
	if !w.RandomYield.Defined() {
		return fmt.Sprintf("%s\n  undefined: %s\n", title, w.RandomYield.Reason)
	}
	t := Table{Title: fmt.Sprintf("%s (windows of %s, in %s)", title, counted(w.Width, "turn"), counted(w.Conversations, "conversation"))}
	t.Add("ranked by", "top-window yield", "window rho", "AUC among students' turns")
	for _, signal := range w.Signals {
		t.Add(cmp.Or(signalTitles[signal.Name], signal.Name), signal.Yield, signal.Rho, signal.StudentAUC)
	}
	t.Add("chance", w.RandomYield, "", Of(0.5))
	return t.String()
}

func (r *Report) splitsTable() Table {
	t := Table{Title: "Probability of reasoning at the next turn: mean (SD)"}
	t.Add("", "after evidence", "after none", "gap")
	add := func(name string, s Split) { t.Add(name, s.Evidence.Cell(), s.NoEvidence.Cell(), s.Gap) }
	add("H(ii) the speaker, S1", r.H2)
	add("H(iii) the next speaker, T1", r.H3.NextSpeaker)
	add("H(iii) the listeners, S1", r.H3.Listeners)
	return t
}

// Cell is the sample as a cell of a Table: its mean, with its SD if it has one.
func (s Sample) Cell() any {
	switch {
	case !s.Mean.Defined():
		return s.Mean
	case !s.SD.Defined():
		return threeDecimals(s.Mean.Value) + " (one value)"
	}
	return fmt.Sprintf("%s (%s)", threeDecimals(s.Mean.Value), threeDecimals(s.SD.Value))
}

func (r *Report) correlationsTable() Table {
	t := Table{Title: "Correlation of a turn's label with the next turn's state"}
	t.Add("H(i) the speaker, S1", r.H1.Pooled)
	if len(r.H1.Members) > maxPrintedMembers {
		t.Add("H(i) by member", r.H1.Spread())
	}
	t.Add("the group", r.GroupCorrelation)
	return t
}

// Spread sums up the members' correlations for S1 as a cell of a Table.
func (h H1) Spread() any {
	var values []float64
	for _, member := range h.Members {
		if member.S1.Defined() {
			values = append(values, member.S1.Value)
		}
	}
	n := len(values)
	if n == 0 {
		return Undefined("no member has both labels and states that vary")
	}
	slices.Sort(values)
	return fmt.Sprintf("median %s, from %s to %s, of %s",
		threeDecimals((values[(n-1)/2]+values[n/2])/2), threeDecimals(values[0]), threeDecimals(values[n-1]), counted(n, "member"))
}

func (h H1) membersTable() Table {
	t := Table{Title: "H(i) by member"}
	t.Add("conversation", "member", "turns", "S0", "S1", "T0", "T1")
	// A speaker talks twice running only under --keep-rows; otherwise T0 and T1 are never defined.
	talks := slices.ContainsFunc(h.Members, func(m MemberCorrelations) bool { return m.T0.Defined() || m.T1.Defined() })
	for _, m := range h.Members {
		t.Add(m.Conversation, m.Member, m.Turns, m.S0, m.S1, m.T0, m.T1)
	}
	for i, row := range t.Rows {
		if !talks {
			t.Rows[i] = row[:len(row)-2]
		}
	}
	return t
}

func (c Classifier) overallTable() Table {
	t := Table{Title: "The classifier's evidence and classes"}
	t.Add("AUC, evidence or none", c.AUC)
	t.Add("AUC among students' turns", c.StudentAUC)
	t.Add("accuracy", c.Accuracy)
	t.Add("Cohen's kappa", c.Kappa)
	return t
}

func (c Classifier) classesTable() Table {
	t := Table{Title: "The classifier by class, and how often each label was predicted as class 0, 1, ..."}
	t.Add(append([]any{"label", "turns", "recall"}, cells(indices(len(c.Classes)))...)...)
	for k, class := range c.Classes {
		t.Add(append([]any{numbered(k, class.Name), class.Labelled, class.Recall}, cells(c.Confusion[k])...)...)
	}
	return t
}
