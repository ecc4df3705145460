package scorer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/mechtrace/mechtrace/internal/files/ours"
	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/setting"
)

// Answer is what one student wrote for one item. Only Text is needed for a prediction.
type Answer struct {
	Item   string   `json:"item"`
	ID     string   `json:"id"`
	Text   string   `json:"text"`
	Score  *float64 `json:"score"`            // the human score, if there is one
	Score2 *float64 `json:"score2,omitempty"` // a second human's
	// Ideas says, for each idea that a person has labelled, whether the answer holds it.
	Ideas map[string]bool `json:"labels,omitempty"`
	// Answers of one Group, such as one student's, never fall on both sides of a split.
	Group string `json:"group,omitempty"`
	// Agreement is also reported for each Subgroup.
	Subgroup string `json:"subgroup,omitempty"`

	source string // the file and row
}

func (a Answer) place() string {
	if a.source == "" && a.ID == "" {
		return fmt.Sprintf("the answer %.30q", a.Text)
	}
	return cmp.Or(a.source, fmt.Sprintf("answer %q", a.ID))
}

// ReadOptions say how to read a table of answers. A column is given by its header, and the first
// five are otherwise found by their usual names; "none" turns an optional one off.
type ReadOptions struct {
	TextColumn, ScoreColumn, Score2Column, ItemColumn, IDColumn string
	GroupColumn, SubgroupColumn                                 string

	// Rubric names the ideas whose labels to read, each from the column that has its name.
	Rubric Rubric
	// Items keeps only these items. A table with no item column is taken to hold the one item named.
	Items    []string
	Sheet    string // of a workbook
	Encoding string // of a text file that is neither Unicode nor Windows-1252
	// MostAnswers, unless 0, stops the reading of a file at the first answer past that many, with ErrTooManyAnswers.
	MostAnswers int
	Warn        func(warning error)
}

// ErrTooManyAnswers is wrapped by the error for a file that passes ReadOptions.MostAnswers.
var ErrTooManyAnswers = errors.New("too many answers")

func (o ReadOptions) warn(format string, args ...any) {
	if o.Warn != nil {
		o.Warn(setting.Errorf(format, args...))
	}
}

// Read is ReadFiles for one file's content; the name is for messages. An answer with no id gets
// its number in the file, from 1.
func Read(name string, data []byte, o ReadOptions) ([]Answer, error) {
	answers, err := o.read(name, data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return o.keepItems(name, answers)
}

func (o ReadOptions) read(name string, data []byte) ([]Answer, error) {
	tables, err := table.Open(table.Bytes(data), table.Options{Header: o.matchHeader, Sheet: o.Sheet, Encoding: o.Encoding})
	if err != nil {
		return nil, err
	}
	if len(tables) > 1 && tables[0].Match != table.No {
		return nil, setting.Errorf("the sheets %s could each hold the answers; choose one with %v",
			table.Quote(tables[0].Sheet, tables[1].Sheet), setting.AnswerSheet)
	}
	return o.readTable(name, tables[0])
}

func (o ReadOptions) readTable(name string, t *table.Table) ([]Answer, error) {
	columns, err := o.findColumns(t.Header)
	if err != nil {
		return nil, err
	}
	if item := columns[itemColumn]; item >= 0 && ours.Table(t.Header) != "" && len(t.Sample) > 0 && t.Sample[0][item] == "" {
		columns[itemColumn] = -1 // results have the column even if the answers had no items
	}
	t.Prose = columns[textColumn]
	var answers []Answer
	count, others := 0, map[string]bool{}
	headers, scores, scores2 := moreHeaderRows(t), scoreCells{}, scoreCells{}
	labels := labelColumns{rubric: o.Rubric, header: t.Header, taken: columns[:], byItem: map[string][]labelColumn{}}
	err = t.Each(func(row table.Row) (err error) {
		if headers--; headers >= 0 {
			return nil
		}
		cell := func(role int) string {
			if columns[role] < 0 {
				return ""
			}
			return row.Cells[columns[role]]
		}
		count++
		a := Answer{Item: cell(itemColumn), ID: cmp.Or(cell(idColumn), strconv.Itoa(count)), Text: cell(textColumn),
			Group: cell(groupColumn), Subgroup: cell(subgroupColumn), source: fmt.Sprintf("%s, row %d", name, row.Number)}
		if columns[itemColumn] < 0 && len(o.Items) == 1 {
			a.Item = o.Items[0]
		}
		if a.Item != "" && len(o.Items) > 0 && !slices.Contains(o.Items, a.Item) {
			if len(others) < 16 && !others[a.Item] { // a few for keepItems to name, and drop
				others[a.Item], answers = true, append(answers, Answer{Item: a.Item})
			}
			return nil
		}
		if o.MostAnswers > 0 && len(answers)-len(others) == o.MostAnswers {
			return fmt.Errorf("%w: the limit is %d; split the file", ErrTooManyAnswers, o.MostAnswers)
		}
		if a.Score, err = scores.parse(a.Item, cell(scoreColumn)); err != nil {
			return err
		}
		if a.Score2, err = scores2.parse(a.Item, cell(score2Column)); err != nil {
			return err
		}
		if a.Ideas, err = labels.read(a.Item, row.Cells); err != nil {
			return err
		}
		for _, role := range []int{itemColumn, groupColumn} {
			if columns[role] >= 0 && cell(role) == "" && (a.Text != "" || a.Score != nil) {
				return fmt.Errorf("its %q cell is empty; fill it in, or choose another %s", t.Header[columns[role]], columnRoles[role].option)
			}
		}
		answers = append(answers, a)
		return nil
	})
	if err = cmp.Or(err, labels.checkBlanks()); err != nil {
		return nil, err
	}
	if t.Guessed != "" {
		o.warn("%s: read as %s; if letters look wrong, give %v", name, t.Guessed, setting.AnswerEncoding)
	}
	if t.Mended.Count > 0 {
		o.warn("%s: rows with stray quotes or unquoted separators were kept as text: %d (the first is row %d)", name, t.Mended.Count, t.Mended.First)
	}
	return answers, nil
}

func (o ReadOptions) keepItems(source string, answers []Answer) ([]Answer, error) {
	if len(answers) == 0 {
		return nil, fmt.Errorf("%s: there are no answers; give a CSV, TSV or xlsx file with a header and a row for each", source)
	}
	names, _ := byItem(answers)
	for _, wanted := range o.Items {
		if !slices.Contains(names, wanted) {
			return nil, setting.Errorf("%s: there is no item %q, only %s; correct %v", source, wanted, table.Quote(names...), setting.AnswerItems)
		}
	}
	return slices.DeleteFunc(answers, func(a Answer) bool { return len(o.Items) > 0 && !slices.Contains(o.Items, a.Item) }), nil
}
