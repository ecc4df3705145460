// Package ours recognises the files that mechtrace writes, by their content, so that they are not read as the
// user's data, and so that nothing of the user's is taken for an earlier result and replaced.
package ours

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/table"
)

// Some kinds of file, by their usual names.
const (
	Turns  = "turns.csv"
	Scores = "scores.csv"
	Model  = "model.mt"
	Scorer = "scorer.mt"
)

// telltales has a line for each table of results: its name, and columns that no user's table has together.
// It is generated from the lists of outputs, which this package is too low to import.
//
//go:embed telltales.txt
var telltales string

type telltale struct{ name, columns string }

var tables = func() (list []telltale) {
	for line := range strings.Lines(telltales) {
		if name, columns, _ := strings.Cut(line, " "); name != "#" {
			list = append(list, telltale{name, columns})
		}
	}
	return list
}()

var bundles = map[string]string{Model: "model", Scorer: "scorer", "run.mt": "scoring run"}

// Table returns the usual name of the table of results that has this header, or "" if it is not one. Of two that
// match, it is the first, and [Turns] comes first of all.
func Table(header []string) string {
	for _, t := range tables {
		if hasAll(header, t.columns) {
			return t.name
		}
	}
	return ""
}

func hasAll(header []string, columns string) bool {
	for column := range strings.FieldsSeq(columns) {
		if !slices.Contains(header, column) {
			return false
		}
	}
	return true
}

// Replaceable reports whether nothing of the user's is lost by writing, at path, the kind of file whose usual name is
// kind. Kinds that bear no mark of ours, such as pictures, are judged by their extension.
func Replaceable(path, kind string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return true // or writing it will fail, and say why
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 64<<10))
	for _, t := range tables {
		if t.name == kind {
			header, _, _ := bytes.Cut(head, []byte{'\n'})
			found, err := table.Open(table.Bytes(header), table.Options{})
			return err == nil && hasAll(found[0].Header, t.columns)
		}
	}
	switch filepath.Ext(kind) {
	case ".mt":
		if _, format, found := bytes.Cut(head[:min(len(head), 128)], []byte(`{"format":"mechtrace `)); found {
			return bytes.HasPrefix(format, []byte(bundles[kind]+`"`))
		}
	case ".docx", ".qdpx":
		return isUntouchedArchive(path)
	case ".eaf":
		return isUntouchedXML(head)
	case ".json":
		return isResultJSON(io.MultiReader(bytes.NewReader(head), file))
	case ".html":
		return IsPage(head)
	}
	return filepath.Ext(path) == filepath.Ext(kind)
}

func isResultJSON(r io.Reader) bool {
	var keys map[string]json.RawMessage
	if json.NewDecoder(io.LimitReader(r, 256<<20)).Decode(&keys) != nil || keys["version"] == nil {
		return false
	}
	return slices.ContainsFunc([]string{"h1", "items", "variants", "backend", "kappa"}, func(key string) bool { return keys[key] != nil })
}

// IsStdout reports whether a file is the one that a shell's ">" has just opened for this process's results.
func IsStdout(file os.FileInfo) bool {
	stdout, err := os.Stdout.Stat()
	return err == nil && stdout.Mode().IsRegular() && os.SameFile(file, stdout)
}
