package metrics

import (
	"fmt"
	"io"
	"strings"

	"github.com/mechtrace/mechtrace/transcript"
)

// Rater is one person's labelled copy of some transcripts.
type Rater struct {
	Name          string // for messages, such as the path of the copy
	Conversations []transcript.Conversation
}

// Agreement compares two raters over the turns that both labelled.
type Agreement struct {
	Version int       `json:"version"`
	Raters  [2]string `json:"raters"`
	// The labelled turns and conversations are those that both raters labelled.
	Counts
	// OneRaterTurns counts the turns that are left out because only one rater labelled them.
	OneRaterTurns int       `json:"one_rater_turns"`
	Bootstrap     Bootstrap `json:"bootstrap"`

	// Highest is for the highest code of each turn, and Evidence for whether that is above 0.
	Highest  Agreed `json:"highest"`
	Evidence Agreed `json:"evidence"`
	// Codes is for whether each code was given.
	Codes []CodeAgreement `json:"codes"`
}

// Agreed is how far two raters agree. Confusion has a row for each of the first rater's answers.
type Agreed struct {
	Accuracy  Figure    `json:"accuracy"`
	Kappa     Figure    `json:"kappa"`
	Confusion Confusion `json:"confusion"`
}

// CodeAgreement is the agreement on one code, whose answers are 0 (not given) and 1 (given).
type CodeAgreement struct {
	Name string `json:"name"`
	Agreed
}

// tally holds the confusion matrices of an Agreement.
type tally struct {
	highest, evidence Confusion
	codes             []Confusion
}

func newTally(classes int) *tally {
	t := &tally{highest: NewConfusion(classes), evidence: NewConfusion(2)}
	for range classes {
		t.codes = append(t.codes, NewConfusion(2))
	}
	return t
}

func (t *tally) add(a, b transcript.Turn) {
	t.highest[a.Label][b.Label]++
	t.evidence[min(a.Label, 1)][min(b.Label, 1)]++
	for class, code := range t.codes {
		code[gave(a, class)][gave(b, class)]++
	}
}

// gave is 1 if a turn has the code. "No evidence" is true only of a turn with no other code, even
// if it was the label of one of the rows that were merged into the turn.
func gave(turn transcript.Turn, class int) int {
	if turn.Label == class || class > 0 && turn.Codes>>class&1 == 1 {
		return 1
	}
	return 0
}

func (t *tally) merge(other *tally, times int) {
	t.highest.merge(other.highest, times)
	t.evidence.merge(other.evidence, times)
	for class, code := range t.codes {
		code.merge(other.codes[class], times)
	}
}

// Agree compares the labels that two raters gave to the same turns, with the classes of one
// codebook. It fails, naming the first difference, if their copies do not hold the same turns.
func Agree(a, b Rater, classes []string, seed uint64) (*Agreement, error) {
	matches, err := align(a, b)
	if err != nil {
		return nil, err
	}
	result := &Agreement{Version: Version, Raters: [2]string{a.Name, b.Name}}
	tallies := blocks[*tally]{seed: seed}
	for i, first := range a.Conversations {
		var t *tally
		for turn, one := range first.Turns {
			other := matches[i].Turns[turn]
			switch {
			case one.Label >= len(classes) || other.Label >= len(classes):
				return nil, fmt.Errorf("conversation %q, turn %d: the label is not one of the codebook's %d classes", first.Name, turn+1, len(classes))
			case one.Label >= 0 && other.Label >= 0:
				if t == nil {
					block := tallies.next(func() *tally { return newTally(len(classes)) })
					t = tallies.summaries[block]
					result.LabelledConversations++
				}
				t.add(one, other)
				result.LabelledTurns++
			case one.Label >= 0 || other.Label >= 0:
				result.OneRaterTurns++
			}
		}
		result.Conversations++
		result.Turns += len(first.Turns)
	}
	if result.LabelledTurns == 0 {
		return nil, fmt.Errorf("no turn is labelled in both %s and %s; check the turns as they were read, or name the labels' column with Options.LabelColumn", a.Name, b.Name)
	}
	result.Bootstrap = tallies.addIntervals(result.measure(classes, tallies.summaries, tallies.once()), func(times []int) []*Figure {
		return new(Agreement).measure(classes, tallies.summaries, times)
	})
	return result, nil
}

// measure sets the figures from the tallies, each taken the given number of times, and lists them.
func (a *Agreement) measure(classes []string, tallies []*tally, times []int) []*Figure {
	sum := newTally(len(classes))
	for i, t := range tallies {
		if times[i] > 0 {
			sum.merge(t, times[i])
		}
	}
	agreed := func(c Confusion) Agreed { return Agreed{c.Accuracy(), c.Kappa(), c} }
	a.Highest, a.Evidence, a.Codes = agreed(sum.highest), agreed(sum.evidence), make([]CodeAgreement, len(classes))
	figures := []*Figure{&a.Highest.Accuracy, &a.Highest.Kappa, &a.Evidence.Accuracy, &a.Evidence.Kappa}
	for class, name := range classes {
		a.Codes[class] = CodeAgreement{name, agreed(sum.codes[class])}
		figures = append(figures, &a.Codes[class].Accuracy, &a.Codes[class].Kappa)
	}
	return figures
}

// WriteJSON writes the agreement for programs.
func (a *Agreement) WriteJSON(w io.Writer) error { return writeJSON(w, a) }

// WriteText writes the agreement as tables for a terminal.
func (a *Agreement) WriteText(w io.Writer) error {
	heading := fmt.Sprintf("A: %s\nB: %s\nBoth labelled %s in %s.\n", oneLine(a.Raters[0]), oneLine(a.Raters[1]),
		counted(a.LabelledTurns, "turn"), counted(a.LabelledConversations, "conversation"))
	if a.OneRaterTurns > 0 {
		heading += fmt.Sprintf("Left out: %s that only one of them labelled.\n", counted(a.OneRaterTurns, "turn"))
	}
	heading += intervalNote(a.LabelledConversations) + "\n"

	figures := Table{Title: "Agreement"}
	figures.Add("", "A gave", "B gave", "accuracy", "Cohen's kappa")
	figures.Add("highest code", "", "", a.Highest.Accuracy, a.Highest.Kappa)
	yesOrNo := func(name string, on Agreed) {
		figures.Add(name, on.Confusion.Row(1), on.Confusion.Column(1), on.Accuracy, on.Kappa)
	}
	yesOrNo("any evidence", a.Evidence)

	matrix := Table{Title: "Highest code: A's by row, B's by column"}
	matrix.Add(append([]any{""}, cells(indices(len(a.Codes)))...)...)
	for class, code := range a.Codes {
		yesOrNo(numbered(class, code.Name), code.Agreed)
		matrix.Add(append([]any{numbered(class, code.Name)}, cells(a.Highest.Confusion[class])...)...)
	}
	_, err := io.WriteString(w, strings.Join([]string{heading, figures.String(), matrix.String()}, "\n"))
	return err
}
