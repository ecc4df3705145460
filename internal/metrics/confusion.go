package metrics

import "github.com/mechtrace/mechtrace/internal/stats"

// Confusion counts items by two classifications: a row for each true class (or the first rater's),
// and a column for each predicted class (or the second rater's).
type Confusion [][]int

// NewConfusion returns an empty matrix.
func NewConfusion(classes int) Confusion {
	c, cells := make(Confusion, classes), make([]int, classes*classes)
	for i := range c {
		c[i] = cells[i*classes:][:classes:classes]
	}
	return c
}

// Total is the number of items.
func (c Confusion) Total() (total int) {
	for class := range c {
		total += c.Row(class)
	}
	return total
}

// Row is the number of items that truly are of a class.
func (c Confusion) Row(class int) (total int) {
	for _, count := range c[class] {
		total += count
	}
	return total
}

// Column is the number of items predicted to be of a class.
func (c Confusion) Column(class int) (total int) {
	for _, row := range c {
		total += row[class]
	}
	return total
}

// Accuracy is the share of items on which the two classifications agree.
func (c Confusion) Accuracy() Figure {
	agreed := 0
	for class := range c {
		agreed += c[class][class]
	}
	return share(agreed, c.Total(), nothingToCompare)
}

// Recall is the share of a class's items that were found.
func (c Confusion) Recall(class int) Figure {
	return share(c[class][class], c.Row(class), "nothing is labelled with this class")
}

// Precision is the share of a class's predictions that were right.
func (c Confusion) Precision(class int) Figure {
	return share(c[class][class], c.Column(class), "this class is never predicted")
}

// Kappa is Cohen's kappa, unweighted.
func (c Confusion) Kappa() Figure { return agreed(stats.Kappa(c, stats.Unweighted), c.Total() > 0) }

// QuadraticKappa is Cohen's kappa for ordered classes, in which a miss costs the square of its distance.
func (c Confusion) QuadraticKappa() Figure { return agreed(stats.Kappa(c, stats.Quadratic), true) }

// agreed words why a coefficient of agreement is NaN.
func agreed(coefficient float64, anyItems bool) Figure {
	switch {
	case !anyItems:
		return Undefined(nothingToCompare)
	case !finite(coefficient):
		return Undefined(allOneClass)
	}
	return Of(coefficient)
}

// Adjacent is the share of items whose two classes are at most one apart.
func (c Confusion) Adjacent() Figure {
	near := 0
	for class, row := range c {
		for _, count := range row[max(class-1, 0):min(class+2, len(row))] {
			near += count
		}
	}
	return share(near, c.Total(), nothingToCompare)
}

func (c Confusion) merge(other Confusion, times int) {
	for i, row := range other {
		for j, count := range row {
			c[i][j] += times * count
		}
	}
}

const (
	nothingToCompare = "there is nothing to compare"
	allOneClass      = "both sides give everything the same class"
)

func share(part, whole int, whyNot string) Figure {
	if whole == 0 {
		return Undefined(whyNot)
	}
	return Of(float64(part) / float64(whole))
}
