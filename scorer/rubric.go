package scorer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/table"
)

// An Idea is something that an answer holds or lacks.
type Idea struct {
	// Item is the question that it belongs to. If it is empty, the idea belongs to every question.
	Item string `json:"item"`
	Name string `json:"idea"`
	// Description says what the idea is, or gives an answer that holds it.
	Description string `json:"description"`
}

// A Rubric lists the ideas to look for.
type Rubric []Idea

const (
	mostIdeas = 100 // of an item
	// referenceIdea names the one idea of a rubric that has only a reference answer for each item.
	referenceIdea = "reference"
)

var (
	ideaNames        = []string{"idea", "ideaname", "criterion"}
	descriptionNames = []string{"description", "reference", "referenceanswer", "modelanswer"}
)

func firstColumn(header, names []string) int {
	for _, name := range names {
		if found := table.Find(header, name); len(found) > 0 {
			return found[0]
		}
	}
	return -1
}

// ReadRubric reads a CSV, TSV or xlsx file with the columns item, idea and description. The name is for messages.
// The first two may be left out, and a column named reference may stand for the last.
func ReadRubric(name string, data []byte) (Rubric, error) {
	r, err := readRubric(data)
	if err == nil {
		err = r.Validate()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return r, nil
}

func readRubric(data []byte) (r Rubric, err error) {
	tables, err := table.Open(table.Bytes(data), table.Options{Header: func(cells []string) table.Match {
		if firstColumn(cells, descriptionNames) < 0 {
			return table.No
		}
		return table.Yes
	}})
	if err != nil {
		return nil, err
	}
	t := tables[0]
	item, name := firstColumn(t.Header, columnRoles[itemColumn].names), firstColumn(t.Header, ideaNames)
	if t.Prose = firstColumn(t.Header, descriptionNames); t.Prose < 0 {
		return nil, fmt.Errorf("a rubric needs the columns item, idea and description, but this has %s", table.Quote(t.Header...))
	}
	if len(tables) > 1 {
		return nil, fmt.Errorf("the sheets %s could each hold the rubric; keep one", table.Quote(t.Sheet, tables[1].Sheet))
	}
	err = t.Each(func(row table.Row) error {
		idea := Idea{Name: referenceIdea, Description: row.Cells[t.Prose]}
		if name >= 0 {
			idea.Name = row.Cells[name]
		}
		if item >= 0 {
			idea.Item = row.Cells[item]
		}
		if item >= 0 && len(r) > 0 { // as under a merged cell
			idea.Item = cmp.Or(idea.Item, r[len(r)-1].Item)
		}
		r = append(r, idea)
		return nil
	})
	return r, err
}

// Validate reports a rubric that is empty, or has an idea that lacks a name of its own or a description.
func (r Rubric) Validate() error {
	if len(r) == 0 {
		return errors.New("the rubric has no ideas")
	}
	names, shared := map[string][]string{}, 0
	for _, idea := range r {
		key := table.Key(idea.Name)
		switch {
		case key == "":
			return fmt.Errorf("the idea %.40q needs a name with a letter or a digit in it", idea.Description)
		case strings.TrimSpace(idea.Description) == "":
			return fmt.Errorf("the idea %q has no description; say what an answer that holds it says", idea.Name)
		case slices.ContainsFunc(columnRoles[:], func(role columnRole) bool { return len(role.names) > 0 && role.names[0] == key }):
			return fmt.Errorf("an idea cannot be named %q, as a column of the answers is; rename it", idea.Name)
		case slices.Contains(names[idea.Item], key):
			return fmt.Errorf("%s has two ideas named %q; give each idea a name of its own, in a column named idea", itemLabel(idea.Item), idea.Name)
		case len(names[idea.Item]) == mostIdeas:
			return fmt.Errorf("%s has over %d ideas; if they belong to several questions, say which in a column named item", itemLabel(idea.Item), mostIdeas)
		case idea.Item == "":
			shared++
		}
		names[idea.Item] = append(names[idea.Item], key)
	}
	if shared > 0 && shared < len(r) {
		return errors.New("some of the rubric's ideas name their item and some do not; name it for all")
	}
	return nil
}

// Items lists the rubric's items, in order.
func (r Rubric) Items() (items []string) {
	for _, idea := range r {
		if !slices.Contains(items, idea.Item) {
			items = append(items, idea.Item)
		}
	}
	return items
}

// Of returns an item's ideas. Where the rubric has only one item, either side may leave it unnamed.
func (r Rubric) Of(item string) Rubric {
	if item == "" && len(r.Items()) == 1 {
		return r
	}
	return slices.DeleteFunc(slices.Clone(r), func(idea Idea) bool { return idea.Item != item && idea.Item != "" })
}

// labelColumns finds, for each item that is met, the columns that are headed by its ideas' names.
type labelColumns struct {
	rubric Rubric
	header []string
	taken  []int // by the text, the score and the like
	byItem map[string][]labelColumn

	ones, zeros, blanks int
}

type labelColumn struct {
	idea  string
	index int
}

func (c *labelColumns) of(item string) ([]labelColumn, error) {
	columns, known := c.byItem[item]
	if known {
		return columns, nil
	}
	for _, idea := range c.rubric.Of(item) {
		switch found := table.Find(c.header, idea.Name); {
		case len(found) > 1:
			return nil, fmt.Errorf("%d columns are named %q; rename all but one", len(found), idea.Name)
		case len(found) == 1 && !slices.Contains(c.taken, found[0]):
			columns = append(columns, labelColumn{idea.Name, found[0]})
		}
	}
	c.byItem[item] = columns
	return columns, nil
}

// read returns a row's labels, or nil if it has none.
func (c *labelColumns) read(item string, cells []string) (labels map[string]bool, err error) {
	columns, err := c.of(item)
	for _, column := range columns {
		cell := strings.ToLower(cells[column.index])
		holds := slices.Contains([]string{"1", "1.0", "1,0", "true", "yes", "y"}, cell)
		switch {
		case isMissing(cell):
			c.blanks++
			continue
		case !holds && !slices.Contains([]string{"0", "0.0", "0,0", "false", "no", "n"}, cell):
			return nil, fmt.Errorf("the idea %q has the label %.30q; write 1 if the answer holds it, 0 if not, or leave the cell empty", column.idea, cells[column.index])
		case labels == nil:
			labels = map[string]bool{}
		}
		if labels[column.idea] = holds; holds {
			c.ones++
		} else {
			c.zeros++
		}
	}
	return labels, err
}

// checkBlanks refuses a table in which coders marked only what they found. It would teach that every answer holds every idea.
func (c *labelColumns) checkBlanks() error {
	const leastOnes = 5
	if c.ones < leastOnes || c.zeros > 0 || c.blanks == 0 {
		return nil
	}
	return errors.New("the ideas' columns have 1s and empty cells but no 0, and an empty cell means that nobody looked; write 0 where an answer lacks the idea")
}

// labels has a 1, a 0 or a -1 for each of the ideas.
func (a Answer) labels(ideas []ItemIdea) []int8 {
	labels := make([]int8, len(ideas))
	for k, idea := range ideas {
		if holds, judged := a.Ideas[idea.Name]; !judged {
			labels[k] = -1
		} else if holds {
			labels[k] = 1
		}
	}
	return labels
}

// summed gives an unscored answer the sum of its ideas, if all of them are labelled.
func (a Answer) summed(ideas []ItemIdea) Answer {
	if labels := a.labels(ideas); a.Score == nil && !slices.Contains(labels, -1) {
		a.Score = new(0.0)
		for _, label := range labels {
			*a.Score += float64(label)
		}
	}
	return a
}
