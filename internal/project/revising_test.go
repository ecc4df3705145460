package project

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/internal/project/revision"
)

type renames = map[string]string

func TestAddingAgainRevisesTheOneConversation(t *testing.T) {
	a := open(t, Config{})
	a.upload(pumpLesson)
	must(a.SetLabel(at(1, 5), LabelEdit{Coder: "Ann", Codes: []int{3, 5}, Memo: new("ask Rosalind")}))
	a.ok(a.SetClass(at(1, 2), nil))
	expect := func(step string, added Added, turns int, start float64, third string) {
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
	expect("a merge", a.upload(with(pumpLesson, "speakers", "Jon,John")), 4, 120, "Roz is right I think because")
	expect("a time format", a.upload(with(pumpLesson, "time_format", "hh:mm")), 4, 7200, "Roz")
	expect("names", a.upload(with(pumpLesson, "speakers", "Jon,John", "anonymize", "true")), 4, 120, "Roz")
	a.mustLack("Rosalind", "Jon", "John", "Okafor")
	expect("a nickname", a.upload(with(pumpLesson, "speakers", "Jon,John\nRoz,Rosalind", "anonymize", "true")), 4, 120, "Speaker 2 is right")
	expect("the named file", a.upload(pumpLesson), 4, 120, "Speaker 2 is right")
	expect("a time format, with names", a.upload(with(pumpLesson, "time_format", "hh:mm")), 4, 7200, "Speaker 2 is right")
	a.mustLack("Rosalind", "Roz", "Jon", "John", "Okafor")
	if c := a.stored(1); c.Turns[0].Role != "teacher" || c.Turns[3].Labels[0].Memo != "ask Speaker 2" || c.Reading.FileKept {
		t.Errorf("the first turn is a %s's, and the memo is %q", c.Turns[0].Role, c.Turns[3].Labels[0].Memo)
	}
}

func TestAMergeWithNamesReplacedLeavesNoNamedCopy(t *testing.T) {
	a := open(t, Config{})
	a.upload(pumpLesson)
	a.upload(with(pumpLesson, "speakers", "Jon,John", "anonymize", "true"))
	a.mustLack("Rosalind", "Jon")
}

var twoLessons = fileOf("both.csv", `conversation,speaker,start,text
Monday,Quillon,1:00,the ice melts says Thaddeus
Monday,Marisol,2:00,because it is warm
Monday,Quillon,3:00,yes
Tuesday,Thaddeus,1:00,Quillon thinks it drips
Tuesday,Marisol,2:00,yes
Tuesday,Barnaby,3:00,it runs down
Tuesday,Marisol,4:00,and then it freezes
`)

func TestLabelsFollowTheirRowsBetweenConversations(t *testing.T) {
	a := open(t, Config{})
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
	a.readAgain(2, with(File{}, "conversation_column", "none"))
	expect("joined", "both 7 [3  0 [1] 5  0 [2]]")
	a.readAgain(a.listing().Conversations[0].ID, File{})
	expect("split", "Tuesday 4 [2  0 [2]]", "Monday 3 [3  0 [1]]")

	tuesday := a.listing().Conversations[0].ID
	corrected := fileOf("both.csv", strings.Replace(string(twoLessons.Data), "Tuesday,Thaddeus,1:00,Quillon thinks", "Tuesday,Barnaby,0:30,hello\nTuesday,Thaddeus,1:00,Quillon says", 1))
	a.readAgain(tuesday, corrected)
	expect("corrected", "Tuesday 5 [3  0 [2]]", "Monday 3 [3  0 [1]]")
	_, err := a.ReadAgain(t.Context(), tuesday, pumpLesson)
	a.refused(err, Unusable, "does not hold")
	_, err = a.ReadAgain(t.Context(), tuesday, fileOf("both.csv", strings.Replace(string(corrected.Data), "Tuesday,Marisol,2:00,yes\n", "", 1)))
	a.refused(err, Conflict, "lose")

	must(a.edit(tuesday, revision.Edit{Speakers: renames{"Barnaby": ""}}))
	a.upload(with(corrected, "time_format", "hh:mm"))
	expect("left out", "Tuesday 2 [2  0 [2]]", "Monday 3 [3  0 [1]]")
	a.mustLack("runs down")
	must(a.edit(tuesday, revision.Edit{Anonymize: true}))
	a.upload(with(corrected, "time_format", "mm:ss"))
	expect("names", "Tuesday 2 [2  0 [2]]", "Monday 3 [3  0 [1]]")
	a.mustLack("runs down", "Quillon", "Marisol", "Thaddeus", "Barnaby")
}

func TestACopyWithPseudonymsChangesNothing(t *testing.T) {
	a := open(t, Config{})
	a.upload(with(fileOf("a.csv", "speaker,text\nQuillon,it melts\nMarisol,as it is warm\n"), "anonymize", "true"))
	a.upload(fileOf("b.csv", "speaker,text\nThaddeus,it drips\n"))
	copied := a.upload(fileOf("all.csv", "conversation,speaker,text\na,Speaker 1,it melts\na,Speaker 2,as it is warm\nb,Thaddeus,it drips\n"))
	if other := a.stored(2); copied.Revised || other.Turns[0].Speaker != "Thaddeus" {
		t.Errorf("the copy gave %+v, and the other lesson's speaker is %q", copied, other.Turns[0].Speaker)
	}
}

func TestWhatAFileAddsLaterLosesTheSameNames(t *testing.T) {
	a := open(t, Config{})
	a.upload(with(twoLessons, "time_format", "hh:mm"))
	must(a.edit(1, revision.Edit{Anonymize: true, Words: renames{"ice": "thing"}}))
	a.upload(fileOf("both.csv", string(twoLessons.Data)+"Wednesday,Marisol,1:00,the ice is gone Quillon\n"))
	a.mustLack("Quillon", "Marisol", "Thaddeus", "the ice")
	if added, first := a.stored(3).Turns[0], a.stored(1).Turns[0]; added.Text != "the thing is gone Speaker 1" || *first.Start != 3600 {
		t.Errorf("the new lesson says %q, and the first starts at %v", added.Text, *first.Start)
	}
}

func TestListedWordsAreReplacedAsTheyLook(t *testing.T) {
	a := open(t, Config{})
	a.upload(fileOf("a.csv", "speaker,text\nAna,ask D’Andre or Mary‑Lou or Jo Anne or Jo Ann or Joy or O'Neil\n"))
	must(a.edit(1, revision.Edit{Words: renames{"d'andre": "A", "Mary-Lou": "B", "Jo": "C", "Jo Ann": "D", "O’Neil": "E"}}))
	if got := a.stored(1).Turns[0].Text; got != "ask A or B or C Anne or D or Joy or E" {
		t.Errorf("got %q", got)
	}
}

func TestReplacingWordsMergesOnlyIntoASpeaker(t *testing.T) {
	a := open(t, Config{})
	a.upload(pumpLesson)
	_, err := a.edit(1, revision.Edit{Anonymize: true, Words: renames{"Jon": "[name]", "John": "[name]"}})
	a.refused(err, Unusable, "merge")
	_, err = a.edit(1, revision.Edit{Words: renames{"Jon": "Kid", "John": "kid"}})
	a.refused(err, Unusable, "merge")
	must(a.edit(1, revision.Edit{Words: renames{"Rosalind": "[name]"}}))
	_, err = a.edit(1, revision.Edit{Words: renames{"Jon": "[name]"}})
	a.refused(err, Unusable, "merge")
	if must(a.edit(1, revision.Edit{Words: renames{"Jon": "John"}})); len(a.stored(1).Turns) != 4 {
		t.Error("a speaker's name in a nickname's place should merge the two")
	}
}

func TestShortAnswersOfTwoPupilsAreTwoConversations(t *testing.T) {
	a := open(t, Config{})
	a.upload(fileOf("a.csv", "speaker,text\nAna,I do not know\n"))
	if other := a.upload(fileOf("a.csv", "speaker,text\nBen,I do not know\n")); other.Existing || other.Name != "a (2)" {
		t.Errorf("got %+v", other)
	}
}
