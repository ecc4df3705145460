package scoreout

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/mechtrace/mechtrace/internal/words"
	"github.com/mechtrace/mechtrace/scorer"
)

// ItemName names an item for people. Data with no item column has one item, with no name.
func ItemName(name string) string { return cmp.Or(name, "(all answers)") }

// Columns lines up rows of cells for a terminal.
func Columns(rows [][]string) string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = strings.Join(strings.Fields(words.Printable(cell)), " ")
		}
		fmt.Fprintln(w, "  "+strings.Join(cells, "\t"))
	}
	w.Flush()
	return text.String()
}

// Describe says in a line how an item's model was trained.
func Describe(item scorer.Item) string {
	line := fmt.Sprintf("%s: scores %g to %g, answers %d", words.Printable(ItemName(item.Name)), item.Scale.Min, item.Scale.Max, item.Answers)
	switch {
	case item.Epochs > 0:
		return line + fmt.Sprintf(", epochs %d, rate %g", item.Epochs, item.Rate)
	case item.SumOfIdeas && item.Answers == 0:
		return fmt.Sprintf("%s: ideas %d, and the score is their sum", words.Printable(ItemName(item.Name)), len(item.Ideas))
	case item.SumOfIdeas:
		return line + fmt.Sprintf(", ideas %d, and the score is their sum", len(item.Ideas))
	case item.Ideas != nil:
		return line + fmt.Sprintf(", ideas %d", len(item.Ideas))
	}
	return line
}

// AgreementText returns an item's agreement on its score and on its ideas.
func AgreementText(kind scorer.Kind, item scorer.ItemRun) string {
	var parts []string
	if item.Repeats > 0 {
		parts = append(parts, fmt.Sprintf("  Answers that repeat an earlier one, and are not counted again: %d\n", item.Repeats))
	}
	if item.NoScore > 0 {
		parts = append(parts, fmt.Sprintf("  Answers off the topic, which got no score and are left to a person: %d\n", item.NoScore))
	}
	if item.Evaluation.Model.Answers > 0 {
		parts = append(parts, scoreText(kind, item))
	}
	if item.OnIdeas != nil {
		parts = append(parts, ideasText(item))
	}
	return strings.Join(parts, "\n")
}

func scoreText(kind scorer.Kind, item scorer.ItemRun) string {
	rows := [][]string{{"", "answers", "r", "QWK", "MSE", "exact", "adjacent", "SMD"}}
	add := func(prefix string, e scorer.Evaluation) {
		names := []string{string(kind), "length only", "TF-IDF", "second human"}
		for i, a := range []*scorer.Agreement{&e.Model, &e.Length, &e.TFIDF, e.Human} {
			if a != nil {
				rows = append(rows, []string{prefix + names[i], fmt.Sprint(a.Answers),
					Figure(a.Pearson), Figure(a.QWK), Figure(&a.MSE), Figure(&a.Exact), Figure(&a.Adjacent), Figure(a.SMD)})
			}
		}
	}
	add("", item.Evaluation)
	for _, name := range slices.Sorted(maps.Keys(item.Evaluation.Subgroups)) {
		add(cmp.Or(name, "(blank)")+": ", item.Evaluation.Subgroups[name])
	}
	return Columns(rows) + confusionText(item)
}

func confusionText(item scorer.ItemRun) string {
	const widest = 16
	levels := item.Scale.Levels()
	if len(levels) > widest {
		return ""
	}
	rows := [][]string{{`human \ model`}}
	for i, level := range levels {
		rows[0] = append(rows[0], fmt.Sprint(level))
		row := []string{fmt.Sprint(level)}
		for _, count := range item.Evaluation.Model.Confusion[i] {
			row = append(row, fmt.Sprint(count))
		}
		rows = append(rows, row)
	}
	return "\n" + Columns(rows)
}

// Figure formats a figure that may be undefined.
func Figure(x *float64) string {
	if x == nil {
		return "undefined"
	}
	return fmt.Sprintf("%.3f", *x)
}

// Roughly words an estimate no more exactly than it is known.
func Roughly(d time.Duration) string {
	switch {
	case d < 90*time.Second:
		return fmt.Sprintf("%d seconds", 10*(1+int(d.Seconds()/10)))
	case d < 90*time.Minute:
		return fmt.Sprintf("%.0f minutes", d.Minutes())
	case d < 48*time.Hour:
		return fmt.Sprintf("%.1f hours", d.Hours())
	}
	return fmt.Sprintf("%.0f days", d.Hours()/24)
}
