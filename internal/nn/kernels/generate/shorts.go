package main

// shortKernels multiply whole numbers of 16 bits, two to a word. Only on x86 is that faster than float32.
var shortKernels = []kernel{
	{"generalShorts", generalSignature, generalShorts},
	{"addSquares", "sums, x []float32, rows int", addSquares},
	{"toShorts", "to, low, high, scales []float32, rows int", toShorts},
	{"fromShorts", "x, rowSteps, laneSteps []float32, rows int", fromShorts},
}

// pairKernels stand in for those that need VNNI.
var pairKernels = []kernel{
	{"linearPairs", productSignature, linearPairs},
	{"shortPairs", generalSignature, shortPairs},
}

func generalShorts(f *function) {
	t := newTile(f, f.linearRows, f.width(), 1)
	t.accumulate = f.machine.(x86).dotShorts
	t.acrossPanels()
}

func shortPairs(f *function) {
	t, m := newTile(f, f.linearRows, f.width(), 1), f.machine.(x86)
	pairs := t.factors[1]
	t.factors, t.accumulate = t.factors[:1], func(sum, a, factor vector) {
		m.three("VPMADDWD", pairs, a, factor)
		m.three("VPADDD", sum, sum, pairs)
	}
	t.acrossPanels()
}

func addSquares(f *function) {
	sum, x := f.vector(), f.vector()
	f.eachVector(func(in func(string) address) {
		f.load(sum, in("sums"))
		f.load(x, in("x"))
		f.mulAdd(sum, x, x)
		f.store(in("sums"), sum)
	}, "sums", "x")
	f.finish()
}

// scaledRows is eachVector with a number for each row, from the argument scales.
func (f *function) scaledRows(scales string, body func(scale vector, column int), panels ...string) {
	scale := f.vector()
	f.countDown(f.arguments["rows"], 1, func() {
		f.broadcast(scale, address{f.arguments[scales], 0})
		f.advance(f.arguments[scales], 1)
		for column := range f.columns {
			body(scale, column)
		}
		for _, panel := range panels {
			f.advance(f.arguments[panel], f.width())
		}
	})
	f.finish()
}

func toShorts(f *function) {
	low, high, round, lowBits := f.vector(), f.vector(), f.constant(1.5*wholeNumbers), f.bits(0xFFFF)
	f.scaledRows("scales", func(scale vector, column int) {
		f.load(low, f.at(f.arguments["low"], 0, column))
		f.load(high, f.at(f.arguments["high"], 0, column))
		f.horner(low, scale, round)
		f.horner(high, scale, round)
		f.apply(and, low, low, lowBits)
		f.shiftLeft(high, 16)
		f.apply(xor, low, low, high)
		f.store(f.at(f.arguments["to"], 0, column), low)
	}, "to", "low", "high")
}

func fromShorts(f *function) {
	x, laneSteps := f.vector(), f.vectors(f.columns)
	for column, v := range laneSteps {
		f.load(v, f.at(f.arguments["laneSteps"], 0, column))
	}
	f.scaledRows("rowSteps", func(step vector, column int) {
		f.load(x, f.at(f.arguments["x"], 0, column))
		f.toFloat(x)
		f.apply(multiply, x, x, step)
		f.apply(multiply, x, x, laneSteps[column])
		f.store(f.at(f.arguments["x"], 0, column), x)
	}, "x")
}
