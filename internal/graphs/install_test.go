//go:build cgo && !noxla

package graphs

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestADownloadReplacesAnEarlierPluginOnlyIfItSucceeds(t *testing.T) {
	for want, failure := range map[string]error{"new": nil, "": errors.New("no network")} {
		earlier := touchAll(t, t.TempDir(), "plugin.so")
		err := replace(earlier, func() error {
			if exists(earlier[0]) {
				t.Error("the installer would take the earlier file for its own")
			}
			return errors.Join(os.WriteFile(earlier[0], []byte("new"), 0o600), failure)
		})
		got, missing := os.ReadFile(earlier[0])
		if files, _ := filepath.Glob(earlier[0] + "*"); string(got) != want || missing != nil || len(files) != 1 || (err == nil) != (failure == nil) {
			t.Errorf("got %q in %v, and %v; want %q", got, files, err, want)
		}
	}
}

func TestTheCUDAPluginThatIsInstalledIsTheOneTested(t *testing.T) {
	script, err := os.ReadFile("../../scripts/cuda-compile")
	if want := "-pjrt==" + testedJAX + " "; err != nil || !strings.Contains(string(script), want) {
		t.Errorf("scripts/cuda-compile does not ask for %q: %v", want, err)
	}
}
