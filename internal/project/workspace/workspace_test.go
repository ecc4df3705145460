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
	c := transcript.Conversation{Name: word + " lesson", File: word + ".csv", Source: word + ".csv", Speakers: []string{"Zoë " + word, "O'Neil; DROP TABLE turns"}}
	for t := range turns {
		turn := transcript.Turn{Speaker: t % 2, Text: strings.Repeat(word+" ", 1+t*t%700), Start: float64(t) / 2, End: math.NaN()}
		if t%3 > 0 {
			turn.Annotations = []transcript.Annotation{{Codes: 1 << (t%3 - 1)}}
		}
		c.Turns = append(c.Turns, turn)
	}
	c.FindRoles()
	return c
}

func draft(c transcript.Conversation) Draft {
	d := Draft{Record: NewRecord(c, true)}
	d.Reading = Reading{File: c.File, Format: "csv"}
	for t, turn := range c.Turns {
		for _, a := range turn.Annotations {
			d.Labels = append(d.Labels, Given{[]int{t}, a})
		}
	}
	return d
}

func add(w *Workspace, c transcript.Conversation) Outcome {
	return must(w.Apply(Change{Drafts: []Draft{draft(c)}, Upload: &Upload{Digest: c.File, Data: []byte(c.Name)}}))[0]
}

func set(t *testing.T, w *Workspace, key Key, a transcript.Annotation, memo string) {
	t.Helper()
	if _, _, err := w.SetLabel(Label{Key: key, Annotation: a, Memo: memo}, false, Seen{}); err != nil {
		t.Fatal(err)
	}
}

func TestAConversationComesBackAsItWent(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "odd ?#% name")
	w := opened(t, dir)
	c := talk("pump", 3)
	c.Turns[1].Text, c.Turns[1].FirstRow, c.Turns[1].LastRow, c.Members[1].Role = "a\x00b", 4, 6, transcript.Teacher
	c.Vectors, c.Silence = [][]float32{{1, 2}, {3, 4}, {5, 6}}, []float32{0, -1}
	c.Attributes, c.Extra, c.Sheet = map[string]string{"week": "2"}, []transcript.Column{{Name: "id", Cells: []string{"a", "", "c"}}}, "Monday"
	id := add(w, c).ID
	c.Turns[0].Annotations, c.Turns[1].Annotations = []transcript.Annotation{{Coder: "Ann", Dimension: 3, Codes: 1<<63 | 2}}, nil
	set(t, w, Key{id, 0}, c.Turns[0].Annotations[0], "")
	set(t, w, Key{id, 1}, transcript.Annotation{}, "")
	w.Close()
	if got := must(opened(t, dir).Record(id)).Conversation; fmt.Sprint(got) != fmt.Sprint(c) {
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
	c.Turns[0].Annotations, c.Turns[1].Annotations = []transcript.Annotation{{Codes: 16}}, []transcript.Annotation{{Codes: 32}}
	again := draft(c)
	again.Record, again.Kept = must(w.Record(first.ID)), true
	if got, want := must(w.Apply(Change{Drafts: []Draft{again}}))[0], (Outcome{ID: first.ID, Existing: true, NewLabels: 1, Disagreed: 1}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if got := must(w.Labels(first.ID))[1].Codes; got != 1 {
		t.Errorf("the file overwrote a label with %b", got)
	}
	if _, _, err := w.SetLabel(Label{Key: Key{first.ID, 3}}, false, Seen{}); !errors.Is(err, ErrNotFound) {
		t.Errorf("labelling a turn past the end: %v", err)
	}
}

func TestATakenNameIsNumberedInFewQueries(t *testing.T) {
	w := opened(t, t.TempDir())
	var drafts []Draft
	for i := range 300 {
		c := talk("pump", 1)
		c.Turns[0].Text = fmt.Sprint(i)
		drafts = append(drafts, draft(c))
	}
	must(w.Apply(Change{Drafts: drafts}))
	if all := must(w.List()); all[0].Name != "pump lesson" || all[1].Name != "pump lesson (2)" || all[299].Name != "pump lesson (300)" {
		t.Errorf("the names run %q, %q ... %q", all[0].Name, all[1].Name, all[299].Name)
	}
	queries := 0
	name, _ := freeName("a", func(name string) (bool, error) { queries++; return len(name) < len("a (1000)"), nil })
	if name != "a (1000)" || queries > 25 {
		t.Errorf("%q after %d queries", name, queries)
	}
}

func TestWhatIsAttachedToRowsStaysWithThem(t *testing.T) {
	w := opened(t, t.TempDir())
	id := add(w, talk("pump", 4)).ID
	set(t, w, Key{id, 0}, transcript.Annotation{Coder: "Ann", Codes: 2}, "ask Zoë")
	set(t, w, Key{id, 1}, transcript.Annotation{Coder: "Ann", Codes: 4}, "again")
	must(w.SaveExcerpt(Excerpt{Conversation: id, First: 1, Last: 3, Note: "Zoë explains"}, nil))
	revise := func(alter func([]Row) []Row) error {
		r := must(w.Record(id))
		r.Rows, r.Apart = alter(r.Rows), false
		r.MakeTurns()
		_, err := w.Apply(Change{Drafts: []Draft{{Record: r}}, Replaced: []int64{id}, Hide: strings.NewReplacer("Zoë", "S1").Replace})
		return err
	}
	if err := revise(func(rows []Row) []Row { return rows[1:] }); !errors.Is(err, ErrLabelsAtStake) || must(w.Entry(id)).Turns != 4 {
		t.Fatalf("dropping a labelled row: %v", err)
	}
	if err := revise(func(rows []Row) []Row { rows[1].Speaker, rows[2].Speaker = 0, 1; return rows[:3] }); err != nil {
		t.Fatal(err)
	}
	if ann := must(w.Labels(id))[1]; ann.Codes != 6 || ann.Memo != "ask S1\nagain" || must(w.History(nil, 0, 1))[0].Turn != 0 {
		t.Errorf("Ann's label is %+v", ann)
	}
	if got := must(w.Excerpt(1)); got != (Excerpt{1, id, 0, 1, "S1 explains"}) {
		t.Errorf("the excerpt is %+v", got)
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
	if _, err := w.Record(id); !errors.Is(err, ErrNotFound) {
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
		"is empty":        func(w *Workspace) { w.Close(); os.Truncate(filepath.Join(w.dir, databaseName), 0) },
		"is damaged": func(w *Workspace) { // The header and the schema are sound.
			add(w, talk("pump", 200))
			w.Close()
			data := must(os.ReadFile(filepath.Join(w.dir, databaseName)))
			clear(data[len(data)/2 : len(data)/2+20000])
			os.WriteFile(filepath.Join(w.dir, databaseName), data, 0o600)
		},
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
	for version := range presentVersion {
		dir := t.TempDir()
		os.WriteFile(filepath.Join(dir, databaseName), must(os.ReadFile(fmt.Sprintf("testdata/version-%d.db", version+1))), 0o600)
		w := opened(t, dir)
		if got, want := must(w.Record(1)).Conversation, talk("pump", 3); fmt.Sprint(got) != fmt.Sprint(want) || must(w.Entry(1)).Fingerprint != Fingerprint(want) {
			t.Errorf("version %d: got %v", version+1, got)
		}
		if found := must(w.Likenesses())[0]; found.Origin != new(talk("pump", 3)).ID() || len(found.Sketch) == 0 {
			t.Errorf("version %d: it is known by %v", version+1, found)
		}
		if version > 0 && (must(w.Labels(1))[0].Memo != "unsure" || len(must(w.History(nil, 0, 9))) != 1 || must(w.Upload(1)).Data == nil) {
			t.Errorf("version %d lost its memo, its history or its file", version+1)
		}
		if version > 1 && (len(must(w.Record(2)).Rows) != 3 || must(w.Labels(2))[0].Codes != 3 || must(w.Excerpt(1)) != Excerpt{1, 2, 1, 1, "two rows"}) {
			t.Errorf("version %d lost what a turn of two rows had", version+1)
		}
		if saved, data, err := w.Load(Model, 1); err != nil || !saved.HeldOut || string(data) != "weights" {
			t.Errorf("version %d: model %+v, %v", version+1, saved, err)
		}
	}
}

func TestWhatIsRememberedIsWhatIsStored(t *testing.T) {
	w := opened(t, t.TempDir())
	first, second := add(w, talk("pump", 6)).ID, add(w, talk("valve", 5)).ID
	view := func() (text string) {
		for _, e := range must(w.List()) {
			r := must(w.Record(e.ID))
			text += fmt.Sprintln(e, *r, must(w.Labels(e.ID)))
			clear(r.Rows) // It is the caller's own.
		}
		return fmt.Sprint(text, must(w.Labels(0)), must(w.LabelledTurns()))
	}
	var event int64
	for _, step := range []struct {
		name   string
		change func() error
	}{
		{"a label", func() (err error) {
			_, event, err = w.SetLabel(Label{Key: Key{first, 0}, Annotation: transcript.Annotation{Coder: "Ann", Codes: 2}}, false, Seen{})
			return err
		}},
		{"undoing it", func() error { _, err := w.Undo(event); return err }},
		{"a file's labels", func() error {
			_, err := w.Apply(Change{Drafts: []Draft{{Record: must(w.Record(second)), Kept: true, Labels: []Given{{[]int{0}, transcript.Annotation{Coder: "Bo", Codes: 1}}}}}})
			return err
		}},
		{"a coder's name", func() error { return w.RenameCoder("Bo", "Cy", nil) }},
		{"a correction", func() error {
			r := must(w.Record(first))
			r.Rows[1].Text = "mended"
			_, err := w.Apply(Change{Drafts: []Draft{{Record: r}}, Replaced: []int64{first}})
			return err
		}},
		{"deleting", func() error { return w.Delete(second) }},
	} {
		before := view()
		if err := step.change(); err != nil {
			t.Fatal(step.name, err)
		}
		if _, kept := w.memory.rows.byConversation[second]; kept && step.name == "deleting" {
			t.Error("deleted rows are still in memory")
		}
		remembered := view()
		w.memory = memory{}
		if stored := view(); remembered != stored || stored == before {
			t.Errorf("after %s:\n%s\nbut the store has\n%s", step.name, remembered, stored)
		}
	}
}
