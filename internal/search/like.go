package search

import (
	"context"
	"errors"
	"math"
	"strings"

	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// A Meaning is a text's vector at a byte for each number, so that the app can hold those of a whole study in memory.
type Meaning struct {
	values []int8
	scale  float64 // that makes the values' length 1
}

func meaningOf(vector []float32) Meaning {
	m, largest, squares := Meaning{values: make([]int8, len(vector))}, 0.0, 0.0
	for _, v := range vector {
		if size := math.Abs(float64(v)); size > largest {
			largest = size
		}
	}
	if largest == 0 {
		return m
	}
	for j, v := range vector {
		if v == 0 { // as most of the builtin encoder's are
			continue
		}
		rounded := math.Round(math.MaxInt8 * float64(v) / largest)
		m.values[j], squares = int8(rounded), squares+rounded*rounded
	}
	m.scale = 1 / math.Sqrt(squares)
	return m
}

// Likeness is the cosine of two meanings from one model: 1 if they are the same, and about 0 if they are unrelated.
func (m Meaning) Likeness(other Meaning) float64 {
	sum := 0
	for j, v := range other.values[:len(m.values)] {
		sum += int(v) * int(m.values[j])
	}
	return min(1, float64(sum)*m.scale*other.scale)
}

// OfSentence gives the meaning that a search starts from.
func OfSentence(ctx context.Context, a *pipeline.Analyzer, sentence string) (Meaning, error) {
	if sentence = strings.TrimSpace(sentence); sentence == "" {
		return Meaning{}, errors.New("there is no sentence to find the like of")
	}
	vectors, err := a.Meanings(ctx, []string{sentence})
	if err != nil {
		return Meaning{}, err
	}
	return meaningOf(vectors[0]), nil
}

// OfTurns gives the meaning of each of a conversation's turns.
func OfTurns(ctx context.Context, a *pipeline.Analyzer, c *transcript.Conversation) ([]Meaning, error) {
	texts := make([]string, len(c.Turns))
	for t, turn := range c.Turns {
		texts[t] = turn.Text
	}
	vectors, err := a.Meanings(ctx, texts)
	meanings := make([]Meaning, len(vectors))
	for t, vector := range vectors {
		meanings[t] = meaningOf(vector)
	}
	return meanings, err
}
