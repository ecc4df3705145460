package people

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/words"
)

// Choose returns what was found, with the user's choices in the place of the proposals for the same names.
func Choose(found, choices []Candidate) []Candidate {
	found = slices.Clone(found)
	at := map[string]int{}
	for i, c := range found {
		at[words.Plain(c.Name)] = i
	}
	for _, c := range choices {
		if i, listed := at[words.Plain(c.Name)]; listed {
			found[i].Replace, found[i].Becomes = c.Replace, c.Becomes
		} else {
			found = append(found, c)
		}
	}
	return found
}

// WriteCandidates writes a CSV file for the user to read, and to correct for ParseChoices.
func WriteCandidates(w io.Writer, candidates []Candidate) error {
	rows := [][]string{{"name", "replace", "becomes", "kind", "mentions", "lessons", "contexts"}}
	for _, c := range candidates {
		rows = append(rows, []string{
			table.Guard(c.Name), map[bool]string{true: "yes", false: "no"}[c.Replace], table.Guard(c.Becomes), string(c.Kind),
			strconv.Itoa(c.Mentions), strconv.Itoa(c.Lessons), table.Guard(strings.Join(c.Contexts, " | ")),
		})
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// ParseChoices reads a table with the column name, and perhaps replace (yes unless it says no) and becomes.
func ParseChoices(data []byte) (choices []Candidate, err error) {
	tables, err := table.Open(table.Bytes(data), table.Options{})
	if err != nil {
		return nil, err
	}
	header := tables[0].Header
	if len(table.Find(header, "name")) != 1 || len(table.Find(header, "pseudonym")) > 0 {
		return nil, errors.New("it needs the column name, and may have replace and becomes")
	}
	err = tables[0].Each(func(row table.Row) error {
		c := Candidate{Name: cellOf(header, row, "name"), Becomes: cellOf(header, row, "becomes")}
		switch answer := strings.ToLower(cellOf(header, row, "replace")); answer {
		case "", "yes", "y", "true", "1":
			c.Replace = true
		case "no", "n", "false", "0":
			c.Replace = c.Becomes != ""
		default:
			return fmt.Errorf("replace is %q; write yes or no", answer)
		}
		choices = append(choices, c)
		return nil
	})
	return choices, err
}

// cellOf is empty if there is no such column.
func cellOf(header []string, row table.Row, column string) string {
	at := table.Find(header, column)
	if len(at) == 0 {
		return ""
	}
	return strings.Join(strings.Fields(row.Cells[at[0]]), " ")
}
