package exports

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

const lessonTable = `speaker,role,start,text,move@talk,idea,coder,week,room
Okafor,teacher,4,Why does it get <cold> & wet?,Press,,Ann,3,07
Zoë 🦊,student,65.5,"Le gaz 👩‍🔬 se détend,
donc 𝑥 baisse.",,"Claim; Cause",Ann,3,07
Zoë 🦊,student,65.5,"Le gaz 👩‍🔬 se détend,
donc 𝑥 baisse.",,Cause,Bo,3,07
Notes,student,3700,لأن الغاز يتمدد,,,Ann,3,07
`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var book = must(transcript.NewCodebook(
	transcript.Dimension{Name: "move@talk", Kind: transcript.Nominal, Role: transcript.Teacher, Classes: []transcript.Class{{Name: "None"}, {Name: "Press"}}},
	transcript.Dimension{Name: "idea", Classes: []transcript.Class{{Name: "None", Codes: []string{""}}, {Name: "Claim"}, {Name: "Cause", Reasoning: true}}},
))

var info = Info{Labels: book, Model: book, Notice: "It is a toy."}

func lesson(t *testing.T) *pipeline.Result {
	file := must(transcript.Parse(t.Context(), "Can & ice.csv", []byte(lessonTable), transcript.Options{Codebook: book}))
	return &pipeline.Result{Conversation: file.Conversations[0], Codes: []pipeline.CodeResult{
		{Dimension: 1, Class: 2, Name: "Cause", Probability: []float64{math.NaN(), 0.1, 0.9}, Predicted: []bool{false, false, true}},
	}}
}

var excerpts = []Excerpt{{Kind: Starred, First: 1, Last: 2, Title: "A <b>cause</b>", Note: "Zoë's\nturn", Coder: "Bo"}, {Kind: Moment, First: 0, Last: 1}}

// unpack also checks that each XML part is well formed.
func unpack(t *testing.T, data []byte) map[string]string {
	parts := map[string]string{}
	for _, file := range must(zip.NewReader(bytes.NewReader(data), int64(len(data)))).File {
		content := must(io.ReadAll(must(file.Open())))
		if parts[file.Name] = string(content); !strings.HasSuffix(file.Name, ".txt") {
			if err := xml.Unmarshal(content, new(struct{})); err != nil {
				t.Fatalf("%s: %v", file.Name, err)
			}
		}
	}
	return parts
}

func same[T comparable](t *testing.T, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}

func TestWordNumbersLinesWithSpeakersAndTimes(t *testing.T) {
	var out bytes.Buffer
	d, untimed := NewWord(&out, info), lesson(t)
	untimed.Conversation.Turns[0].Start = math.NaN()
	if err := errors.Join(d.Add(lesson(t), excerpts[:1]), d.Add(untimed, []Excerpt{{Kind: Moment}}), d.Close()); err != nil {
		t.Fatal(err)
	}
	type paragraph struct {
		Lines []string `xml:"r>t"`
	}
	var document struct {
		Prose []paragraph `xml:"body>p"`
		Cells []paragraph `xml:"body>tbl>tr>tc>p"`
	}
	xml.Unmarshal([]byte(unpack(t, out.Bytes())["word/document.xml"]), &document)
	texts := func(all []paragraph) (texts []string) {
		for _, p := range all {
			texts = append(texts, strings.Join(p.Lines, "/"))
		}
		return texts
	}
	same(t, texts(document.Prose)[2:], "Starred excerpts", "Excerpt 1. A <b>cause</b>", "Can & ice, turns 2–3, from 01:05 (room: 07; week: 3)", "Zoë's/turn",
		"Moments", "A model chose these: read them before you quote them. It is a toy.", "Excerpt 2", "Can & ice, turn 1 (room: 07; week: 3)", "")
	same(t, texts(document.Cells), "Line", "Time", "Speaker", "Talk", "2", "01:05", "Zoë 🦊", "Le gaz 👩‍🔬 se détend,/donc 𝑥 baisse.",
		"3", "1:01:40", "Notes", "لأن الغاز يتمدد", "Line", "Speaker", "Talk", "1", "Okafor", "Why does it get <cold> & wet?")
}

type node struct {
	XMLName  xml.Name
	Attrs    []xml.Attr `xml:",any,attr"`
	Text     string     `xml:",chardata"`
	Children []node     `xml:",any"`
}

func (n node) attr(name string) string {
	if i := slices.IndexFunc(n.Attrs, func(a xml.Attr) bool { return a.Name.Local == name }); i >= 0 {
		return n.Attrs[i].Value
	}
	return ""
}

// all finds the elements of a name, or of any if it is empty.
func (n node) all(name string) (found []node) {
	for _, child := range n.Children {
		if name == "" || child.XMLName.Local == name {
			found = append(found, child)
		}
		found = append(found, child.all(name)...)
	}
	return found
}

func TestProjectSelectsTheRightCharactersForEachCoder(t *testing.T) {
	var out bytes.Buffer
	p, second := NewProject(&out, info), lesson(t)
	second.Conversation.Attributes["week"] = "3.5"
	if err := errors.Join(p.Add(lesson(t), excerpts), p.Add(second, nil), p.Close()); err != nil {
		t.Fatal(err)
	}
	parts, root, names := unpack(t, out.Bytes()), node{}, map[string]string{}
	xml.Unmarshal([]byte(parts["project.qde"]), &root)
	for _, n := range root.all("") {
		if _, taken := names[n.attr("guid")]; taken && n.attr("guid") != "" {
			t.Errorf("%s is used twice", n.attr("guid"))
		}
		names[n.attr("guid")] = n.attr("name")
	}
	textOf := func(n node) string {
		return parts[strings.Replace(n.attr("plainTextPath"), "internal://", "sources/", 1)]
	}
	var order, codings, values []string
	for _, n := range root.Children {
		order = append(order, n.XMLName.Local)
	}
	source := root.all("TextSource")[0]
	for _, s := range source.all("PlainTextSelection") {
		selected := string([]rune(textOf(source))[number(s.attr("startPosition")):number(s.attr("endPosition"))])
		for _, c := range s.all("Coding") {
			codings = append(codings, names[c.attr("creatingUser")]+"|"+names[c.Children[0].attr("targetGUID")]+"|"+selected)
		}
	}
	for _, v := range source.all("VariableValue") {
		values = append(values, names[v.Children[0].attr("targetGUID")], v.Children[1].XMLName.Local, v.Children[1].Text)
	}
	const why, gas, arabic = "Why does it get <cold> & wet?", "Le gaz 👩‍🔬 se détend,\ndonc 𝑥 baisse.", "لأن الغاز يتمدد"
	same(t, order, "Users", "CodeBook", "Variables", "Sources", "Notes", "Description")
	same(t, codings, "Ann|Press|"+why, "Ann|Claim|"+gas, "Ann|Cause|"+gas, "Bo|Cause|"+gas, "Ann|None (idea)|"+arabic, "mechtrace model|Cause (model)|"+arabic,
		"Bo|Starred excerpts|2 [01:05] Zoë 🦊: "+gas+"\n3 [1:01:40] Notes: "+arabic, "mechtrace model|Moments|1 [00:04] Okafor: "+why+"\n2 [01:05] Zoë 🦊: "+gas)
	same(t, values, "room", "TextValue", "07", "week", "FloatValue", "3")
	note := root.all("Note")[0]
	same(t, []string{textOf(note), note.attr("guid")}, "Zoë's\nturn", source.all("NoteRef")[0].attr("targetGUID"))
}

func TestCodersAreNumberedInACopy(t *testing.T) {
	r, numbers := lesson(t), CoderNumbers{}
	numbers.Hide(r)
	var coders []string
	for _, a := range slices.Concat(numbers.Hide(r).Conversation.Turns[1].Annotations, r.Conversation.Turns[1].Annotations) {
		coders = append(coders, a.Coder)
	}
	same(t, coders, "Coder 1", "Coder 2", "Ann", "Bo")
	same(t, slices.Sorted(maps.Keys(numbers)), "Ann", "Bo")
}

func TestAnExcerptPastTheEndIsAnError(t *testing.T) {
	past := []Excerpt{{First: 2, Last: 3}}
	_, elanErr := WriteELAN(io.Discard, info, lesson(t), past)
	for _, err := range []error{elanErr, NewWord(io.Discard, info).Add(lesson(t), past), NewProject(io.Discard, info).Add(lesson(t), past)} {
		if err == nil || !strings.Contains(err.Error(), "turns 3–4, and the conversation has 3") {
			t.Error(err)
		}
	}
}
