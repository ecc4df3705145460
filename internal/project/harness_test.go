package project

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mechtrace/mechtrace/internal/project/projecttest"
	"github.com/mechtrace/mechtrace/internal/project/revision"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
	"github.com/mechtrace/mechtrace/pipeline"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A fixture is an open project whose helpers count turns from 1, as users do.
type fixture struct {
	*Project
	t *testing.T
}

func open(t *testing.T, c Config) *fixture {
	if c.Workspace == nil {
		c.Workspace = must(workspace.Open(t.TempDir()))
		t.Cleanup(func() { c.Workspace.Close() })
	}
	c.Device, c.Starter, c.CatchUp = devicetest.CPU(t), projecttest.Starter, time.Hour
	if c.Names == nil {
		c.Names = projecttest.Names{}
	}
	p := must(Open(t.Context(), c))
	t.Cleanup(p.Close)
	return &fixture{p, t}
}

func fileOf(name, content string) File { return File{Name: name, Data: []byte(content)} }

// with returns the file with other fields, whose names and values alternate.
func with(f File, fields ...string) File {
	f.Fields = Fields{}
	for pair := range slices.Chunk(fields, 2) {
		f.Fields[pair[0]] = pair[1]
	}
	return f
}

// lesson has only students.
func lesson(name string, from, turns int, label projecttest.Labeller) File {
	return with(fileOf(name+".csv", projecttest.Lesson(from, turns, label)), "roles", "none")
}

var pumpLesson = fileOf("Rosalind.csv", projecttest.PumpLesson)

func at(id int64, turn int) workspace.Key { return workspace.Key{Conversation: id, Turn: turn - 1} }

func (a *fixture) ok(err error) {
	a.t.Helper()
	if err != nil {
		a.t.Fatal(err)
	}
}

func (a *fixture) refused(err error, kind Kind, cause string) {
	a.t.Helper()
	if err == nil || KindOf(err) != kind || !strings.Contains(err.Error(), cause) {
		a.t.Errorf("got %v, of kind %d; want %q, of kind %d", err, KindOf(err), cause, kind)
	}
}

func (a *fixture) upload(f File) Added { return must(a.AddFile(a.t.Context(), f)).Conversations[0] }

func (a *fixture) readAgain(id int64, f File) Added {
	return must(a.ReadAgain(a.t.Context(), id, f)).Conversations[0]
}

func (a *fixture) edit(id int64, e revision.Edit) ([]Added, error) {
	done, err := a.EditConversation(a.t.Context(), id, Edit{Edit: e})
	return done.Conversations, err
}

func (a *fixture) label(id int64, turn, class int) { a.ok(a.SetClass(at(id, turn), &class)) }

var usual = Ranking{Window: pipeline.DefaultWindow, Top: pipeline.DefaultTop}

func (a *fixture) stored(id int64) Stored { return must(a.Conversation(a.t.Context(), id, usual, nil)) }

func (a *fixture) listing() Overview { return must(a.Overview(a.t.Context(), usual.Window, usual.Top)) }

func (a *fixture) offered(e Errand, limit int) []QueuedTurn {
	return must(a.Queue(a.t.Context(), e, nil, limit)).Turns
}

func (a *fixture) exported(name string, id int64) string {
	var text strings.Builder
	a.ok(must(a.Export(a.t.Context(), Order{File: name, Conversation: id, Ranking: usual})).Write(&text))
	return text.String()
}

// labelsIn lists a conversation's labels without their versions.
func (a *fixture) labelsIn(id int64) (all []string) {
	for _, l := range must(a.store.Labels(id)) {
		if l.Codes != 0 {
			all = append(all, fmt.Sprint(l.Turn+1, " ", l.Coder, " ", l.Dimension, " ", classesIn(l.Codes)))
		}
	}
	return all
}

// mustLack looks on the disk, in the exports and in the overview.
func (a *fixture) mustLack(words ...string) {
	a.t.Helper()
	everything := projecttest.EverythingIn(a.store.Dir()) + a.exported("labels.csv", 0) + a.exported("turns.csv", 0) + string(must(json.Marshal(a.listing())))
	projecttest.MustLack(a.t, everything, words...)
}
