package kernels

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
)

// The sizes fall on both sides of every vector, tile, panel and block.
var (
	tokenCounts   = []int{1, 15, 17, 32, 33}
	featureCounts = []int{1, 2, 3, 4, 5, 7, 12, 13, 25, 191, 193, 384, 389}
)

func eachSet(t *testing.T, test func(*testing.T, *Set, *rand.Rand)) {
	for _, s := range supported() {
		t.Run(s.name, func(t *testing.T) { test(t, s, rand.New(rand.NewPCG(1, 2))) })
	}
}

// random returns numbers that float32 holds exactly.
func random(r *rand.Rand, rows, columns int, spread float64) (m matrix) {
	for range rows {
		row := make([]float64, columns)
		for i := range row {
			row[i] = float64(float32(spread * r.NormFloat64()))
		}
		m = append(m, row)
	}
	return m
}

func flat(rows ...[]float64) (all []float32) {
	for _, v := range slices.Concat(rows...) {
		all = append(all, float32(v))
	}
	return all
}

func tokensOf(s *Set, x matrix) *Tokens {
	t := s.NewTokens(len(x[0]))
	t.Reset(len(x))
	for i, token := range x {
		t.Put(i, flat(token))
	}
	return t
}

func (t *Tokens) token(i int) []float32 {
	features := make([]float32, t.features)
	t.Get(i, features)
	return features
}

func check(t *testing.T, what string, got *Tokens, want matrix, tolerance float64) {
	t.Helper()
	for i, token := range want {
		for j, v := range got.token(i) {
			if !(math.Abs(float64(v)-token[j]) <= tolerance*max(1, math.Abs(token[j]))) {
				t.Fatalf("%s: token %d, feature %d is %g, want %g", what, i, j, v, token[j])
			}
		}
	}
	for p := range got.panels {
		if slices.ContainsFunc(got.panel(p, got.features, got.rows-got.features), func(v float32) bool { return v != 0 }) {
			t.Fatalf("%s: the spare rows of panel %d are not zero", what, p)
		}
	}
}

// An emulator must not pass by running nothing, so scripts/test-emulated says what to expect.
func TestTheExpectedKernelsRun(t *testing.T) {
	got := Best().String()
	if Best().HasInt8() {
		got += " int8"
	}
	if want := os.Getenv("MECHTRACE_TEST_KERNELS"); want != "" {
		if got != want {
			t.Errorf("this processor runs %s, want %s", got, want)
		}
	} else if Best() == nil && os.Getenv("MECHTRACE_TEST_ALL") == "1" {
		t.Error("this processor runs no kernels, so none is tested")
	}
}

func TestLinear(t *testing.T) {
	eachSet(t, func(t *testing.T, s *Set, r *rand.Rand) {
		testLinear(t, s, r, false)
		if s.HasInt8() {
			t.Run("int8", func(t *testing.T) { testLinear(t, s, rand.New(rand.NewPCG(1, 2)), true) })
		}
	})
}

func testLinear(t *testing.T, s *Set, r *rand.Rand, int8 bool) {
	for i, in := range append(featureCounts, 771) {
		for j, out := range []int{1, 5, 6, 7, 12, 13, 193} {
			n := tokenCounts[(i+j)%len(tokenCounts)]
			what := fmt.Sprintf("%d tokens from %d to %d", n, in, out)
			x, weights, bias := random(r, n, in, 1), random(r, out, in, 1/math.Sqrt(float64(in))), random(r, 1, out, 1)[0]
			if n > 1 {
				x[1], weights[0] = slices.Repeat([]float64{0.5}, in), make([]float64, in) // with no range to divide
			}
			layer, tokens := s.NewLinear(flat(weights...), flat(bias), int8), tokensOf(s, x)
			if int8 {
				x, weights = bothRounded(x, weights)
			}
			want, y := plainLinear(x, weights, bias), tokensOf(s, random(r, n, out, 1))
			layer.Apply(y, tokens)
			check(t, what, y, want, 1e-5)

			earlier := random(r, n, out, 1)
			sum := tokensOf(s, earlier)
			layer.Add(sum, tokens)
			layer.ApplyGELU(y, tokens)
			for i, token := range want {
				for o, v := range token {
					earlier[i][o], token[o] = earlier[i][o]+v, plainGELU(v)
				}
			}
			check(t, what+", added", sum, earlier, 1e-5)
			check(t, what+", with GELU", y, want, 1e-5)
		}
	}
}

func eachInt8Set(t *testing.T, test func(*testing.T, *Set, *rand.Rand)) {
	eachSet(t, func(t *testing.T, s *Set, r *rand.Rand) {
		if s.HasInt8() {
			test(t, s, r)
		}
	})
}

// The sums are largest when a token is one of the rows, and when the rotation leaves it level, or gathers it in a few bytes.
func TestTheLargestBytesDoNotOverflow(t *testing.T) {
	eachInt8Set(t, func(t *testing.T, s *Set, r *rand.Rand) {
		const depth = blockDepthInt8
		var x matrix
		for _, apart := range []int{1, 2, 4, 8, 64} {
			for _, n := range []int{1, 2, 4, 16, depth} {
				rotated := make([]float32, depth)
				for i := 0; i < n && i*apart < depth; i++ {
					rotated[i*apart] = 1
				}
				x = append(x, unrotated(rotated))
			}
		}
		for _, row := range slices.Concat(x, random(r, 20, depth, 1)) {
			opposite := slices.Clone(row)
			for i := range opposite {
				opposite[i] *= -1
			}
			x = append(x, opposite)
		}
		bias, y := make([]float64, len(x)), s.NewTokens(len(x))
		level := make([]float32, depth) // a last row makes all columns as long, so that the gains are equal
		for _, row := range x {
			for i, v := range row {
				level[i] += float32(v * v)
			}
		}
		weights, last := slices.Clone(x), make([]float64, depth)
		for i, v := range level {
			last[i] = float64(float32(math.Sqrt(float64(slices.Max(level) - v))))
		}
		weights[len(weights)-1] = last
		s.NewLinear(flat(weights...), flat(bias), true).Apply(y, tokensOf(s, x))
		x, weights = bothRounded(x, weights)
		check(t, "extremes", y, plainLinear(x, weights, bias), 1e-5)
	})
}

func unrotated(y []float32) (x []float64) {
	for i := range y {
		unit := make([]float32, len(y))
		unit[i] = 1
		x = append(x, 0)
		for j, v := range plainButterfly(plainButterfly(unit)) {
			x[i] += float64(v*y[j]) / 8
		}
	}
	return x
}

func TestBytesKeepSmallFeaturesBesideALargeOne(t *testing.T) {
	eachInt8Set(t, func(t *testing.T, s *Set, r *rand.Rand) {
		x, weights, bias := random(r, 20, 400, 1), random(r, 50, 400, 1), make([]float64, 50)
		for _, token := range x {
			token[7] = 100
		}
		for _, row := range weights {
			row[7] /= 64
		}
		y := s.NewTokens(len(bias))
		s.NewLinear(flat(weights...), flat(bias), true).Apply(y, tokensOf(s, x))
		var wrong, all float64
		for i, token := range plainLinear(x, weights, bias) {
			for o, v := range y.token(i) {
				wrong, all = wrong+math.Pow(float64(v)-token[o], 2), all+token[o]*token[o]
			}
		}
		if share := math.Sqrt(wrong / all); !(share < 0.02) {
			t.Errorf("the error is %.3f of the result", share)
		}
	})
}

// Published figures rest on these bits. If they must change, so must the name of int8's shelf in the vector cache.
func TestInt8GivesTheSameBitsOnEveryProcessor(t *testing.T) {
	eachInt8Set(t, func(t *testing.T, s *Set, r *rand.Rand) {
		const hidden, tokens = 416, 40
		numbers := func(n int) (all []float32) {
			for range n {
				all = append(all, float32(r.IntN(2001)-1000)/8192)
			}
			return all
		}
		x, qkv, mixed := s.NewTokens(hidden), s.NewTokens(3*hidden), s.NewTokens(hidden)
		x.Reset(tokens)
		for i := range tokens {
			x.Put(i, numbers(hidden))
		}
		x.Norm(slices.Repeat([]float32{1}, hidden), numbers(hidden), 1e-12)
		s.NewLinear(numbers(3*hidden*hidden), numbers(3*hidden), true).ApplyGELU(qkv, x)
		mixed.Attend(qkv, 13, []int{3, tokens - 3}, nil)
		s.NewLinear(numbers(hidden*hidden), numbers(hidden), true).Add(x, mixed)
		sum := crc32.NewIEEE()
		for i := range tokens {
			binary.Write(sum, binary.LittleEndian, x.token(i))
		}
		if got := sum.Sum32(); got != 0x7fc92b14 {
			t.Errorf("the checksum is %#x", got)
		}
	})
}

func TestGELU(t *testing.T) {
	eachSet(t, func(t *testing.T, s *Set, _ *rand.Rand) {
		x := []float64{0, 1e-30, -1e-30, 100, -100, 1e30, -1e30}
		for v := -10.0; v < 10; v += 1.0 / 128 {
			x = append(x, v)
		}
		tokens := tokensOf(s, matrix{x})
		tokens.GELU(tokens)
		for i, v := range x {
			x[i] = plainGELU(v)
		}
		check(t, "GELU", tokens, matrix{x}, 1e-6)
	})
}

func TestNorm(t *testing.T) {
	eachSet(t, func(t *testing.T, s *Set, r *rand.Rand) {
		for _, features := range featureCounts {
			for _, n := range tokenCounts {
				const epsilon = 0x1p-7
				x, parameters := random(r, n, features, 3), random(r, 2, features, 1)
				tokens := tokensOf(s, x)
				tokens.Norm(flat(parameters[0]), flat(parameters[1]), epsilon)
				for i := range x {
					x[i] = plainNorm(x[i], parameters[0], parameters[1], epsilon)
				}
				check(t, fmt.Sprintf("%d tokens of %d", n, features), tokens, x, 5e-6)
			}
		}
	})
}

func TestAttention(t *testing.T) {
	eachSet(t, func(t *testing.T, s *Set, r *rand.Rand) {
		for _, shape := range [][2]int{{1, 1}, {5, 2}, {2, 7}, {2, 8}, {3, 9}, {2, 32}} {
			heads, hidden := shape[0], shape[0]*shape[1]
			got := s.NewTokens(hidden) // used again, as it is from batch to batch
			for _, lengths := range [][]int{{1}, {3, 70, 1, 1, 9}, {16, 16}, {31, 2}, {32}, {33}, {7, 8, 9, 15, 17}, slices.Repeat([]int{1}, 35)} {
				// With the wider spread, most weights are too small for float32.
				for _, c := range []struct{ spread, tolerance float64 }{{1, 3e-6}, {6, 3e-4}} {
					var qkv, want, bias matrix
					var packedBias [][]float32
					if len(lengths)%2 == 1 {
						bias = random(r, heads, 21, 1)
					}
					for _, row := range bias {
						packedBias = append(packedBias, flat(row))
					}
					for _, n := range lengths {
						text := random(r, n, 3*hidden, c.spread)
						qkv, want = append(qkv, text...), append(want, plainAttention(text, heads, bias)...)
					}
					got.Attend(tokensOf(s, qkv), heads, lengths, packedBias)
					check(t, fmt.Sprint(shape, " heads on ", lengths), got, want, c.tolerance)
				}
			}
		}
	})
}

func TestNeighboursDoNotChangeATextsBits(t *testing.T) {
	eachSet(t, func(t *testing.T, s *Set, r *rand.Rand) {
		const hidden, length = 12, 37
		layer := s.NewLinear(flat(random(r, 3*hidden, hidden, 1)...), make([]float32, 3*hidden), s.HasInt8())
		text := random(r, length, hidden, 1)
		after := func(others int) (all []float32) {
			qkv, y := s.NewTokens(3*hidden), s.NewTokens(hidden)
			layer.Apply(qkv, tokensOf(s, slices.Concat(random(r, others, hidden, 100), text)))
			y.Attend(qkv, 2, []int{others, length}, [][]float32{{1, 2, 3}, {3, 0, 1}})
			for i := range length {
				all = append(all, y.token(others+i)...)
			}
			return all
		}
		for others := 1; others < 35; others += 3 {
			if !slices.Equal(after(others), after(0)) {
				t.Fatalf("it changed after %d other tokens", others)
			}
		}
	})
}

// BenchmarkLinear has the shapes of MiniLM's feed-forward layers.
func BenchmarkLinear(b *testing.B) {
	const tokens, hidden, wide = 256, 384, 1536
	r := rand.New(rand.NewPCG(1, 2))
	for _, s := range supported() {
		for _, int8 := range slices.Compact([]bool{false, s.HasInt8()}) {
			b.Run(fmt.Sprintf("%s/int8=%t", s.name, int8), func(b *testing.B) {
				up := s.NewLinear(flat(random(r, wide, hidden, 0.05)...), make([]float32, wide), int8)
				down := s.NewLinear(flat(random(r, hidden, wide, 0.05)...), make([]float32, hidden), int8)
				x, inner, y := tokensOf(s, random(r, tokens, hidden, 1)), s.NewTokens(wide), s.NewTokens(hidden)
				for b.Loop() {
					up.ApplyGELU(inner, x)
					down.Apply(y, inner)
				}
				b.ReportMetric(4*tokens*hidden*wide*float64(b.N)/b.Elapsed().Seconds()/1e9, "Gop/s")
			})
		}
	}
}
