package output

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/internal/files/ours"
	"github.com/mechtrace/mechtrace/internal/metrics"
	"github.com/mechtrace/mechtrace/internal/output/exports"
	"github.com/mechtrace/mechtrace/internal/output/tables"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
	"github.com/mechtrace/mechtrace/pipeline"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// analysed returns two conversations' items, of which only the second has an attribute.
func analysed(t *testing.T) (options Options, items []Item) {
	data, dataErr := pipeline.Example()
	model, err := pipeline.Reasons()
	check(t, cmp.Or(dataErr, err))
	data.Conversations = data.Conversations[:2]
	data.Conversations[1].Attributes = map[string]string{"week": "2"}
	analyzer, err := pipeline.NewAnalyzer(t.Context(), devicetest.CPU(t), model, pipeline.AnalyzeOptions{})
	check(t, err)
	defer analyzer.Close()
	check(t, analyzer.Each(t.Context(), data, func(r *pipeline.Result) error {
		items = append(items, Item{Result: r, Starred: []exports.Excerpt{{First: 1, Last: 2}}, Memos: []tables.Memo{{Turn: 1, Codes: 1, Text: "unsure"}}})
		return nil
	}))
	record := func(w io.Writer, method string) error {
		_, err := io.WriteString(w, `{"version": "", "backend": ""}`)
		return err
	}
	return Options{Model: model, Labels: model.Codebook(), Window: 10, Top: 2, Plots: "svg", Record: record, Agreement: &metrics.Agreement{}}, items
}

func run(options Options, items []Item, to Destination, outputs ...*Output) (err error) {
	a := New(options)
	for _, o := range outputs {
		err = cmp.Or(err, a.Open(o, to))
	}
	for _, item := range items {
		err = cmp.Or(err, a.Add(item))
	}
	return cmp.Or(err, a.Close(Review{}))
}

func TestTheCommandAndTheAppWriteTheSameFiles(t *testing.T) {
	options, items := analysed(t)
	root := t.TempDir()
	folder, all := NewFolder(root), ForAnalyze(Choice{Export: []string{"docx", "qdpx", "eaf"}, Plots: true, By: true})
	defer folder.Discard()
	check(t, run(options, items, folder, all...))
	check(t, folder.Commit())
	options.OwnColumns = []string{"week"}
	for _, o := range all {
		names := o.Existing(root)
		if len(names) == 0 || !ours.Replaceable(filepath.Join(root, names[0]), filepath.Base(names[0])) {
			t.Fatalf("%s: found %q, which a second run must be free to replace", o.Name, names)
		}
		if o.InApp {
			var download bytes.Buffer
			check(t, run(options, items, Stream(&download), o))
			if written, _ := os.ReadFile(filepath.Join(root, o.Name)); !bytes.Equal(written, download.Bytes()) {
				t.Errorf("%s differs", o.Name)
			}
		}
	}
}

func TestADownloadNeedsOnlyWhatItSaysItReads(t *testing.T) {
	options, items := analysed(t)
	options.OwnColumns = []string{"week"}
	for _, name := range Downloads() {
		o := Download(name)
		var whole, least bytes.Buffer
		given := items
		if o.OfOne {
			given = items[:1]
		}
		if check(t, run(options, given, Stream(&whole), o)); whole.Len() == 0 || o.ContentType() == "" {
			t.Errorf("%s has %d bytes, of the type %q", name, whole.Len(), o.ContentType())
		}
		if o.Columns != nil {
			rows, err := csv.NewReader(bytes.NewReader(whole.Bytes())).ReadAll() // which holds every row to the header's width
			check(t, err)
			if listed := slices.DeleteFunc(rows[0], func(column string) bool { return o.More != "" && !slices.Contains(o.Header(), column) }); !slices.Equal(listed, o.Header()) {
				t.Errorf("%s has the columns %q", name, listed)
			}
		}
		var cut []Item
		for _, item := range given {
			switch o.Reads {
			case Signals:
				cut = append(cut, Item{Result: &pipeline.Result{Conversation: item.Conversation, Signal: item.Signal, Evidence: item.Evidence, Codes: item.Codes}})
			case Conversation, Memos:
				cut = append(cut, Item{Result: &pipeline.Result{Conversation: item.Conversation}, Memos: item.Memos})
			}
		}
		if cut != nil || o.Reads == Agreement {
			if check(t, run(options, cut, Stream(&least), o)); !bytes.Equal(whole.Bytes(), least.Bytes()) {
				t.Errorf("%s reads more than it says", name)
			}
		}
	}
}

func TestAStreamRefusesToLeaveRowsWiderThanTheirHeader(t *testing.T) {
	options, items := analysed(t)
	if err := run(options, items, Stream(io.Discard), Turns); err == nil || !strings.Contains(err.Error(), "columns changed") {
		t.Errorf("got %v", err)
	}
}

func TestADiscardedFolderLeavesNothing(t *testing.T) {
	options, items := analysed(t)
	top := filepath.Join(t.TempDir(), "new")
	folder := NewFolder(filepath.Join(top, "results"))
	check(t, run(options, items, folder, Turns, elanFiles))
	folder.Discard()
	if left, err := os.ReadDir(top); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("it left %v", left)
	}
}
