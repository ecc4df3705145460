package main

const productSignature = "c, a, b []float32, tiles, depth int, add bool"

// A tile holds some rows of c = a b in registers. b and c are panels, and each number of a multiplies a whole row of b.
type tile struct {
	*function
	rowStep, depthStep int // words between neighbours in a
	fetch              func(factor vector, from address)
	accumulate         func(sum, a, factor vector)
	streamed           bool // a comes from far away, and in order

	c, a, b, left register // a and b move along the depth
	sums          [][]vector
	spare         []vector
	factors       []vector // among the spare ones
}

func newTile(f *function, rows, rowStep, depthStep int) *tile {
	t := &tile{function: f, rowStep: rowStep, depthStep: depthStep, fetch: f.loadFactor, accumulate: f.mulAddFactor,
		c: f.arguments["c"], a: f.register(), b: f.register(), left: f.register()}
	for range rows {
		t.sums = append(t.sums, f.vectors(f.columns))
	}
	t.spare = f.vectors(f.columns + 2)
	t.factors = t.spare[f.columns:]
	return t
}

func (t *tile) each(do func(sum vector, inC address)) {
	for row, sums := range t.sums {
		for column, sum := range sums {
			do(sum, t.at(t.c, row, column))
		}
	}
}

// loop writes the whole kernel. body computes one tile's sums, and moves the argument a on to the next tile.
func (t *tile) loop(body func()) {
	t.countDown(t.arguments["tiles"], 1, func() {
		t.each(func(sum vector, _ address) { t.zero(sum) })
		body()
		t.each(func(sum vector, inC address) { t.store(inC, sum) })
		t.advance(t.c, len(t.sums)*t.width())
	})
	t.finish()
}

// resume starts from c if asked to add, so that a sum has the same bits however its depth is cut into calls.
func (t *tile) resume() { t.when("add", func() { t.each(t.load) }) }

func (t *tile) rewind() {
	t.move(t.a, t.arguments["a"])
	t.move(t.b, t.arguments["b"])
	t.move(t.left, t.arguments["depth"])
}

func (t *tile) multiply(unroll int) {
	t.rewind()
	for _, n := range []int{unroll, 1} {
		t.countDown(t.left, n, func() { t.steps(n) })
	}
}

func (t *tile) steps(n int) {
	const ahead = 512 // words
	for word := 0; t.streamed && n > 1 && word < n*t.depthStep; word += cacheLine {
		t.prefetch(address{t.a, ahead + word})
	}
	for step := range n {
		t.step(step)
	}
	t.advance(t.a, n*t.depthStep)
	t.advance(t.b, n*t.width())
}

func (t *tile) step(step int) {
	ofB := t.spare[:t.columns]
	for column, v := range ofB {
		t.load(v, t.at(t.b, step, column))
	}
	for row, sums := range t.sums {
		factor := t.factors[row%len(t.factors)]
		t.fetch(factor, address{t.a, step*t.depthStep + row*t.rowStep})
		for column, sum := range sums {
			t.accumulate(sum, ofB[column], factor)
		}
	}
}

// skipTrailer moves the argument a past the weights that were just used, and so many numbers for each of their rows.
func (t *tile) skipTrailer(numbers int) {
	t.advance(t.a, numbers*len(t.sums))
	t.move(t.arguments["a"], t.a)
}

func linear(f *function) {
	t := newTile(f, f.linearRows, 1, f.linearRows)
	t.streamed = true
	t.loop(func() {
		t.resume()
		t.multiply(4)
		bias := t.spare[0]
		for row, sums := range t.sums {
			f.broadcast(bias, address{t.a, row})
			for _, sum := range sums {
				f.apply(add, sum, sum, bias)
			}
		}
		t.skipTrailer(1)
	})
}

// ofPanels multiplies by an a that is itself a panel.
func ofPanels(f *function, rowStep, depthStep int) {
	t := newTile(f, f.attentionRows, rowStep, depthStep)
	t.loop(func() {
		t.resume()
		t.multiply(2)
		f.advance(f.arguments["a"], f.attentionRows*rowStep)
	})
}

func scores(f *function) { ofPanels(f, 1, f.width()) }
func mix(f *function)    { ofPanels(f, f.width(), 1) }
