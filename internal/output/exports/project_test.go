package exports

import (
	"bytes"
	"encoding/xml"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
	"github.com/mechtrace/mechtrace/transcript"
)

func exportedProject(t *testing.T, table string) (transcript.Conversation, []byte) {
	r := lesson(t)
	r.Conversation = must(transcript.Parse(t.Context(), "Can & ice.csv", []byte(table), transcript.Options{Codebook: book})).Conversations[0]
	var out bytes.Buffer
	p := NewProject(&out, info)
	if err := errors.Join(p.Add(r, excerpts), p.Close()); err != nil {
		t.Fatal(err)
	}
	return r.Conversation, out.Bytes()
}

func TestProjectComesBackWithTheSameLabels(t *testing.T) {
	for _, table := range []string{lessonTable, strings.NewReplacer(",Ann,", ",,", ",Bo,", ",consensus,", "donc", "Mei: donc").Replace(lessonTable)} {
		want, data := exportedProject(t, table)
		got := must(transcript.Parse(t.Context(), "project.qdpx", data, transcript.Options{Codebook: book, Warn: func(err error) { t.Error(err) }})).Conversations[0]
		if got.Name != want.Name || !reflect.DeepEqual(got.Attributes, want.Attributes) || len(got.Turns) != len(want.Turns) {
			t.Fatalf("got %+v\nwant %+v", got, want)
		}
		same(t, got.Speakers, want.Speakers...)
		for i, turn := range got.Turns {
			same(t, turn.Annotations, want.Turns[i].Annotations...)
			same(t, []any{turn.Text, int(turn.Start), got.Members[turn.Speaker].Role}, any(want.Turns[i].Text), any(int(want.Turns[i].Start)), any(want.Members[turn.Speaker].Role))
		}
	}
}

// QualCoder stops at a missing date, and merges codes that have one name.
func TestProjectHasDatesAndNoCodeNameTwice(t *testing.T) {
	_, data := exportedProject(t, lessonTable)
	var root node
	if err := xml.Unmarshal([]byte(unpack(t, data)["project.qde"]), &root); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"TextSource", "PlainTextSelection", "Coding", "Note"} {
		for _, n := range append(root.all(name), root) {
			same(t, []string{name, n.attr("creationDateTime")}, name, created)
		}
	}
	var names []string
	for _, n := range root.all("Code") {
		names = append(names, n.attr("name"))
	}
	same(t, names, "move@talk", "None (move@talk)", "Press", "idea", "None (idea)", "Claim", "Cause",
		"move@talk (model)", "None (move@talk) (model)", "Press (model)", "idea (model)", "None (idea) (model)", "Claim (model)", "Cause (model)",
		"Excerpts", "Starred excerpts", "Moments")
}

func TestProjectIsValidAgainstTheSchema(t *testing.T) {
	const schema = "../../../../shared/data/refi-qda/Project.xsd"
	if _, err := os.Stat(schema); err != nil {
		t.Skip("the schema is not here")
	}
	if _, err := exec.LookPath("xmllint"); err != nil {
		devicetest.Missing(t, "xmllint is not installed")
	}
	_, data := exportedProject(t, lessonTable)
	lint := exec.Command("xmllint", "--noout", "--schema", filepath.FromSlash(schema), "-")
	lint.Stdin = strings.NewReader(unpack(t, data)["project.qde"])
	if out, err := lint.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
}
