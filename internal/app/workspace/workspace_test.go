package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/transcript"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func opened(t *testing.T, dir string) *Workspace {
	t.Helper()
	w, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { w.Close() })
	return w
}

// talk is a conversation in which every text, speaker and name holds the word.
func talk(word string, turns int) transcript.Conversation {
	c := transcript.Conversation{Name: word + " lesson", File: word + ".csv", Speakers: []string{"Zoë " + word, "O'Neil; DROP TABLE turns"}}
	for t := range turns {
		c.Turns = append(c.Turns, transcript.Turn{
			Speaker: t % 2, Text: strings.Repeat(word+" ", 1+t*t%700), Label: t%3 - 1, Start: float64(t) / 2, End: math.NaN(),
		})
	}
	return c
}

func add(w *Workspace, c transcript.Conversation) Added {
	return must(w.Add([]Incoming{{c, Fingerprint(c), make([]bool, len(c.Turns)), false}}, Reading{File: c.File, Format: "csv"}, Replacing{}))[0]
}

func TestAConversationComesBackAsItWent(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "odd ?#% name")
	w := opened(t, dir)
	c := talk("pump", 3)
	c.Turns[1].Text = "a\x00b"
	c.Vectors, c.Silence = [][]float32{{1, 2}, {3, 4}, {5, 6}}, []float32{0, -1}
	id := add(w, c).ID
	if err := errors.Join(w.SetLabel(id, 0, 7), w.SetLabel(id, 1, transcript.Unlabelled), w.Close()); err != nil {
		t.Fatal(err)
	}
	c.Turns[0].Label, c.Turns[1].Label = 7, transcript.Unlabelled
	if got := must(opened(t, dir).Conversation(id)); fmt.Sprint(got) != fmt.Sprint(c) {
		t.Errorf("got %v\nwant %v", got, c)
	}
	if mode := must(os.Stat(filepath.Join(dir, databaseName))).Mode(); mode&0o077 != 0 && runtime.GOOS != "windows" {
		t.Errorf("others can read the database: %v", mode)
	}
}

func TestAddingAgainKeepsOneCopyAndItsLabels(t *testing.T) {
	w := opened(t, t.TempDir())
	c := talk("pump", 3)
	first := add(w, c)
	c.Turns[0].Label, c.Turns[1].Label = 4, 5
	if got, want := add(w, c), (Added{ID: first.ID, Name: c.Name, Existing: true, NewLabels: 1, Disagreed: 1}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if got := must(w.Turn(first.ID, 1)).Label; got != 0 {
		t.Errorf("the file overwrote a label with %d", got)
	}
	if other := add(w, talk("pump", 4)); other.Existing || other.Name != "pump lesson (2)" {
		t.Errorf("another conversation of the same name: %+v", other)
	}
	if err := w.SetLabel(first.ID, 3, 1); !errors.Is(err, ErrNotFound) {
		t.Errorf("labelling a turn past the end: %v", err)
	}
}

func folderHolds(t *testing.T, dir, word string) (found bool) {
	t.Helper()
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			found = found || bytes.Contains(must(os.ReadFile(path)), []byte(word))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestDeleteLeavesNoTraceWhileStillOpen(t *testing.T) {
	dir := t.TempDir()
	w := opened(t, dir)
	add(w, talk("before", 60))
	id := add(w, talk("secret", 200)).ID
	kept := add(w, talk("after", 60)).ID
	model := must(w.Save(Model, "m", Details{}, bytes.Repeat([]byte("weights"), 9000)))
	os.Mkdir(w.VectorDir(), 0o700)
	os.WriteFile(filepath.Join(w.VectorDir(), "cached"), []byte("secret"), 0o600)
	if !folderHolds(t, dir, "secret") || !folderHolds(t, dir, "weights") {
		t.Fatal("the search cannot see what is stored")
	}
	if err := errors.Join(w.Delete(id), w.DeleteSaved(Model, model)); err != nil {
		t.Fatal(err)
	}
	if folderHolds(t, dir, "secret") || folderHolds(t, dir, "weights") {
		t.Error("deleted bytes are still on the disk")
	}
	if _, err := w.Conversation(id); !errors.Is(err, ErrNotFound) {
		t.Errorf("reading what was deleted: %v", err)
	}
	if e := must(w.Entry(kept)); e.Turns != 60 || e.Labelled != 40 {
		t.Errorf("a neighbour suffered: %+v", e)
	}
	if err := w.DeleteAll(); err != nil || folderHolds(t, dir, "after") || add(w, talk("new", 1)).ID <= kept {
		t.Errorf("deleting all left text or reused an id: %v", err)
	}
}

func TestOpenNamesWhatIsWrong(t *testing.T) {
	for cause, spoil := range map[string]func(w *Workspace){
		"another serve":   func(*Workspace) {},
		"newer mechtrace": func(w *Workspace) { w.db.Exec("PRAGMA user_version = 999"); w.Close() },
		"another program": func(w *Workspace) { w.db.Exec("PRAGMA application_id = 1"); w.Close() },
		"damaged": func(w *Workspace) {
			w.Close()
			os.WriteFile(filepath.Join(w.dir, databaseName), bytes.Repeat([]byte("x"), 4096), 0o600)
		},
	} {
		dir := t.TempDir()
		opened(t, dir).Close()
		spoil(opened(t, dir))
		if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

func TestEveryEarlierVersionOpens(t *testing.T) {
	for version := range must(fs.Glob(migrations, "migrations/*.sql")) {
		dir := t.TempDir()
		os.WriteFile(filepath.Join(dir, databaseName), must(os.ReadFile(fmt.Sprintf("testdata/version-%d.db", version+1))), 0o600)
		w := opened(t, dir)
		if got, want := must(w.Conversation(1)), talk("pump", 3); fmt.Sprint(got) != fmt.Sprint(want) || must(w.Entry(1)).Fingerprint != Fingerprint(want) {
			t.Errorf("version %d: got %v", version+1, got)
		}
		if saved, data, err := w.Load(Model, 1); err != nil || !saved.HeldOut || string(data) != "weights" {
			t.Errorf("version %d: model %+v, %v", version+1, saved, err)
		}
	}
}
