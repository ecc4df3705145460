//go:build unix

package e2e

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mechtrace/mechtrace/internal/testing/shipped"
)

// running is a command in the background.
type running struct {
	*exec.Cmd
	messages bytes.Buffer
	ended    chan struct{}
}

// startUntil starts a command, and returns once a file matches the pattern.
func startUntil(t *testing.T, c *exec.Cmd, pattern string) *running {
	t.Helper()
	r := &running{Cmd: c, ended: make(chan struct{})}
	c.Stderr = &r.messages
	check(t, c.Start())
	t.Cleanup(func() { c.Process.Signal(syscall.SIGTERM) })
	go func() {
		c.Wait()
		close(r.ended)
	}()
	for {
		if found, _ := filepath.Glob(pattern); found != nil {
			return r
		}
		select {
		case <-r.ended:
			t.Fatalf("the command ended before %s was there:\n%s", pattern, &r.messages)
		case <-time.After(time.Millisecond):
		}
	}
}

// wantFailure waits for the command to fail, saying something.
func (r *running) wantFailure(t *testing.T, message string) {
	t.Helper()
	select {
	case <-r.ended:
	case <-time.After(3 * time.Minute):
		t.Fatal("the command hangs")
	}
	if r.ProcessState.Success() || !strings.Contains(r.messages.String(), message) {
		t.Fatalf("the command ended with %v, and should have failed with %q:\n%s", r.ProcessState, message, &r.messages)
	}
}

// manyRounds leaves a run plenty to do after the step at which it is stopped.
var manyRounds = []string{"--rounds", "100", "--keep", "last", "--backend", "cpu"}

// littleMemory leaves the turns 1MiB.
const littleMemory = "321MiB"

// A round's file stays for two rounds only, so these match any from the tenth, or the fortieth, on.
const (
	roundTen   = "round-0000[1-9]?.mtc"
	roundForty = "round-0000[4-9]?.mtc"
)

func TestAKilledRunGoesOnToTheSameModel(t *testing.T) {
	slow(t)
	t.Parallel()
	args := slices.Concat(madeUp(t, 2000), manyRounds, []string{"--memory", littleMemory})
	whole := filepath.Join(t.TempDir(), "whole.mt")
	want := reportOf(t, command(t, "train", append(args, "--out", whole)...))
	for _, c := range []struct {
		after  string
		signal syscall.Signal
		says   string
	}{
		{"run.mtc", syscall.SIGKILL, ""}, {"vectors.mtc", syscall.SIGKILL, ""}, {"classifier.mtc", syscall.SIGKILL, ""},
		{roundTen, syscall.SIGKILL, ""}, {roundForty, syscall.SIGKILL, ""},
		{roundTen, syscall.SIGTERM, "the same command goes on"}, {"vectors.mtc", syscall.SIGINT, "the same command goes on"},
	} {
		t.Run(c.signal.String()+" after "+c.after, func(t *testing.T) {
			t.Parallel()
			folder := t.TempDir()
			model := filepath.Join(folder, "model.mt")
			args := slices.Concat(args, []string{"--checkpoint", folder, "--out", model})
			r := startUntil(t, command(t, "train", args...), filepath.Join(folder, "rank-0", c.after))
			check(t, r.Process.Signal(c.signal))
			r.wantFailure(t, c.says)
			if _, err := os.Stat(model); err == nil {
				t.Error("a stopped run left a model")
			}
			got := reportOf(t, command(t, "train", args...))
			wantELBOs(t, got.ELBO, want.ELBO, 0)
			if !bytes.Equal(contentOf(t, model), contentOf(t, whole)) {
				t.Error("the models differ")
			}
			if c.after != "run.mtc" && got.ResumedAfter == "" {
				t.Error("the run began again from nothing")
			}
		})
	}
}

// A limit on the size of files makes writes fail partway, as a full disk does.
func TestAFailedWriteLeavesTheCheckpointAndTheOldModel(t *testing.T) {
	slow(t)
	t.Parallel()
	folder := t.TempDir()
	model := filepath.Join(folder, "model.mt")
	args := slices.Concat(madeUp(t, 2000), manyRounds, []string{"--feedback", "human", "--out", model})
	want, old := reportOf(t, command(t, "train", args...)), contentOf(t, model)
	saving := append(slices.Clone(args), "--checkpoint", folder)
	r := startUntil(t, command(t, "train", saving...), filepath.Join(folder, "rank-0", roundTen))
	check(t, r.Process.Kill())
	r.wantFailure(t, "")
	for _, args := range [][]string{saving, args} {
		limited := exec.Command("sh", slices.Concat([]string{"-c", `ulimit -f 4; exec "$@"`, "sh", shipped.Program(t), "train"}, args)...)
		if messages, err := limited.CombinedOutput(); err == nil || !bytes.Contains(messages, []byte("cannot write "+folder)) {
			t.Errorf("got %v: %s", err, messages)
		}
	}
	if !bytes.Equal(contentOf(t, model), old) {
		t.Error("the old model was harmed")
	}
	got := reportOf(t, command(t, "train", saving...))
	if wantELBOs(t, got.ELBO, want.ELBO, 0); !strings.HasPrefix(got.ResumedAfter, "round") {
		t.Errorf("went on after %q", got.ResumedAfter)
	}
}

func TestAnInterruptedAnalysisLeavesNothing(t *testing.T) {
	slow(t)
	t.Parallel()
	out := filepath.Join(t.TempDir(), "results")
	r := startUntil(t, command(t, "analyze", madeUp(t, 200_000)[0], "--backend", "cpu", "--model", "reasons", "--out", out), filepath.Join(out, ".*"))
	check(t, r.Process.Signal(os.Interrupt))
	r.wantFailure(t, "stopped")
	if _, err := os.Stat(out); err == nil {
		t.Error("the folder of results is there")
	}
}
