// Package weights reads tensors from a safetensors file as float32, without holding the file in memory.
package weights

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/gomlx/gomlx/pkg/core/dtypes/bfloat16"
	"github.com/nlpodyssey/safetensors"
	"github.com/x448/float16"
)

// A Tensor is an array of float32 in row-major order.
type Tensor struct {
	Dims []int
	Data []float32
}

// A File is an open safetensors file. It is safe for concurrent use.
type File struct {
	file    *os.File
	start   int64 // of the data
	size    uint64
	tensors map[string]*safetensors.TensorInfo
}

// Open reads the file's header. The library's own reader needs the whole file in memory.
func Open(path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &File{file: file}
	if err := f.readHeader(); err != nil {
		file.Close()
		return nil, f.damaged(err)
	}
	return f, nil
}

func (f *File) readHeader() error {
	info, err := f.file.Stat()
	if err != nil {
		return err
	}
	var length uint64
	if binary.Read(f.file, binary.LittleEndian, &length) != nil || length > min(uint64(info.Size())-8, 100<<20) {
		return fmt.Errorf("it has no safetensors header")
	}
	header := make([]byte, length)
	if _, err := f.file.ReadAt(header, 8); err != nil {
		return err
	}
	var metadata safetensors.Metadata
	if err := json.Unmarshal(header, &metadata); err != nil {
		return err
	}
	f.start, f.tensors = int64(8+length), metadata.Tensors()
	f.size = uint64(info.Size() - f.start)
	return nil
}

func (f *File) damaged(cause error) error {
	return fmt.Errorf("%s cannot be used (%w); get a fresh copy of the model", f.file.Name(), cause)
}

// Close closes the file.
func (f *File) Close() error { return f.file.Close() }

// Has reports whether the file holds a tensor of that name.
func (f *File) Has(name string) bool { return f.tensors[name] != nil }

// A Stored tensor has been found and checked, but not yet read.
type Stored struct {
	file       *File
	name       string
	dims       []int
	kind       safetensors.DType
	offset     int64
	transposed bool
}

// Find returns the tensor of that name, which must have the given dimensions.
func (f *File) Find(name string, dims ...int) (Stored, error) {
	info := f.tensors[name]
	if info == nil {
		return Stored{}, f.damaged(fmt.Errorf("it has no tensor %s", name))
	}
	if info.DType != safetensors.F32 && info.DType != safetensors.F16 && info.DType != safetensors.BF16 {
		return Stored{}, fmt.Errorf("%s: tensor %s is %v; use a model with F32, F16 or BF16 weights", f.file.Name(), name, info.DType)
	}
	if !slices.EqualFunc(info.Shape, dims, func(a uint64, b int) bool { return a == uint64(b) }) {
		return Stored{}, f.damaged(fmt.Errorf("tensor %s has shape %v, but the model's configuration implies %v", name, info.Shape, dims))
	}
	size := float64(info.DType.Size()) // cannot overflow
	for _, d := range dims {
		size *= float64(d)
	}
	if from, to := info.DataOffsets[0], info.DataOffsets[1]; to > f.size || from > to || float64(to-from) != size {
		return Stored{}, f.damaged(fmt.Errorf("tensor %s is cut short", name))
	}
	return Stored{file: f, name: name, dims: dims, kind: info.DType, offset: f.start + int64(info.DataOffsets[0])}, nil
}

// A Finder finds many tensors and keeps the first error.
type Finder struct {
	File *File
	Err  error
}

// Find is File.Find.
func (f *Finder) Find(name string, dims ...int) Stored {
	s, err := f.File.Find(name, dims...)
	if f.Err == nil {
		f.Err = err
	}
	return s
}

// Linear finds a PyTorch linear layer's matrix, which will be read transposed, as [in, out].
func (f *Finder) Linear(name string, in, out int) Stored {
	s := f.Find(name, out, in)
	s.transposed = true
	return s
}

// FirstRow returns the first row of a table.
func (s Stored) FirstRow() Stored {
	s.dims = s.dims[1:]
	return s
}

// From returns a table without the rows before the given one.
func (s Stored) From(row int) Stored {
	s.offset += int64(row) * int64(s.dims[1]) * int64(s.kind.Size())
	s.dims = []int{s.dims[0] - row, s.dims[1]}
	return s
}

// Zeros stands in for a tensor that a kind of model does without.
func Zeros(dims ...int) Stored { return Stored{dims: dims} }

// Read reads the whole tensor.
func (s Stored) Read() (Tensor, error) {
	size := 1
	for _, d := range s.dims {
		size *= d
	}
	data := make([]float32, size)
	if err := s.ReadAt(data, 0); err != nil || !s.transposed {
		return Tensor{s.dims, data}, err
	}
	out, in := s.dims[0], s.dims[1]
	t := Tensor{[]int{in, out}, make([]float32, size)}
	const band = 16 // rows whose entries share a cache line once transposed
	for first := 0; first < out; first += band {
		for i := range in {
			for o := first; o < min(first+band, out); o++ {
				t.Data[i*out+o] = data[o*in+i]
			}
		}
	}
	return t, nil
}

// ReadAt fills dst with the stored numbers from the given one on.
func (s Stored) ReadAt(dst []float32, first int) error {
	if s.file == nil {
		clear(dst)
		return nil
	}
	var buffer [8192]byte
	size := int(s.kind.Size())
	for len(dst) > 0 {
		n := min(len(dst), len(buffer)/size)
		if _, err := s.file.file.ReadAt(buffer[:n*size], s.offset+int64(first)*int64(size)); err != nil {
			return s.file.damaged(err)
		}
		for i := range dst[:n] {
			switch s.kind {
			case safetensors.F32:
				dst[i] = math.Float32frombits(binary.LittleEndian.Uint32(buffer[4*i:]))
			case safetensors.F16:
				dst[i] = float16.Frombits(binary.LittleEndian.Uint16(buffer[2*i:])).Float32()
			default:
				dst[i] = bfloat16.FromBits(binary.LittleEndian.Uint16(buffer[2*i:])).Float32()
			}
		}
		dst, first = dst[n:], first+n
	}
	return nil
}

// ReadAll reads each of the tensors.
func ReadAll(stored []Stored) ([]Tensor, error) {
	tensors := make([]Tensor, len(stored))
	for i, s := range stored {
		var err error
		if tensors[i], err = s.Read(); err != nil {
			return nil, err
		}
	}
	return tensors, nil
}

// ReadUnder reads every tensor whose name starts with prefix, flattened, by the rest of its name.
func (f *File) ReadUnder(prefix string) (map[string][]float32, error) {
	all := map[string][]float32{}
	for name, info := range f.tensors {
		rest, under := strings.CutPrefix(name, prefix)
		if !under {
			continue
		}
		var dims []int
		for _, dim := range info.Shape {
			dims = append(dims, int(dim))
		}
		stored, err := f.Find(name, dims...)
		if err != nil {
			return nil, err
		}
		tensor, err := stored.Read()
		if err != nil {
			return nil, err
		}
		all[rest] = tensor.Data
	}
	return all, nil
}
