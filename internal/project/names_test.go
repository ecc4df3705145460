package project

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/internal/nn/ner"
	"github.com/mechtrace/mechtrace/internal/output"
	"github.com/mechtrace/mechtrace/internal/people"
	"github.com/mechtrace/mechtrace/internal/project/projecttest"
	"github.com/mechtrace/mechtrace/internal/project/revision"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/scorer"
	"github.com/mechtrace/mechtrace/transcript"
)

var (
	monday = fileOf("Quillon monday.csv", `speaker,text,class,number
Ms. Okafor,"Will it float? Ask Thaddeus, or write to zed@example.org",5b,77001234
Quillon,I think Renee is right about Newton's law,5b,77005678
Renée,Bubbles says that the salt lifts it,5b,77009012
Will,it sinks says my uncle Ignatius,5b,77003456
Quillon,Will thinks so,5b,77005678
`)
	tuesday = fileOf("tuesday.csv", "speaker,text,class\nThaddeus,the egg rose for Quillon,5b\nQuillon,since salt water is denser,5b\n")
	secrets = []string{"Quillon", "quillon", "Thaddeus", "Okafor", "Renée", "Renee", "Ignatius", "Bubbles", "zed@", "77005678"}
)

// cast lists everyone, with their role and their conversations.
func (a *fixture) cast() (all []string) {
	for _, person := range must(a.People()).People {
		line := fmt.Sprint(person.Name, " ", person.Role)
		for _, appearance := range person.Appearances {
			line += fmt.Sprint(" ", appearance.Conversation)
		}
		all = append(all, line)
	}
	return all
}

func (a *fixture) expectCast(when string, want ...string) {
	a.t.Helper()
	if got := a.cast(); !slices.Equal(got, want) {
		a.t.Fatalf("%s: got %q, want %q", when, got, want)
	}
}

// students counts each one's conversations on the page about them.
func (a *fixture) students() map[string]int {
	lessons := map[string]int{}
	for _, s := range must(a.Findings(a.t.Context(), nil, "")).Findings.Students {
		lessons[s.Name] = len(s.Lessons)
	}
	return lessons
}

func TestOnePersonInAllLessons(t *testing.T) {
	a := open(t, Config{})
	for i, rows := range []string{"Ana,it melts,5b\nJon,why is that,5b", "Ana,salt sinks,5b\nJohn,how come,5b", "Ana,pumps get hot,6a\nS07,air is squashed,6a"} {
		a.upload(with(fileOf(fmt.Sprint(i, ".csv"), "speaker,text,class\n"+rows+"\n"), "roles", "names"))
	}
	a.expectCast("at first", "Ana (5b) student 1 2", "Jon student 1", "John student 2", "Ana (6a) student 3", "S07 student 3")
	must(a.EditPeople(PeopleEdit{Speakers: []Voice{{1, "Jon"}, {2, "John"}}, Join: true}))
	must(a.EditPeople(PeopleEdit{Speakers: []Voice{{2, "Ana"}}, Split: true}))
	must(a.EditPeople(PeopleEdit{Speakers: []Voice{{1, "Ana"}, {3, "Ana"}}, Join: true}))
	a.expectCast("joined and split", "Ana (5b) student 1 3", "Jon student 1 2", "Ana (1) student 2", "S07 student 3")
	if got := a.students(); got["Jon"] != 2 || got["Ana (5b)"] != 2 || got["S07"] != 1 || len(got) != 4 {
		t.Errorf("the students are %v", got)
	}
	must(a.edit(2, revision.Edit{Roles: map[string]transcript.Role{"John": transcript.Other}}))
	a.upload(with(fileOf("3.csv", "speaker,text,class\nJon,a later lesson,5b\n"), "roles", "names"))
	if first, later := a.stored(1).Turns[1].Role, a.stored(4).Turns[0].Role; first != transcript.Other || later != transcript.Other {
		t.Errorf("elsewhere he is %s and %s", first, later)
	}
	must(a.EditPeople(PeopleEdit{Speakers: []Voice{{4, "Jon"}}, Role: transcript.Student}))

	key := must(a.ReplaceNames(t.Context(), NamesOrder{})).Key
	a.expectCast("replaced", "Speaker 1 student 1 3", "Speaker 2 student 1 2 4", "Speaker 3 student 2", "Speaker 6 student 3")
	must(a.EditPeople(PeopleEdit{Speakers: []Voice{{1, "Speaker 1"}, {1, "Speaker 2"}}, Join: true}))
	must(a.EditPeople(PeopleEdit{Speakers: []Voice{{4, "Speaker 1"}}, Split: true}))
	a.upload(with(fileOf("4.csv", "speaker,text,class\nJohn,the last of them,5b\n"), "key", key))
	a.expectCast("joined as pseudonyms", "Speaker 1 student 1 2 3 5", "Speaker 3 student 2", "Speaker 6 student 3", "Speaker 7 student 4")
}

// everythingOut has every export, those that are archives unpacked, and what the pages are sent.
func (a *fixture) everythingOut() string {
	var all strings.Builder
	for _, name := range output.Downloads() {
		var file strings.Builder
		err := must(a.Export(a.t.Context(), Order{File: name, Conversation: 1, Ranking: usual, Moment: 1})).Write(&file)
		if err != nil && name != "disagreements.csv" {
			a.t.Errorf("%s: %v", name, err)
		}
		all.WriteString(file.String())
		if archive, err := zip.NewReader(strings.NewReader(file.String()), int64(file.Len())); err == nil {
			for _, member := range archive.File {
				fmt.Fprintf(&all, "%s %s", member.Name, must(io.ReadAll(must(member.Open()))))
			}
		}
	}
	all.Write(must(json.Marshal([]any{a.stored(1), a.stored(2), must(a.People()), must(a.Excerpts(0)), must(a.History(nil, 0, 99)), must(a.Models()), must(a.Findings(a.t.Context(), nil, ""))})))
	return all.String()
}

func TestReplacingNamesLeavesNoByteOfOne(t *testing.T) {
	a := open(t, Config{Names: projecttest.Names{"Ignatius"}})
	a.upload(monday)
	a.upload(tuesday)
	a.mark(1, 2, "Ann", 4, "first ask Thaddeus")
	a.mark(1, 2, "Ann", 5, "Quillon again")
	must(a.AddExcerpt(1, ExcerptEdit{First: new(2), Last: new(3), Note: new("Renée explains")}))
	must(a.edit(2, revision.Edit{Name: new("With Thaddeus"), Attributes: renames{"focus": "Quillon"}}))
	must(a.store.Save(workspace.Model, "Tuned on Quillon", workspace.Details{}, must(must(projecttest.Starter()).MarshalBinary())))
	a.ok(a.store.AddAnswers(must(a.store.AddRubric(workspace.Rubric{Name: "Floating"})).ID, []scorer.Answer{{ID: "quillon_2", Text: "as Thaddeus showed"}}))
	book := transcript.Russ()
	book.Dimensions[0].Classes[1].Description, book.Dimensions[0].Classes[1].Examples = "as Thaddeus does", []string{"ask Quillon"}
	a.ok(a.LoadCodebook(File{Name: "book.json", Data: must(json.Marshal(book))}))
	a.ok(errors.Join(os.MkdirAll(a.store.VectorDir(), 0o700), os.WriteFile(filepath.Join(a.store.VectorDir(), "vectors"), []byte("Quillon"), 0o600)))
	olderTab, before := a.stored(1), projecttest.EverythingIn(a.store.Dir())

	found := must(a.FindNames(t.Context(), NamesOrder{}))
	for _, name := range []string{"Quillon", "Thaddeus", "Ignatius", "Will", "zed@example.org"} {
		if !slices.ContainsFunc(found.Candidates, func(c people.Candidate) bool { return c.Name == name && c.Replace && len(c.Contexts) > 0 }) {
			t.Errorf("%s is not among %+v", name, found.Candidates)
		}
	}
	order := NamesOrder{Version: found.Version, Choices: []Choice{{"Bubbles", true, "Thaddeus"}, {"salt", true, "the powder"}}}
	key := must(a.NamesKey(t.Context(), order))
	if projecttest.EverythingIn(a.store.Dir()) != before || !slices.Equal(found.Columns, []string{"number"}) {
		t.Errorf("looking changed the workspace, or the columns are %q", found.Columns)
	}
	if done := must(a.ReplaceNames(t.Context(), order)); done != key || !strings.Contains(key.Key, "Quillon,Speaker 2") {
		t.Errorf("the key was\n%s\nand is\n%s", key.Key, done.Key)
	}
	want := []string{"Will it float? Ask Speaker 5, or write to [email]", "I think Speaker 3 is right about Newton's law", "Speaker 5 says that the the powder lifts it"}
	check := func(when string) {
		t.Helper()
		a.mustLack(secrets...)
		projecttest.MustLack(t, a.everythingOut(), secrets...)
		for i, turn := range a.stored(1).Turns[:3] {
			if turn.Text != want[i] {
				t.Errorf("%s: got %q, want %q", when, turn.Text, want[i])
			}
		}
		if got := a.labelsIn(1); a.students()["Speaker 2"] != 2 || !slices.Equal(got, []string{"2 Ann 0 [5]"}) {
			t.Errorf("%s: the students are %v, and the labels %q", when, a.students(), got)
		}
	}
	check("replaced")

	_, err := a.EditConversation(t.Context(), 1, Edit{Edit: revision.Edit{Name: &olderTab.Name}, Revision: &olderTab.Revision})
	a.refused(err, Stale, "changed since")
	_, err = a.SetLabel(at(1, 2), LabelEdit{Coder: "Ann", Codes: []int{5}, Memo: new("Quillon again"), Revision: &olderTab.Revision})
	a.refused(err, Stale, "changed since")
	a.upload(monday)
	a.readAgain(1, with(monday, "time_format", "hh:mm"))
	check("read again")
	a.readAgain(1, fileOf("mended.csv", strings.Replace(string(monday.Data), "lifts it", "lifts it up", 1)+"Will,so does Bubbles and Ignatius,5b,1\n"))
	want[2] += " up"
	check("mended")

	wednesday := fileOf("Quillon 3.csv", "speaker,text,class\nMarisol,Bubbles and Renee were away,5b\nQuillon,so we tried sugar,5b\n")
	_, err = a.AddFile(t.Context(), wednesday)
	a.refused(err, Conflict, "give your key")
	_, err = a.AddFile(t.Context(), with(wednesday, "key", "name,pseudonym\nMarisol,Speaker 2\n"))
	a.refused(err, Unusable, "not this study's key")
	later := must(a.AddFile(t.Context(), with(wednesday, "key", key.Key)))
	if a.mustLack(append(secrets, "Marisol")...); a.students()["Speaker 2"] != 3 || later.Conversations[0].Preview[0].Text != "Speaker 5 and Speaker 3 were away" || !strings.Contains(later.Key, "Marisol") {
		t.Errorf("a later file gave %+v", later)
	}

	a.upload(with(fileOf("4.csv", "speaker,text,class\nMarisol,sugar did nothing for Quillon,5b\n"), "keep_names", "true"))
	must(a.ReplaceNames(t.Context(), NamesOrder{Key: later.Key}))
	if a.mustLack(append(secrets, "Marisol")...); a.stored(4).Turns[0].Speaker != a.stored(3).Turns[0].Speaker || a.stored(1).Turns[1].Text != want[1] {
		t.Errorf("replacing again gave %q and %+v", a.cast(), a.stored(1).Turns)
	}
}

func TestAModelThatHoldsANameStopsTheReplacing(t *testing.T) {
	// This is the starter, as if it had been trained under another definition.
	starter, file := must(must(projecttest.Starter()).MarshalBinary()), new(bytes.Buffer)
	archive := zip.NewWriter(file)
	for _, member := range must(zip.NewReader(bytes.NewReader(starter), int64(len(starter)))).File {
		data := regexp.MustCompile(`"description": ?"`).ReplaceAll(must(io.ReadAll(must(member.Open()))), []byte(`"description":"As Quillon does. `))
		must(must(archive.CreateHeader(&zip.FileHeader{Name: member.Name})).Write(data))
	}
	a := open(t, Config{})
	a.ok(archive.Close())
	a.upload(tuesday)
	id := must(a.store.Save(workspace.Model, "ours", workspace.Details{}, file.Bytes()))
	_, err := a.ReplaceNames(t.Context(), NamesOrder{})
	a.refused(err, Conflict, "has a name in its codebook")
	a.ok(a.DeleteModel(id))
	must(a.ReplaceNames(t.Context(), NamesOrder{}))
	a.mustLack("Quillon")
}

func TestReplacingNamesReachesRubricsAndKeepsTheTicks(t *testing.T) {
	a := open(t, Config{Names: projecttest.Names{"Ignatius"}})
	a.upload(tuesday)
	id := must(a.AddRubric(fileOf("rubric.csv", "item,idea,description\nThaddeus's egg,Quillon's point,It is denser as Ignatius said\n"), RubricEdit{})).ID
	must(a.AddAnswers(id, Submission{File: fileOf("a.csv", "id,item,text\n77005678,Thaddeus's egg,it is denser\nquillonb,Thaddeus's egg,it just does\n")}))
	must(a.Tick(1, TicksEdit{Ticks: Ticks{Held: []string{"Quillon's point"}}}))
	_, err := a.ReplaceNames(t.Context(), NamesOrder{Choices: []Choice{{"Quillon", true, "Thaddeus"}, {"point", true, "egg"}}})
	a.refused(err, Conflict, "would be called the same")
	key := must(a.ReplaceNames(t.Context(), NamesOrder{})).Key
	a.mustLack(secrets...)
	answers := must(a.store.Answers(id))
	ticks := ticksOf(answers[0].Answer, must(a.store.Rubric(id)).Ideas.Of(answers[0].Item))
	if !slices.Equal(ticks.Held, []string{"Speaker 2's point"}) || !strings.Contains(key, "77005678,"+answers[0].ID) {
		t.Errorf("the ticks are %v, the answers %+v, and the key\n%s", ticks, answers, key)
	}

	later := fileOf("b.csv", "id,text\n1,Quillon is right\n")
	_, err = a.AddAnswers(id, Submission{File: later})
	if a.mustLack(secrets...); !errors.Is(err, ErrNamesReplaced) || KindOf(err) != Conflict || must(a.People()).NamedAnswers {
		t.Errorf("a later file gave %v, and the roster is %+v", err, must(a.People()))
	}
	if must(a.AddAnswers(id, Submission{File: with(later, "keep_names", "true")})); !must(a.People()).NamedAnswers {
		t.Error("the study is said to hold no name")
	}
	must(a.ReplaceNames(t.Context(), NamesOrder{Key: key}))
	if a.mustLack(secrets...); must(a.People()).NamedAnswers {
		t.Error("the study is said to hold names")
	}
}

func TestAScorerOrAClassThatHoldsANameStopsTheReplacing(t *testing.T) {
	a := open(t, Config{})
	a.upload(tuesday)
	var answers []scorer.Answer
	for i, text := range strings.Split("it is cold,Quillon says gas expands,no idea,gas expands and cools,it just is,it expands", ",") {
		answers = append(answers, scorer.Answer{Text: text, Score: new(float64(i % 2))})
	}
	model := must(scorer.Fit(t.Context(), answers, scorer.Options{Device: a.config.Device, Settings: scorer.Settings{Units: 8, Epochs: 1, Rates: []float64{0.01}, NoTuning: true}}))
	var file bytes.Buffer
	a.ok(errors.Join(model.Encode(&file), model.Close()))
	id := must(a.AddScorer(File{Name: "ours", Data: file.Bytes()})).ID
	_, err := a.ReplaceNames(t.Context(), NamesOrder{})
	a.refused(err, Conflict, `the scorer "ours" has a name`)
	a.ok(a.DeleteScorer(id))

	a.ok(a.LoadCodebook(fileOf("book.json", `{"classes": [{"name": "Nobody"}, {"name": "Answers Quillon"}]}`)))
	_, err = a.ReplaceNames(t.Context(), NamesOrder{})
	a.refused(err, Conflict, "the codebook has a name")
	a.ok(a.LoadCodebook(fileOf("book.json", `{"classes": [{"name": "Nobody"}, {"name": "Asks"}, {"name": "Answers"}]}`)))
	must(a.ReplaceNames(t.Context(), NamesOrder{}))
	a.mustLack(secrets...)
}

func TestARoleThatOneLessonStatesHoldsInAll(t *testing.T) {
	a := open(t, Config{})
	a.upload(with(fileOf("a.csv", "speaker,text\nDana,what do you see\nEli,bubbles\n"), "roles", "names"))
	a.upload(fileOf("b.csv", "speaker,role,text\nDana,teacher,open your books\nFlo,student,which page\n"))
	if role := a.stored(1).Turns[0].Role; role != transcript.Teacher {
		t.Errorf("in the first lesson Dana is a %s", role)
	}
	a.ok(a.DeleteConversation(2))
	a.expectCast("once that lesson is deleted", "Dana student 1", "Eli student 1")
}

type noModel struct{ projecttest.Names }

func (noModel) Vocabulary(context.Context) (map[string]bool, error) { return nil, ner.ErrUnavailable }

func TestNoNameIsReplacedWithoutTheModelOrUnseen(t *testing.T) {
	a := open(t, Config{Names: noModel{}})
	_, err := a.AddFile(t.Context(), with(monday, "anonymize", "true"))
	a.refused(err, Unusable, "could not be had")
	_, err = a.Analyze(t.Context(), with(monday, "anonymize", "true"), usual.Window, usual.Top)
	a.refused(err, Unusable, "could not be had")
	a.mustLack(secrets...)
	a.upload(monday)
	_, err = a.ReplaceNames(t.Context(), NamesOrder{})
	a.refused(err, Unusable, "could not be had")

	a = open(t, Config{})
	a.upload(monday)
	seen := must(a.FindNames(t.Context(), NamesOrder{})).Version
	a.upload(tuesday)
	_, err = a.ReplaceNames(t.Context(), NamesOrder{Version: seen})
	if a.refused(err, Stale, "look through the list again"); must(a.People()).Named != 2 {
		t.Error("names were replaced")
	}
}
