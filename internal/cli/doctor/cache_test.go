package doctor

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheCacheIsShownWithHowToClearIt(t *testing.T) {
	root := t.TempDir()
	t.Setenv("MECHTRACE_CACHE", root)
	folder := filepath.Join(root, "vectors")
	if err := os.Mkdir(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(folder, "some"), make([]byte, 2000), 0o600); err != nil {
		t.Fatal(err)
	}
	if got := vectorCache().detail; !strings.HasPrefix(got, folder+" holds 2.0 kB") || !strings.Contains(got, "delete that folder") {
		t.Errorf("got %q", got)
	}
}
