package main

const cacheLine = 16 // words

const generalSignature = "c, start, a, b []float32, tiles, panels, stride int"

func general(f *function) { newTile(f, f.linearRows, f.width(), 1).acrossPanels() }

func (t *tile) acrossPanels() {
	f := t.function
	t.loop(func() {
		start := f.arguments["start"]
		t.each(func(sum vector, inC address) { f.load(sum, address{start, inC.words}) })
		f.advance(start, f.linearRows*f.width())
		f.move(t.a, f.arguments["a"])
		f.move(t.b, f.arguments["b"])
		f.move(t.left, f.arguments["panels"])
		f.countDown(t.left, 1, func() {
			f.set(f.scratch, uint32(f.width()))
			f.countDown(f.scratch, cacheLine, func() {
				for step := range cacheLine {
					if step < f.linearRows { // the next tile's
						f.prefetch(f.at(t.a, f.linearRows+step, 0))
					}
					t.step(step)
				}
				f.advance(t.a, cacheLine)
				f.advance(t.b, cacheLine*f.width())
			})
			f.advance(t.a, -f.width())
			f.increaseBy(t.a, f.arguments["stride"])
		})
		f.advance(f.arguments["a"], f.linearRows*f.width())
	})
}

func transpose(f *function) {
	to, square, x, y := f.arguments["to"], f.arguments["square"], f.vectors(4), f.vectors(4)
	zip := func(to, from []vector) {
		for i := range 2 {
			f.apply(zipLow, to[2*i], from[i], from[i+2])
			f.apply(zipHigh, to[2*i+1], from[i], from[i+2])
		}
	}
	f.set(f.scratch, uint32(f.width()))
	f.countDown(f.scratch, 4, func() {
		for column := range f.columns {
			for i, v := range x {
				f.loadFours(v, f.at(square, column*f.lanes+i, 0), 4*f.width())
			}
			zip(y, x)
			zip(x, y)
			for row, v := range x {
				f.store(f.at(to, row, column), v)
			}
		}
		f.advance(square, 4)
		f.advance(to, 4*f.width())
	})
	f.finish()
}

// eachVector runs body on each vector of the argument rows, and uses up the named panels' pointers.
func (f *function) eachVector(body func(in func(panel string) address), panels ...string) {
	f.countDown(f.arguments["rows"], 1, func() {
		for column := range f.columns {
			body(func(panel string) address { return f.at(f.arguments[panel], 0, column) })
		}
		for _, panel := range panels {
			f.advance(f.arguments[panel], f.width())
		}
	})
}

func accumulate(f *function) {
	sum, x := f.vector(), f.vector()
	f.eachVector(func(in func(string) address) {
		f.load(sum, in("sums"))
		f.load(x, in("x"))
		f.apply(add, sum, sum, x)
		f.store(in("sums"), sum)
	}, "sums", "x")
	f.finish()
}

func softmaxBack(f *function) {
	eachRow, weights := f.rowLoop("d", "rows", 1), f.register()
	means, d, weight, scale := f.vectors(f.columns), f.vector(), f.vector(), f.spread("scale")
	each := func(body func(mean vector, inD address)) {
		f.move(weights, f.arguments["weights"])
		eachRow(func(row register) {
			for column, mean := range means {
				f.load(d, f.at(row, 0, column))
				f.load(weight, f.at(weights, 0, column))
				body(mean, f.at(row, 0, column))
			}
			f.advance(weights, f.width())
		})
	}
	f.zero(means...)
	each(func(mean vector, _ address) { f.mulAdd(mean, d, weight) })
	each(func(mean vector, inD address) {
		f.apply(subtract, d, d, mean)
		f.apply(multiply, weight, weight, scale)
		f.apply(multiply, d, d, weight)
		f.store(inD, d)
	})
	f.finish()
}

// geluBack differentiates gelu's own formula. At -|x| the slope is p^-16 (1 - 16 |x| p'/p), and at |x| one less that.
func geluBack(f *function) {
	coefficients := tailPolynomial(f)
	withoutSign, half, sixteen := f.bits(1<<31-1), f.constant(0.5), f.constant(16)
	x, size, p, slope, power := f.vector(), f.vector(), f.vector(), f.vector(), f.vector()
	f.eachVector(func(in func(string) address) {
		f.load(x, in("x"))
		f.apply(and, size, x, withoutSign)
		f.apply(xor, x, x, size) // its sign
		f.apply(smaller, size, sixteen, size)
		f.copy(slope, coefficients[len(coefficients)-1])
		f.copy(p, slope)
		for i := len(coefficients) - 2; i >= 0; i-- {
			if f.horner(p, size, coefficients[i]); i > 0 {
				f.horner(slope, size, p)
			}
		}
		f.apply(multiply, power, p, p)
		for range 3 {
			f.apply(multiply, power, power, power)
		}
		f.apply(multiply, power, power, p)
		f.apply(multiply, size, size, sixteen)
		f.apply(multiply, slope, slope, size)
		f.apply(subtract, slope, p, slope)
		f.apply(divide, slope, slope, power)
		f.apply(subtract, slope, half, slope)
		f.apply(xor, slope, slope, x)
		f.apply(add, slope, slope, half)
		f.load(x, in("d"))
		f.apply(multiply, x, x, slope)
		f.store(in("d"), x)
	}, "d", "x")
	f.finish()
}

// normBack is dx = (g - mean(g) - n mean(g n)) / deviation, where n is the normalised x and g is d times the gain.
func normBack(f *function) {
	eachRow, d, gains := f.rowLoop("x", "rows", 1), f.register(), f.register()
	means, spreads := moments(f, eachRow)
	levels, leans := f.vectors(f.columns), f.vectors(f.columns)
	n, upstream, g, gain, count := f.vector(), f.vector(), f.vector(), f.vector(), f.spread("count")
	each := func(body func(row register, column int), afterRow func()) {
		f.move(d, f.arguments["d"])
		f.move(gains, f.arguments["gain"])
		eachRow(func(row register) {
			f.broadcast(gain, address{gains, 0})
			for column := range f.columns {
				f.load(n, f.at(row, 0, column))
				f.apply(subtract, n, n, means[column])
				f.apply(multiply, n, n, spreads[column])
				f.load(upstream, f.at(d, 0, column))
				f.apply(multiply, g, upstream, gain)
				body(row, column)
			}
			f.advance(gains, 1)
			f.advance(d, f.width())
			afterRow()
		})
	}
	f.zero(levels...)
	f.zero(leans...)
	each(func(_ register, column int) {
		f.apply(add, levels[column], levels[column], g)
		f.mulAdd(leans[column], g, n)
	}, func() {})
	for column := range f.columns {
		f.apply(divide, levels[column], levels[column], count)
		f.apply(divide, leans[column], leans[column], count)
	}
	each(func(row register, column int) {
		f.apply(multiply, upstream, upstream, n)
		f.store(f.at(row, 0, column), upstream)
		f.horner(n, leans[column], levels[column])
		f.apply(subtract, g, g, n)
		f.apply(multiply, g, g, spreads[column])
		f.store(f.at(f.arguments["dx"], 0, column), g)
	}, func() { f.advance(f.arguments["dx"], f.width()) })
	f.finish()
}

func adam(f *function) {
	rule := f.vectors(6)
	for i, v := range rule {
		f.broadcast(v, address{f.arguments["rule"], i})
	}
	rate, correction, share, firstShare, secondShare, epsilon := rule[0], rule[1], rule[2], rule[3], rule[4], rule[5]
	tiny, g, first, second, x, change := f.constant(1e-20), f.vector(), f.vector(), f.vector(), f.vector(), f.vector()
	approach := func(v vector, at address, goal, share vector) {
		f.load(v, at)
		f.apply(subtract, change, goal, v)
		f.mulAdd(v, change, share)
		// A moment that gets no more gradient would fade to a denormal, which is a hundred times slower.
		f.apply(add, v, v, tiny)
		f.apply(subtract, v, v, tiny)
		f.store(at, v)
	}
	f.eachVector(func(in func(string) address) {
		f.load(g, in("gradient"))
		approach(first, in("first"), g, firstShare)
		f.apply(multiply, g, g, g)
		approach(second, in("second"), g, secondShare)
		f.sqrt(second)
		f.horner(second, correction, epsilon)
		f.apply(divide, first, first, second)
		f.apply(multiply, first, first, rate)
		f.load(x, in("weights"))
		f.apply(subtract, x, x, first)
		f.store(in("weights"), x)
		approach(g, in("average"), x, share)
	}, "weights", "average", "second", "first", "gradient")
	f.finish()
}
