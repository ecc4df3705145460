package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"unsafe"
)

// blockItems bounds the buffer through which items are converted.
const blockItems = 32 << 10

var nativeLittleEndian = binary.NativeEndian.Uint16([]byte{1, 0}) == 1

// File is an open matrix of float32 or float64. An array of one dimension is one row.
// Its errors name its path, and it is safe for concurrent use.
type File struct {
	header
	path       string
	file       *os.File
	rows, cols int
}

// Open checks a file's header and length, and reads none of its values.
func Open(path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &File{path: path, file: file}
	if err := f.check(); err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

func (f *File) check() error {
	info, err := f.file.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return errors.New("it is a folder or a pipe; give a .npy file")
	}
	if f.header, err = readHeader(f.file); err != nil {
		return err
	}
	switch {
	case f.kind == 'O':
		return errors.New("it holds pickled Python objects, not a matrix; save it with numpy.save(path, numpy.stack(rows).astype('float32'))")
	case f.kind != 'f':
		return errors.New("it does not hold float32 or float64; save it with .astype('float32')")
	case len(f.shape) == 1:
		f.rows, f.cols = 1, f.shape[0]
	case len(f.shape) == 2:
		f.rows, f.cols = f.shape[0], f.shape[1]
	default:
		return fmt.Errorf("its shape is %v; save a matrix with one row for each vector", f.shape)
	}
	want := f.length + int64(f.rows)*int64(f.cols)*int64(f.size)
	switch {
	case f.rows == 0 || f.cols == 0:
		return fmt.Errorf("its shape is %v, so it is empty; save a matrix with one row for each vector", f.shape)
	case info.Size() < want:
		return fmt.Errorf("shape %v needs %d bytes and it has %d: %w", f.shape, want, info.Size(), errTruncated)
	case info.Size() > want:
		return fmt.Errorf("it has %d bytes after its array of shape %v; save all the rows with one call of numpy.save", info.Size()-want, f.shape)
	}
	return nil
}

// Rows is the number of rows.
func (f *File) Rows() int { return f.rows }

// Cols is the length of a row.
func (f *File) Cols() int { return f.cols }

// Close releases the file.
func (f *File) Close() error { return f.file.Close() }

// ReadRows fills dst with whole rows, starting at row first (from 0). A value that is not finite is an error.
// A file in Fortran order costs a read for each column, so ask for many rows at a time.
func (f *File) ReadRows(dst []float32, first int) error {
	n := len(dst) / f.cols
	if n*f.cols != len(dst) || first < 0 || first > f.rows-n {
		return fmt.Errorf("%s: %d values from row %d are not whole rows of its %d x %d", f.path, len(dst), first, f.rows, f.cols)
	}
	var err error
	if f.fortran && f.rows > 1 {
		err = f.readTransposed(dst, first)
	} else {
		err = f.readItems(dst, int64(first)*int64(f.cols), nil)
	}
	if errors.Is(err, io.EOF) {
		err = errTruncated
	}
	if err != nil {
		return fmt.Errorf("%s: %w", f.path, err)
	}
	if i := firstNonFinite(dst); i >= 0 {
		return fmt.Errorf("%s: row %d, column %d (counting from 1) is %v; make the vectors again, with finite values that fit a float32",
			f.path, first+i/f.cols+1, i%f.cols+1, dst[i])
	}
	return nil
}

// readItems reads consecutive items, through buf if they need converting and it is large enough.
func (f *File) readItems(dst []float32, first int64, buf []byte) error {
	offset := f.length + first*int64(f.size)
	if nativeLittleEndian && f.dtype == (dtype{'f', 4, false}) {
		_, err := f.file.ReadAt(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(dst))), 4*len(dst)), offset)
		return err
	}
	if need := min(len(dst), blockItems) * f.size; len(buf) < need {
		buf = make([]byte, need)
	}
	for block := range slices.Chunk(dst, blockItems) {
		n, err := f.file.ReadAt(buf[:len(block)*f.size], offset)
		if err != nil {
			return err
		}
		f.floats(block, buf)
		offset += int64(n)
	}
	return nil
}

func (f *File) readTransposed(dst []float32, first int) error {
	const blockRows = 4096
	column := make([]float32, min(len(dst)/f.cols, blockRows))
	buf := make([]byte, len(column)*f.size)
	for block := range slices.Chunk(dst, blockRows*f.cols) {
		column = column[:len(block)/f.cols]
		for c := range f.cols {
			if err := f.readItems(column, int64(c)*int64(f.rows)+int64(first), buf); err != nil {
				return err
			}
			for r, value := range column {
				block[r*f.cols+c] = value
			}
		}
		first += len(column)
	}
	return nil
}

// ReadVector reads a file that holds one vector, of shape (D,), (1, D) or (D, 1).
func ReadVector(path string) ([]float32, error) {
	f, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if f.rows > 1 && f.cols > 1 {
		return nil, fmt.Errorf("%s: its shape is %v; save just one vector", path, f.shape)
	}
	vector := make([]float32, f.rows*f.cols)
	if err := f.ReadRows(vector, 0); err != nil {
		return nil, err
	}
	return vector, nil
}
