// Package baseline holds the statistics around a scoring model: folds and the two baselines.
package baseline

import (
	"hash/fnv"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mechtrace/mechtrace/internal/judge/parallel"
)

// Length predicts a score by least squares from log(1 + the number of words).
type Length struct {
	Intercept float64 `json:"intercept"`
	Slope     float64 `json:"slope"`
}

// FitLength fits the baseline to answers given as words.
func FitLength(answers [][]string, scores []float64) Length {
	lengths := make([]float64, len(answers))
	for i, words := range answers {
		lengths[i] = math.Log1p(float64(len(words)))
	}
	if slices.Min(lengths) == slices.Max(lengths) {
		return Length{Intercept: stat.Mean(scores, nil)}
	}
	intercept, slope := stat.LinearRegression(lengths, scores, nil, false)
	return Length{intercept, slope}
}

// Predict returns the score of an answer.
func (l Length) Predict(words []string) float64 {
	return l.Intercept + l.Slope*math.Log1p(float64(len(words)))
}

// TFIDF is a ridge regression on words and pairs of words, with scikit-learn's sublinear,
// smoothed, unit-length weighting. Terms are hashes, so that a model file quotes no phrase.
type TFIDF struct {
	Penalty   float64   `json:"penalty"`
	Intercept float64   `json:"intercept"`
	Terms     []uint64  `json:"terms"` // ascending
	IDF       []float64 `json:"idf"`
	Weights   []float64 `json:"weights"`
}

var penalties = []float64{0.03, 0.1, 0.3, 1, 3, 10}

// FitTFIDF fits the baseline, choosing its penalty by five-fold cross-validation within the answers.
func FitTFIDF(answers [][]string, scores []float64, random *rand.Rand) *TFIDF {
	m, counts := newTFIDF(answers)
	folds := min(5, len(answers))
	foldOf := Folds(scores, nil, folds, random)
	errors := make([]float64, len(penalties))
	for fold := 0; fold < folds && folds > 1; fold++ {
		train, held := Split(foldOf, fold)
		idf := inverseFrequencies(Pick(counts, train), len(m.Terms))
		rows := weigh(counts, idf)
		parallel.Each(len(penalties), func(i int) {
			weights, intercept := ridge(Pick(rows, train), len(idf), Pick(scores, train), penalties[i])
			for _, answer := range held {
				errors[i] += math.Pow(intercept+rows[answer].dot(weights)-scores[answer], 2)
			}
		})
	}
	m.fit(counts, scores, penalties[floats.MinIdx(errors)])
	return m
}

// newTFIDF returns a model that has only its Terms, and the answers' counts of them.
func newTFIDF(answers [][]string) (*TFIDF, []sparseRow) {
	m, hashes, counts := new(TFIDF), make([][]uint64, len(answers)), make([]sparseRow, len(answers))
	for i, words := range answers {
		hashes[i] = terms(words)
	}
	m.Terms = slices.Concat(hashes...)
	slices.Sort(m.Terms)
	m.Terms = slices.Clone(slices.Compact(m.Terms))
	for i := range hashes {
		counts[i] = m.count(hashes[i])
	}
	return m, counts
}

func (m *TFIDF) fit(counts []sparseRow, scores []float64, penalty float64) {
	m.Penalty, m.IDF = penalty, inverseFrequencies(counts, len(m.Terms))
	m.Weights, m.Intercept = ridge(weigh(counts, m.IDF), len(m.Terms), scores, penalty)
}

// inverseFrequencies has 0 for a term that none of the answers holds.
func inverseFrequencies(counts []sparseRow, terms int) []float64 {
	idf := make([]float64, terms)
	for _, row := range counts {
		for _, column := range row.columns {
			idf[column]++
		}
	}
	for column, frequency := range idf {
		if frequency > 0 {
			idf[column] = 1 + math.Log(float64(1+len(counts))/(1+frequency))
		}
	}
	return idf
}

// weigh returns the answers' features.
func weigh(counts []sparseRow, idf []float64) []sparseRow {
	rows := make([]sparseRow, len(counts))
	for i, row := range counts {
		values := slices.Clone(row.values)
		for j, column := range row.columns {
			values[j] *= idf[column]
		}
		if length := floats.Norm(values, 2); length > 0 {
			floats.Scale(1/length, values)
		}
		rows[i] = sparseRow{row.columns, values}
	}
	return rows
}

// Predict returns the score of an answer.
func (m *TFIDF) Predict(words []string) float64 {
	return m.Intercept + weigh([]sparseRow{m.count(terms(words))}, m.IDF)[0].dot(m.Weights)
}

// Valid reports whether a model that was read from a file can be applied.
func (m *TFIDF) Valid() bool {
	return m != nil && len(m.IDF) == len(m.Terms) && len(m.Weights) == len(m.Terms)
}

// terms returns the hashes of the words and adjacent pairs, sorted, with repeats.
func terms(words []string) []uint64 {
	var hashes []uint64
	for i, word := range words {
		hash := fnv.New64a()
		hash.Write([]byte(word))
		hashes = append(hashes, hash.Sum64())
		if i+1 < len(words) {
			hash.Write([]byte(" " + words[i+1]))
			hashes = append(hashes, hash.Sum64())
		}
	}
	slices.Sort(hashes)
	return hashes
}

// count gives the sublinear count of each known term among some sorted hashes.
func (m *TFIDF) count(hashes []uint64) sparseRow {
	var row sparseRow
	for len(hashes) > 0 {
		count := 1
		for count < len(hashes) && hashes[count] == hashes[0] {
			count++
		}
		if column, known := slices.BinarySearch(m.Terms, hashes[0]); known {
			row.columns = append(row.columns, column)
			row.values = append(row.values, 1+math.Log(float64(count)))
		}
		hashes = hashes[count:]
	}
	return row
}
