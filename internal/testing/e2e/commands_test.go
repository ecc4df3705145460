//go:build unix

package e2e

import (
	"bufio"
	"bytes"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/mechtrace/mechtrace/internal/testing/shipped"
)

func TestTheReleaseKnowsItsVersion(t *testing.T) {
	if version := succeed(t, command(t, "--version")); !regexp.MustCompile(`^mechtrace v\d+\.\d+\.\d+(-test|-dev\.\w+|-[a-z]+\.?\d*)? \(`).Match(version) {
		t.Errorf("the linker's flags in .goreleaser.yaml did not set the version: %s", version)
	}
}

func TestEachCommandAlsoWorksAsAProgramOfItsOwn(t *testing.T) {
	slow(t)
	t.Parallel()
	bin, data := t.TempDir(), madeUp(t, 300)[:3]
	check(t, shipped.Build(bin, "./cmd/train", "./cmd/analyze", "./cmd/score", "./cmd/serve"))
	alone := func(t *testing.T, name string, args ...string) *exec.Cmd {
		return exec.CommandContext(t.Context(), filepath.Join(bin, name), args...)
	}

	var turns [2][]byte
	for i, start := range []func(*testing.T, string, ...string) *exec.Cmd{command, alone} {
		out := t.TempDir()
		model := filepath.Join(out, "model.mt")
		succeed(t, start(t, "train", append(data[:3:3], "--backend", "cpu", "--out", model)...))
		succeed(t, start(t, "analyze", append(data[:3:3], "--backend", "cpu", "--model", model, "--out", out)...))
		turns[i] = contentOf(t, filepath.Join(out, "turns.csv"))
	}
	if !bytes.Equal(turns[0], turns[1]) {
		t.Error("train and analyze give other results than mechtrace does")
	}

	if help := succeed(t, alone(t, "score", "cv", "--help")); !bytes.Contains(help, []byte("--folds")) {
		t.Errorf("score cv --help says: %s", help)
	}

	serve := alone(t, "serve", "--backend", "cpu", "--addr", "127.0.0.1:0", "--workspace", t.TempDir())
	said, err := serve.StdoutPipe()
	check(t, err)
	check(t, serve.Start())
	t.Cleanup(func() { serve.Wait() })
	line, err := bufio.NewReader(said).ReadString('\n')
	check(t, err)
	response, err := http.Get(regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(line) + "/healthz")
	check(t, err)
	if response.Body.Close(); response.StatusCode != http.StatusOK {
		t.Errorf("serve answered %s", response.Status)
	}
}
