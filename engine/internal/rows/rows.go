// Package rows builds the feature vector of a turn, as engine.Frame defines it.
package rows

// Fill writes the features of turn t to dst.
func Fill[F float32 | float64](dst []F, centre, silence, vectors []float32, speakers []int32, t int) {
	d := len(centre)
	subtract(dst, vectors[t*d:], centre)
	switch {
	case silence == nil:
	case t > 0 && speakers[t] == speakers[t-1]:
		subtract(dst[d:], vectors[(t-1)*d:], silence)
	default:
		clear(dst[d : 2*d])
	}
}

func subtract[F float32 | float64](dst []F, x, y []float32) {
	dst, x = dst[:len(y)], x[:len(y)]
	for i, v := range y {
		dst[i] = F(x[i]) - F(v)
	}
}
