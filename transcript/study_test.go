package transcript

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/internal/setting"
)

func mustBook(t *testing.T, text string) *Codebook {
	t.Helper()
	book, err := ParseCodebook([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return book
}

const movesBook = `{"dimensions": [
	{"name": "student", "column": "Move", "kind": "nominal", "classes": [{"name": "None", "codes": [1]}, {"name": "Why", "codes": [2], "reasoning": true}, {"name": "Claim", "codes": [3]}]},
	{"name": "teacher", "role": "teacher", "kind": "nominal", "classes": [{"name": "None", "codes": [""]}, {"name": "Press"}]}]}`

func TestDimensions(t *testing.T) {
	book := mustBook(t, movesBook)
	c := mustParse(t, "a.csv", "speaker,text,Move,teacher\nT,a,n/a!,Press\nAnn,b,2,\nAnn,c,3,\nT,d,2,\nBo,e,1; 3,\nCy,f,,", Options{Codebook: book}).Conversations[0]
	var got []Decision
	for turn := range c.Turns {
		got = append(got, book.Decide(&c, turn, 0), book.Decide(&c, turn, 1))
	}
	if want := []Decision{{}, {2, 3}, {6, 7}, {}, {}, {1, 3}, {4, 7}, {}, {}, {}}; !reflect.DeepEqual(got, want) || brief(c) != "T: a | Ann#1: b c | T: d | Bo#0: e | Cy: f" {
		t.Errorf("got %v in %s", got, brief(c))
	}
	if again := mustBook(t, asJSON(book)); !reflect.DeepEqual(again, book) {
		t.Errorf("%s came back as %+v", asJSON(book), again)
	}
	runCases(t, "a.csv", []parseCase{
		{name: "a student's bad code", data: "speaker,text,Move\nT,a,9\nAnn,b,9", opt: Options{Codebook: book}, err: `row 3: in column "Move", the label "9"`},
		{name: "the other role", data: "speaker,text,Move\nT,a,2\nAnn,b,1", opt: Options{Codebook: book}, want: "T: a | Ann#0: b", warning: "does not cover, and does not count (a.csv: row 2)"},
		{
			name: "a ladder among dimensions", data: "speaker,text,depth\nAnn,a,1\nAnn,b,2\nT,c,1", want: "Ann#2: a b | T: c",
			opt: Options{Codebook: mustBook(t, `{"dimensions": [{"name": "depth", "classes": [{"name": "0"}, {"name": "1"}, {"name": "2"}]}]}`)},
		},
	})
	for change, want := range map[[2]string]string{
		{`"nominal"`, `"flat"`}:                    `"kind" is "flat"`,
		{`"role": "teacher"`, `"role": "adult"`}:   `"role" is "adult"`,
		{`"name": "teacher"`, `"name": "Student"`}: "two dimensions",
		{`"Press"`, `"Press", "reasoning": true`}:  "only students' codes",
		{`[1]`, `[1], "reasoning": true`}:          "none of these",
		{`{"dim`, `{"column": "x", "dim`}:          "belong inside",
	} {
		if _, err := ParseCodebook([]byte(strings.Replace(movesBook, change[0], change[1], 1))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", change, err)
		}
	}
}

func TestCoders(t *testing.T) {
	const header = "speaker,text,label,coder\n"
	russ := Options{Codebook: Russ()}
	runCases(t, "a.csv", []parseCase{
		{name: "majority", data: header + "A,a,1,X\nA,a,4,Y\nA,a,1,Z\nB,b,2,X", opt: russ, want: "A#1: a | B#2: b"},
		{name: "tie", data: header + "A,a,1,X\nA,a,4,Y\nB,b,,X\nB,b,3,Y", opt: russ, want: "A: a | B#3: b"},
		{name: "settled", data: header + "A,a,1,X\nA,a,1,Y\nA,a,5,Consensus", opt: russ, want: "A#5: a"},
		{name: "blocks", data: header + "A,a,1,X\nB,b,2,X\nA,a,1,Y\nB,b,3,Y\nA,a,0,Z\nB,b,3,Z", opt: russ, want: "A#1: a | B#3: b"},
		{name: "part coded twice", data: header + "A,a,1,X\nB,b,2,X\nA,c,1,X\nB,d,3,X\nB,b,2,Y\nA,c,0,Y\nB,d,3,Y", opt: russ, want: "A#1: a | B#2: b | A: c | B#3: d"},
		{name: "shared out", data: header + "A,yes,1,X\nB,b,2,X\nA,yes,3,Y\nB,c,4,Y", opt: russ, want: "A#1: yes | B#2: b | A#3: yes | B#4: c"},
		{name: "said twice", data: header + "A,no,1,X\nA,no,1,Y\nA,no,2,X\nA,no,2,Y", opt: russ, want: "A#2: no no"},
	})
	book := mustBook(t, movesBook)
	c := mustParse(t, "a.csv", "speaker,text,Move,coder\nA,a,2;3,X\nA,a,3,Y", Options{Codebook: book}).Conversations[0]
	if d := book.Decide(&c, 0, 0); d.Label(1) != Unlabelled || d.Label(2) != 1 || c.Turns[0].Label() != Unlabelled {
		t.Errorf("a tie on one code gave %+v", d)
	}
}

func TestEmptyCellsAreAClassOnlyWhereCodedThroughout(t *testing.T) {
	for name, c := range map[string]struct {
		cell     func(row int) string
		labelled int
		warning  string
	}{
		"nothing":     {func(int) string { return "" }, 0, "no mark at all"},
		"broken off":  {func(i int) string { return map[bool]string{true: "5"}[i < 40 && i%12 == 0] }, 37, "last mark is in row 38"},
		"marks alone": {func(i int) string { return map[bool]string{true: "5"}[i%12 == 0] }, 200, ""},
		"a sample":    {func(i int) string { return map[int]string{0: "5", 7: "1", 14: "4"}[i%20] }, 30, "is also written out"},
		"a few gaps":  {func(i int) string { return []string{"5", "1", "1", "4", "1", ""}[i%6] }, 200, ""},
	} {
		data, warnings, labelled := "speaker,text,Student Tag\n", "", 0
		for i := range 200 {
			data += fmt.Sprintf("S%d,x,%s\n", i%3, c.cell(i))
		}
		got := mustParse(t, "a.csv", data, Options{Codebook: evidenceBook, Warn: func(w error) { warnings += setting.ForCommand(w) }}).Conversations[0]
		for _, turn := range got.Turns {
			labelled += min(turn.Label()+1, 1)
		}
		if labelled != c.labelled || !strings.Contains(warnings, c.warning) || c.warning == "" && warnings != "" || got.ManyBlanks != (c.labelled == 200) {
			t.Errorf("%s: %d labels, many blanks %v, and %q", name, labelled, got.ManyBlanks, warnings)
		}
	}
}

func TestAMergedTurnKnowsThatSomeRowsAreUnlabelled(t *testing.T) {
	turns := mustParse(t, "a.csv", "speaker,text,label\nA,a,0\nA,b,\nB,c,0\nB,d,3\nA,e,0", Options{Codebook: Russ()}).Conversations[0].Turns
	if !turns[0].Annotations[0].Partial || turns[1].Annotations[0].Partial || turns[2].Annotations[0].Partial {
		t.Errorf("got %+v", turns)
	}
}

func TestAttributes(t *testing.T) {
	metadata, err := ParseMetadata([]byte("Conversation;grade;week\nONE;4;9\nthree;5;\n"))
	if err != nil {
		t.Fatal(err)
	}
	const data = "conversation,speaker,text,week,pupil,teacher\none,Ann,a,1,7,Bo\none,Bo,b,,8,Bo\ntwo,Ann,c,2,7,Bo\n"
	warnings := ""
	opt := Options{Metadata: metadata, Warn: func(w error) { warnings += setting.ForCommand(w) }}
	f := mustParse(t, "Ann.csv", data, opt)
	got := fmt.Sprint(f.Conversations[0].Attributes, f.Conversations[0].Extra, f.Conversations[1].Attributes, f.Conversations[1].Extra)
	if got != "map[grade:4 teacher:Bo week:9] [{pupil [7 8]}] map[teacher:Bo week:2] [{pupil [7]}]" ||
		!strings.Contains(warnings, `no row in the metadata ("two")`) || !strings.Contains(warnings, `no file has: "three"`) {
		t.Errorf("got %s and the warnings %q", got, warnings)
	}
	opt.Anonymize = true
	if c := mustParse(t, "Ann.csv", data, opt).Conversations[0]; c.Extra != nil || c.Attributes["teacher"] != "Speaker 2" || c.Source != "Speaker 1.csv" {
		t.Errorf("with names replaced: %+v", c)
	}
	for data, want := range map[string]string{"lesson,week\na,1": `no "conversation" column`, "conversation,week\na,1\nA,2": "listed twice", "conversation,a,a\nx,1,2": "two columns"} {
		if _, err := ParseMetadata([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v", data, err)
		}
	}
}

func TestGroupThatFusesLessons(t *testing.T) {
	pair := func(a, b string) string { return strings.Repeat("1,"+a+",x,\n1,"+b+",x,\n", 3) }
	for data, want := range map[string]string{
		"group,speaker,text\nTreatment,A,x\nControl,B,y":                     "sounds like a study's condition",
		"group,speaker,text,week\n1,A,x,1\n1,B,y,2":                          `"week" changes`,
		"group,speaker,text,time\n1,A,x,0:05\n1,B,y,9:00\n1,A,z,0:02":        "clock starts again in row 4",
		"group,speaker,text,note\n" + pair("A", "B") + pair("C", "D"):        "students all change in row 8",
		"group,speaker,text,note\n" + pair("A", "B") + pair("C", "A"):        "",
		"conversation,speaker,text,note\n" + pair("A", "B") + pair("C", "D"): "",
	} {
		warnings := ""
		mustParse(t, "a.csv", data, Options{Warn: func(w error) { warnings += setting.ForCommand(w) }})
		if !strings.Contains(warnings, want) || want == "" && warnings != "" {
			t.Errorf("%q: %q", data, warnings)
		}
	}
}

func TestLinesOfATurn(t *testing.T) {
	turns := mustParse(t, "a.txt", "Ann: It melts\nand runs.\n\nBo: Why?\nAnn: Heat.\n", Options{}).Conversations[0].Turns
	if turns[0].FirstRow != 1 || turns[0].LastRow != 2 || turns[1].FirstRow != 4 || turns[1].LastRow != 4 {
		t.Errorf("got %+v", turns)
	}
}
