package server

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/internal/output/report"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/transcript"
)

var pumpLesson = file{name: "Rosalind.csv", content: `speaker,start,text,label,english
Ms. Okafor,1:00,Why is the can cold Rosalind?,,first
Rosalind,2:00,The gas expands so it cools,4,second
Jon,3:00,Roz is right I think,0,third
John,4:00,because the gas pushes the air away and that takes energy,7,fourth
Rosalind,5:00,Jon means it does work,,fifth
`}

func TestAddingAgainRevisesTheOneConversation(t *testing.T) {
	a := start(t, Config{})
	a.upload(pumpLesson)
	a.code(1, 5, `"coder": "Ann", "codes": [3, 5], "memo": "ask Rosalind"`, 200)
	a.call("DELETE conversations/1/turns/2/label", nil, http.StatusNoContent)
	expect := func(step string, added addedConversation, turns int, start float64, third string) {
		t.Helper()
		c := a.stored(1)
		if len(a.listing().Conversations) != 1 || added.ID != 1 || len(c.Turns) != turns || *c.Turns[1].Start != start || !strings.HasPrefix(c.Turns[2].Text, third) {
			t.Fatalf("%s: %+v", step, added)
		}
		if last := c.Turns[turns-1].Labels; added.Preview[2].Text != c.Turns[2].Text || c.Turns[1].Label != nil || !slices.Equal(last[0].Codes, []int{3, 5}) {
			t.Fatalf("%s: the preview is %q, and the labels are %v and %v", step, added.Preview[2].Text, c.Turns[1].Labels, last)
		}
	}
	expect("the same file", a.upload(pumpLesson), 5, 120, "Roz")
	expect("a merge", a.upload(pumpLesson.with("speakers", "Jon,John")), 4, 120, "Roz is right I think because")
	expect("a time format", a.upload(pumpLesson.with("time_format", "hh:mm")), 4, 7200, "Roz")
	expect("names", a.upload(pumpLesson.with("speakers", "Jon,John", "anonymize", "true")), 4, 120, "Roz")
	a.mustLack("Rosalind", "Jon", "John", "Okafor")
	expect("a nickname", a.upload(pumpLesson.with("speakers", "Jon,John\nRoz,Rosalind", "anonymize", "true")), 4, 120, "Speaker 2 is right")
	expect("the named file", a.upload(pumpLesson), 4, 120, "Speaker 2 is right")
	expect("a time format, with names", a.upload(pumpLesson.with("time_format", "hh:mm")), 4, 7200, "[name] is right")
	a.mustLack("Rosalind", "Roz", "Jon", "John", "Okafor")
	if c := a.stored(1); c.Turns[0].Role != "teacher" || c.Turns[3].Labels[0].Memo != "ask Speaker 2" || c.Reading.FileKept {
		t.Errorf("the first turn is a %s's, and the memo is %q", c.Turns[0].Role, c.Turns[3].Labels[0].Memo)
	}
}

func TestAMergeWithNamesReplacedLeavesNoNamedCopy(t *testing.T) {
	a := start(t, Config{})
	a.upload(pumpLesson)
	a.upload(pumpLesson.with("speakers", "Jon,John", "anonymize", "true"))
	a.mustLack("Rosalind", "Jon")
}

func TestAConversationIsChangedFromItsOwnPage(t *testing.T) {
	a := start(t, Config{})
	a.upload(pumpLesson)
	a.code(1, 5, `"codes": [3], "revision": 1`, 200)
	a.call("PATCH conversations/1", `{"name": "Week 2", "speakers": {"Jon": "John"}, "roles": {"John": "teacher"}, "attributes": {"condition": "=lab"}}`, 200)
	mustContain(t, a.code(1, 4, `"codes": [1], "revision": 1`, 409), `"stale":true`)
	a.call("POST conversations/1/reading", file{fields: []string{"text_column", "english", "time_format", "hh:mm"}}, 201)
	c := a.stored(1)
	if c.Name != "Week 2" || len(c.Turns) != 4 || c.Turns[2].Text != "third fourth" || c.Turns[2].Role != "teacher" || *c.Turns[3].Label != 3 || *c.Turns[1].Start != 7200 {
		t.Fatalf("after reading again: %+v", c.Turns)
	}
	mustContain(t, a.call("GET export/turns.csv", nil, 200), ",condition\n", ",Rosalind.csv,4,5,", ",'=lab\n")
	a.call("POST conversations/1/reading", file{fields: []string{"restore_speakers", "true"}}, 201)
	if c := a.stored(1); len(c.Turns) != 5 || *c.Turns[4].Label != 3 || *c.Turns[2].Label != 0 || *c.Turns[3].Label != 7 {
		t.Fatalf("after undoing the merge: %+v", c.Turns)
	}
	mustContain(t, a.call("PATCH conversations/1", `{"speakers": {"Rosalind": ""}}`, 409), "lose")
	mustContain(t, a.call("PATCH conversations/1", `{"speakers": {"Nobody": "X"}}`, 422), "Nobody")
	a.call("PATCH conversations/1", `{"speakers": {"Jon": "John"}}`, 200)
	a.call("PATCH conversations/1", `{"replace_words": {"roz": "Rosalind"}, "anonymize": true}`, 200)
	a.mustLack("Rosalind", "Roz", "Jon", "John", "Okafor")
	mustContain(t, a.call("POST conversations/1/reading", file{}, 409), "send the file")
	a.call("POST conversations/1/reading", pumpLesson.with("time_format", "hh:mm"), 201)
	a.mustLack("Rosalind", "Roz", "Jon", "John", "Okafor")
	if c := a.stored(1); len(c.Turns) != 4 || *c.Turns[3].Label != 3 || c.Turns[3].Text != "Speaker 3 means it does work" || *c.Turns[1].Start != 7200 {
		t.Errorf("after reading the named file again: %+v", c.Turns)
	}
}

var twoLessons = file{name: "both.csv", content: `conversation,speaker,start,text
Monday,Quillon,1:00,the ice melts says Thaddeus
Monday,Marisol,2:00,because it is warm
Monday,Quillon,3:00,yes
Tuesday,Thaddeus,1:00,Quillon thinks it drips
Tuesday,Marisol,2:00,yes
Tuesday,Barnaby,3:00,it runs down
Tuesday,Marisol,4:00,and then it freezes
`}

func TestLabelsFollowTheirRowsBetweenConversations(t *testing.T) {
	a := start(t, Config{})
	a.upload(twoLessons)
	a.label(1, 3, 1)
	a.label(2, 2, 2)
	expect := func(step string, want ...string) {
		t.Helper()
		var got []string
		for _, row := range a.listing().Conversations {
			got = append(got, fmt.Sprint(row.Name, " ", row.Turns, " ", a.labelsIn(row.ID)))
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%s: got %q, want %q", step, got, want)
		}
	}
	a.call("POST conversations/2/reading", file{fields: []string{"conversation_column", "none"}}, 201)
	expect("joined", "both 7 [3 student  0 [1] 5 student  0 [2]]")
	a.call(fmt.Sprintf("POST conversations/%d/reading", a.listing().Conversations[0].ID), file{}, 201)
	expect("split", "Tuesday 4 [2 student  0 [2]]", "Monday 3 [3 student  0 [1]]")

	tuesday := a.listing().Conversations[0].ID
	at := fmt.Sprint("conversations/", tuesday)
	corrected := file{name: "both.csv", content: strings.Replace(twoLessons.content, "Tuesday,Thaddeus,1:00,Quillon thinks", "Tuesday,Barnaby,0:30,hello\nTuesday,Thaddeus,1:00,Quillon says", 1)}
	a.call("POST "+at+"/reading", corrected, 201)
	expect("corrected", "Tuesday 5 [3 student  0 [2]]", "Monday 3 [3 student  0 [1]]")
	mustContain(t, a.call("POST "+at+"/reading", pumpLesson, 409), "lose")

	a.call("PATCH "+at, `{"speakers": {"Barnaby": ""}}`, 200)
	a.upload(corrected.with("time_format", "hh:mm"))
	expect("left out", "Tuesday 2 [2 student  0 [2]]", "Monday 3 [3 student  0 [1]]")
	a.mustLack("runs down")
	a.call("PATCH "+at, `{"anonymize": true}`, 200)
	a.upload(corrected.with("time_format", "mm:ss"))
	expect("names", "Tuesday 2 [2 student  0 [2]]", "Monday 3 [3 student  0 [1]]")
	a.mustLack("runs down", "Quillon", "Marisol", "Thaddeus", "Barnaby")
}

func TestACopyWithPseudonymsChangesNothing(t *testing.T) {
	a := start(t, Config{})
	a.upload(file{"a.csv", "speaker,text\nQuillon,it melts\nMarisol,as it is warm\n", []string{"anonymize", "true"}})
	a.upload(file{name: "b.csv", content: "speaker,text\nThaddeus,it drips\n"})
	copied := a.upload(file{name: "all.csv", content: "conversation,speaker,text\na,Speaker 1,it melts\na,Speaker 2,as it is warm\nb,Thaddeus,it drips\n"})
	if other := a.stored(2); copied.Revised || other.Turns[0].Speaker != "Thaddeus" {
		t.Errorf("the copy gave %+v, and the other lesson's speaker is %q", copied, other.Turns[0].Speaker)
	}
}

func TestWhatAFileAddsLaterLosesTheSameNames(t *testing.T) {
	a := start(t, Config{})
	a.upload(twoLessons.with("time_format", "hh:mm"))
	a.call("PATCH conversations/1", `{"anonymize": true, "replace_words": {"ice": "thing"}}`, 200)
	a.upload(file{name: "both.csv", content: twoLessons.content + "Wednesday,Marisol,1:00,the ice is gone Quillon\n"})
	a.mustLack("Quillon", "Marisol", "Thaddeus", "the ice")
	if added, first := a.stored(3).Turns[0], a.stored(1).Turns[0]; added.Text != "the [name] is gone Speaker 1" || *first.Start != 3600 {
		t.Errorf("the new lesson says %q, and the first starts at %v", added.Text, *first.Start)
	}
}

func TestListedWordsAreReplacedAsTheyLook(t *testing.T) {
	a := start(t, Config{})
	a.upload(file{name: "a.csv", content: "speaker,text\nAna,ask D’Andre or Mary‑Lou or Jo Anne or Jo Ann or Joy or O'Neil\n"})
	a.call("PATCH conversations/1", `{"replace_words": {"d'andre": "A", "Mary-Lou": "B", "Jo": "C", "Jo Ann": "D", "O’Neil": "E"}}`, 200)
	if got := a.stored(1).Turns[0].Text; got != "ask A or B or C Anne or D or Joy or E" {
		t.Errorf("got %q", got)
	}
}

func TestReplacingWordsMergesOnlyIntoASpeaker(t *testing.T) {
	a := start(t, Config{})
	a.upload(pumpLesson)
	mustContain(t, a.call("PATCH conversations/1", `{"anonymize": true, "replace_words": {"Jon": "[name]", "John": "[name]"}}`, 422), "merge")
	a.call("PATCH conversations/1", `{"replace_words": {"Jon": "Kid", "John": "kid"}}`, 422)
	a.call("PATCH conversations/1", `{"replace_words": {"Rosalind": "[name]"}}`, 200)
	a.call("PATCH conversations/1", `{"replace_words": {"Jon": "[name]"}}`, 422)
	if a.call("PATCH conversations/1", `{"replace_words": {"Jon": "John"}}`, 200); len(a.stored(1).Turns) != 4 {
		t.Error("a speaker's name in a nickname's place should merge the two")
	}
}

func TestShortAnswersOfTwoPupilsAreTwoConversations(t *testing.T) {
	a := start(t, Config{})
	a.upload(file{name: "a.csv", content: "speaker,text\nAna,I do not know\n"})
	if other := a.upload(file{name: "a.csv", content: "speaker,text\nBen,I do not know\n"}); other.Existing || other.Name != "a (2)" {
		t.Errorf("got %+v", other)
	}
}

// A plot is the test's own account of one file. Each row holds a tag, such as r7x, by which its turn is found.
type plot struct {
	file
	id     int64
	names  []string // the speakers', and lastly a nickname
	hidden []string
	given  []given
}

// given is a code, which must stay on a turn that holds one of the rows that it was given to.
type given struct {
	coder string
	class int
	tags  []string
}

var rowTag = regexp.MustCompile(`r\d+x`)

func (g given) touches(text string) bool {
	return slices.ContainsFunc(g.tags, func(tag string) bool { return strings.Contains(text, tag) })
}

const plotRows = 12

func newPlot(random *rand.Rand, number int, names ...string) *plot {
	p := &plot{file: file{name: names[0] + " lesson.csv", content: "speaker,start,text\n"}, names: names}
	for row := range plotRows {
		speaker := names[[]int{row, random.IntN(3)}[min(row/3, 1)]]
		p.content += fmt.Sprintf("%s,%d:00,r%dx in file %d says that %s heats it\n", speaker, row, row, number, names[(row+random.IntN(2))%4])
	}
	return p
}

func TestAnySequenceOfChangesKeepsLabelsAndHidesNames(t *testing.T) {
	a := start(t, Config{})
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		plots := []*plot{newPlot(random, 1, "Quillon", "Marisol", "Thaddeus", "Zuzu"), newPlot(random, 2, "Ignatius", "Wilhelmina", "Barnaby", "Kiki")}
		var steps []string
		for range 25 {
			p := plots[random.IntN(2)]
			step, said := a.step(random, p)
			steps = append(steps, step)
			if a.checkPlots(plots, said); t.Failed() {
				t.Fatalf("seed %d, after:\n%s", seed, strings.Join(steps, "\n"))
			}
		}
		a.call("DELETE conversations", nil, http.StatusNoContent)
	}
}

// step does one thing at random, and returns what the API said of the conversation, if anything.
func (a *app) step(random *rand.Rand, p *plot) (description string, said *addedConversation) {
	send := func(route string, body any, status int) (string, *addedConversation) {
		said := decoded[struct{ Conversations []addedConversation }](a.call(route, body, status)).Conversations[0]
		if p.id == 0 {
			p.id, p.given = said.ID, nil
		}
		if f, ok := body.(file); ok {
			body = f.fields
		}
		if said.Anonymized {
			p.hidden = append(p.hidden, p.names[:3]...)
		}
		return fmt.Sprint(p.name, ": ", route, " ", body), &said
	}
	options := func() (fields []string) {
		var speakers []string
		if random.IntN(3) == 0 {
			speakers = append(speakers, p.names[1]+","+p.names[0])
		}
		if random.IntN(4) == 0 {
			if fields = append(fields, "anonymize", "true"); random.IntN(2) == 0 {
				speakers, p.hidden = append(speakers, p.names[3]+","+p.names[2]), append(p.hidden, p.names[3])
			}
			p.hidden = append(p.hidden, p.names[:3]...)
		}
		return append(fields, "speakers", strings.Join(speakers, "\n"), "time_format", []string{"", "hh:mm"}[random.IntN(2)])
	}
	at, choice := fmt.Sprint("conversations/", p.id), random.IntN(12)
	if p.id == 0 || choice < 2 {
		return send("POST conversations", p.with(options()...), http.StatusCreated)
	}
	c := a.stored(p.id)
	switch choice {
	case 2, 3:
		if c.Reading.FileKept {
			return send("POST "+at+"/reading", file{fields: options()}, http.StatusCreated)
		}
		return send("POST "+at+"/reading", p.with(options()...), http.StatusCreated)
	case 4:
		merge := map[string]string{c.Speakers[random.IntN(len(c.Speakers))].Name: c.Speakers[0].Name}
		return send("PATCH "+at, string(must(json.Marshal(map[string]any{"speakers": merge}))), http.StatusOK)
	case 5:
		p.hidden = append(p.hidden, p.names[:3]...)
		return send("PATCH "+at, `{"anonymize": true}`, http.StatusOK)
	case 6:
		p.hidden = append(p.hidden, p.names[3])
		return send("PATCH "+at, `{"replace_words": {"`+p.names[3]+`": "someone"}}`, http.StatusOK)
	case 7:
		if random.IntN(2) == 0 {
			return send("POST conversations", file{name: "labels.csv", content: a.call(fmt.Sprint("GET export/labels.csv?conversation=", p.id), nil, 200)}, http.StatusCreated)
		}
		a.call("DELETE "+at, nil, http.StatusNoContent)
		p.id, p.hidden = 0, nil
		return p.name + ": delete", nil
	}
	turn, coder, class := c.Turns[random.IntN(len(c.Turns))], []string{"Ann", "Bo"}[random.IntN(2)], 1+random.IntN(7)
	memo := slices.DeleteFunc(slices.Clone(p.names), func(name string) bool { return slices.Contains(p.hidden, name) || name == p.names[3] })
	a.code(p.id, turn.Turn.Turn, fmt.Sprintf(`"coder": %q, "codes": [%d], "memo": %q, "revision": %d`, coder, class, strings.Join(memo, ", "), c.Revision), 200)
	p.given = slices.DeleteFunc(p.given, func(g given) bool { // which this label overwrites
		return g.coder == coder && g.touches(turn.Text) && slices.ContainsFunc(turn.Labels, func(l labelView) bool { return l.Coder == coder && slices.Contains(l.Codes, g.class) })
	})
	p.given = append(p.given, given{coder, class, rowTag.FindAllString(turn.Text, -1)})
	return fmt.Sprint(p.name, ": ", coder, " labels ", turn.Turn.Turn), nil
}

func (a *app) checkPlots(plots []*plot, said *addedConversation) {
	present := 0
	for _, p := range plots {
		if p.id == 0 {
			a.mustLack(p.names...)
			continue
		}
		present++
		a.mustLack(p.hidden...)
		r := must(a.store.Record(p.id))
		if said != nil && said.ID == p.id {
			stored := []report.Quote{}
			for t := range min(previewTurns, len(r.Turns)) {
				stored = append(stored, quote(r.Conversation, t))
			}
			if said.Name != r.Name || said.Turns != len(r.Turns) || !slices.Equal(said.Speakers, r.Speakers) || !slices.Equal(said.Preview, stored) {
				a.t.Errorf("the API said %+v of %+v", said, r)
			}
		}
		p.checkLabels(a, r)
	}
	if stored := len(must(a.store.List())); stored != present {
		a.t.Errorf("%d conversations are stored, of %d files", stored, present)
	}
}

func (p *plot) checkLabels(a *app, r *workspace.Record) {
	var rows []string
	for _, turn := range r.Turns {
		rows = append(rows, rowTag.FindAllString(turn.Text, -1)...)
	}
	if len(rows) != plotRows {
		a.t.Errorf("the rows are %v", rows)
	}
	for i, g := range p.given {
		var tags []string
		for _, turn := range r.Turns {
			if g.touches(turn.Text) && slices.ContainsFunc(turn.Annotations, func(a transcript.Annotation) bool { return a.Coder == g.coder && a.Codes>>g.class&1 == 1 }) {
				tags = append(tags, rowTag.FindAllString(turn.Text, -1)...)
			}
		}
		if p.given[i].tags = tags; tags == nil {
			a.t.Errorf("%+v was lost", g)
		}
	}
}
