package stats

import "math"

// Kappa is Cohen's, for a square table of counts in which a miss costs so much by its distance. It is NaN if chance would never miss.
func Kappa(counts [][]int, cost func(distance int) float64) float64 {
	rows, columns, total := make([]float64, len(counts)), make([]float64, len(counts)), 0.0
	for i, row := range counts {
		for j, n := range row {
			rows[i], columns[j], total = rows[i]+float64(n), columns[j]+float64(n), total+float64(n)
		}
	}
	var observed, byChance float64
	for i, row := range counts {
		for j, n := range row {
			observed, byChance = observed+cost(i-j)*float64(n), byChance+cost(i-j)*rows[i]*columns[j]
		}
	}
	if byChance == 0 {
		return math.NaN()
	}
	return 1 - observed*total/byChance
}

// Unweighted is the cost of plain kappa.
func Unweighted(distance int) float64 { return min(Quadratic(distance), 1) }

// Quadratic is the cost for ordered classes.
func Quadratic(distance int) float64 { return float64(distance * distance) }

// Alpha is Krippendorff's for nominal answers, from how often each was given and the coincidences off the diagonal.
// It is NaN if all answers are the same.
func Alpha(given []float64, unlike float64) float64 {
	var n, squares float64
	for _, count := range given {
		n, squares = n+count, squares+count*count
	}
	if n*n == squares {
		return math.NaN()
	}
	return 1 - (n-1)*unlike/(n*n-squares)
}
