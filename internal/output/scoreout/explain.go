package scoreout

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mechtrace/mechtrace/internal/output/csvout"
	"github.com/mechtrace/mechtrace/scorer"
)

// Summary is what an item's explanations show together.
type Summary struct {
	Item    string `json:"item"`
	Answers int    `json:"answers"`
	// Faithfulness holds the means over the Measured answers: those that have words.
	Faithfulness scorer.Faithfulness `json:"faithfulness"`
	Measured     int                 `json:"measured"`
	SalientWins  int                 `json:"salient_moved_more"`
	// Incomplete counts the answers whose integrated gradients miss the difference by over 2%.
	Incomplete int        `json:"incomplete"`
	Rare       []RareWord `json:"rare_words"`
}

// RareWord is a word that training barely saw, and the number of times that it was salient.
type RareWord struct {
	Word    string `json:"word"`
	Seen    int    `json:"seen"`
	Salient int    `json:"salient"`
}

// Summarise returns a summary for each item, in order of appearance.
func Summarise(answers []scorer.Answer, explanations []scorer.Explanation) []*Summary {
	var summaries []*Summary
	byItem := map[string]*Summary{}
	for i, answer := range answers {
		s := byItem[answer.Item]
		if s == nil {
			s = &Summary{Item: answer.Item, Rare: []RareWord{}}
			summaries, byItem[answer.Item] = append(summaries, s), s
		}
		s.add(answer.Text, explanations[i])
	}
	for _, s := range summaries {
		slices.SortStableFunc(s.Rare, func(a, b RareWord) int { return cmp.Compare(b.Salient, a.Salient) })
	}
	return summaries
}

func (s *Summary) add(text string, e scorer.Explanation) {
	s.Answers++
	if f := e.Faithfulness; f != nil {
		s.Measured++
		s.Faithfulness.Salient += (f.Salient - s.Faithfulness.Salient) / float64(s.Measured)
		s.Faithfulness.Random += (f.Random - s.Faithfulness.Random) / float64(s.Measured)
		if f.Salient > f.Random+1e-6 { // a tie, as in a one-word answer, differs by rounding
			s.SalientWins++
		}
	}
	if c := e.Completeness; c != nil && math.Abs(c.Gap) > 0.02*math.Abs(c.Difference) {
		s.Incomplete++
	}
	for _, word := range e.Words {
		if !word.Rare {
			continue
		}
		spelling := strings.ToLower(text[word.Start:word.End])
		at := slices.IndexFunc(s.Rare, func(r RareWord) bool { return r.Word == spelling })
		if at < 0 {
			at, s.Rare = len(s.Rare), append(s.Rare, RareWord{Word: spelling, Seen: word.Seen})
		}
		s.Rare[at].Salient++
	}
}

// ExplanationFiles returns the tables of an explanation: its answers, its words and its summaries.
func ExplanationFiles(answers []scorer.Answer, explanations []scorer.Explanation, method scorer.Method, summaries []*Summary) Files {
	answerRows := [][]string{explainedAnswers.Header()}
	wordRows := [][]string{explainedWords.Header()}
	for i, a := range answers {
		e, checks := explanations[i], make([]string, 4)
		if f := e.Faithfulness; f != nil {
			checks[0], checks[1] = csvout.Number(f.Salient), csvout.Number(f.Random)
		}
		if c := e.Completeness; c != nil {
			checks[2], checks[3] = csvout.Number(c.Difference), csvout.Number(c.Gap)
		}
		answerRows = append(answerRows, append(predictionRow(a, e.Prediction), checks...))
		for k, w := range e.Words {
			wordRows = append(wordRows, []string{csvout.Text(a.Item), csvout.Text(a.ID), strconv.Itoa(k + 1),
				csvout.Text(a.Text[w.Start:w.End]), csvout.Number(w.Weight), csvout.Flag(w.Salient), strconv.Itoa(w.Seen), csvout.Flag(w.Rare)})
		}
	}
	return Files{
		explainedAnswers.Name: CSV(answerRows),
		explainedWords.Name:   CSV(wordRows),
		explainedItems.Name:   jsonFile(map[string]any{"version": metricsVersion, "method": method, "items": summaries}),
	}
}
