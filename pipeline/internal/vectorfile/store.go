// Package vectorfile keeps turns' vectors on disk, for corpora larger than memory and for checkpoints.
// The file is bare float32 in the machine's byte order; whoever keeps it records its Mark.
package vectorfile

import (
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"sync"

	"github.com/mechtrace/mechtrace/internal/files/atomicfile"
	"github.com/mechtrace/mechtrace/internal/files/spill"
)

// Mark says how much of a file is good.
type Mark struct {
	Values   int64  `json:"values"`
	Checksum uint32 `json:"crc32c"`
}

// File is a sequence of float32 that grows at its end.
type File struct {
	file   *os.File
	closer io.Closer

	gathered, outgoing []byte // one fills while the other is written
	writing            sync.WaitGroup
	mark               Mark  // of what has been written
	err                error // of the first write that failed; nothing is written after it
}

// writeBytes is how much Append gathers before it starts a write.
const writeBytes = 4 << 20

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Temporary returns an empty file in the system's temporary folder, gone when it is closed.
func Temporary() (*File, error) {
	file, err := spill.Create(os.TempDir())
	if err != nil {
		return nil, err
	}
	return &File{file: file.File, closer: file}, nil
}

// Open opens or makes a file, checks it up to the mark, and drops what a killed run wrote after that.
func Open(path string, mark Mark) (*File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, atomicfile.Explain(path, err)
	}
	sum := crc32.New(castagnoli)
	n, err := io.CopyBuffer(sum, io.LimitReader(file, 4*mark.Values), make([]byte, 1<<20))
	if err == nil && (n != 4*mark.Values || sum.Sum32() != mark.Checksum) {
		err = fmt.Errorf("%s is damaged or cut short; delete the checkpoint folder to start again", path)
	}
	if err == nil {
		err = file.Truncate(n)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return &File{file: file, closer: file, mark: mark}, nil
}

// Append adds values at the end. They are written while the caller makes the next, so a later call may bring their error.
func (f *File) Append(values []float32) error {
	if f.gathered = append(f.gathered, spill.Bytes(values)...); len(f.gathered) < writeBytes {
		return nil
	}
	return f.startWrite()
}

func (f *File) startWrite() error {
	if f.writing.Wait(); f.err != nil {
		return f.err
	}
	f.gathered, f.outgoing = f.outgoing[:0], f.gathered
	f.writing.Go(func() {
		if _, err := f.file.WriteAt(f.outgoing, 4*f.mark.Values); err != nil {
			f.err = atomicfile.Explain(f.file.Name(), err)
			return
		}
		f.mark = Mark{f.mark.Values + int64(len(f.outgoing)/4), crc32.Update(f.mark.Checksum, castagnoli, f.outgoing)}
	})
	return nil
}

// Flush writes all that was appended, so that Read finds it.
func (f *File) Flush() error {
	if err := f.startWrite(); err != nil {
		return err
	}
	f.writing.Wait()
	f.gathered, f.outgoing = nil, nil
	return f.err
}

// Sync puts all that was appended safely on the disk, and returns the mark with which to open it again.
func (f *File) Sync() (Mark, error) {
	if err := f.Flush(); err != nil {
		return Mark{}, err
	}
	if err := f.file.Sync(); err != nil {
		return Mark{}, atomicfile.Explain(f.file.Name(), err)
	}
	return f.mark, nil
}

// Read fills values, starting at value number first.
func (f *File) Read(values []float32, first int64) error {
	if _, err := f.file.ReadAt(spill.Bytes(values), 4*first); err != nil {
		return fmt.Errorf("cannot read the vectors in %s: %w", f.file.Name(), err)
	}
	return nil
}

// Close closes the file.
func (f *File) Close() error {
	f.writing.Wait()
	return f.closer.Close()
}
