package findings

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mechtrace/mechtrace/transcript"
)

// spellings keeps the first spelling of each attribute, and of each of its values.
type spellings map[[2]string]string

var (
	wholeNumber  = regexp.MustCompile(`^\+?0*(\d+)(?:\.0+|,00?)?$`)
	decimalComma = regexp.MustCompile(`^(-?\d+),(\d+)$`)
)

func valueKey(value string) string {
	key := strings.ToLower(strings.Join(strings.Fields(value), " "))
	return decimalComma.ReplaceAllString(wholeNumber.ReplaceAllString(key, "$1"), "$1.$2")
}

// unify takes Cond for cond and 1.0 for 1, and leaves out NA.
func (s spellings) unify(attributes map[string]string) map[string]string {
	first := func(key [2]string, spelling string) string {
		if s[key] == "" {
			s[key] = strings.Clone(spelling)
		}
		return s[key]
	}
	unified := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		if key, value := strings.ToLower(name), attributes[name]; !transcript.IsMissing(value) {
			unified[first([2]string{key}, name)] = first([2]string{key, valueKey(value)}, value)
		}
	}
	return unified
}

// An order places an attribute's values on a line.
type order struct {
	values    []string
	positions []float64
	// unit is that of the trend, "week" or "step", and empty if the values have no order. doubt is set if they could have two.
	unit, doubt string
}

func arrange(values []string) order {
	o := order{values: slices.Sorted(slices.Values(values)), positions: make([]float64, len(values)), unit: "week"}
	readings, doubt := asDates(o.values), "The dates can be read in two orders: write them as 2025-11-28."
	if readings == nil {
		readings, o.unit = asNumbers(o.values), "step"
		doubt = "The values could be decimals or the numbers of sections: give each the same number of digits after the point."
		if other := notDecimals(o.values); readings != nil && other != nil {
			readings, doubt = append(readings, other), "The values could be decimals, thousands or dates: write them as 0.5, 1000 or 2025-11-28."
		}
	}
	readings = slices.DeleteFunc(readings, func(at []float64) bool { return len(slices.Compact(slices.Sorted(slices.Values(at)))) < len(at) })
	if len(readings) == 0 {
		return order{values: o.values, positions: o.positions}
	}
	at := readings[0]
	for _, other := range readings[1:] {
		if !slices.Equal(ranks(other), ranks(at)) {
			return order{values: o.values, positions: o.positions, doubt: doubt}
		} else if !slices.Equal(other, at) { // Only their order is sure.
			at, o.unit = ranks(at), "step"
		}
	}
	sorted := slices.Clone(o.values)
	for i, rank := range ranks(at) {
		o.values[int(rank)], o.positions[int(rank)] = sorted[i], at[i]
	}
	return o
}

func ranks(positions []float64) []float64 {
	sorted, all := slices.Sorted(slices.Values(positions)), make([]float64, len(positions))
	for i, at := range positions {
		rank, _ := slices.BinarySearch(sorted, at)
		all[i] = float64(rank)
	}
	return all
}

// dateReadings are the ways to read a column of dates. Within one, a date may have any of the layouts.
var dateReadings = [][]string{
	{"2006-1-2", "2006-1-2 15:04", "2006-1-2 15:04:05", "2006-1-2T15:04:05", "2006/1/2", "2006.1.2", "2006-1", "2.1.2006", "2.1.06", "2. 1. 2006",
		"2-Jan-2006", "2-Jan-06", "2 Jan 2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "January 2 2006", "Jan 2006", "January 2006", "Jan-2006"},
	{"1/2/2006", "1/2/06", "1-2-2006", "1-2-06", "1/2/2006 15:04", "2006-1-2"},
	{"2/1/2006", "2/1/06", "2-1-2006", "2-1-06", "2/1/2006 15:04", "2006-1-2"},
	{"2-Jan", "2 Jan", "2 January", "Jan 2", "January 2", "Jan-2", "2.1.", "Jan", "January"},
	{"Jan-06"},
}

// asDates returns the positions, in weeks, under each reading that fits all the values.
func asDates(values []string) (readings [][]float64) {
	const week = 7 * 24 * 3600
	for _, layouts := range dateReadings {
		var days []time.Time
		for _, value := range values {
			var day time.Time
			if !slices.ContainsFunc(layouts, func(layout string) bool {
				parsed, err := time.Parse(layout, value)
				day = parsed
				return err == nil
			}) {
				break
			}
			days = append(days, day)
		}
		if len(days) < max(len(values), 1) {
			continue
		}
		var at []float64
		for _, day := range days {
			at = append(at, float64(day.Unix())/week)
		}
		if days[0].Year() == 0 {
			overNewYear(at)
		}
		readings = append(readings, at)
	}
	return readings
}

// overNewYear takes dates with no year to begin after their longest gap, so that January follows December in a school year.
func overNewYear(weeks []float64) {
	const year = 366.0 / 7
	sorted := slices.Sorted(slices.Values(weeks))
	start, longest := sorted[0], sorted[0]+year-sorted[len(sorted)-1]
	for i, at := range sorted[1:] {
		if at-sorted[i] > longest {
			start, longest = at, at-sorted[i]
		}
	}
	for i, at := range weeks {
		if at < start {
			weeks[i] += year
		}
	}
}

// step finds the one number in a value such as "3", "Week 3", "0,5" or "3rd grade".
var step = regexp.MustCompile(`^(\D*?)(-?\d+)(?:[.,](\d+))?(?:st|nd|rd|th)?(\D*?)s?$`)

// asNumbers reads values that differ only in a number: as decimals, or as sections in which 1.10 follows 1.9, or both.
func asNumbers(values []string) (readings [][]float64) {
	var decimals, sections []float64
	var kind string
	var short, long, tens, onlyDecimal bool
	for i, value := range values {
		parts := step.FindStringSubmatch(strings.ToLower(value))
		if parts == nil {
			return nil
		}
		own := strings.Trim(parts[1], " _-") + "#" + strings.TrimSpace(parts[4])
		if i > 0 && own != kind {
			return nil
		}
		whole, fraction := parts[2], parts[3]
		if kind = own; parts[1] != "" {
			whole = strings.TrimPrefix(whole, "-") // the hyphen of "week-3"
		}
		at, _ := strconv.ParseFloat(whole+"."+fraction, 64)
		section, _ := strconv.ParseFloat(cmp.Or(fraction, "0"), 64)
		decimals, sections = append(decimals, at), append(sections, 100*math.Trunc(at)+section)
		short, long, tens = short || len(fraction) == 1, long || len(fraction) == 2, tens || fraction == "10" || fraction == "20"
		onlyDecimal = onlyDecimal || at < 1 || section >= 25 || len(fraction) > 1 && fraction[0] == '0'
	}
	if len(values) > 0 && slices.Max(sections)-slices.Min(sections) >= 50 { // Nothing says how far apart two units' sections are.
		sections = ranks(sections)
	}
	switch {
	case !short || !long || onlyDecimal:
		return [][]float64{decimals}
	case tens: // Beside 1.9, nobody writes the decimal 1.1 as 1.10.
		return [][]float64{sections}
	}
	return [][]float64{decimals, sections}
}

var thousands = regexp.MustCompile(`^(\D*[1-9]\d{0,2})[.,](\d{3}\D*)$`)

// notDecimals reads 1,000 as a thousand, or 28.11 as a date. It is nil if nothing suggests either.
func notDecimals(values []string) []float64 {
	var whole, dates []string
	var lateDay, lateMonth bool
	for _, value := range values {
		whole, dates = append(whole, thousands.ReplaceAllString(value, "$1$2")), append(dates, value+".")
		day, month, _ := strings.Cut(value, ".")
		lateDay, lateMonth = lateDay || len(day) == 2 && day > "12", lateMonth || len(month) == 2
	}
	readings := asDates(dates)
	if !slices.Equal(whole, values) {
		readings = asNumbers(whole)
	} else if !lateDay || !lateMonth {
		return nil
	}
	if readings == nil {
		return nil
	}
	return readings[0]
}
