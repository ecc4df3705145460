package transcript

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/transcript/internal/roles"
)

func cast(c Conversation) string {
	var parts []string
	for i, m := range c.Members {
		parts = append(parts, strings.TrimSpace(fmt.Sprint(c.Speakers[i], " ", m.Role, " ", m.Ground)))
	}
	return strings.Join(parts, ", ")
}

func TestRolesInNames(t *testing.T) {
	for want, names := range map[Member]string{
		{Role: Teacher, Ground: ByName}:                "T|t2|T 2|T/R1|T/R 2|R3|Teacher|Teacher (Jo)|Ms. Okafor|Mr Lee|Dr. J|Instructor|Student teacher|TA|Lehrerin",
		{Role: Teacher, Ground: ByName, Joint: true}:   "T & T2|Ms. Lee and Mr. Roy",
		{Role: Student, Ground: ByName, Joint: true}:   "Ann & Bo|Ann, Bo and Cy|T & SS|Ann/Bo",
		{Role: Student, Ground: ByName, Unnamed: true}: "S|SS|SN|Ss|Students|S?|Class|Unknown|?",
		{Role: Student, Ground: ByName}:                "S1|Student 4|Student A",
		{Role: Other, Ground: ByName}:                  "Video|video 2|Blackboard|[Whiteboard]|Visitor|Intercom",
		{Role: Student}:                                "Speaker 1|SPEAKER_00|Tim|R|Ta|Sandy|Miss|Mrinal|Drew|Park, Zoë|Ibrahim (he/him)|Theodore T",
	} {
		for name := range strings.SplitSeq(names, "|") {
			if got := roles.Named(name); got != want {
				t.Errorf("%q: got %+v, want %+v", name, got, want)
			}
		}
	}
}

const leading = "Can you explain why? Tell me what your partner did. Does anyone agree? Go ahead, convince us."

func TestFirstGroundDecides(t *testing.T) {
	talk := "speaker,text\nKim," + `"` + leading + `"` + "\nBo,I think it melts.\n"
	for _, c := range []struct {
		data       string
		opt        Options
		want, told string
	}{
		{talk, Options{}, "Kim teacher talk, Bo student", `"Kim" by how they talk`},
		{talk, Options{Anonymize: true}, "Speaker 1 teacher talk, Speaker 2 student", `"Speaker 1" by how`},
		{talk, Options{FindRoles: RolesByNames}, "Kim student, Bo student", "nobody was taken"},
		{talk, Options{Roles: map[string]Role{"BO": Teacher}}, "Kim student, Bo teacher choice", `"Bo" as you said`},
		{talk, Options{Roles: map[string]Role{"Kim": Student}}, "Kim student choice, Bo student", "nobody"},
		{talk + "T,Hm.\n", Options{}, "Kim student, Bo student, T teacher name", `"T" by name`},
		{talk + "T,Hm.\n", Options{Speakers: Speakers{"T": "Jo"}}, "Kim student, Bo student, Jo teacher name", ""},
		{talk + "T,Hm.\n", Options{FindRoles: RolesNone}, "Kim student choice, Bo student choice, T student choice", ""},
		{"speaker,role,text\nT,pupil,a\nJo,Tutor,b\nR1,recorder,c", Options{}, "T student file, Jo teacher file, R1 teacher name", `"Jo" as the file says`},
		{"speaker,role,text\nT,teacher,a\nJo,Other,b\nBo,student,c", Options{}, "T teacher file, Jo other file, Bo student file", `neither student nor teacher: "Jo"`},
		{"speaker,text\nT,a\nSN,b\nO,c\nB,d\nV,e\nE,f", Options{}, "T teacher name, SN student name, O other name, B other name, V other name, E student name", ""},
		{"speaker,text\nT,a\nA,b\nB,c\nO,d", Options{}, "T teacher name, A student, B student, O student", ""},
		{"speaker,text\nKim,\"" + leading + "\"", Options{}, "Kim student", ""},
	} {
		told := ""
		c.opt.Inform = func(line error) { told += setting.ForCommand(line) }
		if got := cast(mustParse(t, "a.csv", c.data, c.opt).Conversations[0]); got != c.want || !strings.Contains(told, c.told) {
			t.Errorf("%q with %+v: got %q, and was told %q", c.data, c.opt, got, told)
		}
	}
	runCases(t, "a.csv", []parseCase{
		{name: "unknown teacher", data: chat, opt: Options{Roles: map[string]Role{"Jo": Teacher}}, want: "A: x | B: y", warning: `--teacher names people who speak in no file: "Jo"`},
	})
}

func TestThirdColumnOfSpeakers(t *testing.T) {
	for _, data := range []string{"Jo,,teacher\nT,Tim,student\nX,\n", "name,new name,role\nJo,,Teacher\nT,Tim,student\nX,,\n"} {
		speakers, err := ParseSpeakers([]byte(data))
		chosen, _ := ParseRoles([]byte(data))
		if err != nil || !reflect.DeepEqual(speakers, Speakers{"Jo": "Jo", "T": "Tim", "X": ""}) || !reflect.DeepEqual(chosen, map[string]Role{"Jo": Teacher, "T": Student}) {
			t.Errorf("%q gave %v, %v, %v", data, speakers, chosen, err)
		}
	}
}

func TestJointSpeakersKeepTheirPseudonyms(t *testing.T) {
	runCases(t, "a.csv", []parseCase{{
		name: "joint", data: "speaker,text\nAnn Lee,Hi Bo\nAnn & Bo,Ann is right\nCy,Ann", opt: Options{Anonymize: true},
		want: "Speaker 1: Hi Speaker 2 | Speaker 1 & Speaker 2: Speaker 1 is right | Speaker 3: Speaker 1",
	}})
}

func TestKeyHoldsPseudonymsAcrossFilesAndRuns(t *testing.T) {
	dir := folder(t, map[string]string{
		"a.csv": "speaker,text\nAnn,Hi Bo\nBo,x\nSpeaker 1,x", "b.csv": "speaker,text\n=Cy,x\nBO,Hi\nSpeaker 1,x", "c.csv": "speaker,text\nDee,x\n=Cy,x\nAnn,x",
	})
	path := filepath.Join(t.TempDir(), "key.csv")
	run := func(names ...string) (got []string) {
		key, err := OpenKey(path)
		if err != nil {
			t.Fatal(err)
		}
		for i := range names {
			names[i] = filepath.Join(dir, names[i])
		}
		files, err := Read(t.Context(), names, Options{Anonymize: true, Key: key})
		if err != nil {
			t.Fatal(err)
		}
		for _, f := range files {
			got = append(got, strings.ReplaceAll(strings.Join(f.Conversations[0].Speakers, ""), "Speaker ", ""))
		}
		return got
	}
	if got := slices.Concat(run("a.csv", "b.csv"), run("c.csv", "b.csv")); !slices.Equal(got, []string{"123", "425", "641", "425"}) {
		t.Errorf("got %q", got)
	}
	if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the key is %v, %v", info, err)
	}
	if _, err := OpenKey(filepath.Join(dir, "a.csv")); err == nil || !strings.Contains(err.Error(), "not a key") {
		t.Errorf("a transcript was opened as a key: %v", err)
	}
}

func TestRolesInPublicData(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	dir := filepath.Join("..", "..", "shared", "data")
	if _, err := os.Stat(dir); err != nil {
		t.Skip("the public data sets are not here")
	}
	read := func(folder string, book *Codebook) (all []Conversation) {
		files, err := Read(t.Context(), []string{filepath.Join(dir, folder)}, Options{Codebook: book})
		if err != nil {
			t.Fatal(err)
		}
		for _, f := range files {
			all = append(all, f.Conversations...)
		}
		return all
	}
	// The tag that a row was given says whose it is.
	tagged := func(column string) Dimension {
		return Dimension{Name: column, Role: Everyone, Kind: Nominal, Classes: []Class{{Name: "None", Codes: []string{"*"}}, {Name: "Unused"}}}
	}
	book, _ := NewCodebook(tagged("Student Tag"), tagged("Teacher Tag"))
	byTalk := func(c Conversation) *Conversation {
		hidden := Conversation{Turns: c.Turns}
		for i := range c.Speakers {
			hidden.Speakers = append(hidden.Speakers, fmt.Sprint("Speaker ", i+1))
		}
		hidden.FindRoles()
		return &hidden
	}
	// The constants were chosen on talkmoves/train and on every other chat.
	for _, set := range []string{"talkmoves/train", "talkmoves/test", "science/lessons"} {
		var turns, named, talking float64
		tags := book
		if set == "science/lessons" { // whose speakers are Teacher, Student A and Student B
			tags = nil
		}
		for _, c := range read(set, tags) {
			hidden := byTalk(c)
			for i, turn := range c.Turns {
				want := c.RoleAt(i)
				if tags != nil && len(turn.Annotations) != 1 {
					continue
				} else if tags != nil {
					want = []Role{Student, Teacher}[turn.Annotations[0].Dimension]
				}
				if turns++; c.RoleAt(i) == want {
					named++
				}
				if hidden.RoleAt(i) == want {
					talking++
				}
			}
		}
		if t.Logf("%s: of %.0f turns, %.4f right by name and %.4f by talk", set, turns, named/turns, talking/turns); !(named/turns >= 0.98 && talking/turns >= 0.96) {
			t.Fail()
		}
	}
	chats := read("delidata", nil)
	taught := slices.DeleteFunc(slices.Clone(chats), func(c Conversation) bool { return !strings.Contains(cast(c), "teacher") })
	if t.Logf("a teacher in %d of %d chats", len(taught), len(chats)); 20*len(taught) > len(chats) {
		t.Fail()
	}
}
