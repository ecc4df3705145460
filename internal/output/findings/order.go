package findings

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"time"
)

// step finds the one number in a value such as "3", "Week 3" or "3rd grade".
var step = regexp.MustCompile(`^(\D*?)(-?\d+(?:\.\d+)?)(\D*)$`)

// position places a value on a line: a date in weeks, and anything else by its number. Values of one kind share a line.
func position(value string) (at float64, kind string, ok bool) {
	if day, err := time.Parse(time.DateOnly, value); err == nil {
		return float64(day.Unix()) / (7 * 24 * 3600), "week", true
	}
	parts := step.FindStringSubmatch(value)
	if parts == nil {
		return 0, "", false
	}
	at, err := strconv.ParseFloat(parts[2], 64)
	if parts[1] != "" {
		at = max(at, -at) // the hyphen of "week-3"
	}
	return at, "step " + parts[1], err == nil
}

// arrange sorts the groups, and returns the unit of their trend, "week" or "step", or "" if they have no order.
func arrange(groups []*group) (unit string) {
	kinds, places := map[string]bool{}, map[float64]bool{}
	for _, g := range groups {
		if at, kind, ok := position(g.value); ok {
			g.position, kinds[kind], places[at] = at, true, true
		}
	}
	if len(kinds) != 1 || len(places) != len(groups) {
		slices.SortFunc(groups, func(a, b *group) int { return cmp.Compare(a.value, b.value) })
		return ""
	}
	slices.SortFunc(groups, func(a, b *group) int { return cmp.Compare(a.position, b.position) })
	if kinds["week"] {
		return "week"
	}
	return "step"
}
