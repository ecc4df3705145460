package transcript

import (
	"cmp"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/transcript/internal/coding"
)

var evidenceBook = NewPlainCodebook("Student Tag", []Class{{Name: "No evidence", Codes: []string{"", "*"}}, {Name: "Evidence", Codes: []string{"5"}}}...)

func TestLabelCells(t *testing.T) {
	const unknown = -2
	for book, cells := range map[*Codebook]map[string]int{
		Russ(): {"": Unlabelled, "NA": Unlabelled, "0": 0, "3.0": 3, "3,0": 3, "03": 3, "３": 3, "3.00E+00": 3, "TRUE": 1, "FALSE": 0, "CHAINING": 7, "setup conditions": 2,
			"5 - Properties": 5, "4. Activities": 4, "3, 7": 7, "Entities; Properties": 5, "8": unknown, "3.5": unknown, "-1": unknown, "yes": unknown, "3, 9": unknown, "3rd": unknown},
		evidenceBook: {"": 0, `\`: 0, "1 - None": 0, "5": 1, "5 - Providing Evidence / Explaining Reasoning": 1, "evidence": 1, "4, 5": 1, "55": 0, "5.5": 0,
			"5?": unknown, "(5)": unknown, "5a": unknown, "Evidance": unknown, "evidnce?": unknown, "4?": 0, "Claim": 0, "No evidance": 0},
	} {
		labels := coding.NewLabeller(book.Classes())
		for cell, want := range cells {
			if codes, err := labels.Codes(cell); (err != nil) != (want == unknown) || err == nil && coding.LabelOf(cmp.Or(codes, labels.Blank)) != want {
				t.Errorf("%q gave %d, %v; want %d", cell, coding.LabelOf(codes), err, want)
			}
		}
	}
}

func TestLabelColumns(t *testing.T) {
	russ, evidence := Options{Codebook: Russ()}, Options{Codebook: evidenceBook}
	const mech = "Student,Text,No evidence,Describing the target phenomenon,Set up conditions,Entities,Activities,Properties of entities,Organisation,Chaining\n"
	runCases(t, "a.csv", []parseCase{
		{name: "no codebook", data: "speaker,text,label\nA,a,what", want: "A: a"},
		{name: "an unknown code", data: "speaker,text,label\nA,a,what", opt: russ, err: `row 2: in column "label", the label "what" is not in the codebook`},
		{name: "turned off", data: "speaker,text,label\nA,a,what", opt: Options{Codebook: Russ(), LabelColumn: NoColumn}, want: "A: a"},
		{name: "the codebook's column wins", data: "speaker,text,label,student tag\nA,a,5,\nB,b,,5", opt: evidence, want: "A#0: a | B#1: b"},
		{name: "the flag's column wins", data: "speaker,text,label,student tag\nA,a,5,", opt: Options{Codebook: evidenceBook, LabelColumn: "label"}, want: "A#1: a"},
		{name: "no column is not class 0", data: "speaker,text\nA,a", opt: evidence, want: "A: a"},
		{name: "nor is another column", data: "speaker,text,label\nA,a,1", opt: evidence, want: "A: a", warning: "--label-column"},
		{name: "two label columns", data: "speaker,text,code,tag\nA,a,1,2", opt: russ, err: "--label-column"},
		{name: "a column for each class", data: mech + "A,a,1,0,0,0,0,0,0,0\nB,b,0,1,0,1.0,0,TRUE,0,0\nA,c,,,,,,,,\nB,d,,,,,,,x,", opt: russ, want: "A#0: a | B#5: b | A: c | B#6: d", warning: "1 row marks no class"},
		{name: "a bad mark", data: mech + "A,a,0,0,0,2,0,0,0,0", opt: russ, err: `row 2: column "Entities" holds "2"`},
		{name: "some classes", data: "speaker,text,Entities,Chaining\nA,a,0,0\nB,b,1,0", opt: russ, want: "A#0: a | B#3: b", warning: "no column for some classes"},
		{name: "a class under another name", data: "speaker,text,No evidence,Entities,Links\nA,a,0,0,1", opt: russ, err: "--codebook"},
	})
	if f := mustParse(t, "a.csv", mech+"A,a,0,1,0,1,0,0,0,0\nA,b,0,0,0,0,0,0,0,1", russ); f.Conversations[0].Turns[0].Codes != 0b10001010 {
		t.Errorf("got %+v", f.Conversations[0].Turns)
	}
}

func TestCodebookFiles(t *testing.T) {
	for _, want := range []*Codebook{Russ(), evidenceBook} {
		data, _ := json.Marshal(want)
		dir := folder(t, map[string]string{"c.json": "\ufeff" + string(data) + "\r\n"})
		if got, err := LoadCodebook(dir + "/c.json"); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v", got, err)
		}
	}
	if got, err := ParseCodebook([]byte(`{"classes": [{"name": "No"}, {"name": "Yes", "codes": [1, true]}]}`)); err != nil || !reflect.DeepEqual(got.Classes()[1].Codes, []string{"1", "true"}) {
		t.Errorf("codes that are not text gave %+v, %v", got, err)
	}
	for data, want := range map[string]string{
		`{"classes": [{"name": "A"}]}`:                                                "2 to 64 classes",
		`{"classes": [{"name": "A"}, {}]}`:                                            `class 1 has no "name"`,
		`{"classes": [{"name": "A", "codes": ["1"]}, {"name": "B", "codes": [1.0]}]}`: `matches both "A" and "B"`,
		`{"colum": "x"}`:       `unknown field "colum"`,
		"{\n\"classes\": [,]}": "line 2 is not valid JSON",
		`{"classes": "A"}`:     "line 1 has a JSON string",
		"":                     "cut short",
	} {
		if _, err := ParseCodebook([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", data, err, want)
		}
	}
	if _, err := LoadCodebook("rus"); err == nil || !strings.Contains(err.Error(), "takes russ or a JSON file") {
		t.Errorf("got %v", err)
	}
}
