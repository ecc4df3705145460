package atomicfile

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestACommitNeverShowsNewFilesBesideOld(t *testing.T) {
	defer func() { rename = os.Rename }()
	for held, want := range map[string]string{"": "new new new new", "turns.csv": "old old old", "states.csv": "old old old"} {
		folder := t.TempDir()
		names := []string{"turns.csv", "states.csv", "moments.csv", "codes.csv"}
		contents := func() (all string) {
			for _, name := range names {
				if data, err := os.ReadFile(filepath.Join(folder, name)); err == nil {
					all += " " + string(data)
				}
			}
			return strings.TrimSpace(all)
		}
		var files []*File
		for i, name := range names {
			if i < 3 {
				os.WriteFile(filepath.Join(folder, name), []byte("old"), 0o600)
			}
			f, err := Create(filepath.Join(folder, name))
			if err != nil {
				t.Fatal(err)
			}
			f.WriteString("new")
			files = append(files, f)
		}
		rename = func(from, to string) error {
			if now := contents(); strings.Contains(now, "old") && strings.Contains(now, "new") {
				t.Errorf("a kill would leave %s", now)
			}
			if filepath.Base(from) == held || filepath.Base(to) == held {
				return fs.ErrPermission
			}
			return os.Rename(from, to)
		}
		if err := Commit(files...); (err == nil) != (held == "") || contents() != want || parts(folder) != nil {
			t.Errorf("with %q held open: %v, and the files are %s, beside %q", held, err, contents(), parts(folder))
		}
	}
}
