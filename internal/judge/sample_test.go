package judge

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/mechtrace/mechtrace/classifier"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
)

const sampleDim = 6

var quick = Options{Network: classifier.Options{Steps: 150}}

// cue writes a turn's text and shifts its vector, which starts as noise, and returns its label.
type cue func(r *rand.Rand, speaker int, vector []float32) (text string, label int)

func sample(seed uint64, conversations, turns int, turn cue) []Conversation {
	r := rand.New(rand.NewPCG(seed, 7))
	all := make([]Conversation, conversations)
	for i := range all {
		c := &all[i]
		numbers := r.Perm(4) // so that a speaker's number says nothing about their role
		for range turns {
			vector := make([]float32, sampleDim)
			for j := range vector {
				vector[j] = float32(r.NormFloat64() * 0.3)
			}
			role := r.IntN(len(numbers))
			text, label := turn(r, role, vector)
			c.Speakers, c.Texts = append(c.Speakers, numbers[role]), append(c.Texts, text)
			c.Vectors, c.Labels = append(c.Vectors, vector...), append(c.Labels, label)
		}
	}
	return all
}

func filler(r *rand.Rand, n int) string {
	vocabulary := strings.Fields("the water goes up it is cold we put that one here ball ramp light then more")
	chosen := make([]string, n)
	for i := range chosen {
		chosen[i] = vocabulary[r.IntN(len(vocabulary))]
	}
	return strings.Join(chosen, " ")
}

func oneIn(r *rand.Rand, n int) int { return int(indicator(r.IntN(n) == 0)) }

func byWord(r *rand.Rand, _ int, _ []float32) (string, int) {
	label := oneIn(r, 5)
	return filler(r, 3) + []string{" and ", " because "}[label] + filler(r, 3), label
}

// byRole has a teacher whose explanations look just like a student's, but do not count.
func byRole(r *rand.Rand, role int, _ []float32) (string, int) {
	if r.IntN(3) == 0 {
		return filler(r, 20), min(role, 1)
	}
	if role == 0 {
		return filler(r, 4) + "?", 0
	}
	return filler(r, 4), 0
}

// byQuadrant cannot be solved by any linear function of the vector.
func byQuadrant(_ *rand.Rand, _ int, vector []float32) (string, int) {
	return "x", int(indicator(vector[0]*vector[1] > 0))
}

// byAxis uses classes 0, 1 and 3 of four.
func byAxis(r *rand.Rand, _ int, vector []float32) (string, int) {
	label := []int{0, 0, 0, 1, 3}[r.IntN(5)]
	vector[label] += 1.5
	return filler(r, 1+r.IntN(9)), label
}

// byChance has labels that nothing predicts, and words rare enough to be learned by heart.
func byChance(r *rand.Rand, _ int, _ []float32) (string, int) {
	var text strings.Builder
	for range 8 {
		text.Write([]byte{byte('a' + r.IntN(26)), byte('a' + r.IntN(26)), ' '})
	}
	return text.String(), oneIn(r, 3)
}

func fit(t *testing.T, conversations []Conversation, classes int, o Options) *Fitted {
	t.Helper()
	f, err := Fit(t.Context(), devicetest.CPU(t), conversations, classes, o)
	if err != nil {
		t.Fatal(err)
	}
	if err := f.Model.Validate(); err != nil {
		t.Fatal(err)
	}
	return f
}

func trainingPredictions(t *testing.T, f *Fitted) []Prediction {
	t.Helper()
	all, err := f.Predictions()
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func predict(t *testing.T, m *Model, c Conversation) Prediction {
	t.Helper()
	p, err := m.Predict(&c)
	if err != nil {
		t.Fatal(err)
	}
	for turn, v := range p.Evidence {
		if !(v >= 0 && v <= 1) {
			t.Fatalf("turn %d has probability %v", turn, v)
		}
	}
	return p
}

// correlation is Pearson's r between probabilities and whether the turns show evidence.
func correlation(probabilities []float64, labels []int) float64 {
	return stat.Correlation(probabilities, truth(labels), nil)
}

func truth(labels []int) []float64 {
	values := make([]float64, len(labels))
	for i, label := range labels {
		values[i] = indicator(label > 0)
	}
	return values
}

func near(a, b, tolerance float64) bool { return math.Abs(a-b) <= tolerance }
