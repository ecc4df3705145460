// Package ours recognises the files that mechtrace writes, by their content, so that they are not read as the
// user's data, and so that nothing of the user's is taken for an earlier result and replaced.
package ours

import (
	"bytes"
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

// tables gives columns that each table of results has, and that no user's table has together. The narrower of two
// that overlap comes first.
var tables = []struct{ name, columns string }{
	{Turns, "p_evidence p_group"},
	{"states.csv", "conversation turn speaker S0 S1 T0 T1"},
	{"moments.csv", "conversation rank first_turn last_turn score"},
	{"codes.csv", "conversation dimension code probability predicted"},
	{"disagreements.csv", "conversation turn first_row speaker text dimension"},
	{"episodes.csv", "conversation episode first_turn last_turn score"},
	{"conversations.csv", "conversation student_turns teacher_word_share evidence_rate"},
	{"speakers.csv", "conversation speaker role turns words evidence_rate"},
	{"prevalence.csv", "code labelled estimate low high method"},
	{"comparisons.csv", "by code kind from to difference clear"},
	{"h1.csv", "start model member state r undefined"},
	{"h2.csv h3.csv", "start model who evidence_count evidence_mean"},
	{"elbo.csv", "start model round elbo kept"},
	{"classifier-loss.csv", "rate seed step loss kept"},
	{"predictions.csv", "fold prediction rounded tfidf"},
	{"answers.csv", "prediction rounded moved_salient moved_random"},
	{Scores, "item id prediction rounded note text"},
	{"words.csv", "position word weight salient seen rare"},
	{"outcomes.csv", "item outcome answers share"},
	{"tags.csv", "map item id outcome model keywords_captured"},
	{"tallies.csv", "item model outcome maps tagged"},
}

var bundles = map[string]string{Model: "model", Scorer: "scorer", "run.mt": "scoring run"}

// Table returns the usual name of the table of results that has this header, or "" if it is not one.
func Table(header []string) string {
	for _, t := range tables {
		if hasAll(header, t.columns) {
			return strings.Fields(t.name)[0]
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
		if slices.Contains(strings.Fields(t.name), kind) {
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
		return bytes.Contains(head[:min(len(head), 200)], []byte(`<meta http-equiv="Content-Security-Policy" content="default-src `))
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
