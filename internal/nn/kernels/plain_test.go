package kernels

import (
	"math"
	"slices"
)

// These are the kernels' plain twins, in float64. A matrix has a row for each token.
type matrix = [][]float64

func dot(a, b []float64) (sum float64) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

func plainLinear(x, weights matrix, bias []float64) (y matrix) {
	for _, token := range x {
		row := slices.Clone(bias)
		for o, w := range weights {
			row[o] += dot(w, token)
		}
		y = append(y, row)
	}
	return y
}

// rounded returns x with each run of each row as bytes hold it: signed ones about zero, or else from its least to its most.
// If paired, the sum of two signed neighbours must fit too.
func rounded(x matrix, signed, paired bool) (y matrix) {
	for _, row := range x {
		row = slices.Clone(row)
		for run := range slices.Chunk(row, blockDepthInt8) {
			low, high := slices.Min(run), slices.Max(run)
			if len(run)%4 > 0 { // the last word is filled with zeros
				low, high = min(low, 0), max(high, 0)
			}
			// The range and the distance from its end are float32, so that no number rounds the other way.
			perUnit := float64(255 / max(float32(high-low), 1e-20))
			step := max(high, -low, 1e-20) / 127
			for i := 1; paired && i < len(run); i += 2 {
				step = max(step, math.Abs(float64(float32(run[i-1]+run[i])))/127)
			}
			for i, v := range run {
				if signed {
					run[i] = step * math.RoundToEven(v/step)
				} else {
					run[i] = low + math.RoundToEven(float64(float32(v-low))*perUnit)/perUnit
				}
			}
		}
		y = append(y, row)
	}
	return y
}

func plainGELU(x float64) float64 { return x * math.Erfc(-x/math.Sqrt2) / 2 }

func plainNorm(token, gain, shift []float64, epsilon float64) (y []float64) {
	var mean, variance float64
	for _, v := range token {
		mean += v / float64(len(token))
	}
	for _, v := range token {
		variance += (v - mean) * (v - mean) / float64(len(token))
	}
	for i, v := range token {
		y = append(y, (v-mean)/math.Sqrt(variance+epsilon)*gain[i]+shift[i])
	}
	return y
}

// plainAttention takes one text.
func plainAttention(qkv matrix, heads int, bias matrix) (y matrix) {
	hidden := len(qkv[0]) / 3
	size := hidden / heads
	for i, query := range qkv {
		mixed := make([]float64, hidden)
		for first := 0; first < hidden; first += size {
			weights := make([]float64, len(qkv))
			for j, key := range qkv {
				weights[j] = dot(query[first:][:size], key[hidden+first:]) / math.Sqrt(float64(size))
				if bias != nil {
					reach := len(bias[0]) / 2
					weights[j] += bias[first/size][reach+min(max(j-i, -reach), reach)]
				}
			}
			most, sum := slices.Max(weights), 0.0
			for j := range weights {
				weights[j] = math.Exp(weights[j] - most)
				sum += weights[j]
			}
			for j, value := range qkv {
				for d := first; d < first+size; d++ {
					mixed[d] += weights[j] / sum * value[2*hidden+d]
				}
			}
		}
		y = append(y, mixed)
	}
	return y
}
