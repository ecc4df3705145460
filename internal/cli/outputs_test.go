package cli

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/internal/files/bundle"
)

func TestOnlyAnEarlierResultIsReplaced(t *testing.T) {
	t.Chdir(t.TempDir())
	stored := func(kind string) string {
		var data bytes.Buffer
		if err := (bundle.Format{Kind: kind, Version: 1}).Write(&data, 0, bundle.Arrays{}); err != nil {
			t.Fatal(err)
		}
		return data.String()
	}
	for name, content := range map[string]string{
		"empty": "", "model": stored("model"), "cut": stored("model")[:90], "scorer.mt": stored("scorer"), "x.npy": "\x93NUMPY",
		"talk.csv": "speaker,text\nA,x\n", "turns.csv": "speaker,text,p_evidence,p_group\n", "excel.csv": "\ufeffp_evidence;p_group\r\n",
		"ours.json": `{"items": [], "version": 1}`, "package.json": `{"version": "1.0"}`, "notes.html": "<!doctype html><p>Mine",
	} {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Link("turns.csv", "link.csv"); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ kind, args, want string }{
		{"model.mt", "--out new", ""}, {"model.mt", "--out empty", ""}, {"model.mt", "--out model", ""}, {"model.mt", "--out cut", ""},
		{"model.mt", "--out talk.csv", "is not a model"}, {"model.mt", "--out scorer.mt", "is not a model"}, {"scorer.mt", "--out model", "is not a scorer"},
		{"turns.csv", "--out turns.csv", ""}, {"turns.csv", "--out excel.csv", ""}, {"turns.csv", "--out talk.csv", "left alone"},
		{"scores.csv", "--out turns.csv", "left alone"}, {"report.html", "--out notes.html", "left alone"},
		{"turns.csv", "--out turns.csv link.csv", "is an input"}, {"turns.csv", "--out turns.csv --test talk.csv --test ./turns.csv", "is an input"},
		{"vectors.npy", "--out x.npy", ""}, {"vectors.npy", "--out x.npy --vectors x.npy", "is an input"}, {"vectors.npy", "--out talk.csv", "left alone"},
		{"turns.csv", "--metrics ours.json", ""}, {"turns.csv", "--metrics package.json", "another --metrics"},
		{"turns.csv", "--out new --metrics " + filepath.Join("a", "..", "new"), "--out and --metrics both name"},
	} {
		flags := NewFlags("")
		out, metrics := flags.String("out", "", ""), flags.String("metrics", "", "")
		flags.String("vectors", "", "")
		flags.StringArray("test", nil, "")
		if err := flags.Parse(strings.Fields(c.args)); err != nil {
			t.Fatal(err)
		}
		err := PrepareOutputs(NewConsole(io.Discard, io.Discard), flags, Output{"out", *out, c.kind}, Output{"metrics", *metrics, "metrics.json"})
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s as %s: got %v, want %q", c.args, c.kind, err, c.want)
		}
	}
}

func TestResultsCannotSteerATerminal(t *testing.T) {
	var shown bytes.Buffer
	out := printable(&shown)
	for _, b := range []byte("Zoë\x1b[2J\u009b\a\t李\n") {
		out.Write([]byte{b})
	}
	if want := "Zoë\ufffd[2J\ufffd\ufffd\t李\n"; shown.String() != want {
		t.Errorf("got %q, want %q", &shown, want)
	}
}
