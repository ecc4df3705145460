// Package csvout formats the cells of CSV files that people will open in a spreadsheet.
package csvout

import (
	"math"
	"strconv"

	"github.com/mechtrace/mechtrace/internal/files/table"
)

// ExcelMark, a byte-order mark, tells Excel that a CSV file is UTF-8.
const ExcelMark = "\uFEFF"

// Text guards a user's text, which a spreadsheet might run as a formula.
func Text(cell string) string { return table.Guard(cell) }

// Number gives ten significant digits, and an empty cell for NaN.
func Number(x float64) string {
	if math.IsNaN(x) {
		return ""
	}
	return strconv.FormatFloat(x, 'g', 10, 64)
}

// Seconds gives a time to the millisecond, and an empty cell for NaN.
func Seconds(x float64) string {
	if math.IsNaN(x) {
		return ""
	}
	return strconv.FormatFloat(math.Round(x*1000)/1000, 'f', -1, 64)
}

// Class gives a class number, and an empty cell for a negative one, which stands for none.
func Class(class int) string {
	if class < 0 {
		return ""
	}
	return strconv.Itoa(class)
}

// Flag gives 1 or 0.
func Flag(set bool) string {
	if set {
		return "1"
	}
	return "0"
}
