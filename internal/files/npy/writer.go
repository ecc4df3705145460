package npy

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
)

// UnknownRows lets a Writer count the rows itself, and go back to record them when it is closed.
const UnknownRows = -1

// Writer writes a matrix of float32 a few rows at a time.
type Writer struct {
	dst        io.Writer
	out        *bufio.Writer
	rows, cols int
	written    int64 // values
}

// NewWriter writes the header. With UnknownRows, w must be an io.WriteSeeker at its start.
func NewWriter(w io.Writer, rows, cols int) (*Writer, error) {
	if _, seeks := w.(io.Seeker); rows == UnknownRows && !seeks {
		return nil, errors.New("npy: the number of rows must be known unless the output is a file")
	}
	if rows < UnknownRows || cols < 1 {
		return nil, fmt.Errorf("npy: cannot write a matrix of %d x %d", rows, cols)
	}
	writer := &Writer{dst: w, out: bufio.NewWriterSize(w, 256<<10), rows: rows, cols: cols}
	_, err := writer.out.Write(matrixHeader(int64(max(rows, 0)), cols))
	return writer, err
}

// matrixHeader always has 128 bytes, which aligns the data as NumPy does.
func matrixHeader(rows int64, cols int) []byte {
	const length = 128 - len(magic) - 4
	dict := fmt.Sprintf("{'descr': '<f4', 'fortran_order': False, 'shape': (%d, %d), }", rows, cols)
	return fmt.Appendf([]byte(magic), "\x01\x00%c\x00%-*s\n", length, length-1, dict)
}

// Write appends values, row after row.
func (w *Writer) Write(values []float32) error {
	w.written += int64(len(values))
	for block := range slices.Chunk(values, 1024) {
		buf := w.out.AvailableBuffer()
		for _, v := range block {
			buf = binary.LittleEndian.AppendUint32(buf, math.Float32bits(v))
		}
		if _, err := w.out.Write(buf); err != nil {
			return err
		}
	}
	return nil
}

// Close completes the matrix. It does not close the underlying writer.
func (w *Writer) Close() error {
	rows := w.written / int64(w.cols)
	if rows*int64(w.cols) != w.written || w.rows != UnknownRows && rows != int64(w.rows) {
		return fmt.Errorf("npy: %d values were written to a matrix of %d x %d", w.written, w.rows, w.cols)
	}
	if err := w.out.Flush(); err != nil || w.rows != UnknownRows {
		return err
	}
	seeker := w.dst.(io.Seeker)
	if _, err := seeker.Seek(0, io.SeekStart); err != nil {
		return err
	}
	if _, err := w.dst.Write(matrixHeader(rows, w.cols)); err != nil {
		return err
	}
	_, err := seeker.Seek(0, io.SeekEnd)
	return err
}
