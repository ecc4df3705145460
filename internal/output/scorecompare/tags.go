package scorecompare

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/output/csvout"
)

// Findings are what a reviewer can say of a map.
var Findings = [...]struct{ Column, Label string }{
	{"keywords_captured", "Key words captured"},
	{"link_missed", "Link between key words missed"},
	{"other_word_salient", "A word that is not key is salient"},
	{"context_ignored", "Key words taken out of context"},
}

const keyColumn = "map"

// TagRows is the sheet that a reviewer fills in: a row for each sampled map, after a header.
func TagRows(items []*Item) [][]string {
	rows := [][]string{Tags.Header()}
	for _, item := range items {
		for _, outcome := range item.Outcomes {
			for _, pair := range outcome.Sample {
				for side, m := range pair {
					row := []string{m.Key, csvout.Text(item.Name), csvout.Text(m.ID), outcome.Name, Sides[side]}
					for _, tagged := range m.Tags {
						row = append(row, map[bool]string{true: "1"}[tagged])
					}
					rows = append(rows, row)
				}
			}
		}
	}
	return rows
}

// ReadTags tags the sampled maps as a filled-in sheet says.
func ReadTags(items []*Item, data []byte) error {
	maps := map[string]*Map{}
	for _, item := range items {
		item.Tagged = true
		for _, outcome := range item.Outcomes {
			for _, pair := range outcome.Sample {
				maps[pair[0].Key], maps[pair[1].Key] = pair[0], pair[1]
			}
		}
	}
	tables, err := table.Open(table.Bytes(data), table.Options{Header: func(cells []string) table.Match {
		if table.Find(cells, keyColumn) != nil {
			return table.Yes
		}
		return table.No
	}})
	if err != nil {
		return err
	}
	var columns []int
	for _, column := range withFindings("", csvout.Column{Name: keyColumn}) {
		name := column.Name
		found := table.Find(tables[0].Header, name)
		if len(found) != 1 {
			return fmt.Errorf("it must have one column named %q; keep the header of the tags.csv that `mechtrace score compare` writes", name)
		}
		columns = append(columns, found[0])
	}
	return tables[0].Each(func(row table.Row) error {
		key := row.Cells[columns[0]]
		m := maps[key]
		if m == nil {
			return fmt.Errorf("the map %.20q is repeated, or is not in this sample; give the runs, in the order and with the --seed and --sample, that the tags were made for", key)
		}
		delete(maps, key)
		for i, column := range columns[1:] {
			cell := strings.ToLower(row.Cells[column])
			m.Tags[i] = slices.Contains([]string{"1", "1.0", "x", "y", "yes", "true"}, cell)
			if !m.Tags[i] && !slices.Contains([]string{"", "0", "0.0", "n", "no", "false"}, cell) {
				return fmt.Errorf("%s is %.20q; write 1, or leave it empty", Findings[i].Column, row.Cells[column])
			}
		}
		return nil
	})
}

// TallyRows counts the tags by item, model and outcome, after a header.
func TallyRows(items []*Item) [][]string {
	rows := [][]string{Tallies.Header()}
	for _, item := range items {
		for side, model := range Sides {
			for _, outcome := range item.Outcomes {
				counts := make([]int, 2+len(Findings))
				for _, pair := range outcome.Sample {
					tags := pair[side].Tags[:]
					for i, counted := range append([]bool{true, slices.Contains(tags, true)}, tags...) {
						if counted {
							counts[i]++
						}
					}
				}
				row := []string{csvout.Text(item.Name), model, outcome.Name}
				for _, count := range counts {
					row = append(row, strconv.Itoa(count))
				}
				rows = append(rows, row)
			}
		}
	}
	return rows
}
