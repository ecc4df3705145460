package transcript

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Building must give what Parse gives, and leave the rows fit to be built again in another way.
func TestParseIsRowsThenBuild(t *testing.T) {
	files := map[string]string{
		"coders.csv": "group,week,note,coder,time,speaker,text,label\n1,3,a,X,0:01,Mei,Ask Jo.,1\n1,3,a,Y,0:01,Mei,Ask Jo.,2\n1,3,b,X,25:07:00,Mei,Go on,\n1,3,c,X,,Jo,No,0\n",
	}
	for _, folder := range []string{"inputs", "exports", "arrays"} {
		paths, _ := filepath.Glob(filepath.Join("testdata", folder, "*.*"))
		for _, path := range paths {
			files[filepath.Base(path)] = fixture(t, filepath.Join(folder, filepath.Base(path)))
		}
	}
	show := func(f File) string {
		return fmt.Sprint(f.Format, f.Rows, f.Columns, f.Conversations, slices.Sorted(slices.Values(f.Notes)))
	}
	book, read := Russ(), 0
	for name, data := range files {
		file, err := ParseRows(t.Context(), name, []byte(data), Options{Codebook: book})
		if err != nil {
			continue
		}
		read++
		before := fmt.Sprint(file)
		for _, opt := range []Options{{}, {Anonymize: true}, {KeepRows: true}, {Speakers: Speakers{"Jo": ""}}} {
			opt.Codebook = book
			want, wantErr := Parse(t.Context(), name, []byte(data), opt)
			got, err := Build(t.Context(), file, opt)
			if opt.Anonymize { // the notes of the rows were written with their names
				got.Notes, want.Notes = nil, nil
			}
			if fmt.Sprint(err) != fmt.Sprint(wantErr) || show(got) != show(want) {
				t.Errorf("%s with %+v:\ngot  %s, %v\nwant %s, %v", name, opt, show(got), err, show(want), wantErr)
			}
			if fmt.Sprint(file) != before {
				t.Fatalf("%s with %+v: its rows were changed", name, opt)
			}
		}
	}
	if read < 20 {
		t.Errorf("only %d files gave rows", read)
	}
}

func TestBuildRefusesBadRows(t *testing.T) {
	good := []Row{{Speaker: "A", Text: "x"}, {Speaker: "B", Text: "y"}}
	for want, part := range map[string]Part{
		"no turns":             {},
		"row 7: it has no spe": {Rows: []Row{{First: 7, Text: "x"}}},
		"all its 2 rows":       {Rows: good, Extra: []Column{{Name: "note", Cells: []string{"a"}}}},
		"differ in length":     {Rows: good, Vectors: [][]float32{{1}, {1, 2}}},
		"the role":             {Rows: []Row{{Speaker: "A", Text: "x", Role: Everyone}}},
		"not in the codebook":  {Rows: []Row{{Speaker: "A", Text: "x", Annotations: []Annotation{{Codes: 1 << 8}}}}},
	} {
		if _, err := Build(t.Context(), FileRows{Path: "a", Parts: []Part{part}}, Options{Codebook: Russ()}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestBuildHidesThoseWhoHaveNoRow(t *testing.T) {
	file := FileRows{Names: []Name{{Speaker: "Kofi"}}, Parts: []Part{{Rows: []Row{
		{Speaker: "Mei", Text: "Kofi told Jo.", Start: Seconds(4)}, {Speaker: "Jo", Start: Seconds(math.NaN())},
	}}}}
	f, err := Build(t.Context(), file, Options{Anonymize: true, Speakers: Speakers{"Kofi": ""}})
	if got := brief(f.Conversations...); err != nil || got != "Speaker 1@4: Speaker 3 told Speaker 2. | Speaker 2: " {
		t.Errorf("got %q, %v", got, err)
	}
}

// Workspaces hold these values.
func TestID(t *testing.T) {
	const want = "f4f7560c190b9e5140102cecc1af1d52"
	for _, data := range []string{"speaker,text\nMei,It got smaller.\nMei,It melts.\nJo,Why?", "speaker,text\nA,It got\nB,smaller.  It melts. Why?"} {
		for _, keep := range []bool{false, true} {
			if got := mustParse(t, "a.csv", data, Options{KeepRows: keep}).Conversations[0].ID(); got != want {
				t.Errorf("%q has the ID %s", data, got)
			}
		}
	}
	c := Conversation{Speakers: []string{"Mei"}, Turns: []Turn{{}}, Vectors: [][]float32{{1, -0.5}}}
	if got := c.ID(); got != "2cf1cd4333662f13d55356579c5d3de0" {
		t.Errorf("vectors have the ID %s", got)
	}
}
