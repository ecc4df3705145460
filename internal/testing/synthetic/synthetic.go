// Package synthetic makes up labelled conversations with vectors, of any size, for tests and benchmarks.
package synthetic

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"path/filepath"

	"github.com/mechtrace/mechtrace/internal/files/atomicfile"
	"github.com/mechtrace/mechtrace/internal/files/npy"
)

// Corpus describes the data. Conversations differ in length and have 2 to 6 members. Turns with evidence come in
// bursts, and their vectors lean one way, so there is something to learn.
type Corpus struct {
	Turns, MeanLength, Dim int
	// FileTurns starts a new CSV file at the first conversation past that many turns; 0 makes one file.
	FileTurns int
	Seed      uint64
}

// Write makes folder/data/*.csv and folder/vectors.npy, and returns their paths.
func (c Corpus) Write(folder string) (data, vectors string, err error) {
	data, vectors = filepath.Join(folder, "data"), filepath.Join(folder, "vectors.npy")
	return data, vectors, atomicfile.Write(vectors, func(w io.Writer) error {
		matrix, err := npy.NewWriter(w, c.Turns, c.Dim)
		if err != nil {
			return err
		}
		g := generator{Corpus: c, random: rand.New(rand.NewPCG(c.Seed, 1)), matrix: matrix}
		for file := 0; g.turns < c.Turns; file++ {
			if err := atomicfile.Write(filepath.Join(data, fmt.Sprintf("part-%05d.csv", file)), g.writeFile); err != nil {
				return err
			}
		}
		return matrix.Close()
	})
}

type generator struct {
	Corpus
	random               *rand.Rand
	matrix               *npy.Writer
	turns, conversations int
}

func (g *generator) writeFile(w io.Writer) error {
	fmt.Fprintln(w, "conversation,speaker,text,label")
	for start := g.turns; g.turns < g.Turns && (g.FileTurns == 0 || g.turns-start < g.FileTurns); {
		length := min(g.MeanLength/2+g.random.IntN(g.MeanLength+1), g.Turns-g.turns)
		if err := g.writeConversation(w, length); err != nil {
			return err
		}
	}
	return nil
}

func (g *generator) writeConversation(w io.Writer, length int) error {
	g.conversations++
	members, speaker, reasoning := 2+g.random.IntN(5), 0, false
	vectors := make([]float32, 0, length*g.Dim)
	for range length {
		g.turns++
		speaker = (speaker + 1 + g.random.IntN(members-1)) % members
		if g.random.Float64() < 0.1 {
			reasoning = !reasoning
		}
		label := 0
		if reasoning && g.random.Float64() < 0.6 {
			label = 1 + g.random.IntN(7)
		}
		fmt.Fprintf(w, "c%d,m%d,turn %d,%d\n", g.conversations, speaker+1, g.turns, label)
		vectors = g.appendVector(vectors, label)
	}
	return g.matrix.Write(vectors)
}

func (g *generator) appendVector(vectors []float32, label int) []float32 {
	start, squares := len(vectors), 0.0
	for i := range g.Dim {
		value := g.random.NormFloat64()
		if label > 0 && i < 3 {
			value += 1.5
		}
		vectors, squares = append(vectors, float32(value)), squares+value*value
	}
	scale := float32(1 / math.Sqrt(squares))
	for i := start; i < len(vectors); i++ {
		vectors[i] *= scale
	}
	return vectors
}
