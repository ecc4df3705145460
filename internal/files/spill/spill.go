// Package spill keeps arrays on disk between their uses, for work that is larger than memory.
package spill

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/mechtrace/mechtrace/internal/files/atomicfile"
)

// A File is gone when it is closed. A nil one leaves its arrays in memory. It is safe for concurrent use.
type File struct {
	*os.File
	named   bool
	end     atomic.Int64
	buffers sync.Pool
}

// Create makes a file in a folder.
func Create(folder string) (*File, error) {
	file, err := os.CreateTemp(folder, "mechtrace-spill-")
	if err != nil {
		return nil, fmt.Errorf("%w; set TMPDIR to a folder on a disk with room", atomicfile.Explain(folder, err))
	}
	// Where an open file can lose its name, not even a kill leaves it behind.
	return &File{File: file, named: os.Remove(file.Name()) != nil}, nil
}

// Close deletes the file.
func (f *File) Close() error {
	if f == nil {
		return nil
	}
	err := f.File.Close()
	if f.named {
		err = errors.Join(err, os.Remove(f.Name()))
	}
	return err
}

// A Number is what an array may hold.
type Number interface {
	int8 | uint16 | int32 | int | float32 | float64
}

// Bytes is the memory of the values.
func Bytes[T Number](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(T(0))))
}

// An Array is a variable that holds a slice.
type Array interface {
	bytes() []byte
	set(bytes []byte)
}

// Of names the variable.
func Of[T Number](variable *[]T) Array { return array[T]{variable} }

type array[T Number] struct{ variable *[]T }

func (a array[T]) bytes() []byte { return Bytes(*a.variable) }

func (a array[T]) set(bytes []byte) {
	*a.variable = unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(bytes))), len(bytes)/int(unsafe.Sizeof(T(0))))
}

// Kept arrays have their values only during a call of With. A nil Kept's always have them.
type Kept struct {
	file     *File
	at, size int
	arrays   []Array
	sizes    []int
}

// aligned is for the vector kernels, which load whole cache lines.
func aligned(bytes int) int { return (bytes + 63) &^ 63 }

// Keep writes the arrays, and sets their variables to nil.
func (f *File) Keep(arrays ...Array) (*Kept, error) {
	if f == nil {
		return nil, nil
	}
	k := &Kept{file: f}
	for _, a := range arrays {
		if size := len(a.bytes()); size > 0 {
			k.arrays, k.sizes, k.size = append(k.arrays, a), append(k.sizes, size), k.size+aligned(size)
		}
	}
	k.at = int(f.end.Add(int64(k.size))) - k.size
	return k, k.lend(func(buffer []byte) error {
		k.each(buffer, func(a Array, bytes []byte) { copy(bytes, a.bytes()) })
		if _, err := f.WriteAt(buffer, int64(k.at)); err != nil {
			return atomicfile.Explain(f.Name(), err)
		}
		return nil
	})
}

// With reads the arrays back for one call, which must neither change nor hold on to them. Calls on one Kept may not overlap.
func (k *Kept) With(use func() error) error {
	if k == nil {
		return use()
	}
	return k.lend(func(buffer []byte) error {
		if _, err := k.file.ReadAt(buffer, int64(k.at)); err != nil {
			return fmt.Errorf("cannot read back %s: %w", k.file.Name(), err)
		}
		k.each(buffer, Array.set)
		return use()
	})
}

// lend gives use a buffer for all the arrays, and leaves them nil.
func (k *Kept) lend(use func(buffer []byte) error) error {
	buffer, _ := k.file.buffers.Get().(*[]byte)
	if buffer == nil || len(*buffer) < k.size {
		buffer = new(make([]byte, k.size+k.size/8)) // the next may be a little larger
	}
	defer k.file.buffers.Put(buffer)
	defer k.each(*buffer, func(a Array, _ []byte) { a.set(nil) })
	return use((*buffer)[:k.size])
}

func (k *Kept) each(buffer []byte, visit func(a Array, bytes []byte)) {
	for i, a := range k.arrays {
		visit(a, buffer[:k.sizes[i]])
		buffer = buffer[aligned(k.sizes[i]):]
	}
}
