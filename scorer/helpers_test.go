package scorer

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
)

const tinyBERT = "../internal/nn/trainable/testdata/tinybert"

// madeUp returns answers that all have the same four key words among fillers. The score counts the
// links "heat rises" and "cold falls", so neither the words nor the length tell anything.
func madeUp(n int, seed uint64) []Answer {
	random := rand.New(rand.NewPCG(seed, 1))
	fillers := strings.Fields("i think the so it is and then because we saw that")
	answers := make([]Answer, n)
	for i := range answers {
		score := random.IntN(3)
		phrases, links := [][]string{{"heat", "rises"}, {"cold", "falls"}}, random.Perm(2)
		for _, broken := range links[score:] {
			slices.Reverse(phrases[broken])
		}
		for range 6 + random.IntN(5) {
			phrases = append(phrases, []string{fillers[random.IntN(len(fillers))]})
		}
		random.Shuffle(len(phrases), func(a, b int) { phrases[a], phrases[b] = phrases[b], phrases[a] })
		answers[i] = Answer{ID: fmt.Sprint(i), Text: strings.Join(slices.Concat(phrases...), " "), Score: new(float64(score + 1))}
	}
	return answers
}

// tiny trains in a moment.
func tiny(t *testing.T, kind Kind) Options {
	o := Options{Device: devicetest.CPU(t), Settings: Settings{Kind: kind, Folds: 3, Epochs: 2, Rates: []float64{0.01}}}
	if kind == RNN {
		o.Units = 4
	} else {
		o.Encoder = tinyBERT
	}
	return o
}

func withScores(scores ...float64) []Answer {
	answers := madeUp(len(scores), 1)
	for i := range answers {
		answers[i].Score = &scores[i]
	}
	return answers
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(setting.ForCommand(err), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}
