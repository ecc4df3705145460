package main

import "math"

// runWords is as in package kernels, which explains the limits on bytes.
const runWords = 8

func butterfly(f *function) {
	const rows = 8
	x, to, gains, target := f.arguments["x"], f.arguments["to"], f.arguments["gains"], f.register()
	values, spare := f.vectors(rows), f.vector()
	f.countDown(f.arguments["n"], 1, func() {
		for column := range f.columns {
			for row, v := range values {
				f.broadcast(spare, address{gains, row})
				f.load(v, f.at(x, row, column))
				f.apply(multiply, v, v, spare)
			}
			for apart := 1; apart < rows; apart *= 2 {
				for row := range rows {
					if row&apart == 0 {
						a, b := values[row], values[row+apart]
						f.apply(subtract, spare, a, b)
						f.apply(add, a, a, b)
						values[row+apart], spare = spare, b
					}
				}
			}
			f.move(target, to)
			for _, v := range values {
				f.store(f.at(target, 0, column), v)
				f.increaseBy(target, f.arguments["stride"])
			}
		}
		f.advance(x, rows*f.width())
		f.advance(gains, rows)
		f.advance(to, f.width())
	})
	f.finish()
}

func quantize(f *function) {
	// Rounding adds at most 1 to a pair's sum, and 2 to the length of 16 numbers.
	const largest, longest = 127, 178.9
	eachRun, to := f.rowLoop("x", "runs", 4*runWords), f.arguments["to"]
	a, b, most := f.vector(), f.vector(), f.vectors(f.columns) // most is the square of what becomes the largest byte
	for _, v := range most {
		f.set(f.scratch, math.Float32bits(1e-30))
		f.splat(v, f.scratch)
	}
	kept := f.nextVector
	lengths, peaks, shrink := f.vectors(2), f.vectors(2), f.constant(largest*largest/(longest*longest))
	eachRun(func(run register) {
		for column, most := range most {
			for row := range 4 * runWords {
				half := row / 2 % 2
				f.load(a, f.at(run, row, column))
				if row < 4 && row%2 == 0 {
					f.apply(multiply, lengths[half], a, a)
					f.copy(peaks[half], lengths[half])
					continue
				}
				f.apply(multiply, a, a, a)
				f.apply(add, lengths[half], lengths[half], a)
				f.apply(larger, peaks[half], peaks[half], a)
			}
			for half, length := range lengths {
				f.apply(multiply, length, length, shrink)
				f.apply(larger, length, length, peaks[half])
				f.apply(larger, most, most, length)
			}
		}
	})
	f.when("weights", func() {
		eachRun(func(run register) {
			for row := 0; row < 4*runWords; row += 2 {
				for column, most := range most {
					f.load(a, f.at(run, row, column))
					f.load(b, f.at(run, row+1, column))
					f.apply(add, a, a, b)
					f.apply(multiply, a, a, a)
					f.apply(larger, most, most, a)
				}
			}
		})
	})

	// A word starts as what cancels the exponent of its first byte's float and, for signed bytes, takes 128 from each.
	start := math.Float32bits(wholeNumbers)
	if f.signedBytes() {
		start ^= 0x80808080
	}
	f.nextVector = kept
	perUnit, word := f.vectors(f.columns), b
	empty, round, top := f.bits(start), f.constant(wholeNumbers+128), f.constant(largest)
	for column, step := range most {
		f.sqrt(step)
		f.apply(divide, perUnit[column], top, step)
		f.apply(divide, step, step, top)
	}
	eachRun(func(run register) {
		for w := range runWords {
			for column := range f.columns {
				for place := range 4 {
					f.load(a, f.at(run, 4*w+place, column))
					if f.horner(a, perUnit[column], round); place == 0 {
						f.apply(xor, word, empty, a)
					} else {
						f.shiftLeft(a, 8*place)
						f.apply(xor, word, word, a)
					}
				}
				f.store(f.at(to, w, column), word)
			}
		}
		f.advance(to, runWords*f.width())
	})
	for column, step := range most {
		f.store(f.at(to, 0, column), step)
	}
	f.finish()
}

func linearInt8(f *function) {
	t := newTile(f, f.linearRows, 1, f.linearRows)
	t.accumulate, t.streamed = f.dotFactor, true
	t.loop(func() {
		t.start(f.arguments["a"])
		t.multiply(4)
		t.toFloats()
	})
}

// linearPairs is linearInt8 for AVX2 without VNNI. Its registers hold a run's sums, in 16 bits, so the totals are in memory.
func linearPairs(f *function) {
	t, m := newTile(f, f.linearRows, 1, f.linearRows), f.machine.(x86)
	pairs := t.factors[1]
	t.factors, t.accumulate = t.factors[:1], func(sum, a, factor vector) { m.dotInPairs(sum, a, factor, pairs) }
	t.streamed = true
	eachTotal := func(do func(sum vector, total address)) {
		t.each(func(sum vector, inC address) {
			do(sum, address{f.arguments["b"], inC.words - f.linearRows*f.width()})
		})
	}
	t.loop(func() {
		eachTotal(func(sum vector, total address) { f.store(total, sum) })
		t.rewind()
		f.countDown(t.left, runWords, func() {
			t.start(t.a)
			t.steps(runWords)
			eachTotal(m.widenInto)
		})
		t.toFloats()
	})
	m.declareOnes()
}

// start sets each row's sums to its word at a, and moves a past those.
func (t *tile) start(a register) {
	for row, sums := range t.sums {
		for _, sum := range sums {
			t.broadcast(sum, address{a, row})
		}
	}
	t.advance(a, len(t.sums))
}

// toFloats turns whole sums into the layer's results.
func (t *tile) toFloats() {
	ofRow, bias, ofToken := t.spare[0], t.spare[1], t.spare[2]
	for row, sums := range t.sums {
		t.broadcast(ofRow, address{t.a, row})
		t.broadcast(bias, address{t.a, len(t.sums) + row})
		for column, sum := range sums {
			t.toFloat(sum)
			t.load(ofToken, t.at(t.b, 0, column))
			t.apply(multiply, sum, sum, ofToken)
			t.horner(sum, ofRow, bias)
		}
	}
	t.when("add", func() {
		t.each(func(sum vector, inC address) {
			t.load(ofToken, inC)
			t.apply(add, sum, sum, ofToken)
		})
	})
	t.skipTrailer(2)
}
