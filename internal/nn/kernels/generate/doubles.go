package main

const doublesSignature = "c, a, b []float64, tiles, depth int"

// doubles is a product in float64, where each number takes two words.
func doubles(f *function) {
	t := newTile(f, f.linearRows, 2, 2*f.linearRows)
	t.fetch, t.accumulate = f.loadDouble, f.mulAddDouble
	t.loop(func() {
		t.multiply(4)
		t.skipTrailer(0)
	})
}
