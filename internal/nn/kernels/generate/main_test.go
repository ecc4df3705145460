package main

import (
	"bytes"
	"os"
	"testing"
)

func TestTheAssemblyIsUpToDate(t *testing.T) {
	files, err := generate()
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range files {
		got, err := os.ReadFile("../" + name)
		if err != nil || !bytes.Equal(bytes.ReplaceAll(got, []byte("\r"), nil), want) {
			t.Errorf("%s is stale (%v); run go generate ./internal/nn/kernels", name, err)
		}
	}
}
