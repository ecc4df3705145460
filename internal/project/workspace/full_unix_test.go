//go:build unix

package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// No file may grow past the database's size, which leaves room for a change's journal but not for a rebuilding's.
func TestErasingOnANearlyFullDiskSaysThatItWasDone(t *testing.T) {
	dir := t.TempDir()
	w := opened(t, dir)
	add(w, talk("large", 900))
	gone, named := add(w, talk("gone", 2)).ID, must(w.Record(add(w, talk("Zelda", 2)).ID))
	must(w.db.Exec("VACUUM"))
	var roomy syscall.Rlimit
	syscall.Getrlimit(syscall.RLIMIT_FSIZE, &roomy)
	full := roomy
	setTo(&full.Cur, must(os.Stat(filepath.Join(dir, databaseName))).Size())
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &full); err != nil {
		t.Fatal(err)
	}
	named.Name = "S1"
	_, replacing := w.Apply(Change{Drafts: []Draft{{Record: named}}, Replaced: []int64{named.ID}, Hide: strings.TrimSpace})
	deleting, warning := w.Delete(gone), w.Tidy()
	syscall.Setrlimit(syscall.RLIMIT_FSIZE, &roomy)

	if err := errors.Join(replacing, deleting); err != nil || warning != ErrUntidy {
		t.Errorf("the changes gave %v, and the warning is %v", err, warning)
	}
	if left := must(w.List()); len(left) != 2 || left[1].Name != "S1" {
		t.Errorf("the changes were not made: %v", left)
	}
	if err := w.Tidy(); err != nil || folderHolds(t, dir, "gone") {
		t.Errorf("with room again: %v", err)
	}
}

// setTo exists because systems differ on a limit's type.
func setTo[T int64 | uint64](limit *T, size int64) { *limit = T(size) }
