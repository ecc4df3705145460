package pipeline

import (
	"fmt"
	"math"

	"github.com/mechtrace/mechtrace/internal/files/npy"
	"github.com/mechtrace/mechtrace/transcript"
)

// embeddings are the vectors of Data.Embeddings. With nil, there are none and every method does nothing.
type embeddings struct {
	*npy.File
	path    string
	silence []float32
}

func (d Data) openEmbeddings() (*embeddings, error) {
	if d.Embeddings == "" {
		return nil, nil
	}
	file, err := npy.Open(d.Embeddings)
	if err != nil {
		return nil, err
	}
	e := &embeddings{File: file, path: d.Embeddings}
	if d.Silence != "" {
		if e.silence, err = npy.ReadVector(d.Silence); err == nil && len(e.silence) != e.Cols() {
			err = fmt.Errorf("%s has %d numbers, but each vector of %s has %d; make both with the same encoder", d.Silence, len(e.silence), e.path, e.Cols())
		}
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return e, nil
}

func (e *embeddings) close() {
	if e != nil {
		e.Close()
	}
}

func (e *embeddings) checkRows(rows int) error {
	if e == nil || e.Rows() == rows {
		return nil
	}
	return fmt.Errorf("%s has %d vectors, but the transcripts have %d data rows; give one for each row, rows with no text too, with the files in name order",
		e.path, e.Rows(), rows)
}

// attach gives c its vectors. The rows of c's file start at vector number first.
func (e *embeddings) attach(c *transcript.Conversation, first int) error {
	if e == nil {
		return nil
	}
	dim := e.Cols()
	flat := make([]float32, len(c.Turns)*dim)
	if err := e.read(flat, *c, first); err != nil {
		return err
	}
	c.Vectors, c.Silence = make([][]float32, len(c.Turns)), e.silence
	for t := range c.Vectors {
		c.Vectors[t] = flat[t*dim : (t+1)*dim]
	}
	return nil
}

// read fills dst with a vector for each turn of c.
func (e *embeddings) read(dst []float32, c transcript.Conversation, first int) error {
	dim := e.Cols()
	for t := 0; t < len(c.Turns); {
		rows := c.Turns[t].Rows
		if len(rows) != 1 {
			if err := e.merge(dst[t*dim:(t+1)*dim], rows, first); err != nil {
				return err
			}
			t++
			continue
		}
		// Turns of one row each, one after another, take a single read.
		end := t + 1
		for end < len(c.Turns) && len(c.Turns[end].Rows) == 1 && c.Turns[end].Rows[0] == rows[0]+end-t {
			end++
		}
		if err := e.ReadRows(dst[t*dim:end*dim], first+rows[0]); err != nil {
			return err
		}
		t = end
	}
	return nil
}

// merge writes the mean of the rows, scaled to unit length.
func (e *embeddings) merge(dst []float32, rows []int, first int) error {
	sum := make([]float64, len(dst))
	for _, row := range rows {
		if err := e.ReadRows(dst, first+row); err != nil {
			return err
		}
		for i, value := range dst {
			sum[i] += float64(value)
		}
	}
	length := lengthOf(sum)
	if length == 0 {
		length = 1
	}
	for i := range dst {
		dst[i] = float32(sum[i] / length)
	}
	return nil
}

func lengthOf[T float32 | float64](vector []T) float64 {
	squares := 0.0
	for _, value := range vector {
		squares += float64(value) * float64(value)
	}
	return math.Sqrt(squares)
}
