//go:build unix

// Package e2e tests the released program as a user runs it.
package e2e

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
	"github.com/mechtrace/mechtrace/internal/testing/shipped"
	"github.com/mechtrace/mechtrace/internal/testing/synthetic"
	"github.com/mechtrace/mechtrace/pipeline"
)

func TestMain(m *testing.M) {
	defer shipped.Remove()
	os.Setenv("MECHTRACE_NAME_MODEL", "none") // which is slow to load, and has tests of its own
	m.Run()
}

func slow(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func command(t *testing.T, name string, args ...string) *exec.Cmd {
	return exec.Command(shipped.Program(t), append([]string{name}, args...)...)
}

// succeed runs a command and returns its results.
func succeed(t *testing.T, c *exec.Cmd) []byte {
	t.Helper()
	var messages bytes.Buffer
	c.Stderr = &messages
	results, err := c.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s", c.Args, err, &messages)
	}
	return results
}

func reportOf(t *testing.T, train *exec.Cmd) (report pipeline.TrainReport) {
	t.Helper()
	check(t, json.Unmarshal(succeed(t, train), &report))
	return report
}

func contentOf(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

// madeUp returns train's arguments for made-up conversations with given vectors.
func madeUp(t *testing.T, turns int) []string {
	t.Helper()
	data, vectors, err := synthetic.Corpus{Turns: turns, MeanLength: 100, Dim: 16, FileTurns: 1000}.Write(t.TempDir())
	check(t, err)
	return []string{data, "--embeddings", vectors, "--json"}
}

func TestScripts(t *testing.T) {
	devicetest.XLA(t, device.F32)
	plugin := device.Survey(device.Options{})[1].Plugin
	bin := filepath.Dir(shipped.Program(t))
	testscript.Run(t, testscript.Params{
		Dir: "testdata", RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", bin+string(filepath.ListSeparator)+env.Getenv("PATH"))
			env.Setenv("PLUGIN", plugin)
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("HF_HUB_OFFLINE", "1")
			env.Setenv("MECHTRACE_NAME_MODEL", "none")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "makeup": makeUp},
	})
}

// exits is `exits CODE COMMAND...`. A failure must also be free of stack traces and control codes.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if failure, ok := ts.Exec(args[1], args[2:]...).(*exec.ExitError); ok {
		code = failure.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
	if messages := []byte(ts.ReadFile("stderr")); bytes.Contains(messages, []byte("goroutine ")) || bytes.ContainsAny(messages, "\x1b\r") {
		ts.Fatalf("a stack trace or a control code reached the user")
	}
}

// makeUp is `makeup DIR SEED`, and writes DIR/data and DIR/vectors.npy.
func makeUp(ts *testscript.TestScript, _ bool, args []string) {
	seed, err := strconv.ParseUint(args[1], 10, 64)
	ts.Check(err)
	_, _, err = synthetic.Corpus{Turns: 600, MeanLength: 100, Dim: 8, FileTurns: 200, Seed: seed}.Write(ts.MkAbs(args[0]))
	ts.Check(err)
}
