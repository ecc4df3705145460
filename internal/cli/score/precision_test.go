package score

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
)

func TestASavedScorerSaysWhenItCannotHaveItsOwnPrecision(t *testing.T) {
	devicetest.NeedInt8(t)
	devicetest.XLA(t, device.F32)
	answers, model := filepath.Join(t.TempDir(), "answers.csv"), filepath.Join(t.TempDir(), "scorer.mt")
	if err := os.WriteFile(answers, []byte("text,score\nThe air cools.,1\nIt is wet.,0\nThe gas cools.,1\nIt leaks.,0\nCold air drips.,1\nA can is wet.,0\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	stderr := func(args ...string) string {
		var said strings.Builder
		console := cli.NewConsole(io.Discard, &said)
		if cli.Execute(t.Context(), console, Command(console), append(args, answers)) != 0 {
			t.Fatal(said.String())
		}
		return said.String()
	}
	stderr("fit", "--backend=cpu", "--encoder=../../nn/trainable/testdata/tinybert", "--encoder-precision=int8", "--out", model)
	for backend, warned := range map[string]bool{device.CPU: false, device.XLA: true} {
		if said := stderr("predict", "--backend", backend, "--model", model); strings.Contains(said, "learned in int8") != warned {
			t.Errorf("on %s it says %q", backend, said)
		}
	}
}
