package vectorfile

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestOpenGoesBackToTheMark(t *testing.T) {
	path := filepath.Join(t.TempDir(), "vectors")
	f, err := Open(path, Mark{})
	must(t, err)
	must(t, f.Append([]float32{1, 2, 3}))
	mark, err := f.Sync()
	must(t, err)
	must(t, f.Append([]float32{8, 9}))
	must(t, f.Flush())
	must(t, f.Close())

	f, err = Open(path, mark)
	must(t, err)
	must(t, f.Append([]float32{4}))
	must(t, f.Flush())
	got := make([]float32, 3)
	must(t, f.Read(got, 1))
	if !slices.Equal(got, []float32{2, 3, 4}) || f.Read(got, 2) == nil {
		t.Errorf("read %v, or read past the end", got)
	}
	must(t, f.Close())

	must(t, os.WriteFile(path, make([]byte, 12), 0o600))
	if _, err := Open(path, mark); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("changed vectors gave %v", err)
	}
}

func TestManyWritesKeepTheirOrder(t *testing.T) {
	path := filepath.Join(t.TempDir(), "vectors")
	f, err := Open(path, Mark{})
	must(t, err)
	want := make([]float32, writeBytes)
	for i := range want {
		want[i] = float32(i)
	}
	reused := make([]float32, 100_003)
	for piece := range slices.Chunk(want, len(reused)) {
		must(t, f.Append(reused[:copy(reused, piece)]))
	}
	mark, err := f.Sync()
	must(t, errors.Join(err, f.Close()))

	f, err = Open(path, mark)
	must(t, err)
	defer f.Close()
	got := make([]float32, mark.Values)
	if must(t, f.Read(got, 0)); !slices.Equal(got, want) {
		t.Errorf("the %d values read are not the %d appended", len(got), len(want))
	}
}

func TestAFailedWriteIsReportedThoughLaterOnesWouldSucceed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "vectors")
	f, err := Open(path, Mark{})
	must(t, err)
	defer f.Close()
	writable := f.file
	f.file, err = os.Open(path)
	must(t, err)
	must(t, f.Append(make([]float32, writeBytes/4)))
	f.writing.Wait()
	must(t, f.file.Close())
	f.file = writable

	must(t, f.Append([]float32{1}))
	if mark, err := f.Sync(); err == nil || !strings.Contains(err.Error(), path) {
		t.Errorf("Sync gave %v and the error %v", mark, err)
	}
}
