package atomicfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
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

func TestOnlyAbandonedPartsAreRemoved(t *testing.T) {
	const variable = "ATOMICFILE_TEST_FOLDER"
	if folder := os.Getenv(variable); folder != "" { // the other process, which says when it has begun and then waits
		Create(filepath.Join(folder, "theirs"))
		os.Stdout.WriteString("!")
		io.ReadAll(os.Stdin)
		return
	}
	folder := t.TempDir()
	other := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	other.Env = append(os.Environ(), variable+"="+folder)
	other.StdinPipe()
	begun, _ := other.StdoutPipe()
	own, err := Create(filepath.Join(folder, "own"))
	elsewhere := filepath.Join(folder, partPrefix+"host-1-A-B")
	if err := errors.Join(err, other.Start(), os.WriteFile(elsewhere, nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	begun.Read(make([]byte, 1))
	if left := RemoveAbandoned(folder); len(parts(folder)) != 3 || len(left) != 1 || left[0] != elsewhere {
		t.Errorf("while all are at work, %q stay and %q are reported", parts(folder), left)
	}
	other.Process.Kill()
	other.Wait()
	if RemoveAbandoned(folder); Commit(own) != nil || !slices.Equal(parts(folder), []string{elsewhere}) {
		t.Errorf("after a kill, %q stay", parts(folder))
	}
}
