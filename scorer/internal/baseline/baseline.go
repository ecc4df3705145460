// Package baseline holds the statistics around a scoring model: folds and the two baselines.
package baseline

import (
	"hash/fnv"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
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
	folds := min(5, len(answers))
	foldOf := Folds(scores, nil, folds, random)
	errors := make([]float64, len(penalties))
	for fold := 0; fold < folds && folds > 1; fold++ {
		train, held := Split(foldOf, fold)
		for i, model := range fitTFIDF(Pick(answers, train), Pick(scores, train), penalties) {
			for _, answer := range held {
				errors[i] += math.Pow(model.Predict(answers[answer])-scores[answer], 2)
			}
		}
	}
	best := floats.MinIdx(errors)
	return fitTFIDF(answers, scores, penalties[best:best+1])[0]
}

// fitTFIDF returns a model for each penalty.
func fitTFIDF(answers [][]string, scores, penalties []float64) []*TFIDF {
	frequency := map[uint64]int{}
	for _, words := range answers {
		for _, term := range slices.Compact(terms(words)) {
			frequency[term]++
		}
	}
	shared := TFIDF{Terms: slices.Sorted(maps.Keys(frequency))}
	for _, term := range shared.Terms {
		shared.IDF = append(shared.IDF, 1+math.Log(float64(1+len(answers))/float64(1+frequency[term])))
	}
	rows := make([]sparseRow, len(answers))
	for i, words := range answers {
		rows[i] = shared.features(words)
	}
	var models []*TFIDF
	for _, penalty := range penalties {
		model := shared
		model.Penalty = penalty
		model.Weights, model.Intercept = ridge(rows, len(shared.Terms), scores, penalty)
		models = append(models, &model)
	}
	return models
}

// Predict returns the score of an answer.
func (m *TFIDF) Predict(words []string) float64 {
	return m.Intercept + m.features(words).dot(m.Weights)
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

func (m *TFIDF) features(words []string) sparseRow {
	var row sparseRow
	for hashes := terms(words); len(hashes) > 0; {
		count := 1
		for count < len(hashes) && hashes[count] == hashes[0] {
			count++
		}
		if column, known := slices.BinarySearch(m.Terms, hashes[0]); known {
			row.columns = append(row.columns, column)
			row.values = append(row.values, (1+math.Log(float64(count)))*m.IDF[column])
		}
		hashes = hashes[count:]
	}
	floats.Scale(1/floats.Norm(row.values, 2), row.values)
	return row
}
