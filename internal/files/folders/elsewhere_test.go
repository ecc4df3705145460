package folders

import (
	"os"
	"path/filepath"
	"testing"
)

func TestSyncedFoldersAreSeen(t *testing.T) {
	home, err := filepath.EvalSymlinks(t.TempDir())
	for _, folder := range []string{"Dropbox (Lab)", "shared/.stfolder", ".dropbox", "Library/Mobile Documents/com~apple~CloudDocs/Documents"} {
		if err == nil {
			err = os.MkdirAll(filepath.Join(home, folder), 0o700)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	cases := map[string]string{
		"study": "", "Desktop/study": "", "Dropboxes/study": "", "Boxing/study": "",
		"Dropbox (Lab)/a/study": "Dropbox (Lab)", "OneDrive - State University/study": "OneDrive - State University", "shared/study": "shared",
		"Documents/study": "Documents", "Library/CloudStorage/GoogleDrive-ann/study": "Library/CloudStorage",
	}
	if os.Symlink(filepath.Join(home, "shared"), filepath.Join(home, "link")) == nil { // Windows lets few users make one.
		cases["link/../link/study"] = "link"
		os.Symlink(filepath.Join(home, "Dropbox (Lab)"), filepath.Join(home, "lab"))
		cases["lab/study"] = "Dropbox (Lab)"
	}
	for dir, want := range cases {
		if want != "" {
			want = filepath.Join(home, want)
		}
		if got := SyncedAbove(filepath.Join(home, dir)); got != want {
			t.Errorf("%s: got %q, want %q", dir, got, want)
		}
	}
}
