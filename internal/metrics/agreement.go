package metrics

import (
	"fmt"
	"strings"

	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/transcript"
)

// Agreement compares raters over the turns that at least two of them labelled.
type Agreement struct {
	Version int      `json:"version"`
	Raters  []string `json:"raters"`
	// The labelled turns and conversations are those that at least two raters labelled.
	Counts
	// OneRaterTurns counts the turns that are left out because only one rater labelled them.
	OneRaterTurns int       `json:"one_rater_turns"`
	Bootstrap     Bootstrap `json:"bootstrap"`

	// Highest is for each student turn's Label, and Evidence for whether that is above 0.
	Highest  Agreed `json:"highest"`
	Evidence Agreed `json:"evidence"`
	// Codes is for whether each of the Label's classes was given.
	Codes      []CodeAgreement      `json:"codes"`
	Dimensions []DimensionAgreement `json:"dimensions"`

	// Disagreements lists where the raters' codes differ, in order.
	Disagreements []Disagreement `json:"-"`
}

// Agreed is how far raters agree on one question. Its Pair is that of the first two.
type Agreed struct {
	Pair
	// Alpha is Krippendorff's, for nominal answers, over all the raters.
	Alpha Figure `json:"alpha"`
	// Pairs runs A and B, A and C, ..., B and C, ...
	Pairs []RaterPair `json:"pairs"`
}

// Pair is how far two raters agree. Confusion has a row for each of the first rater's answers.
type Pair struct {
	Accuracy  Figure    `json:"accuracy"`
	Kappa     Figure    `json:"kappa"`
	Confusion Confusion `json:"confusion"`
}

// RaterPair is a Pair with its raters' numbers.
type RaterPair struct {
	Raters [2]int `json:"raters"`
	Pair
}

// CodeAgreement is the agreement on one code, whose answers are 0 (not given) and 1 (given).
type CodeAgreement struct {
	Name string `json:"name"`
	Agreed
}

// DimensionAgreement is the agreement on the turns that one dimension covers.
type DimensionAgreement struct {
	Name string          `json:"name"`
	Kind transcript.Kind `json:"kind"`
	Role transcript.Role `json:"role"`
	// Turns counts those that at least two raters labelled.
	Turns int `json:"turns"`
	// Highest is nil unless the dimension is a ladder.
	Highest *Agreed         `json:"highest,omitempty"`
	Codes   []CodeAgreement `json:"codes"`
}

// Disagreement is a turn to which raters gave different codes in one dimension.
type Disagreement struct {
	Conversation    *transcript.Conversation // the copy of the first rater who has it
	Turn, Dimension int
	// Codes has a bit for each class, for each rater. It is 0 where they gave no label.
	Codes []uint64
}

// Agree compares the labels that two or more raters gave to the same turns. A rater may lack conversations, or labels.
// It fails, naming the first difference, if two copies of a conversation do not hold the same turns.
func Agree(raters []Rater, book *transcript.Codebook, seed uint64) (*Agreement, error) {
	if len(raters) < 2 {
		return nil, fmt.Errorf("agreement needs two coders, and there is %s", counted(len(raters), "coder"))
	}
	lessons, err := align(raters)
	if err != nil {
		return nil, err
	}
	a, questions := newAgreement(raters, book)
	tallies := blocks[[]tally]{seed: seed}
	for _, copies := range lessons {
		if err := a.add(copies, book, questions, &tallies); err != nil {
			return nil, err
		}
	}
	if a.LabelledTurns == 0 {
		who := "both " + strings.Join(a.Raters, " and ")
		if len(raters) > 2 {
			who = "any two of " + strings.Join(a.Raters, ", ")
		}
		return nil, setting.Errorf("no turn is labelled in %s; %v, or name the labels' column with %v",
			who, setting.CheckTurns, setting.LabelColumn)
	}
	measure := func(times []int, into func(question int) *Agreed) (figures []*Figure) {
		for q, question := range questions {
			sum := newTally(len(raters), question.answers)
			for block, n := range times {
				sum.merge(tallies.summaries[block][q], n)
			}
			figures = append(figures, sum.measure(into(q))...)
		}
		return figures
	}
	a.Bootstrap = tallies.addIntervals(measure(tallies.once(), func(q int) *Agreed { return questions[q].result }), func(times []int) []*Figure {
		return measure(times, func(int) *Agreed { return new(Agreed) })
	})
	for _, q := range questions {
		holdWithin(-1, 1, &q.result.Alpha)
		for i := range q.result.Pairs {
			holdWithin(0, 1, &q.result.Pairs[i].Accuracy)
			holdWithin(-1, 1, &q.result.Pairs[i].Kappa)
		}
		q.result.Pair = q.result.Pairs[0].Pair
	}
	return a, nil
}

// A question is one line of an Agreement, asked of a set of codes.
type question struct {
	// dimension is past the last for the codes of Turn.Label.
	dimension, answers int
	answer             func(codes uint64) int
	result             *Agreed
}

func newAgreement(raters []Rater, book *transcript.Codebook) (a *Agreement, questions []question) {
	dimensions := book.Dimensions
	a = &Agreement{Version: Version, Dimensions: make([]DimensionAgreement, len(dimensions))}
	for _, rater := range raters {
		a.Raters = append(a.Raters, rater.Name)
	}
	askEach := func(dimension int, classes []transcript.Class) []CodeAgreement {
		codes := make([]CodeAgreement, len(classes))
		for k, class := range classes {
			codes[k].Name = class.Name
			questions = append(questions, question{dimension, 2, func(codes uint64) int { return int(codes >> k & 1) }, &codes[k].Agreed})
		}
		return codes
	}
	for i, d := range dimensions {
		a.Dimensions[i] = DimensionAgreement{Name: d.Name, Kind: d.Kind, Role: d.Role, Codes: askEach(i, d.Classes)}
		if d.Kind == transcript.Ladder {
			a.Dimensions[i].Highest = new(Agreed)
			questions = append(questions, question{i, len(d.Classes), highest, a.Dimensions[i].Highest})
		}
	}
	a.Codes = askEach(len(dimensions), book.Classes())
	return a, append(questions,
		question{len(dimensions), len(book.Classes()), highest, &a.Highest},
		question{len(dimensions), 2, func(codes uint64) int { return min(highest(codes), 1) }, &a.Evidence})
}

// add takes in one conversation, of which each rater has a copy or nil.
func (a *Agreement) add(copies []*transcript.Conversation, book *transcript.Codebook, questions []question, tallies *blocks[[]tally]) error {
	c, answers := firstCopy(copies), make([]int, len(copies))
	a.Conversations, a.Turns = a.Conversations+1, a.Turns+len(c.Turns)
	var own []tally
	for turn := range c.Turns {
		given, err := codesGiven(copies, book, turn)
		if err != nil {
			return err
		}
		most := 0
		for d := range a.Dimensions {
			raters, alike := countRaters(given[d])
			if most = max(most, raters); raters > 1 {
				a.Dimensions[d].Turns++
			}
			if !alike {
				a.Disagreements = append(a.Disagreements, Disagreement{c, turn, d, given[d]})
			}
		}
		if most < 2 {
			a.OneRaterTurns += most
			continue
		}
		if a.LabelledTurns++; own == nil {
			a.LabelledConversations++
			block := tallies.next(func() (empty []tally) {
				for _, q := range questions {
					empty = append(empty, newTally(len(copies), q.answers))
				}
				return empty
			})
			own = tallies.summaries[block]
		}
		for q, question := range questions {
			for rater, codes := range given[question.dimension] {
				if answers[rater] = noAnswer; codes != 0 {
					answers[rater] = question.answer(codes)
				}
			}
			own[q].add(answers)
		}
	}
	return nil
}

func countRaters(codes []uint64) (raters int, alike bool) {
	var first uint64
	alike = true
	for _, c := range codes {
		if c != 0 {
			if raters++; first == 0 {
				first = c
			}
			alike = alike && c == first
		}
	}
	return raters, alike
}
