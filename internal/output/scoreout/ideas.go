package scoreout

import (
	"fmt"
	"io"
	"slices"

	"github.com/mechtrace/mechtrace/internal/output/csvout"
	"github.com/mechtrace/mechtrace/scorer"
)

// IdeaTable returns what writes ideas.csv.
func IdeaTable(answers []scorer.Answer, predictions []scorer.Prediction) func(io.Writer) error {
	rows := [][]string{Ideas.Header()}
	for i, a := range answers {
		for _, idea := range predictions[i].Ideas {
			label := ""
			if holds, judged := a.Ideas[idea.Name]; judged {
				label = csvout.Flag(holds)
			}
			about := Note(predictions[i])
			if about == "" && idea.FirstGuess {
				about = firstGuess
			}
			rows = append(rows, []string{csvout.Text(a.Item), csvout.Text(a.ID), csvout.Text(idea.Name), label,
				csvout.Number(idea.Probability), csvout.Flag(idea.Predicted), csvout.Text(a.Text[idea.Start:idea.End]), about})
		}
	}
	return CSV(rows)
}

// withIdeas adds two columns for each idea to a table that has a header and a row for each answer.
func withIdeas(rows [][]string, answers []scorer.Answer, predictions []scorer.Prediction) [][]string {
	var names []string
	for _, p := range predictions {
		for _, idea := range p.Ideas {
			if !slices.Contains(names, idea.Name) {
				names, rows[0] = append(names, idea.Name), append(rows[0], csvout.Text(idea.Name+" probability"), csvout.Text(idea.Name+" span"))
			}
		}
	}
	for i, p := range predictions {
		cells := make([]string, 2*len(names))
		for _, idea := range p.Ideas {
			k := 2 * slices.Index(names, idea.Name)
			cells[k], cells[k+1] = csvout.Number(idea.Probability), csvout.Text(answers[i].Text[idea.Start:idea.End])
		}
		rows[i+1] = append(rows[i+1], cells...)
	}
	return rows
}

func ideasText(item scorer.ItemRun) string {
	rows := [][]string{{"idea", "labelled", "hold it", "AUC", "length's AUC", "kappa"}}
	for _, idea := range item.OnIdeas {
		rows = append(rows, []string{idea.Name, fmt.Sprint(idea.Answers), fmt.Sprint(idea.Holding), Figure(idea.AUC), Figure(idea.LengthAUC), Figure(idea.Kappa)})
	}
	return Columns(rows)
}
