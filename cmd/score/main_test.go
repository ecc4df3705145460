package main

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"score": main}) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", Setup: func(env *testscript.Env) error {
		encoder, err := filepath.Abs("../../internal/scorenet/testdata/tinybert")
		env.Setenv("BERT", encoder)
		env.Setenv("HF_HUB_OFFLINE", "1")
		return err
	}})
}
