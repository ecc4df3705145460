package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/transcript"
)

const (
	mostDraftClasses = 63
	longestClassName = 80
)

// numberedValue is a cell such as "4 - Making a Claim".
var numberedValue = regexp.MustCompile(`^(\d+)\s*[\s:)=_.\-–—(]\s*(\pL.*?)\)?$`)

// A columnUse counts the values of one of a table's columns, and the roles in whose rows they stand.
type columnUse struct {
	name   string
	values map[string]int
	roles  map[transcript.Role]int
}

// otherColumns reads a file without its labels, so that their columns come back among those that have no job.
func (f File) otherColumns(ctx context.Context, options transcript.Options) (columns []*columnUse, err error) {
	options.Codebook, options.LabelColumn, options.KeepRows, options.Anonymize, options.Warn = nil, "", true, false, nil
	file, err := transcript.Parse(ctx, f.Name, f.Data, options)
	count := func(name, value string, role transcript.Role) {
		i := slices.IndexFunc(columns, func(c *columnUse) bool { return c.name == name })
		if i < 0 {
			i, columns = len(columns), append(columns, &columnUse{name, map[string]int{}, map[transcript.Role]int{}})
		}
		if value != "" && len(columns[i].values) <= 4*mostDraftClasses {
			columns[i].values[value]++
			columns[i].roles[role]++
		}
	}
	for _, c := range file.Conversations {
		for _, column := range c.Extra {
			for t, cell := range column.Cells {
				count(column.Name, cell, c.RoleAt(t))
			}
		}
		for _, name := range slices.Sorted(maps.Keys(c.Attributes)) {
			count(name, c.Attributes[name], transcript.Student)
		}
	}
	return columns, unusable(err)
}

// A Misfit is a column of labels whose numbers a codebook takes, though their words mean something else.
type Misfit struct{ error }

func (e Misfit) Unwrap() error { return e.error }

// checkLabelsFit warns of a misfit, or with the field strict_labels refuses it.
func (f File) checkLabelsFit(ctx context.Context, file transcript.File, options transcript.Options, how *Reading) error {
	dimensions := options.Codebook.Dimensions
	if file.Columns == nil || file.Columns.Label == "" || len(dimensions) > 1 || dimensions[0].Column == file.Columns.Label || slices.Contains(file.Columns.Header, "blank_means") {
		return nil
	}
	columns, err := f.otherColumns(ctx, options)
	i := slices.IndexFunc(columns, func(c *columnUse) bool { return c.name == file.Columns.Label })
	if i < 0 {
		return err
	}
	for _, value := range slices.Backward(slices.Sorted(maps.Keys(columns[i].values))) {
		parts := numberedValue.FindStringSubmatch(value)
		for _, class := range dimensions[0].Classes[1:] {
			if parts == nil || !slices.Contains(class.Codes, parts[1]) || slices.Contains(class.Codes, value) || sharesStem(parts[2], class.Name+" "+strings.Join(class.Codes, " ")) {
				continue
			}
			message := fmt.Sprintf("column %s seems to follow another codebook: by its number, %s counts as %s", table.Quote(file.Columns.Label), table.Quote(value), table.Quote(class.Name))
			if f.Fields["strict_labels"] == "true" {
				return unusable(Misfit{errors.New(message)})
			}
			how.Warnings = append(how.Warnings, message)
			return nil
		}
	}
	return nil
}

func sharesStem(a, b string) bool {
	stems := func(text string) (stems []string) {
		for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) }) {
			stems = append(stems, string([]rune(word)[:min(4, len([]rune(word)))]))
		}
		return stems
	}
	return slices.ContainsFunc(stems(a), func(stem string) bool { return slices.Contains(stems(b), stem) })
}

var meansNone = regexp.MustCompile(`(?i)^(0|-|none\b.*|no|no (code|evidence|move|tag).*|nothing|other|n/?a|false)$`)

// draft makes a dimension of a column's values, if they can be codes. Values with one number are one class.
func (c columnUse) draft() (d transcript.Dimension, ok bool) {
	d = transcript.Dimension{Name: c.name, Column: c.name, Kind: transcript.Nominal, Role: transcript.Everyone}
	cells := c.roles[transcript.Student] + c.roles[transcript.Teacher]
	for role, n := range c.roles {
		if 10*n >= 9*cells {
			d.Role = role
		}
	}
	values := slices.Sorted(maps.Keys(c.values))
	slices.SortStableFunc(values, func(a, b string) int { return c.values[b] - c.values[a] }) // The commonest spelling names a class.
	for _, value := range values {
		for part := range strings.SplitSeq(value, ";") {
			class := transcript.Class{Name: table.Trim(part), Codes: []string{}}
			if parts := numberedValue.FindStringSubmatch(class.Name); parts != nil {
				class.Name, class.Codes = parts[2], parts[1:2]
			}
			if len(class.Name) > longestClassName {
				return d, false
			}
			i := slices.IndexFunc(d.Classes, func(other transcript.Class) bool {
				return strings.EqualFold(other.Name, class.Name) || len(class.Codes) > 0 && slices.Contains(other.Codes, class.Codes[0])
			})
			if i < 0 && class.Name != "" {
				d.Classes = append(d.Classes, class)
			} else if i >= 0 && len(class.Codes) > 0 && !slices.Contains(d.Classes[i].Codes, class.Codes[0]) {
				d.Classes[i].Codes = append(d.Classes[i].Codes, class.Codes[0])
			}
		}
	}
	number := func(class transcript.Class) int {
		n, _ := strconv.Atoi(append(slices.Clone(class.Codes), class.Name)[0])
		return n
	}
	slices.SortFunc(d.Classes, func(a, b transcript.Class) int { return cmp.Or(number(a)-number(b), cmp.Compare(a.Name, b.Name)) })
	found := len(d.Classes)
	none := transcript.Class{Name: "None", Codes: []string{}}
	if i := slices.IndexFunc(d.Classes, func(class transcript.Class) bool { return meansNone.MatchString(class.Name) }); i >= 0 {
		none = d.Classes[i]
		d.Classes = slices.Delete(d.Classes, i, i+1)
	}
	d.Classes = slices.Insert(d.Classes, 0, none)
	return d, len(d.Classes) > 1 && found <= mostDraftClasses && (found < cells || cells < 10)
}

// DraftCodebook offers a dimension for each of a table's columns that could hold codes. It stores nothing.
func (p *Project) DraftCodebook(ctx context.Context, f File) ([]transcript.Dimension, error) {
	options, err := f.options(p.active.Load().scheme)
	if err != nil {
		return nil, err
	}
	columns, err := f.otherColumns(ctx, options)
	if err != nil {
		return nil, err
	}
	dimensions := []transcript.Dimension{}
	for _, column := range columns {
		if d, ok := column.draft(); ok {
			dimensions = append(dimensions, d)
		}
	}
	return dimensions, nil
}
