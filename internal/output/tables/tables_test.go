package tables

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

func parse(t *testing.T, name, data string, book *transcript.Codebook) transcript.Conversation {
	t.Helper()
	file, err := transcript.Parse(t.Context(), name, []byte(data), transcript.Options{Codebook: book})
	if err != nil {
		t.Fatal(err)
	}
	return file.Conversations[0]
}

func TestExportedLabelsReadBackExactly(t *testing.T) {
	classes := []transcript.Class{{Name: "None", Codes: []string{"", "*"}}, {Name: "Claim, and warrant"}, {Name: "=why; how"}, {Name: "2"}, {Name: "NA"}}
	dimensions, err := transcript.NewCodebook(
		transcript.Dimension{Name: "student", Column: "Tag", Kind: transcript.Nominal, Classes: classes},
		transcript.Dimension{Name: "teacher", Column: "Tag", Kind: transcript.Nominal, Role: transcript.Teacher, Classes: classes},
		transcript.Dimension{Name: "depth", Role: transcript.Everyone, Classes: classes})
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, book := range slices.Repeat([]*transcript.Codebook{transcript.Russ(), transcript.NewPlainCodebook("Student Tag", classes...), dimensions}, 30) {
		c := transcript.Conversation{Name: "a", Speakers: []string{"Ann", "Bo"}, Members: []transcript.Member{{Role: transcript.Teacher}, {Role: transcript.Student}}}
		for i := range 1 + random.IntN(12) {
			turn := transcript.Turn{Speaker: i % 2, Text: fmt.Sprint("Yes", random.IntN(2)), Start: math.NaN(), End: math.NaN()}
			for _, coder := range []string{"", "Kim", "Lee", transcript.Settled} {
				for d, dimension := range book.Dimensions {
					if random.IntN(4) == 0 {
						turn.Annotations = append(turn.Annotations, transcript.Annotation{Coder: coder, Dimension: d, Codes: 1 + random.Uint64N(1<<len(dimension.Classes)-1)})
					}
				}
			}
			c.Turns = append(c.Turns, turn)
		}
		book.Settle(&c)
		var out bytes.Buffer
		table := Labels(&out, book)
		if err := cmp.Or(table.Add(&pipeline.Result{Conversation: c}), table.Flush()); err != nil {
			t.Fatal(err)
		}
		got := parse(t, "labels.csv", out.String(), book)
		same := func(a, b transcript.Turn) bool {
			return a.Codes == b.Codes && a.Text == b.Text && slices.Equal(a.Annotations, b.Annotations)
		}
		if !slices.EqualFunc(got.Turns, c.Turns, same) || got.RoleAt(0) != transcript.Teacher || len(got.Extra)+len(got.Attributes) > 0 {
			t.Fatalf("%s\nread back as %+v\nnot %+v", &out, got, c)
		}
	}
}

func TestTurnsLeadBackToTheirRowsAndKeepEveryColumn(t *testing.T) {
	var narrow, wide bytes.Buffer
	table := Turns(&narrow)
	for _, file := range [][2]string{
		{"a.csv", "Week 1\nspeaker,text,id,condition\nT,Why?,,x\n\nAnn,It melts,=7,x\nAnn,,,\nAnn,\"so\nit runs\",8,x\n"},
		{"b.csv", "speaker,text,Turn,id\nBo,Hi,1,3\nCy,Ho,2,4\n"},
	} {
		table.Add(&pipeline.Result{Conversation: parse(t, file[0], file[1], nil)})
	}
	if err := cmp.Or(table.Flush(), table.Widen(&wide, &narrow)); err != nil || !table.Ragged() {
		t.Fatal(err, table.Ragged())
	}
	rows, err := csv.NewReader(&wide).ReadAll()
	for i := range rows {
		rows[i] = rows[i][10:]
	}
	want := [][]string{
		{"role", "end", "source_file", "first_row", "last_row", "source_sheet", "id", "condition", "source_Turn"},
		{"teacher", "", "a.csv", "3", "3", "", "", "x", ""},
		{"student", "", "a.csv", "5", "7", "", "'=7; 8", "x", ""},
		{"student", "", "b.csv", "2", "2", "", "3", "", "1"},
		{"student", "", "b.csv", "3", "3", "", "4", "", "2"},
	}
	if err != nil || !reflect.DeepEqual(rows, want) {
		t.Errorf("got %q, %v", rows, err)
	}
}
