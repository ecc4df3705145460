package encoder

import (
	"crypto/sha256"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

const tinyUnigram = "testdata/tiny-unigram"

func TestMultilingualAgreesWithSentenceTransformers(t *testing.T) {
	if testing.Short() {
		t.Skip("the model is large")
	}
	e := open(t, Multilingual, Options{})
	want := readJSON[reference]("testdata/multilingual.json")
	checkReference(t, e, want)
	if e.EnglishOnly() {
		t.Error("it is taken for an English encoder")
	}
	digest := sha256.New()
	for _, span := range [][2]rune{{0, 0xD800}, {0xE000, 0x32400}, {0xE0000, 0xE0200}} {
		for r := span[0]; r < span[1]; r++ {
			tokens, _ := e.method.(*pretrained).model.Tokenize("a" + string(r) + "b")
			fmt.Fprintln(digest, idsOf(tokens))
		}
	}
	if fmt.Sprintf("%x", digest.Sum(nil)) != want.Characters {
		t.Error("some character has other ids")
	}
}

func TestOnlyAnEnglishVocabularyIsEnglishOnly(t *testing.T) {
	const special, english = "[PAD]\n[UNK]\n[CLS]\n[SEP]\n", "because\nshould\nthrough\nthought\n"
	for name, want := range map[string]bool{
		Builtin: false, tinyUnigram: false, Default: true,
		variant(t, tinyBERT, object{"vocab.txt": special + english}):              true,
		variant(t, tinyBERT, object{"vocab.txt": special + english + "porque\n"}): false,
		variant(t, tinyBERT, object{"vocab.txt": special + "koska\n"}):            false,
	} {
		if got := open(t, name, Options{}).EnglishOnly(); got != want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestRefusesAnotherKindOfUnigram(t *testing.T) {
	for cause, change := range map[string]object{
		"normalises":    {"normalizer": object{"type": "NFKC"}},
		"is cut short":  {"normalizer": object{"type": "Precompiled", "precompiled_charsmap": "/////wAAAAA="}},
		"finds words":   {"pre_tokenizer": object{"type": "Metaspace"}},
		"one token":     {"post_processor": nil},
		"in bytes":      {"model": object{"type": "Unigram", "byte_fallback": true}},
		"and its score": {"model": object{"type": "Unigram", "vocab": []any{[]any{"a", "b"}}}},
		"unknown token": {"model": object{"type": "Unigram", "unk_id": 2, "vocab": []any{[]any{"<s>", 0}, []any{"</s>", 0}}}},
		"adds the word": {"added_tokens": []object{{"id": 900, "content": "osmosis"}}},
	} {
		_, err := Open(t.Context(), variant(t, tinyUnigram, object{"tokenizer.json": change}), Options{NoCache: true})
		wantError(t, err, cause, "tokenizer.json")
	}
}

// A reduction with no prefix is what a model of format 1 holds.
func TestE5GetsItsPrefixOnlyWithANewReduction(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "e5-base-v2")
	if err := os.CopyFS(folder, os.DirFS(tinyBERT)); err != nil {
		t.Fatal(err)
	}
	e5, plain := open(t, folder, Options{CacheDir: t.TempDir()}), open(t, tinyBERT, Options{})
	texts := exampleTurns()[:20]
	fresh, want := must(e5.FitReduction(t.Context(), texts, 4)), must(plain.FitReduction(t.Context(), prefixed("query: ", texts), 4))
	if fresh.Prefix != "query: " || want.Prefix != "" || e5.Fingerprint() != plain.Fingerprint() {
		t.Fatalf("prefixes %q and %q", fresh.Prefix, want.Prefix)
	}
	wantClose(t, fresh.Mean, want.Mean, tolerance)
	old := *fresh
	old.Prefix = ""
	for _, r := range []*Reduction{fresh, &old} {
		got, _ := encode(t, e5, r, texts...)
		want, _ := encode(t, plain, &old, prefixed(r.Prefix, texts)...)
		wantClose(t, got, want, 1e-4)
	}
	direction := []float64{1, -1, 2, 0}
	got := must(e5.Saliency(t.Context(), fresh, salient, direction))
	for i, word := range must(plain.Saliency(t.Context(), &old, "query: "+salient, direction))[2:] {
		if got[i].Start != word.Start-len("query: ") || !(math.Abs(got[i].Weight-word.Weight) < 1e-6) {
			t.Errorf("word %d is %+v, want %+v", i, got[i], word)
		}
	}
}

func TestE5AgreesWithSentenceTransformers(t *testing.T) {
	if testing.Short() {
		t.Skip("the model is large")
	}
	e, want := open(t, "intfloat/e5-small-v2", Options{}), readJSON[reference]("testdata/e5.json")
	got, _ := embed(t, e, prefixed(must(e.FitReduction(t.Context(), want.Texts, 1)).Prefix, want.Texts)...)
	wantClose(t, got, slices.Concat(want.Vectors...), tolerance)
}
