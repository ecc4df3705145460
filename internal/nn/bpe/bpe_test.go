package bpe

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/mechtrace/mechtrace/internal/nn/hub"
)

// Package encoder holds the ids to those of the tokenizers library.
func load(t *testing.T) *Tokenizer {
	repo, err := hub.Open("../../../encoder/testdata/tiny-roberta", hub.Options{})
	if err != nil {
		t.Fatal(err)
	}
	tokenizer, err := Load(t.Context(), repo)
	if err != nil {
		t.Fatal(err)
	}
	return tokenizer
}

func TestPiecesCoverTheTextInWholeCharacters(t *testing.T) {
	tokenizer, random := load(t), rand.New(rand.NewPCG(1, 1))
	parts := []string{" ", "  ", "\n", "the", "water", "'s", "é", "水", "🔥", "12", "?", "<s>", "\u00a0", "\xff", "\x80"}
	for n := range 1000 {
		text := ""
		for range random.IntN(8) {
			text += parts[random.IntN(len(parts))]
		}
		tokenizer.addsSpace = n%2 == 0
		tokens, _ := tokenizer.Encode(text, math.MaxInt)
		left := []byte(text)
		for _, token := range tokens {
			if piece := text[token.Start:token.End]; utf8.ValidString(text) && !utf8.ValidString(piece) || strings.HasPrefix(piece, " ") {
				t.Fatalf("%q has the piece %q", text, piece)
			}
			copy(left[token.Start:token.End], strings.Repeat(" ", len(text)))
		}
		if strings.Trim(string(left), " ") != "" {
			t.Fatalf("no piece of %q has %q", text, left)
		}
	}
}

func TestAnAddedSpaceIsLikeATypedOne(t *testing.T) {
	tokenizer := load(t)
	ids := func(text string) (ids []int32) {
		tokens, _ := tokenizer.Encode(text, 20)
		for _, token := range tokens {
			ids = append(ids, token.ID)
		}
		return ids
	}
	bare, want := ids("the water"), ids(" the water")
	if tokenizer.addsSpace = true; slices.Equal(bare, want) || !slices.Equal(ids("the water"), want) || !slices.Equal(ids(" the water"), want) {
		t.Errorf("got %v and %v, want %v", ids("the water"), ids(" the water"), want)
	}
}
