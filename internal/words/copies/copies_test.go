package copies

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// talk has turns of 3 to 14 words, whose frequencies fall off as in speech.
func talk(seed uint64, turns int) (texts []string) {
	random := rand.New(rand.NewPCG(seed, 0))
	words := rand.NewZipf(random, 1.2, 2, 3000)
	for range turns {
		var turn []string
		for range 3 + random.IntN(12) {
			turn = append(turn, fmt.Sprint("w", words.Uint64(), "x"))
		}
		texts = append(texts, strings.Join(turn, " "))
	}
	return texts
}

func TestEditedCopiesAreFoundAndOthersAreNot(t *testing.T) {
	var index Index
	for seed := range 200 {
		index.Add(Sign(talk(uint64(seed), 10+seed)...), seed)
	}
	for seed := range 200 {
		texts := talk(uint64(seed), 10+seed)
		for edit, edited := range map[string]string{
			"fillers":    strings.Join(texts, " um "),
			"last row":   strings.Join(texts[:len(texts)-1], " "),
			"pseudonyms": strings.ReplaceAll(strings.Join(texts, " "), "w9x", "Speaker 4"),
			"case":       strings.ToUpper(strings.Join(texts, ". ")),
		} {
			if id, found := index.Find(Sign(edited)); !found || id != seed {
				t.Errorf("%s of text %d: got %d, %v", edit, seed, id, found)
			}
		}
		if id, found := index.Find(Sign(talk(uint64(1000+seed), 10+seed)...)); found {
			t.Errorf("a new text was taken for number %d", id)
		}
	}
}

func TestOriginals(t *testing.T) {
	got := Originals([]string{
		"The bulb lights because the path is closed.", "There is a gap at the battery", "the bulb lights, um, because the path is closed now",
		"", "?", "灯泡亮是因为电路是闭合的", "灯泡亮是因为电路是闭合的吧", "yes", "Yes!",
	})
	if want := []int{0, 1, 0, 3, 4, 5, 5, 7, 7}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestStoredSignaturesStayValid(t *testing.T) {
	s, back := Sign(talk(1, 40)...), Signature{}
	text, _ := s.MarshalText()
	if err := back.UnmarshalText(text); err != nil || back != s || back.UnmarshalText(text[4:]) == nil {
		t.Errorf("it did not read back: %v", err)
	}
	if got := fmt.Sprintf("%.6x", sha256.Sum256(text)); got != "020c040e840b" {
		t.Errorf("the signature has changed, to one with the digest %s", got)
	}
}
