// Package shipped gives tests the program as it is released.
package shipped

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
)

var folder string

var program = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("MECHTRACE_TEST_PROGRAM"); path != "" {
		return filepath.Abs(path)
	}
	var err error
	if folder, err = os.MkdirTemp("", "mechtrace-shipped-"); err != nil {
		return "", err
	}
	if err := Build(folder, "./cmd/mechtrace"); err != nil {
		return "", err
	}
	return exec.LookPath(filepath.Join(folder, "mechtrace")) // which adds Windows' .exe
})

// Program is the path of mechtrace, built once for a package's tests. MECHTRACE_TEST_PROGRAM names one to test in its place, such as an archive's.
func Program(t testing.TB) string {
	t.Helper()
	path, err := program()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Remove deletes what Program built. TestMain defers it.
func Remove() { os.RemoveAll(folder) }

// Build runs go build in the module's folder with the release's flags for the linker, and puts the programs in a folder.
func Build(into string, args ...string) error {
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return err
	}
	root := filepath.Dir(strings.TrimSpace(string(module)))
	release, err := os.ReadFile(filepath.Join(root, ".goreleaser.yaml"))
	if err != nil {
		return err
	}
	found := regexp.MustCompile(`ldflags: &ldflags\s+- (.*)\{\{ \.Version \}\}`).FindSubmatch(release)
	if found == nil {
		return errors.New(".goreleaser.yaml has no ldflags that end with the version")
	}
	build := exec.Command("go", append([]string{"build", "-ldflags", string(found[1]) + "0.0.0-test", "-o", into}, args...)...)
	build.Dir = root
	if text, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, text)
	}
	return nil
}
