package transcript

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/internal/setting"
)

const chat = "speaker,text\nA,x\nB,y\n"

func namesOf(files []File) (names []string) {
	for _, f := range files {
		for _, c := range f.Conversations {
			names = append(names, c.Name)
		}
	}
	return names
}

func mixedFolder(t *testing.T) string {
	const withColumn = "conversation,speaker,text\nc1,A,x\n"
	return folder(t, map[string]string{
		"a/lesson.csv": chat, "b/lesson.csv": chat, "c.csv": chat, "c.txt": "A: x", "d.csv": withColumn, "e.csv": withColumn, "f.dat": chat,
		".hidden.csv": "?", ".git/x.csv": "?", "~$lesson.xlsx": "?", "video.mp4": "?", "README.md": "A: x", "scan.pdf": "%PDF-1.7", "blob": "\x00\x01\x02\x03",
		"notes.txt": "It rained.", "roster.csv": "name,age\nMei,12", "codebook.json": `{"classes": [{"name": "A"}]}`,
		"turns.csv": "speaker,text,p_evidence,p_group\nA,x,0,0",
	})
}

func TestFolder(t *testing.T) {
	dir, warnings, progress := mixedFolder(t), "", 0
	_ = os.Symlink(dir, filepath.Join(dir, "loop"))
	files, err := Read(t.Context(), []string{dir, filepath.Join(dir, "c.csv")}, Options{
		Warn: func(w error) { warnings += setting.ForCommand(w) + "\n" },
		Progress: func(done, total int) {
			if progress++; done != progress || total != 13 {
				t.Errorf("progress %d of %d", done, total)
			}
		},
	})
	if want := []string{"a/lesson", "b/lesson", "c.csv", "c.txt", "c1", "c1 (e)", "f"}; err != nil || !slices.Equal(namesOf(files), want) {
		t.Errorf("got %q, %v", namesOf(files), err)
	}
	for _, want := range []string{"3 hidden or lock files", "8 files that are not transcripts", "given twice", "renamed"} {
		if !strings.Contains(warnings, want) {
			t.Errorf("the warnings lack %q:\n%s", want, warnings)
		}
	}
	if _, err := Read(t.Context(), []string{filepath.Join(dir, "roster.csv")}, Options{}); err == nil || !strings.Contains(setting.ForCommand(err), "--text-column") {
		t.Errorf("a file given by name gave %v", err)
	}
}

func TestSharesOfAList(t *testing.T) {
	dir := mixedFolder(t)
	roster := []string{filepath.Join(dir, "roster.csv")}
	if _, err := Read(t.Context(), roster, Options{PartOf: roster}); err == nil {
		t.Error("a file given by name was passed over in a share")
	}
	all, err := List([]string{dir}, nil)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for share := range slices.Chunk(all, 1) {
		files, err := Read(t.Context(), share, Options{PartOf: []string{dir}})
		if err != nil {
			t.Fatal(err)
		}
		names = append(names, namesOf(files)...)
	}
	if want := []string{"a/lesson", "b/lesson", "c.csv", "c.txt", "c1", "c1", "f"}; !slices.Equal(names, want) {
		t.Errorf("got %q", names)
	}
}

func TestBadFiles(t *testing.T) {
	dir := folder(t, map[string]string{"1.csv": chat, "2.csv": "", "3.xlsx": "PK\x03\x04", "4.vtt": "It rained.", "5.csv": chat, "6.csv": "speaker,bla\nA,it is so cold"})
	paths := []string{dir, filepath.Join(dir, "7.csv")}
	files, err := Read(t.Context(), paths, Options{})
	if files != nil || err == nil || !strings.Contains(setting.ForCommand(err), "--skip-bad") {
		t.Fatalf("got %q, %v", namesOf(files), err)
	}
	var bad []string
	for line := range strings.Lines(err.Error()) {
		bad = append(bad, line[len(dir)+1:len(dir)+2])
	}
	if !slices.Equal(bad, []string{"2", "3", "4", "6", "7"}) {
		t.Errorf("got %v", err)
	}
	skipped := 0
	files, err = Read(t.Context(), paths, Options{SkipBad: true, Warn: func(error) { skipped++ }})
	if err != nil || !slices.Equal(namesOf(files), []string{"1", "5"}) || skipped != 5 {
		t.Errorf("with bad files skipped: got %q, %v and %d warnings", namesOf(files), err, skipped)
	}
}

func TestNothingReadIsAnError(t *testing.T) {
	for _, paths := range [][]string{nil, {t.TempDir()}, {folder(t, map[string]string{"notes.txt": "It rained.", "a.csv": ""})}} {
		if _, err := Read(t.Context(), paths, Options{SkipBad: true}); err == nil || !strings.Contains(err.Error(), "no transcript") {
			t.Errorf("%q gave %v", paths, err)
		}
	}
}

func TestEachKeepsOrderAndStops(t *testing.T) {
	contents := map[string]string{}
	var want []string
	for i := range 60 {
		want = append(want, fmt.Sprintf("%02d", i))
		contents[want[i]+".csv"] = chat + strings.Repeat("A,x\n", i%3*2000) + "A,\n"
	}
	paths := []string{folder(t, contents)}
	var warnings []string
	files, err := Read(t.Context(), paths, Options{Warn: func(w error) { warnings = append(warnings, setting.ForCommand(w)) }})
	if err != nil || !slices.Equal(namesOf(files), want) || len(warnings) != 1 || !strings.HasPrefix(warnings[0], "60 rows with no text") {
		t.Errorf("got %q, %v and the warnings %q", namesOf(files), err, warnings)
	}
	stop, visits := errors.New("stop"), 0
	if err := Each(t.Context(), paths, Options{}, func(File) error { visits++; return stop }); err != stop || visits != 1 {
		t.Errorf("got %v after %d visits", err, visits)
	}
	ctx, cancel := context.WithCancel(t.Context())
	if err := Each(ctx, paths, Options{SkipBad: true}, func(File) error { visits++; cancel(); return nil }); !errors.Is(err, context.Canceled) || visits != 2 {
		t.Errorf("cancelled: got %v after %d visits", err, visits)
	}
}

func TestUploadNameIsNotAPath(t *testing.T) {
	if f := mustParse(t, `..\..\uploads/week 2.csv`, chat, Options{}); f.Conversations[0].Name != "week 2" {
		t.Errorf("got %q", f.Conversations[0].Name)
	}
}

func TestPublicData(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	for _, c := range []struct {
		folder                               string
		conversations, rows, turns, evidence int
	}{{"talkmoves", 191, 56292, 28036, 1902}, {"delidata", 500, 14003, 11091, 3678}} {
		dir := filepath.Join("..", "..", "shared", "data", c.folder)
		if _, err := os.Stat(dir); err != nil {
			t.Skip("the public data sets are not here")
		}
		book, err := LoadCodebook(filepath.Join(dir, "codebook.json"))
		if err != nil {
			t.Fatal(err)
		}
		files, err := Read(t.Context(), []string{dir}, Options{Codebook: book})
		if err != nil {
			t.Fatal(err)
		}
		got := c
		got.conversations, got.rows, got.turns, got.evidence = len(namesOf(files)), 0, 0, 0
		for _, f := range files {
			got.rows += f.Rows
			for _, conversation := range f.Conversations {
				for _, turn := range conversation.Turns {
					got.turns, got.evidence = got.turns+1, got.evidence+max(turn.Label(), 0)
				}
			}
		}
		if got != c {
			t.Errorf("got %+v, want %+v", got, c)
		}
	}
}
