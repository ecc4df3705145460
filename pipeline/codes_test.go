package pipeline

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
	"github.com/mechtrace/mechtrace/transcript"
)

func movesBook(t *testing.T, reversed bool) *transcript.Codebook {
	moves := []transcript.Class{{Name: "Claim"}, {Name: "Question"}, {Name: "Reason", Reasoning: true}}
	if reversed {
		slices.Reverse(moves)
	}
	none := transcript.Class{Name: "None"}
	return must(transcript.NewCodebook(
		transcript.Dimension{Name: "student", Kind: transcript.Nominal, Classes: append([]transcript.Class{none}, moves...)},
		transcript.Dimension{Name: "teacher", Kind: transcript.Nominal, Role: transcript.Teacher, Classes: []transcript.Class{none, {Name: "Press"}}}))(t)
}

// writeMoves writes a lesson in which each move has a word of its own. A careless coder calls every student's row None.
func writeMoves(t *testing.T, path string, seed uint64, careless bool) {
	random, text := rand.New(rand.NewPCG(seed, 0)), "speaker,text,student,teacher\n"
	for range 40 {
		press := [][2]string{{"go on", "None"}, {"explain that", "Press"}}[random.IntN(2)]
		move := [][2]string{{"okay", "None"}, {"it is", "Claim"}, {"what about", "Question"}, {"it is because of", "Claim; Reason"}}[random.IntN(4)]
		if careless {
			move[1] = "None"
		}
		text += fmt.Sprintf("Teacher,%s,,%s\nAl,%s %d,%s,\n", press[0], press[1], move[0], random.IntN(9), move[1])
	}
	must(0, os.WriteFile(path, []byte(text), 0o600))(t)
}

func TestEveryCodeIsLearnedInAnyOrder(t *testing.T) {
	folder, d := t.TempDir(), devicetest.CPU(t)
	for seed := range uint64(3) {
		writeMoves(t, filepath.Join(folder, fmt.Sprint(seed, ".csv")), seed, false)
	}
	var results [2]*Result
	for i := range results {
		data := Data{Paths: []string{folder}, Read: transcript.Options{Codebook: movesBook(t, i == 1)}}
		model := must(ParseModel(must(train(t, d, data, smallOptions(FeedbackClassifier)).MarshalBinary())(t)))(t)
		results[i] = analyzeAll(t, d, model, data, AnalyzeOptions{})[0]
	}
	r, book := results[0], movesBook(t, false)
	for _, code := range r.Codes {
		other := results[1].Codes[slices.IndexFunc(results[1].Codes, func(c CodeResult) bool { return c.Name == code.Name })]
		for turn, p := range code.Probability {
			label := book.Decide(&r.Conversation, turn, code.Dimension).Label(code.Class)
			if math.IsNaN(p) != (label < 0) || code.Predicted[turn] != (label == 1) || math.Abs(p-other.Probability[turn]) > 1e-9 {
				t.Fatalf("%s, turn %d: label %d, probability %v, and reordered %v", code.Name, turn, label, p, other.Probability[turn])
			}
		}
	}
}

func TestCodersCopiesAreOneConversationUnderTheMajority(t *testing.T) {
	alone, team, d := t.TempDir(), t.TempDir(), devicetest.CPU(t)
	writeMoves(t, filepath.Join(alone, "ann.csv"), 1, false)
	for _, coder := range []string{"ann", "bo", "cy"} {
		writeMoves(t, filepath.Join(team, coder+".csv"), 1, coder == "ann")
	}
	fit := func(folder string) trained {
		return train(t, d, Data{Paths: []string{folder}, Read: transcript.Options{Codebook: movesBook(t, false)}}, smallOptions(FeedbackClassifier))
	}
	// The encoder's reduction counts each copy's text, so the weights differ a little. The threshold follows from the labels alone.
	threshold := func(m trained) float64 { return m.content.Evidence.Regression.Threshold }
	if got, want := fit(team), fit(alone); got.Info() != want.Info() || threshold(got) != threshold(want) {
		t.Errorf("trained on %+v with the threshold %v, want %+v and %v", got.Info(), threshold(got), want.Info(), threshold(want))
	}
}
