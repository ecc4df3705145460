package scorer

import (
	"cmp"
	"fmt"

	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/setting"
)

const (
	textColumn = iota
	scoreColumn
	score2Column
	itemColumn
	idColumn
	groupColumn
	subgroupColumn
	columnCount
)

type columnRole struct {
	option setting.Name
	names  []string
}

// columnRoles gives each column's option and its usual names, the likeliest first. ASAP-SAS's are among them.
var columnRoles = [columnCount]columnRole{
	{setting.AnswerTextColumn, []string{"text", "essaytext", "answertext", "responsetext", "studentanswer", "studentresponse", "answer", "response", "explanation"}},
	{setting.AnswerScoreColumn, []string{"score", "score1", "humanscore", "sc0"}},
	{setting.AnswerScore2Column, []string{"score2", "secondscore"}},
	{setting.AnswerItemColumn, []string{"item", "essayset", "itemid", "questionid", "question"}},
	{setting.AnswerIDColumn, []string{"id", "answerid", "responseid"}},
	{setting.AnswerGroupColumn, nil},
	{setting.AnswerSubgroupColumn, nil},
}

func (o ReadOptions) named() [columnCount]string {
	return [...]string{o.TextColumn, o.ScoreColumn, o.Score2Column, o.ItemColumn, o.IDColumn, o.GroupColumn, o.SubgroupColumn}
}

// candidates returns the columns of a header that could fill a role.
func (o ReadOptions) candidates(header []string, role int) []int {
	names := columnRoles[role].names
	if name := o.named()[role]; name != "" {
		names = []string{name}
	}
	for _, name := range names {
		if found := table.Find(header, name); len(found) > 0 {
			return found
		}
	}
	return nil
}

func (o ReadOptions) matchHeader(cells []string) table.Match {
	if o.candidates(cells, textColumn) == nil {
		return table.No
	}
	for role := textColumn + 1; role < columnCount; role++ {
		if o.candidates(cells, role) != nil {
			return table.Yes
		}
	}
	return table.Maybe
}

// findColumns returns each role's column, or -1.
func (o ReadOptions) findColumns(header []string) (columns [columnCount]int, err error) {
	for role, name := range o.named() {
		option, found := columnRoles[role].option, o.candidates(header, role)
		switch {
		case len(found) == 1:
			columns[role] = found[0]
		case len(found) > 1:
			return columns, fmt.Errorf("%d columns are named %q; rename all but one", len(found), header[found[0]])
		case role == textColumn || name != "" && name != "none":
			return columns, setting.Errorf("it has no column named %q, only %s; name the right one with %s", cmp.Or(name, "text"), table.Quote(header...), option)
		default:
			columns[role] = -1
		}
	}
	return columns, nil
}
