package transcript

import (
	"fmt"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/internal/setting"
)

func TestParseSpeakers(t *testing.T) {
	want := Speakers{"Park, Zoe": "Zoë", "Teacher": ""}
	for _, data := range []string{
		"\"Park, Zoe\",Zoë\nTeacher,\n", "\ufeffFrom;To\r\nPark, Zoe;Zoë\r\nTeacher:;\r\n", "Teacher\t\nPark, Zoe\tZoë", "New name,why,Name\nZoë,typo,\"Park, Zoe\"\n,adult,Teacher",
		`{"Park, Zoe": "Zoë", "Teacher": null}`,
	} {
		if got, err := ParseSpeakers([]byte(data)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gave %q, %v", data, got, err)
		}
	}
	for data, want := range map[string]string{"Zoe\nMei": "two columns", "Zoe = Zoë": "two columns", "a,b\nA,c": "row 2: \"A\" is listed twice", "a,b\nPark, Zoe,Zoë": "more than two cells"} {
		if _, err := ParseSpeakers([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", data, err, want)
		}
	}
}

func TestMergeAndDrop(t *testing.T) {
	const data = "speaker,text\nZoë,a\nT,b\n,c\nZoe,d\nMei,e"
	runCases(t, "a.csv", []parseCase{
		{name: "near names", data: data, want: "Zoë: a | T: b c | Zoe: d | Mei: e", warning: `"Zoë" and "Zoe"`},
		{name: "merged and dropped", data: data, opt: Options{Speakers: Speakers{"ZOE": "zoë", "t": "", "Sam": "Mei"}}, want: "Zoë: a d | Mei: e", warning: `no file has: "Sam"`},
		{name: "swapped", data: "speaker,text\nA,a\nB,b", opt: Options{Speakers: Speakers{"A": "B", "B": "A"}}, want: "B: a | A: b"},
		{name: "all dropped", data: "speaker,text\nA,a", opt: Options{Speakers: Speakers{"A": ""}}, err: "drops everyone"},
	})
}

func TestAnonymize(t *testing.T) {
	const speakers = "speaker,text\nZoë Park,%s\nWill Park,x\nMs. O'Neil,x\nStudent 4,x\n李明,x\nAna-María,x\nIbrahim,x\nBram,x\n"
	for text, want := range map[string]string{
		"Zoë Park's can, ZOE and zoe park":    "Speaker 1's can, Speaker 1 and Speaker 1",
		"Will will ask will park":             "Speaker 2 will ask Speaker 2",
		"Park went to the park":               "[name] went to the park",
		"Ms. O'Neil, a student, Zoes, Zoey":   "Ms. Speaker 3, a student, Speaker 1, Speaker 1",
		"我觉得李明说得对":                            "我觉得Speaker 5说得对",
		"@ana-maria Anatomy María":            "@Speaker 6 Anatomy Speaker 6",
		"ZoePark, parkzoe MsONeil O’Neil":     "Speaker 1, Speaker 1 MsSpeaker 3 Speaker 3",
		"AskZoeNow, WPark, parking, goodWill": "AskSpeaker 1Now, W[name], parking, goodSpeaker 2",
		"Ibrahim and Bram, Abraham":           "Speaker 8 and Speaker 7, Speaker 7",
	} {
		var warnings string
		opt := Options{Anonymize: true, Speakers: Speakers{"Ibrahim": "", "Bram": "Abraham", "Zoey": "Zoë Park", "Sam": "Kim"}, Warn: func(w error) { warnings += setting.ForCommand(w) }}
		f := mustParse(t, "zoe_park 2.csv", fmt.Sprintf(speakers, `"`+text+`"`), opt)
		c := f.Conversations[0]
		if c.Turns[0].Text != want || c.Name != "Speaker 1 2" || c.Speakers[6] != "Speaker 7" {
			t.Errorf("%q became %q in %q among %q", text, c.Turns[0].Text, c.Name, c.Speakers)
		}
		if !strings.Contains(warnings, "cannot catch") || strings.Contains(warnings, "Sam") {
			t.Errorf("got the warnings %q", warnings)
		}
	}
}

func TestAnonymizeOtherSpellings(t *testing.T) {
	hide := Options{Anonymize: true}
	runCases(t, "a.csv", []parseCase{
		{name: "letters", data: "speaker,text\nYıldız,YILDIZ Yildiz\nSøren Müller,Soren MUELLER\nRosalindQ,Rosalind", opt: hide, want: "Speaker 1: Speaker 1 Speaker 1 | Speaker 2: Speaker 2 | Speaker 3: Speaker 3"},
		{name: "joint", data: "speaker;text\nAnn;Bo?\nAnn & Bo;x\nBo, Ann;y\nBo;Ann?", opt: hide, want: "Speaker 1: Speaker 2? | Speaker 1 & Speaker 2: x | Speaker 2 & Speaker 1: y | Speaker 2: Speaker 1?"},
	})
	if name := mustParse(t, "talkwithrosalind2.csv", "speaker,text\nRosalind Quimby,x", hide).Conversations[0].Name; name != "talkwithSpeaker 12" {
		t.Errorf("got %q", name)
	}
}

func TestALabelThatIsDealtOutIsSomeoneElseInEachConversation(t *testing.T) {
	f := mustParse(t, "a.csv", "conversation,speaker,text\nx,Student 1,a\nx,P4,b\ny,Student 1,c\ny,P4,d", Options{Anonymize: true})
	if got := fmt.Sprint(f.Conversations[0].Speakers, f.Conversations[1].Speakers); got != "[Speaker 1 Speaker 2] [Speaker 3 Speaker 2]" {
		t.Errorf("got %s", got)
	}
}

func TestAnAttributeThatNoLongerGroupsIsPointedOut(t *testing.T) {
	runCases(t, "a.csv", []parseCase{{
		name: "shared names", data: "conversation,speaker,text,partner\nx,Al Kim,a,Kim\nx,Bo Kim,b,Kim\ny,Al Lee,c,Lee\ny,Bo Lee,d,Lee", opt: Options{Anonymize: true},
		want: "[x] | Speaker 1: a | Speaker 2: b | [y] | Speaker 3: c | Speaker 4: d", warning: `joined or split the values of "partner"`,
	}})
}

func TestAnonymizeAttributes(t *testing.T) {
	const data = "speaker,text,Rosalind_seat,Day,email,place\nRosalind Quimby,x,3,2,rquimby@school.org,day camp\nSam Day,y,,,,"
	got := fmt.Sprint(mustParse(t, "a.csv", data, Options{Anonymize: true}).Conversations[0].Attributes)
	if want := "map[Day:2 Speaker 1_seat:3 email:ID 3 place:day camp]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAnonymizeLeavesNoNameInNotes(t *testing.T) {
	for _, name := range []string{"elan.eaf", "teams.docx", "zoom.vtt", "excel-unicode.txt", "whisperx.json"} {
		var warnings string
		f := mustParse(t, "a", fixture(t, "inputs/"+name), Options{Anonymize: true, Speakers: Speakers{"Mei": "Ibrahin"}, Warn: func(w error) { warnings += setting.ForCommand(w) }})
		all := strings.ToLower(fmt.Sprint(f.Conversations, f.Notes, warnings))
		for _, secret := range []string{"zoë", "park", "ibrahi", "mei"} {
			if strings.Contains(all, secret) {
				t.Errorf("%s: %q is in %s", name, secret, all)
			}
		}
	}
}

func TestAKeyThatASpreadsheetSaved(t *testing.T) {
	for data, want := range map[string]string{"Pseudonym;Name;\r\nKim;Mei;\r\n": "Kim: x", "name,pseudonym,\nMei,Kim,a note": "would lose", "name,pseudonym,age\nMei,Kim,9": "not a key"} {
		key, err := OpenKey(filepath.Join(folder(t, map[string]string{"key.csv": data}), "key.csv"))
		got := fmt.Sprint(err)
		if err == nil {
			got = brief(mustParse(t, "a.txt", "Mei: x", Options{Anonymize: true, Key: key}).Conversations...)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q gave %q", data, got)
		}
	}
}
