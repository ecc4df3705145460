package scorer

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/width"

	"github.com/mechtrace/mechtrace/internal/setting"
)

var (
	// scorePattern takes a decimal comma too, but not before three digits, where it may mark thousands.
	scorePattern = regexp.MustCompile(`^[-+]?(\d+|\d*\.\d+|\d+\.|\d+,\d\d?)([eE][-+]?\d\d?)?$`)
	outOfPattern = regexp.MustCompile(`^(\S*?)(\s*/\s*| out of )(\d+)(?:[.,]0+)?$`)
)

func isMissing(cell string) bool {
	return slices.Contains([]string{"", "na", "n/a", "#n/a", "nan", "null"}, strings.ToLower(cell))
}

// scoreCells reads one column of scores. It takes Google Forms' "2 / 3" for 2, where all of an item's scores are out
// of the same number. Among plain numbers, "1/2" could be half a mark.
type scoreCells map[string]*scoreForms // by item

type scoreForms struct {
	outOf           string
	plain, fraction string // a cell of each form
}

func (c scoreCells) parse(item, cell string) (*float64, error) {
	number := strings.TrimPrefix(strings.ReplaceAll(width.Narrow.String(cell), "−", "-"), "'")
	m := outOfPattern.FindStringSubmatch(number)
	if m != nil {
		number = strings.TrimSuffix(m[1], "--") // not yet graded
	}
	if isMissing(number) {
		return nil, nil
	}
	score, err := strconv.ParseFloat(strings.ReplaceAll(number, ",", "."), 64)
	if err != nil || !scorePattern.MatchString(number) {
		return nil, fmt.Errorf("the score %.30q is not a number; write it in digits, or leave the cell empty", cell)
	}
	if c[item] == nil {
		c[item] = new(scoreForms)
	}
	seen := c[item]
	switch {
	case m == nil:
		seen.plain = cell
	case seen.outOf != "" && seen.outOf != m[3]:
		return nil, setting.Errorf("the score %.30q is not out of %s, as those above it are; put them on one scale, or name the column of items with %v",
			cell, seen.outOf, setting.AnswerItemColumn)
	case m[2] == "/":
		seen.outOf, seen.fraction = m[3], cell
	default:
		seen.outOf = m[3]
	}
	if seen.plain != "" && seen.fraction != "" {
		return nil, fmt.Errorf("the score %.30q stands among plain ones such as %.30q, so it may be a part of a mark; write it as one number", seen.fraction, seen.plain)
	}
	return &score, nil
}
