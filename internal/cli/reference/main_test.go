package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/internal/files/ours"
	"github.com/mechtrace/mechtrace/internal/output/tables"
)

func TestNothingGeneratedIsStale(t *testing.T) {
	files, err := generate()
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range files {
		if got, err := os.ReadFile(filepath.Join(root, name)); err != nil || strings.ReplaceAll(string(got), "\r\n", "\n") != want {
			t.Errorf("%s is stale; run `%s`", name, command)
		}
	}
}

func TestEveryTableOfResultsIsKnownByItsHeader(t *testing.T) {
	for _, s := range sections() {
		for _, e := range s.entries {
			isData := e.Name == "labels.csv" || e.Name == "memos.csv" // which are read back, or are the user's own words
			if filepath.Ext(e.Name) == ".csv" && (ours.Table(e.Header()) == "") != isData {
				t.Errorf("%s is taken for %q", e.Name, ours.Table(e.Header()))
			}
			if (ours.Table(e.Header()) == ours.Turns) != (e.Name == ours.Turns) {
				t.Errorf("%s and %s are confused", e.Name, ours.Turns)
			}
			for column := range strings.FieldsSeq(e.Telltale) {
				if !slices.Contains(e.Header(), column) {
					t.Errorf("%s has no column %s", e.Name, column)
				}
			}
		}
	}
	if name := ours.Table(tables.PreviewLayout.Header()); name != "" {
		t.Errorf("a transcript is taken for %s", name)
	}
}
