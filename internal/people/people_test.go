package people

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/mechtrace/mechtrace/internal/words"
)

// listed is a Model that knows its people and places from lists.
type listed struct {
	people, places string
	asked          []string
}

func (*listed) Vocabulary(context.Context) (map[string]bool, error) {
	return words.Set("think ask said float ice points law water purple shirt heavy interview lesson sandy talk Maria"), nil
}

func (l *listed) Recognize(_ context.Context, mentions []Mention) (verdicts []Verdict, _ error) {
	for _, m := range mentions {
		var v Verdict
		if l.asked = append(l.asked, m.word()); words.Set(l.people)[m.word()] {
			v.Person = 1
		} else if words.Set(l.places)[m.word()] {
			v.Place = 1
		}
		verdicts = append(verdicts, v)
	}
	return verdicts, nil
}

func lesson(file, class, speakers string, texts ...string) Lesson {
	l := Lesson{File: file, Titles: []string{file}, Texts: texts, Attributes: map[string]string{"class": class}}
	for name := range strings.SplitSeq(speakers, "|") {
		l.Speakers = append(l.Speakers, Speaker{Name: name, Role: "student"})
	}
	return l
}

func settle(t *testing.T, roster *Roster, model Model, choices []Candidate, lessons ...Lesson) *Names {
	t.Helper()
	search := NewSearch()
	for _, l := range lessons {
		search.Add(l)
	}
	before := string(roster.Key())
	found, err := search.Find(t.Context(), roster, model)
	if err != nil || string(roster.Key()) != before {
		t.Fatalf("finding gave %v, and left the roster as %s", err, roster.Key())
	}
	return search.Settle(roster, Choose(found, choices))
}

func TestText(t *testing.T) {
	for text, want := range map[string]string{
		"Renee, RENÉE and renée park": "Speaker 1, Speaker 1 and Speaker 1",
		"Ask Ibrahim.":                "Ask Speaker 5.", // who speaks only in the other lesson
		"Ask Tobias Kern.":            "Ask Person 6.",
		"Tobias's is heavy, tobias":   "Person 6's is heavy, Person 6",
		"i think maria said":          "i think Person 6 said",
		"Ask Ibra and Ibrahm":         "Ask Person 6 and Person 7",
		"Ask Mrs. Green about green":  "Ask Mrs. Person 6 about green",

		"Ask about KOH.":                        "Ask about KOH.",
		"Will it float?":                        "Will it float?",
		"Will ice float?":                       "Will ice float?",
		"Will, will it float? Ask Will.":        "Speaker 2, will it float? Ask Speaker 2.",
		"Will what do you think?":               "Speaker 2 what do you think?",
		"Mark the water. Mark said so.":         "Mark the water. Speaker 3 said so.",
		"Mark points on it.":                    "Mark points on it.",
		"WILL IT FLOAT, RENEE?":                 "WILL IT FLOAT, Speaker 1?",
		"Newton's law, as Einstein said":        "Newton's law, as Einstein said",
		"Newton, is it Newton's third law?":     "Speaker 4, is it Newton's third law?",
		"It is Snell's law, in Oslo or on Mars": "It is Snell's law, in Oslo or on Mars",

		"Ask r.park+x@school.k12.us.":                   "Ask [email].",
		"(303) 555-0142, 303.555.0142, +44 7946 095812": "[phone], [phone], [phone]",
		"my number is 555 0142":                         "my number is [phone]",
		"1234567 or 0011 0101 10, 900-1000, 3.1415926":  "1234567 or 0011 0101 10, 900-1000, 3.1415926",
		"at Cedar Grove Elementary, not high school":    "at [school], not high school",
	} {
		l := lesson("a", "", "Renée Park|Will|Mark|Newton", text)
		names := settle(t, new(Roster), &listed{people: "Tobias Kern Maria Einstein Snell KOH", places: "Oslo Mars"}, nil, l, lesson("b", "", "Ibrahim"))
		if got := names.In(l).Text(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestTheModelIsAskedOnlyAboutUndecidedWords(t *testing.T) {
	model := &listed{people: "Tobias"}
	settle(t, new(Roster), model, nil, lesson("a", "", "Ann", slices.Repeat([]string{"Well, Ann, ask Tobias.", "Water is water. Mhmm, Tobias said."}, 50)...))
	if !slices.Equal(model.asked, []string{"Tobias"}) {
		t.Errorf("it was asked about %q", model.asked)
	}
}

func TestOneIdentityInAllLessons(t *testing.T) {
	lessons := []Lesson{
		lesson("a", "7a", "Sam|Renée|Speaker 1|S01|P4", "Sam"), lesson("b", "7A", "P4|Renee|Speaker 1|sam|S01|Sam & Renee", "Sam"),
		lesson("c", "7b", "Sam|S1|S2", "Sam"), lesson("d", "7b", "S2|S1", "Sam"), lesson("e", "7c", "Zoe|Zoë", "Sam"),
	}
	names := settle(t, new(Roster), nil, nil, lessons...)
	for i, want := range []string{"1 2 3 4 5: 1", "5 2 6 1 4 1 & 2: 1", "7 8 9: 7", "10 11: 7", "12 13: [name]"} {
		in, got := names.In(lessons[i]), ""
		for _, s := range lessons[i].Speakers {
			got += " " + in.Speaker(s.Name)
		}
		if got = strings.ReplaceAll(got[1:]+": "+in.Text("Sam"), "Speaker ", ""); got != want {
			t.Errorf("lesson %d: got %q, want %q", i, got, want)
		}
	}
	if got := names.In(lessons[0]).Text("s01 and S011, x2"); got != "Speaker 4 and S011, x2" {
		t.Errorf("a code in the text became %q", got)
	}
}

func TestJoinSplitAndRole(t *testing.T) {
	var r Roster
	as := func(file, name, role string, sure bool) string {
		return r.Enrol(Lesson{File: file, Speakers: []Speaker{{Name: name, Role: role, Sure: sure}}})[0]
	}
	kim, kimberly := as("a", "Kim", "student", false), as("b", "Kimberly", "teacher", true)
	if as("c", "Kim", "student", false); r.Join(kim, "Speaker 9") == nil || r.Join(kim, kimberly) != nil {
		t.Fatal("joining took a stranger, or refused a member")
	}
	if got := as("d", "Kim", "student", false); got != kimberly || r.Role(got) != "teacher" || len(r.People()) != 1 {
		t.Errorf("after joining: %q in %+v", got, r.People())
	}
	if other := r.Split("Kim", "c"); other == kimberly || as("c", "Kim", "", false) != other || as("a", "Kim", "", false) != kimberly {
		t.Errorf("after splitting: %+v", r.People())
	}
}

func TestTitlesAndAttributes(t *testing.T) {
	l := lesson("TOBIAS_interview_4471203_20240115", "", "Ann")
	l.Attributes = map[string]string{"Teacher": "Okafor", "student_id": "88", "email": "x@y.org", "condition": "Water", "date": "20240115", "week": "88", "roll": "A1234567"}
	in := settle(t, new(Roster), &listed{people: "Tobias"}, nil, l).In(l)
	want := "Person 3_interview_ID 2_20240115 map[Teacher:Person 4 condition:Water date:20240115 email:ID 5 roll:ID 6 student_id:ID 7 week:88]"
	got := fmt.Sprint(in.Title(l.File), " ", in.Attributes(l.Attributes))
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestChoicesLastInTheKey(t *testing.T) {
	const text = "Ask Bobby, Tobias or Kern in Oslo, by the old mill."
	l, roster, model := lesson("a", "7a", "Robert Lee", text), new(Roster), &listed{people: "Bobby Tobias Kern", places: "Oslo"}
	choices := []Candidate{{Name: "bobby", Replace: true, Becomes: "Robert"}, {Name: "Oslo", Replace: true, Becomes: "[town]"}, {Name: "old mill", Replace: true, Becomes: "[place]"}}
	if got, want := settle(t, roster, model, append(choices, Candidate{Name: "Kern"}), l).In(l).Text(text), "Ask Speaker 1, Person 2 or Kern in [town], by the [place]."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	again, err := ParseKey(roster.Key())
	if err != nil {
		t.Fatal(err)
	}
	if got, want := settle(t, again, nil, nil, l).In(l).Text(text), "Ask Speaker 1, Person 2 or Kern in [town], by the [place]."; got != want {
		t.Errorf("read again: got %q, want %q", got, want)
	}
}

func TestStoredKeys(t *testing.T) {
	for _, version := range []string{"key-1.csv", "key-2.csv"} {
		r, err := ReadKey(filepath.Join("testdata", version))
		if err != nil {
			t.Fatal(err)
		}
		got := slices.Concat(r.Enrol(lesson("b", "7a", "=Cy|BO|Speaker 1|Dee")), r.Enrol(lesson("a", "7a", "Speaker 1|Zoë")))
		if want := []string{"Speaker 4", "Speaker 2", "Speaker 5", "Speaker 6", "Speaker 3", "Speaker 1"}; !slices.Equal(got, want) {
			t.Errorf("%s: got %q", version, got)
		}
	}
	for data, want := range map[string]string{
		"Pseudonym;Name;\r\nKim;Mei;\r\n": "<nil>", "name,pseudonym,\nMei,Kim,a note": "would lose", "name,pseudonym,age\nMei,Kim,9": "not a key", "name,pseudonym\nA,B\na,C": "exactly one",
	} {
		if _, err := ParseKey([]byte(data)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q gave %v", data, err)
		}
	}
}

func TestTenRunsOnOneKeyLoseNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key.csv")
	given := make([][]string, 10)
	of := func(run int) Lesson { return lesson("a", "", fmt.Sprintf("Ann %c|Bo %c", 'A'+run, 'A'+run)) }
	var runs sync.WaitGroup
	for run := range given {
		runs.Go(func() {
			if err := UpdateKey(t.Context(), path, func(r *Roster) { given[run] = r.Enrol(of(run)) }); err != nil {
				t.Error(err)
			}
		})
	}
	runs.Wait()
	r, err := ReadKey(path)
	if err != nil || len(r.People()) != 20 {
		t.Fatalf("the key has %+v, %v", r, err)
	}
	for run, want := range given {
		if got := r.Enrol(of(run)); !slices.Equal(got, want) {
			t.Errorf("run %d was given %q, and the key says %q", run, want, got)
		}
	}
	if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the key is %v, %v", info, err)
	}
}

func TestSchoolsInAnAttributeStayApart(t *testing.T) {
	values := []string{"Cedar Grove Elementary", "Larkspur Middle School", "Oakhill Academy east", "Pinewood Academy east"}
	var lessons []Lesson
	for _, value := range values {
		lessons = append(lessons, Lesson{Attributes: map[string]string{"school": value}})
	}
	names := settle(t, new(Roster), &listed{}, nil, lessons...)
	for i, want := range []string{"ID 1", "ID 2", "ID 3 east", "ID 4 east"} {
		if got := names.In(lessons[i]).Value("school", values[i]); got != want {
			t.Errorf("%s became %q, want %q", values[i], got, want)
		}
	}
}
