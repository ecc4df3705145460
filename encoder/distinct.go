package encoder

// distinctTexts lets each text be worked on once, however often it was said.
type distinctTexts struct {
	texts   []string
	repeats []float32
	first   []int // for each distinct text, where it first stood in the input
	of      []int // for each input text, its distinct text
}

func distinct(texts []string) distinctTexts {
	d := distinctTexts{of: make([]int, len(texts))}
	index := make(map[string]int, len(texts))
	for i, text := range texts {
		n, seen := index[text]
		if !seen {
			n = len(d.texts)
			index[text] = n
			d.texts, d.repeats, d.first = append(d.texts, text), append(d.repeats, 0), append(d.first, i)
		}
		d.repeats[n]++
		d.of[i] = n
	}
	return d
}

// row returns distinct text n's place in a matrix that has a row for each input text.
func (d distinctTexts) row(matrix []float32, n, width int) []float32 {
	return matrix[d.first[n]*width:][:width]
}

// fillRepeats copies each distinct text's row to its later occurrences.
func (d distinctTexts) fillRepeats(matrix []float32, width int) {
	for i, n := range d.of {
		if d.first[n] != i {
			copy(matrix[i*width:], d.row(matrix, n, width))
		}
	}
}
