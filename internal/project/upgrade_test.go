package project

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/mechtrace/mechtrace/internal/project/workspace"
)

// The release that wrote version 2 made the file from these two, labelled them, merged John into Jon, and replaced the names and Zuzu in the second.
func TestTurnsOfVersion2BecomeRowsWhenTheirFileIsReadAgain(t *testing.T) {
	const pump = "speaker,text\nQuillon,the pump gets hot says Zuzu\nQuillon,when I push it\nMarisol,Quillon squashes the air\n"
	const ice = "speaker,text,label,table\nJon,it melts because the room is warm,7,red\nBen,can I get some water from the tap,0,blue\n" +
		"Mei,the salt takes the heat away,,blue\nMei,so it gets colder,,red\nJohn,yes,,blue\n"
	dir := t.TempDir()
	os.WriteFile(filepath.Join(dir, "workspace.db"), must(os.ReadFile("testdata/release-2.db")), 0o600)
	store := must(workspace.Open(dir))
	t.Cleanup(func() { store.Close() })
	a := open(t, Config{Workspace: store})
	const salt = "the salt takes the heat away so it gets colder"
	anns := []string{"Mei: " + salt + " | Ann [4] ask Mei", salt + " … yes | salt"}
	a.expectAttached(1, "opened", "Jon: it melts because the room is warm can I get some water from the tap |  [0 7] ", anns[0], anns[1])

	a.readAgain(1, with(File{}, "speaker_column", "table"))
	a.readAgain(1, fileOf("ice.csv", ice)) // in which Ben's row is no longer Jon's
	a.expectAttached(1, "corrected", "Jon: it melts because the room is warm |  [7] ", "Ben: can I get some water from the tap |  [0] ", anns[0], anns[1])
	if must(a.Undo(1)); len(a.attached(1)) != 3 || a.stored(1).Turns[3].Speaker != "Jon" {
		t.Errorf("undoing Ann's label left %q, in %+v", a.attached(1), a.stored(1).Turns)
	}

	a.readAgain(2, fileOf("pump.csv", pump))
	a.mustLack("Quillon", "Marisol", "Zuzu")
	a.expectAttached(2, "read again", "Speaker 2: Speaker 1 squashes the air | Ann [5] ")
	a.mark(2, 2, "Ann", 5, "Speaker 1 agrees")
	must(a.ReplaceNames(t.Context(), NamesOrder{}))
	if c := a.stored(2); c.Turns[1].Text != c.Turns[0].Speaker+" squashes the air" || c.Turns[1].Labels[0].Memo != c.Turns[0].Speaker+" agrees" || len(a.students()) != 5 {
		t.Errorf("with the study's pseudonyms it is %+v, and the students are %v", c.Turns, a.students())
	}
}
