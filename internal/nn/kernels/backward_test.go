package kernels

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// slopes returns the gradient in x, by central differences, of the product of f's result with d.
func slopes(x, d matrix, f func() matrix) (gradient matrix) {
	const step = 1e-5
	for _, row := range x {
		own := make([]float64, len(row))
		for i, v := range row {
			for _, side := range []float64{1, -1} {
				row[i] = v + side*step
				own[i] += side * dot(slices.Concat(f()...), slices.Concat(d...)) / (2 * step)
			}
			row[i] = v
		}
		gradient = append(gradient, own)
	}
	return gradient
}

func turned(m matrix) matrix {
	t := make(matrix, len(m[0]))
	for _, row := range m {
		for i, v := range row {
			t[i] = append(t[i], v)
		}
	}
	return t
}

func checkValues(t *testing.T, what string, array Learned, kind int, want matrix) {
	t.Helper()
	wanted := flat(want...)
	got := make([]float32, len(wanted))
	array.Read(kind, got)
	for i, v := range wanted {
		if !(math.Abs(float64(got[i]-v)) <= 2e-5*max(1, math.Abs(float64(v)))) {
			t.Fatalf("%s: value %d of kind %d is %g, want %g", what, i, kind, got[i], v)
		}
	}
}

func TestDenseLearns(t *testing.T) {
	eachSet(t, func(t *testing.T, s *Set, r *rand.Rand) {
		for _, size := range [][3]int{{1, 1, 1}, {5, 13, 17}, {33, 70, 200}, {197, 12, 33}, {16, 193, 15}} {
			in, out, n, what := size[0], size[1], size[2], fmt.Sprint(size)
			l, x, dy, plus := s.NewDense(in, out, false), random(r, n, in, 1), random(r, n, out, 0.1), random(r, n, in, 1)
			weights, bias := l.Arrays(0, out)
			var state [kinds]matrix // the matrix's rows, and then the bias
			for kind := range Gradient {
				state[kind] = random(r, in+1, out, 0.1)
				for _, row := range state[kind] {
					for i := 0; kind == SecondMoment && i < out; i++ {
						row[i] = math.Abs(row[i])
					}
				}
				weights.Write(kind, flat(state[kind][:in]...))
				bias.Write(kind, flat(state[kind][in]))
			}
			checkBothWays := func() {
				y, dx, wantDX := tokensOf(s, dy), tokensOf(s, x), plainLinear(dy, state[Weights][:in], make([]float64, in))
				l.Apply(y, tokensOf(s, x))
				check(t, what, y, plainLinear(x, turned(state[Weights][:in]), state[Weights][in]), 2e-5)
				l.Back(dx, tokensOf(s, dy), tokensOf(s, plus))
				for token := range wantDX {
					for i := range in {
						wantDX[token][i] += plus[token][i]
					}
				}
				check(t, what+" back", dx, wantDX, 2e-5)
			}
			checkBothWays()

			gradient := plainLinear(append(turned(x), slices.Repeat([]float64{1}, n)), turned(dy), make([]float64, out))
			u := &Update{Rate: 0.01, Correction: 2, Share: 0.25, FirstShare: 0.125, SecondShare: 0.0625, Epsilon: 0.01}
			for _, batches := range [][]*Update{{u}, {nil, u}, {u}} {
				for _, update := range batches {
					for _, task := range l.Learn(tokensOf(s, x), tokensOf(s, dy), update) {
						task()
					}
				}
				for i, row := range gradient {
					for j, g := range row {
						g *= float64(len(batches))
						state[FirstMoment][i][j] += 0.125 * (g - state[FirstMoment][i][j])
						state[SecondMoment][i][j] += 0.0625 * (g*g - state[SecondMoment][i][j])
						state[Weights][i][j] -= 0.01 * state[FirstMoment][i][j] / (2*math.Sqrt(state[SecondMoment][i][j]) + 0.01)
						state[Average][i][j] += 0.25 * (state[Weights][i][j] - state[Average][i][j])
					}
				}
				for kind := range Gradient {
					checkValues(t, what, weights, kind, state[kind][:in])
					checkValues(t, what+" bias", bias, kind, state[kind][in:])
				}
			}
			checkBothWays()
		}
	})
}

func TestAGradientFromShortsIsNear(t *testing.T) {
	eachSet(t, func(t *testing.T, s *Set, r *rand.Rand) {
		for _, n := range []int{1, 17, 48, 1024} {
			const in, out = 70, 67
			x, dy := turned(random(r, n, in, 3)), turned(random(r, n, out, 1e-6))
			// The extremes: nothing, one token with all the length, and the largest sums of both signs.
			for token := range n {
				x[0][token], x[1][token], x[2][token], dy[0][token], dy[1][token], dy[2][token] = 0, 0, 5, 0, 2, -2
			}
			x[1][0] = -1e4
			l, got := s.NewDense(in, out, s.HasShorts()), make([]float32, in*out)
			for _, task := range slices.Backward(l.Learn(tokensOf(s, turned(x)), tokensOf(s, turned(dy)), nil)) {
				task()
			}
			weights, _ := l.Arrays(0, out)
			weights.Read(Gradient, got)
			for i, v := range got {
				a, b := x[i/out], dy[i%out]
				share := 6e-5
				if i/out == 2 || i%out < 3 { // their roundings all err one way
					share = 1e-3
				}
				if !(math.Abs(float64(v)-dot(a, b)) <= share*math.Sqrt(dot(a, a)*dot(b, b))) {
					t.Fatalf("on %d tokens, the gradient of weight %d is %g, want %g", n, i, v, dot(a, b))
				}
			}
		}
	})
}

func TestGELUBack(t *testing.T) {
	eachSet(t, func(t *testing.T, s *Set, r *rand.Rand) {
		x := append(random(r, 40, 7, 3), []float64{0, 1e-30, 13, -13, 1e4, -1e4, -1e30})
		d, want := random(r, len(x), 7, 1), random(r, len(x), 7, 1)
		for i, token := range x {
			for j, v := range token {
				want[i][j] = d[i][j] * (math.Erfc(-v/math.Sqrt2)/2 + v*math.Exp(-v*v/2)/math.Sqrt(2*math.Pi))
			}
		}
		got := tokensOf(s, d)
		got.GELUBack(tokensOf(s, x))
		check(t, "the slope of GELU", got, want, 1e-5)
	})
}

func TestNormBack(t *testing.T) {
	eachSet(t, func(t *testing.T, s *Set, r *rand.Rand) {
		const n, features, epsilon = 33, 7, 1e-5
		x, d, gain := random(r, n, features, 2), random(r, n, features, 1), random(r, 1, features, 1)
		norm := func() (y matrix) {
			for _, token := range x {
				y = append(y, plainNorm(token, gain[0], make([]float64, features), epsilon))
			}
			return y
		}
		dx, shares, learned := tokensOf(s, x), tokensOf(s, x), s.NewVector(features)
		dx.NormBack(tokensOf(s, d), shares, flat(gain...), epsilon)
		check(t, "the gradient of a norm", dx, slopes(x, d, norm), 1e-5)
		learned.Learn(shares, nil)
		checkValues(t, "the gain", learned, Gradient, slopes(gain, d, norm))
	})
}

func TestAttentionBack(t *testing.T) {
	eachSet(t, func(t *testing.T, s *Set, r *rand.Rand) {
		const heads, hidden = 2, 6
		lengths, bias := []int{3, 19, 1, 14}, random(r, heads, 9, 1)
		qkv, d := random(r, 37, 3*hidden, 1), random(r, 37, hidden, 1)
		var want matrix
		wantBias := random(r, heads, 9, 0)
		for _, n := range lengths {
			text, own := qkv[len(want):][:n], d[len(want):][:n]
			attend := func() matrix { return plainAttention(text, heads, bias) }
			want = append(want, slopes(text, own, attend)...)
			for head, row := range slopes(bias, own, attend) {
				for i, slope := range row {
					wantBias[head][i] += slope
				}
			}
		}
		got, attention := tokensOf(s, qkv), NewAttention(tokensOf(s, qkv), heads, lengths, [][]float32{flat(bias[0]), flat(bias[1])})
		for head := heads - 1; head >= 0; head-- { // a head must not write over the next
			dBias := s.NewVector(9)
			attention.Back(got, tokensOf(s, d), head, dBias.Values(Gradient))
			checkValues(t, "the bias", dBias, Gradient, wantBias[head:head+1])
		}
		check(t, "the gradient of attention", got, want, 1e-5)
	})
}
