// Package projecttest has what the tests of a project and of its server share.
package projecttest

import (
	"context"
	"encoding/csv"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/mechtrace/mechtrace/internal/example"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// Starter gives the model that tests start with, which must need no download.
func Starter() (*pipeline.Model, error) { return pipeline.Reasons() }

var exampleTurns = sync.OnceValue(func() (turns []transcript.Turn) {
	for _, file := range example.Files() {
		for _, c := range must(transcript.Parse(context.Background(), file.Name, file.Data, transcript.Options{Codebook: transcript.Russ()})).Conversations {
			turns = append(turns, c.Turns...)
		}
	}
	return turns
})

// A Labeller gives a turn's cell from its text and its class in the example.
type Labeller func(text string, class int) string

// Unlabelled is a Labeller that leaves the cell empty.
func Unlabelled(string, int) string { return "" }

// AsLabelled is a Labeller that keeps the example's class.
func AsLabelled(_ string, class int) string { return fmt.Sprint(class) }

// Lesson is a table that is not one of the examples, though it borrows their words.
func Lesson(from, turns int, label Labeller) string {
	var text strings.Builder
	rows := csv.NewWriter(&text)
	rows.Write([]string{"speaker", "start", "text", "label"})
	for t, turn := range exampleTurns()[from : from+turns] {
		rows.Write([]string{[]string{"Ana", "Ben", "Chi"}[t%3], fmt.Sprint(7 * t), turn.Text, label(turn.Text, turn.Label())})
	}
	rows.Flush()
	return text.String()
}

// PumpLesson has a teacher, a nickname, and one child under two spellings.
const PumpLesson = `speaker,start,text,label,english
Ms. Okafor,1:00,Why is the can cold Rosalind?,,first
Rosalind,2:00,The gas expands so it cools,4,second
Jon,3:00,Roz is right I think,0,third
John,4:00,because the gas pushes the air away and that takes energy,7,fourth
Rosalind,5:00,Jon means it does work,,fifth
`

// EverythingIn returns the names and contents of all files below a folder.
func EverythingIn(dir string) string {
	var all strings.Builder
	filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			fmt.Fprintf(&all, "%s\n%s", path, must(os.ReadFile(path)))
		}
		return err
	})
	return all.String()
}

// MustLack fails if the text has any of the words.
func MustLack(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if at := strings.Index(text, word); at >= 0 {
			t.Fatalf("%q is still there, in %q", word, text[max(0, at-80):min(len(text), at+80)])
		}
	}
}

// Slow skips a test in the quick tier.
func Slow(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
