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

// plainButterfly keeps to float32, as rounded does, so that no number rounds the other way.
func plainButterfly(x []float32) []float32 {
	y, n := make([]float32, len(x)), len(x)/8
	for first := range n {
		v := [8]float32(x[8*first:])
		for apart := 1; apart < 8; apart *= 2 {
			for i := range v {
				if i&apart == 0 {
					v[i], v[i+apart] = v[i]+v[i+apart], v[i]-v[i+apart]
				}
			}
		}
		for i := range v {
			y[first+i*n] = v[i]
		}
	}
	return y
}

// rounded returns x, times gains and rotated, as bytes hold it.
func rounded(x matrix, gains []float32, weights bool) (y matrix) {
	for _, row := range x {
		scaled := make([]float32, len(gains))
		for i, v := range row {
			scaled[i] = float32(v) * gains[i]
		}
		var result []float64
		for block := range slices.Chunk(scaled, blockDepthInt8) {
			block = plainButterfly(plainButterfly(block))
			most := float32(1e-30)
			for run := range slices.Chunk(block, runDepth) {
				var squares [2]float32
				for i, v := range run {
					squares[i/2%2], most = squares[i/2%2]+float32(v*v), max(most, v*v)
					if weights && i%2 == 1 {
						most = max(most, (run[i-1]+v)*(run[i-1]+v))
					}
				}
				most = max(most, max(squares[0], squares[1])*(127*127/(178.9*178.9)))
			}
			largest := float32(math.Sqrt(float64(most)))
			for _, v := range block {
				result = append(result, math.RoundToEven(float64(v)*float64(127/largest))*float64(largest/127))
			}
		}
		y = append(y, result)
	}
	return y
}

func bothRounded(x, weights matrix) (matrix, matrix) {
	ofInputs, ofWeights := balance(flat(weights...), len(x[0]))
	return rounded(x, ofInputs, false), rounded(weights, ofWeights, true)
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
