package wordpiece

import (
	"crypto/sha256"
	"encoding/csv"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/mechtrace/mechtrace/internal/nn/hub"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
)

// A fixed seed makes every run the same; -rapid.seed overrides it.
func init() { flag.Set("rapid.seed", "1") }

func check(t *testing.T, err error) {
	t.Helper()
	if errors.Is(err, hub.ErrOffline) {
		devicetest.Missing(t, err.Error())
	}
	if err != nil {
		t.Fatal(err)
	}
}

// The expected values come from encoder/testdata/make_encoder_references.py.
func TestAgreesWithHuggingFace(t *testing.T) {
	var want struct {
		Texts                []string
		IDs                  [][]int32
		Characters, DeliData string // digests
	}
	check(t, hub.File{Path: "testdata/minilm.json"}.Decode(&want))
	repo, err := hub.Open("sentence-transformers/all-MiniLM-L6-v2", hub.Options{})
	check(t, err)
	tokenizer, err := Load(t.Context(), repo)
	check(t, err)
	ids := func(text string) (ids []int32) {
		pieces, _ := tokenizer.Encode(text, 256)
		for _, p := range pieces {
			ids = append(ids, p.ID)
		}
		return ids
	}
	wantDigest := func(t *testing.T, texts []string, want string) {
		digest := sha256.New()
		for _, text := range texts {
			fmt.Fprintln(digest, ids(text))
		}
		if got := fmt.Sprintf("%x", digest.Sum(nil)); got != want {
			t.Errorf("the ids of %d texts have digest %s, want %s", len(texts), got, want)
		}
	}

	for i, text := range want.Texts {
		if got := ids(text); !slices.Equal(got, want.IDs[i]) {
			t.Errorf("%q: got %v, want %v", text, got, want.IDs[i])
		}
	}
	t.Run("every character", func(t *testing.T) {
		var texts []string
		for _, span := range [][2]rune{{0, 0xd800}, {0xe000, 0x32400}, {0xe0000, 0xe0200}} {
			for r := span[0]; r < span[1]; r++ {
				if r != 0xa7cb && r != 0xa7dc { // capitals that are newer than Go's tables
					texts = append(texts, "a"+string(r)+"b")
				}
			}
		}
		wantDigest(t, texts, want.Characters)
	})
	t.Run("real turns", func(t *testing.T) {
		file, err := os.Open("../../../../shared/data/delidata/delidata.csv")
		if err != nil {
			t.Skip("there is no copy of DeliData")
		}
		defer file.Close()
		rows, err := csv.NewReader(file).ReadAll()
		check(t, err)
		var texts []string
		for _, row := range rows[1:] {
			texts = append(texts, row[slices.Index(rows[0], "text")])
		}
		wantDigest(t, texts, want.DeliData)
	})
}

func small(t *testing.T) *Tokenizer {
	tokenizer, err := New(Spec{
		Vocabulary: []string{"[UNK]", "[CLS]", "[SEP]", "ca", "##fe", "##s", "!", "水"},
		Lowercase:  true, StripAccents: true, SplitChinese: true, LongestWord: 6, Reserved: []string{"[SEP]"},
	})
	check(t, err)
	return tokenizer
}

func TestPiecesPointIntoTheOriginalText(t *testing.T) {
	const text = " CAFE\u0301s!水 cafésss[SEP]Café"
	pieces, cut := small(t).Encode(text, 100)
	var got string
	for _, p := range pieces {
		got += fmt.Sprintf("%d/%d/%s ", p.ID, p.Word, text[p.Start:p.End])
	}
	if want := "1/-1/ 3/0/CA 4/0/FE\u0301 5/0/s 6/1/! 7/2/水 0/3/cafésss 2/4/[SEP] 3/5/Ca 4/5/fé 2/-1/ "; got != want || cut {
		t.Errorf("got %q (cut: %t), want %q", got, cut, want)
	}
}

func TestALimitKeepsAPrefix(t *testing.T) {
	tokenizer := small(t)
	part := rapid.OneOf(rapid.SampledFrom([]string{"ca", "fé", "s", " ", "!", "[SEP]", "\xff"}), rapid.StringN(0, 2, -1))
	rapid.Check(t, func(t *rapid.T) {
		var text string
		for _, p := range rapid.SliceOf(part).Draw(t, "parts") {
			text += p
		}
		limit := rapid.IntRange(2, 12).Draw(t, "limit")
		all, _ := tokenizer.Encode(text, 1<<20)
		got, cut := tokenizer.Encode(text, limit)
		if n := min(limit, len(all)); len(got) != n || cut != (len(all) > limit) || !slices.Equal(got[:n-1], all[:n-1]) {
			t.Fatalf("got %v (cut: %t) of %v", got, cut, all)
		}
	})
}
