package score

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mechtrace/mechtrace/internal/cli"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"score": func() { cli.Standalone(Command) }})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", Setup: func(env *testscript.Env) error {
		encoder, err := filepath.Abs("../../../internal/nn/trainable/testdata/tinybert")
		env.Setenv("BERT", encoder)
		env.Setenv("HF_HUB_OFFLINE", "1")
		return err
	}})
}
