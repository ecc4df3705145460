// Package atomicfile writes files whole or not at all.
//
// renameio would do for a single file, but does not build for Windows.
package atomicfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// File is a file being written beside its destination, which stays as it was until Commit.
type File struct {
	*bufio.Writer
	path string
	temp *os.File
}

// Create starts a file, making its folder if need be. Follow it with Commit or Discard.
func Create(path string) (*File, error) { return create(path, 0o777) }

// CreatePrivate is Create for a file that only its owner may read.
func CreatePrivate(path string) (*File, error) {
	RemoveAbandoned(filepath.Dir(path))
	return create(path, 0o600)
}

func create(path string, allowed fs.FileMode) (*File, error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	mode := fs.FileMode(0o666)
	if info, err := os.Stat(path); err == nil {
		if !info.Mode().IsRegular() {
			return nil, fmt.Errorf("cannot write %s: it is a folder or a device, not a file", path)
		}
		mode = info.Mode().Perm()
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, Explain(path, err)
	}
	name := filepath.Join(filepath.Dir(path), newPartName())
	temp, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode&allowed)
	if err != nil {
		return nil, Explain(path, err)
	}
	return &File{Writer: bufio.NewWriterSize(explaining{temp, path}, 1<<16), path: path, temp: temp}, nil
}

// Discard drops the file. After Commit it does nothing, so it can be deferred.
func (f *File) Discard() {
	f.temp.Close()
	os.Remove(f.temp.Name())
}

// Finish ends the writing and frees the descriptor, for one of many files that wait to be committed together.
func (f *File) Finish() error {
	if f.Writer == nil {
		return nil
	}
	if err := f.Flush(); err != nil {
		return err
	}
	if err := errors.Join(f.temp.Sync(), f.temp.Close()); err != nil {
		return Explain(f.path, err)
	}
	f.Writer = nil
	return nil
}

// Rewrite replaces what has been written so far with what rewrite makes of it.
func (f *File) Rewrite(rewrite func(w io.Writer, written io.Reader) error) error {
	if err := f.Finish(); err != nil {
		return err
	}
	old := *f
	defer old.Discard()
	written, err := os.Open(old.temp.Name())
	if err != nil {
		return Explain(f.path, err)
	}
	defer written.Close()
	next, err := Create(f.path)
	if err != nil {
		return err
	}
	*f = *next
	return rewrite(f, written)
}

// Commit puts the files in place, none before all are safely on the disk. However it is stopped, no new file stands beside an old one.
func Commit(files ...*File) error {
	for _, f := range files {
		defer f.Discard()
	}
	for _, f := range files {
		if err := f.Finish(); err != nil {
			return err
		}
	}
	// The first is replaced in one step, once the old versions of the others are out of sight.
	aside := map[string]string{}
	for i := len(files) - 1; i >= 0; i-- {
		from, to := files[i].path, filepath.Join(filepath.Dir(files[i].path), newPartName())
		if i == 0 {
			from, to = files[0].temp.Name(), files[0].path
		}
		if err := rename(from, to); err != nil && (i == 0 || !errors.Is(err, fs.ErrNotExist)) { // as when Excel holds it open
			for path, old := range aside {
				rename(old, path)
			}
			return Explain(files[i].path, err)
		} else if err == nil && i > 0 {
			aside[from] = to
		}
	}
	for _, old := range aside {
		defer os.Remove(old)
	}
	for i, f := range files {
		if i > 0 {
			if err := rename(f.temp.Name(), f.path); err != nil {
				return Explain(f.path, err)
			}
		}
		// Syncing the folder makes the new name survive a power cut. Not every system can.
		if folder, err := os.Open(filepath.Dir(f.path)); err == nil {
			folder.Sync()
			folder.Close()
		}
	}
	return nil
}

// rename is where a test stops a commit.
var rename = os.Rename

// Write replaces path with what write writes, or leaves it alone if anything fails.
func Write(path string, write func(io.Writer) error) error {
	f, err := Create(path)
	if err != nil {
		return err
	}
	defer f.Discard()
	if err := write(f); err != nil {
		return err
	}
	return Commit(f)
}

// WriteBytes replaces path with data.
func WriteBytes(path string, data []byte) error {
	return Write(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// WritePrivate is WriteBytes for a file that only its owner may read.
func WritePrivate(path string, data []byte) error {
	f, err := CreatePrivate(path)
	if err != nil {
		return err
	}
	f.Write(data) // Commit reports a failure.
	return Commit(f)
}

// CheckWritable finds out before a long run that its result could not be saved. It leaves nothing behind.
func CheckWritable(path string) error {
	if path == "" || os.IsPathSeparator(path[len(path)-1]) {
		return fmt.Errorf("cannot write %q: name a file, not a folder", path)
	}
	for {
		parent := filepath.Dir(path)
		if _, err := os.Stat(parent); !errors.Is(err, fs.ErrNotExist) || parent == path {
			break
		}
		path = parent
	}
	f, err := Create(path)
	if err == nil {
		f.Discard()
	}
	return err
}

// Explain words a failure to write path, without the name of the temporary file.
func Explain(path string, err error) error {
	var errno syscall.Errno
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		errors.As(err, &errno)
		return fmt.Errorf("cannot write %s: the disk is full (%w); free some space and run the same command again", path, errno)
	case errors.As(err, &errno):
		err = errno
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}

type explaining struct {
	io.Writer
	path string
}

func (e explaining) Write(p []byte) (int, error) {
	n, err := e.Writer.Write(p)
	if err != nil {
		err = Explain(e.path, err)
	}
	return n, err
}
