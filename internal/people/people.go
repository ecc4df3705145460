// Package people keeps a study's one roster, finds names in its text, and replaces them.
//
// Replacing names is one action on the whole study, in three steps. Nothing changes until the last:
//
//	search := people.NewSearch()
//	for _, lesson := range lessons {
//		search.Add(lesson) // keeps counts and a few mentions, not the text
//	}
//	roster := new(people.Roster) // or ParseKey, ReadKey
//	candidates, err := search.Find(ctx, roster, ner.New(ner.Default, ner.Options{}))
//
//	// Show the candidates, and let the user change their Replace and Becomes.
//
//	names := search.Settle(roster, candidates) // enrols everyone; for a key on disk, call it inside UpdateKey
//	in := names.In(lesson)
//	in.Speaker("Renée Park")          // "Speaker 4", in every lesson of her class
//	in.Text("Will it float, Renee?")  // "Will it float, Speaker 4?"
//	in.Title("renee_interview")       // and in.Attributes(lesson.Attributes)
//	key := roster.Key()               // the researcher's to keep apart; it lets later files join
//
// A [Roster], a [Search], its candidates and [Names] all hold real names. Store none of them beside the results.
package people

import (
	"cmp"
	"context"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/words"
)

// Someone stands for a name that several people share.
const Someone = "[name]"

// PartOfFile stands between a file and one of its conversations, in a Lesson's File. An Entry for the file holds for them all.
const PartOfFile = " / "

// A Lesson is one conversation, with its real names.
type Lesson struct {
	// File names its recording, within which alone a label such as "Speaker 1" means one person.
	File     string
	Speakers []Speaker
	// Attributes are searched too, and say which class it is: see ClassOf.
	Attributes map[string]string

	// Only Search.Add reads these. Texts are what is said, memos and notes; Titles name files, sheets and conversations.
	Texts, Titles []string
}

// A Speaker heads rows of a lesson, or is listed by its file.
type Speaker struct {
	Name   string
	Called []string // their other names
	Role   string   // student, teacher or other; empty for someone who says nothing
	Sure   bool     // the role was chosen, stated or named, and not judged from talk
}

const teacher = "teacher"

// A Model recognises names in a few words of context. internal/nn/ner has the pretrained one.
type Model interface {
	// Vocabulary returns the model's whole words, in their case.
	Vocabulary(ctx context.Context) (map[string]bool, error)
	// Recognize returns a verdict for each mention.
	Recognize(ctx context.Context, mentions []Mention) ([]Verdict, error)
}

// A Mention is Text[Start:End], with the words around it.
type Mention struct {
	Text       string
	Start, End int
}

// String puts the mention between asterisks.
func (m Mention) String() string {
	return m.Text[:m.Start] + "*" + m.Text[m.Start:m.End] + "*" + m.Text[m.End:]
}

// A Verdict has the probabilities that a mention names a person, and a place or an organisation.
type Verdict struct{ Person, Place float64 }

// ClassOf returns the class that a conversation's attributes give, or "". The same name in two classes is two people.
func ClassOf(attributes map[string]string) string {
	by := map[string]string{}
	for name, value := range attributes {
		name = strings.TrimSuffix(strings.TrimSuffix(table.Key(name), "id"), "name")
		by[name] = max(by[name], value)
	}
	parts := []string{by["school"], by["teacher"], cmp.Or(by["class"], by["classroom"], by["section"], by["period"])}
	if by["class"] != "" || by["classroom"] != "" { // which stays one class under another teacher
		parts[1] = ""
	}
	return words.Caseless(strings.Join(strings.Fields(strings.Join(parts, " ")), " "))
}
