package store

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestOpenGoesBackToTheMark(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	path := filepath.Join(t.TempDir(), "vectors")
	f, err := Open(path, Mark{})
	must(err)
	must(f.Append([]float32{1, 2, 3}))
	mark, err := f.Sync()
	must(err)
	must(f.Append([]float32{8, 9}))
	must(f.Close())

	f, err = Open(path, mark)
	must(err)
	must(f.Append([]float32{4}))
	got := make([]float32, 3)
	must(f.Read(got, 1))
	if !slices.Equal(got, []float32{2, 3, 4}) || f.Read(got, 2) == nil {
		t.Errorf("read %v, or read past the end", got)
	}
	must(f.Close())

	must(os.WriteFile(path, make([]byte, 12), 0o600))
	if _, err := Open(path, mark); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("changed vectors gave %v", err)
	}
}
