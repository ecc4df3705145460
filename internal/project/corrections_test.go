package project

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/internal/project/revision"
)

// attached lists all that people have attached to a conversation, by the words that it is on.
func (a *fixture) attached(id int64) (all []string) {
	r := must(a.store.Record(id))
	for _, l := range must(a.store.Labels(id)) {
		if turn := r.Turns[l.Turn]; l.Codes != 0 || l.Memo != "" {
			all = append(all, fmt.Sprintf("%s: %s | %s %v %s", r.Speakers[turn.Speaker], turn.Text, l.Coder, classesIn(l.Codes), l.Memo))
		}
	}
	for _, e := range must(a.store.Excerpts(id)) {
		all = append(all, fmt.Sprintf("%s … %s | %s", r.Turns[e.First].Text, r.Turns[e.Last].Text, e.Note))
	}
	return all
}

func (a *fixture) expectAttached(id int64, when string, want ...string) {
	a.t.Helper()
	if got := a.attached(id); !slices.Equal(got, want) {
		a.t.Fatalf("%s:\n got %q\nwant %q", when, got, want)
	}
}

func (a *fixture) mark(id int64, turn int, coder string, class int, memo string) SavedLabel {
	return must(a.SetLabel(at(id, turn), LabelEdit{Coder: coder, Codes: []int{class}, Memo: &memo}))
}

const iceLesson = `speaker,table,text
Jon,red,it melts because the room is warm
John,red,no it is the salt
Mei,blue,the salt takes the heat away
Mei,red,so then it gets colder and colder and colder
Jon,blue,yes
`

func TestAMergeOrAWrongColumnIsUndoneWithEveryLabel(t *testing.T) {
	a := open(t, Config{})
	a.upload(fileOf("ice.csv", iceLesson))
	a.mark(1, 1, "Ann", 7, "why")
	a.mark(1, 2, "Ann", 0, "")
	a.mark(1, 3, "Ann", 4, "two rows")
	must(a.AddExcerpt(1, ExcerptEdit{First: new(2), Last: new(3), Note: new("salt")}))
	want, marks := a.attached(1), must(a.store.Record(1)).Marks

	must(a.edit(1, revision.Edit{Speakers: renames{"Jon": "John"}}))
	must(a.SetLabel(at(1, 1), LabelEdit{Coder: "Ann", Codes: []int{0, 7}})) // as the merged turn shows them
	must(a.EditExcerpt(1, ExcerptEdit{Note: new("salt")}))
	if c := a.stored(1); len(c.Turns) != 3 || c.Merged["Jon"] != "John" {
		t.Fatalf("merged: %+v", c.Turns)
	}
	must(a.edit(1, revision.Edit{Separate: []string{"Jon"}}))
	a.expectAttached(1, "separated", want...)

	a.readAgain(1, with(File{}, "speaker_column", "table"))
	a.readAgain(1, File{})
	a.expectAttached(1, "the right column again", want...)
	if got := must(a.store.Record(1)).Marks; !slices.Equal(got, marks) {
		t.Errorf("the held-out turns and the sample went from %v to %v", marks, got)
	}
}

func TestSeparatingTwoSpeakersGivesNeitherTheOthersCode(t *testing.T) {
	const rows = "speaker,text,label\nAna,it melts as it is warm,7\n%s,can I go and get some water from the tap outside,0\nChi,so it drips,\n%s,and runs away,\n"
	a := open(t, Config{})
	a.upload(fileOf("a.csv", fmt.Sprintf(rows, "Ana", "Chi")))
	event := a.mark(1, 2, "Ann", 4, "").Change
	added := a.readAgain(1, fileOf("b.csv", fmt.Sprintf(rows, "Ben", "Dev")))
	a.expectAttached(1, "separated", "Ana: it melts as it is warm |  [7] ", "Ben: can I go and get some water from the tap outside |  [0] ", "Chi: so it drips | Ann [4] ")
	if must(a.Undo(event)); added.Divided != 1 || len(a.attached(1)) != 2 {
		t.Errorf("%d labels were divided, and undoing left %q", added.Divided, a.attached(1))
	}

	// The first row turns out to be someone else's, and one row to be two people's.
	a.upload(fileOf("c.csv", "speaker,text\nEve,hang on\nEve,the gas expands and so it cools. what is for lunch today then everyone\nFay,why is that\n"))
	a.mark(2, 1, "Ann", 7, "")
	a.readAgain(2, fileOf("c.csv", "speaker,text\nFay,hang on\nEve,the gas expands and so it cools.\nGus,what is for lunch today then everyone\nFay,why is that\n"))
	a.expectAttached(2, "divided", "Eve: the gas expands and so it cools. | Ann [7] ")
}

func TestAFileThatIsNotThisLessonIsRefused(t *testing.T) {
	a := open(t, Config{})
	a.upload(fileOf("ice.csv", iceLesson))
	other := fileOf("ice.csv", "speaker,text\nJon,why does the pump get hot\nMei,the air is squashed\nJon,yes\n")
	_, err := a.ReadAgain(t.Context(), 1, other)
	a.refused(err, Unusable, "does not hold")
	_, err = a.AddFile(t.Context(), other, 1)
	a.refused(err, Unusable, "does not hold")
	if c := a.stored(1); len(c.Turns) != 4 || !c.Reading.FileKept {
		t.Errorf("the lesson is now %+v", c.Turns)
	}
}

func TestANearCopyIsOfferedAsAnUpdate(t *testing.T) {
	const short = "speaker,text\nAna,it mlets\nAna,as it is warm\n"
	for name, c := range map[string][2]string{
		"a typo mended":                {iceLesson, strings.Replace(iceLesson, "heat away", "heat out", 1)},
		"a short one's typo":           {short, strings.Replace(short, "mlets", "melts", 1)},
		"a short one's second speaker": {short, strings.Replace(short, "Ana,as", "Ben,as", 1)},
	} {
		a := open(t, Config{})
		a.upload(fileOf("a.csv", c[0]))
		a.mark(1, 1, "Ann", 3, "")
		_, err := a.AddFile(t.Context(), fileOf("b.csv", c[1]))
		if near, _ := errors.AsType[revision.NearCopyError](err); KindOf(err) != Conflict || len(near.Of) != 1 || near.Of[0].ID != 1 {
			t.Fatalf("%s: %v", name, err)
		}
		if a.readAgain(1, fileOf("b.csv", c[1])); len(a.listing().Conversations) != 1 || len(a.attached(1)) != 1 {
			t.Errorf("%s: updated, it has %q", name, a.attached(1))
		}
		if apart := a.upload(with(fileOf("a.csv", c[0]), "as_new", "true")); apart.Existing {
			t.Errorf("%s: it could not be added as a new one", name)
		}
	}
}

func TestADeletedLessonStaysDeleted(t *testing.T) {
	a := open(t, Config{})
	a.upload(twoLessons)
	a.ok(a.DeleteConversation(1))
	mended := fileOf("both.csv", strings.Replace(string(twoLessons.Data), "it is warm", "it is hot", 1))
	for _, f := range []File{twoLessons, with(twoLessons, "conversation_column", "none"), twoLessons, mended, twoLessons} {
		a.readAgain(2, f)
		a.upload(f)
		if a.mustLack("the ice melts", "because it is"); len(a.listing().Conversations) != 1 {
			t.Fatalf("with %v it came back", f.Fields)
		}
	}
	if done := must(a.AddFile(t.Context(), twoLessons)); done.StayDeleted != 1 {
		t.Errorf("%d are said to stay deleted", done.StayDeleted)
	}
	if a.upload(with(twoLessons, "restore_deleted", "true")); len(a.listing().Conversations) != 2 {
		t.Error("it could not be brought back")
	}
}

// A sheet is the test's own account of a file. Each row holds a tag, such as r7x, by which its turn is found.
type sheet [][3]string

func (s sheet) file() File {
	text := "speaker,table,text\n"
	for _, row := range s {
		text += strings.Join(row[:], ",") + "\n"
	}
	return fileOf("lesson.csv", text)
}

// corrected has one row changed: its speaker or a word, or it is divided, joined to the next or given a new neighbour.
func (s sheet) corrected(random *rand.Rand, step int) (sheet, string) {
	s, i, kind := slices.Clone(s), random.IntN(len(s)-1), random.IntN(5)
	words := strings.Fields(s[i][2])
	switch {
	case kind == 0:
		s[i][0] = []string{"Ana", "Ben", "Chi", "Dev"}[random.IntN(4)]
	case kind == 1 && len(words) > 4:
		s[i][2] = strings.Join(words[:len(words)/2], " ")
		s = slices.Insert(s, i+1, [3]string{"Eve", s[i][1], strings.Join(words[len(words)/2:], " ")})
	case kind == 2:
		s[i][2] += " " + s[i+1][2]
		s = slices.Delete(s, i+1, i+2)
	case kind == 3:
		s = slices.Insert(s, i, [3]string{"Eve", "red", fmt.Sprint("pardon me number", step)})
	default:
		s[i][2] += fmt.Sprint(" um", step)
	}
	return s, fmt.Sprint("correction ", kind, " of row ", i)
}

func TestRandomCorrectionsAreUndoneAndNoLabelLeavesItsRow(t *testing.T) {
	a := open(t, Config{})
	seeds := uint64(20)
	if testing.Short() {
		seeds = 4
	}
	for seed := range seeds {
		random := rand.New(rand.NewPCG(seed, 1))
		var s sheet
		for row := range 14 {
			s = append(s, [3]string{[]string{"Ana", "Ben", "Chi", "Dev"}[random.IntN(4)], []string{"red", "blue"}[random.IntN(2)],
				fmt.Sprintf("r%dx I think that it %s r%[1]dy", row, []string{"melts", "drips", "gets warm"}[random.IntN(3)])})
		}
		id, steps := a.upload(s.file()).ID, []string{}
		given := map[string]string{} // each coder gives one label: the words that it was given to
		for t, turn := range must(a.store.Record(id)).Turns {
			if coder := fmt.Sprint("coder ", t); random.IntN(3) > 0 {
				a.mark(id, t+1, coder, random.IntN(8), []string{"", coder}[random.IntN(2)])
				given[coder] = turn.Text
			}
		}
		must(a.AddExcerpt(id, ExcerptEdit{First: new(2), Last: new(3)}))
		check := func(step string) {
			steps = append(steps, step)
			r, found := must(a.store.Record(id)), map[string]int{}
			for _, turn := range r.Turns {
				for _, l := range turn.Annotations {
					found[l.Coder]++
					if !slices.ContainsFunc(strings.Fields(turn.Text), func(word string) bool {
						return slices.Contains(strings.Fields(given[l.Coder]), word) && (word[0] == 'r' || len(turn.Text) < 20)
					}) {
						t.Fatalf("seed %d, after %q: a label of %q is on %q", seed, steps, given[l.Coder], turn.Text)
					}
				}
			}
			for coder := range given {
				if found[coder] != 1 {
					t.Fatalf("seed %d, after %q: the label of %q is on %d turns", seed, steps, given[coder], found[coder])
				}
			}
		}
		var correct func(s sheet, column string, depth int)
		correct = func(s sheet, column string, depth int) {
			for range 2 * min(depth, 1) {
				before, speakers := a.attached(id), must(a.store.Record(id)).Speakers
				next, nextColumn, step := s, column, ""
				undo := func() { a.readAgain(id, with(s.file(), "speaker_column", column)) }
				switch from, merged := speakers[len(speakers)-1], revision.Merged(must(a.store.Record(id))); {
				case random.IntN(3) == 0 && len(speakers) > 1 && len(merged) == 0:
					must(a.edit(id, revision.Edit{Speakers: renames{from: speakers[0]}}))
					step, undo = "merge "+from, func() { must(a.edit(id, revision.Edit{Separate: []string{from}})) }
				case random.IntN(4) == 0 && column == "":
					nextColumn, step = "table", "the wrong column"
					a.readAgain(id, with(s.file(), "speaker_column", nextColumn))
				default:
					next, step = s.corrected(random, len(steps))
					a.readAgain(id, with(next.file(), "speaker_column", column))
				}
				check(step)
				correct(next, nextColumn, depth-1-random.IntN(depth))
				undo()
				check("undo " + step)
				if depth == 3 { // In between, a label of a divided turn may be on either part.
					a.expectAttached(id, fmt.Sprintf("seed %d, after %q", seed, steps), before...)
				}
			}
		}
		correct(s, "", 3)
		a.ok(a.DeleteConversations())
	}
}
