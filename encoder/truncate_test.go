package encoder

import (
	"math"
	"slices"
	"testing"
)

func TestTruncateDimIsHonouredAndChangesNoStoredModel(t *testing.T) {
	const kept = 7
	want := readJSON[reference](tinyBERT + ".json")
	model, cache := withHead(t, `{"pooling_mode": "max"}`), t.TempDir()
	asking := func(dim string) string {
		return variant(t, model, object{"config_sentence_transformers.json": `{"truncate_dim": ` + dim + "}"})
	}
	whole, short := open(t, model, Options{CacheDir: cache}), open(t, asking("7"), Options{CacheDir: cache})
	got, _ := embed(t, short, want.Texts...)
	for _, v := range want.Max {
		unit(v[:kept])
		wantClose(t, got[:kept], v[:kept], 1e-4)
		got = got[kept:]
	}

	stored := must(whole.FitReduction(t.Context(), want.Texts, 9))
	before, _ := encode(t, whole, stored, want.Texts...)
	after, _ := encode(t, short, stored, want.Texts...)
	if !slices.Equal(before, after) || whole.Fingerprint() != short.Fingerprint() {
		t.Error("a model that was fitted to the whole vectors gives other results")
	}

	// Principal components that are the axes themselves must explain as plain truncation does.
	fitted := must(short.FitReduction(t.Context(), want.Texts, kept))
	encode(t, short, fitted, want.Texts...)
	clear(fitted.Mean)
	clear(fitted.Components)
	for i := range kept {
		fitted.Components[i*kept+i] = 1
	}
	padded := &Reduction{Kind: kindPCA, Width: whole.Width(), Dim: kept, Mean: make([]float32, whole.Width()), Components: make([]float32, whole.Width()*kept)}
	copy(padded.Components, fitted.Components)
	direction := []float64{1, -2, 3, 0, 1, 2, -1}
	words := must(whole.Saliency(t.Context(), padded, salient, direction))
	for i, word := range must(short.Saliency(t.Context(), fitted, salient, direction)) {
		if !(math.Abs(word.Weight-words[i].Weight) < 1e-5) {
			t.Errorf("got %+v, want %+v", word, words[i])
		}
	}

	for _, dim := range []string{"null", "500"} {
		if got := open(t, asking(dim), Options{}).Width(); got != whole.Width() {
			t.Errorf("with %s the width is %d", dim, got)
		}
	}
	_, err := Open(t.Context(), asking("0"), Options{})
	wantError(t, err, "truncate_dim")
}
