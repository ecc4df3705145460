package example

import (
	"bytes"
	"encoding/csv"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const classes = 8

type turn struct {
	speaker, text string
	label         int
}

func (u turn) words() int { return len(strings.Fields(u.text)) }

func parse(t *testing.T, file File) []turn {
	t.Helper()
	rows, err := csv.NewReader(bytes.NewReader(file.Data)).ReadAll()
	if err != nil {
		t.Fatalf("%s: %v", file.Name, err)
	}
	if len(rows) == 0 || !slices.Equal(rows[0], []string{"speaker", "text", "label"}) {
		t.Fatalf("%s: the header is not speaker,text,label", file.Name)
	}
	var turns []turn
	for i, row := range rows[1:] {
		label, err := strconv.Atoi(row[2])
		if err != nil || label < 0 || label >= classes || row[0] == "" || row[1] == "" {
			t.Fatalf("%s, line %d: %q is not a labelled turn", file.Name, i+2, row)
		}
		turns = append(turns, turn{row[0], row[1], label})
	}
	return turns
}

func allTurns(t *testing.T) []turn {
	t.Helper()
	var turns []turn
	for _, file := range Files() {
		turns = append(turns, parse(t, file)...)
	}
	return turns
}

func TestFilesAreOrderedCopies(t *testing.T) {
	files := Files()
	if !slices.IsSortedFunc(files, func(a, b File) int { return strings.Compare(a.Name, b.Name) }) {
		t.Error("the files are not in name order")
	}
	clear(files[0].Data)
	if bytes.Equal(Files()[0].Data, files[0].Data) {
		t.Error("a caller's change reached the embedded data")
	}
}

func TestConversationsAreSmallGroupsTakingTurns(t *testing.T) {
	files := Files()
	if len(files) < 14 {
		t.Errorf("%d problems, want at least 14", len(files))
	}
	taught := 0
	for _, file := range files {
		turns := parse(t, file)
		if len(turns) < 100 || len(turns) > 180 {
			t.Errorf("%s: %d turns, want 100 to 180", file.Name, len(turns))
		}
		speakers := map[string]bool{}
		for i, u := range turns {
			speakers[u.speaker] = true
			if i > 0 && u.speaker == turns[i-1].speaker {
				t.Errorf("%s, line %d: %s speaks twice running", file.Name, i+2, u.speaker)
			}
		}
		everyone := len(speakers)
		maps.DeleteFunc(speakers, func(name string, _ bool) bool { return name == "Teacher" || strings.Contains(name, ". ") })
		taught += everyone - len(speakers)
		if len(speakers) < 2 || len(speakers) > 5 {
			t.Errorf("%s: %d students, want 2 to 5", file.Name, len(speakers))
		}
	}
	if 3*taught < len(files) || 3*taught > 2*len(files) {
		t.Errorf("a teacher speaks in %d of %d conversations, want about half", taught, len(files))
	}
}

func TestMostTurnsShowNoEvidenceYetEveryClassCanBeLearned(t *testing.T) {
	turns := allTurns(t)
	if len(turns) < 2000 {
		t.Errorf("%d turns, want at least 2000", len(turns))
	}
	var counts [classes]int
	for _, u := range turns {
		counts[u.label]++
	}
	if share := float64(counts[0]) / float64(len(turns)); share < 0.77 || share > 0.83 {
		t.Errorf("the share without evidence is %.3f, want about four in five", share)
	}
	if slices.Min(counts[:]) < 40 {
		t.Errorf("the class counts are %v, want at least 40 of each", counts)
	}
}

func TestLongTextsAreNotRepeated(t *testing.T) {
	seen := map[string]bool{}
	for _, u := range allTurns(t) {
		text := strings.ToLower(u.text)
		if u.words() >= 8 && seen[text] {
			t.Errorf("%q is said more than once", u.text)
		}
		seen[text] = true
	}
}

// A starter model trained on a corpus that failed this could get by on counting words.
func TestLengthDoesNotGiveTheLabelAway(t *testing.T) {
	var longWithout, longWith, shortWith int
	for _, u := range allTurns(t) {
		switch words := u.words(); {
		case words >= 15 && u.label == 0:
			longWithout++
		case words >= 15:
			longWith++
		case words <= 6 && u.label > 0:
			shortWith++
		}
	}
	if longWithout <= longWith {
		t.Errorf("%d long turns have evidence and only %d have none", longWith, longWithout)
	}
	if shortWith < 100 {
		t.Errorf("%d short turns have evidence, want at least 100", shortWith)
	}
}
