package atomicfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestAFailedWriteLeavesTheOldFile(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "model.mt")
	if err := WriteBytes(path, []byte("old")); err != nil {
		t.Fatal(err)
	}
	failure := errors.New("halfway")
	err := Write(path, func(w io.Writer) error {
		w.Write(make([]byte, 1<<20))
		return failure
	})
	data, _ := os.ReadFile(path)
	entries, _ := os.ReadDir(folder)
	if !errors.Is(err, failure) || string(data) != "old" || len(entries) != 1 {
		t.Errorf("got %v, %q and %d files", err, data, len(entries))
	}
}

func TestCheckWritableLeavesNothing(t *testing.T) {
	folder := t.TempDir()
	err := CheckWritable(filepath.Join(folder, "a", "b", "model.mt"))
	if entries, _ := os.ReadDir(folder); err != nil || len(entries) != 0 {
		t.Errorf("got %v and %v", err, entries)
	}
	if CheckWritable(folder) == nil || CheckWritable(folder+"/new/") == nil {
		t.Error("a folder passed for a file")
	}
}

func TestAFullDiskIsNamed(t *testing.T) {
	err := Explain("model.mt", &fs.PathError{Op: "write", Path: partPrefix + "x", Err: syscall.ENOSPC})
	if text := err.Error(); !strings.Contains(text, "model.mt: the disk is full") || strings.Contains(text, partPrefix) {
		t.Errorf("got %v", err)
	}
}
