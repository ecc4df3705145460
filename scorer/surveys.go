package scorer

import (
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/table"
)

// moreHeaderRows counts the rows under the header that a survey tool fills with more about each column: Qualtrics'
// questions and then, except in a workbook, their ids, and SurveyMonkey's kinds of question.
func moreHeaderRows(t *table.Table) int {
	top := t.Sample[:min(len(t.Sample), 2)]
	for i, cells := range top {
		if slices.ContainsFunc(cells, func(cell string) bool { return strings.HasPrefix(cell, `{"ImportId":`) }) {
			return i + 1
		}
	}
	for _, cells := range top[:min(len(top), 1)] {
		for i, cell := range cells {
			key := table.Key(cell)
			if cell == "Open-Ended Response" || key == table.Key(t.Header[i]) && slices.Contains([]string{"startdate", "recordeddate", "responseid"}, key) {
				return 1
			}
		}
	}
	return 0
}
