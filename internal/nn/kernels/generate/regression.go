package main

import "math"

const sparseSignature = "row, panel, entries []float32, n int"

// eachEntry loads the argument row, and runs body with each entry's row of the panel and its factor.
func eachEntry(f *function, body func(row []vector, inPanel register, factor vector)) (row []vector) {
	row, factor, inPanel, entries := f.vectors(f.columns), f.vector(), f.register(), f.arguments["entries"]
	for column, v := range row {
		f.load(v, f.at(f.arguments["row"], 0, column))
	}
	f.countDown(f.arguments["n"], 1, func() {
		f.index(inPanel, f.arguments["panel"], address{entries, 0})
		f.loadFactor(factor, address{entries, 1})
		body(row, inPanel, factor)
		f.advance(entries, 2)
	})
	return row
}

func gather(f *function) {
	x := f.vector()
	sums := eachEntry(f, func(sums []vector, inPanel register, factor vector) {
		for column, sum := range sums {
			f.load(x, f.at(inPanel, 0, column))
			f.mulAddFactor(sum, x, factor)
		}
	})
	for column, sum := range sums {
		f.store(f.at(f.arguments["row"], 0, column), sum)
	}
	f.finish()
}

func scatter(f *function) {
	sum := f.vector()
	eachEntry(f, func(row []vector, inPanel register, factor vector) {
		for column, x := range row {
			f.load(sum, f.at(inPanel, 0, column))
			f.mulAddFactor(sum, x, factor)
			f.store(f.at(inPanel, 0, column), sum)
		}
	})
	f.finish()
}

func residual(f *function) {
	powerOfTwo, targets := powerOfTwo(f), f.arguments["targets"]
	x, target, constant := f.vector(), f.vector(), f.vector()
	with := func(value float64) vector { // AVX2 has too few registers to keep them all
		f.set(f.scratch, math.Float32bits(float32(value)))
		f.splat(constant, f.scratch)
		return constant
	}
	f.rowLoop("x", "rows", 1)(func(row register) {
		for column := range f.columns {
			f.load(x, f.at(row, 0, column))
			f.apply(multiply, x, x, with(-math.Log2E))
			f.apply(smaller, x, with(40), x)
			odds := powerOfTwo(x)
			f.apply(add, odds, odds, with(1))
			f.apply(divide, odds, constant, odds)
			f.load(target, f.at(targets, 0, column))
			f.apply(subtract, odds, odds, target)
			f.store(f.at(row, 0, column), odds)
		}
		f.advance(targets, f.width())
	})
	f.finish()
}
