package analyze

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/cli/train"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"analyze": func() { cli.Standalone(Command) }, "train": func() { cli.Standalone(train.Command) }})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", Setup: func(env *testscript.Env) error {
		env.Setenv("HOME", env.WorkDir)
		env.Setenv("HF_HUB_OFFLINE", "1")
		env.Setenv("MECHTRACE_NAME_MODEL", "none")
		return nil
	}})
}

// stopOnceDrawn is cancelled, as by SIGTERM, from the moment that a folder holds a plot.
type stopOnceDrawn struct {
	context.Context
	cancel func()
	folder string
	drawn  chan int // takes the number of plots when the run first sees that
}

func (s stopOnceDrawn) Err() error {
	if plots, _ := os.ReadDir(s.folder); len(plots) > 0 && s.Context.Err() == nil {
		s.cancel()
		s.drawn <- len(plots)
	}
	return s.Context.Err()
}

func TestPlotsStopWhenTheRunIsCancelled(t *testing.T) {
	folder := t.TempDir()
	data, out := filepath.Join(folder, "talk.csv"), filepath.Join(folder, "out")
	const talk = "conversation,speaker,text\na,Al,Why?\na,Bo,It melts.\nb,Al,How?\nb,Bo,By heat.\nc,Al,When?\nc,Bo,Now.\n"
	if err := os.WriteFile(data, []byte(talk), 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stop := stopOnceDrawn{ctx, cancel, filepath.Join(out, "plots"), make(chan int, 64)}
	cmd := Command(cli.NewConsole(io.Discard, io.Discard))
	cmd.SetArgs([]string{data, "--backend", "cpu", "--model", "reasons", "--plots", "png", "--out", out})
	cmd.SilenceErrors, cmd.SilenceUsage = true, true
	if err := cmd.ExecuteContext(stop); !errors.Is(err, context.Canceled) {
		t.Fatalf("the run went on, and gave %v", err)
	}
	if drawn := <-stop.drawn; drawn != 1 {
		t.Errorf("it drew %d plots, and was to stop after the first", drawn)
	}
	if left, err := os.ReadDir(out); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("it left %v", left)
	}
}
