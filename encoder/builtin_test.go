package encoder

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/encoder/internal/ngram"
)

func TestBuiltinPutsLikeTextsTogether(t *testing.T) {
	e := open(t, Builtin, Options{})
	r := must(e.FitReduction(t.Context(), exampleTurns()[:400], 32))
	v, _ := encode(t, e, r, "Because the air pushes on the water.", "BECAUSE the  air pushes on the water .", "because air is pushing on the water", "What time is it?")
	same, like, unlike := cosine(v[:32], v[32:]), cosine(v[:32], v[64:]), cosine(v[:32], v[96:])
	if same < 0.99999 || like < unlike+0.3 {
		t.Errorf("cosines: respelled %g, reworded %g, unrelated %g", same, like, unlike)
	}
}

func TestBuiltinDoesNotDependOnTheCores(t *testing.T) {
	e, texts := open(t, Builtin, Options{}), exampleTurns()[:200]
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	one := must(e.FitReduction(t.Context(), texts, 64))
	runtime.GOMAXPROCS(3)
	if three := must(e.FitReduction(t.Context(), texts, 64)); !slices.Equal(one.Components, three.Components) {
		t.Error("the reductions differ")
	}
}

// fixedNGrams stands for a reduction in a stored model.
func fixedNGrams() *Reduction {
	r := &Reduction{Kind: "ngrams-1", Width: 6144, Dim: 4}
	for j := range r.Width {
		r.Weights, r.Mean = append(r.Weights, float32(1+j%3)), append(r.Mean, float32(j%5)/1e4)
	}
	for n := range r.Width * r.Dim {
		r.Components = append(r.Components, float32(n*n%19-9))
	}
	return r
}

// If this fails, the features have changed, and stored models would give wrong answers.
func TestBuiltinFeaturesNeverChange(t *testing.T) {
	got, _ := encode(t, open(t, Builtin, Options{}), fixedNGrams(), "It doesn’t melt at 30°C, so the café's 水 is ICE, ice!")
	wantClose(t, got, []float32{0.16563953, -0.72165555, -0.2345397, -0.6298952}, 1e-5)
}

func TestBuiltinSaliencyIsTheFallWithoutTheWord(t *testing.T) {
	e, r, direction := open(t, Builtin, Options{}), fixedNGrams(), []float64{1, -1, 2, 0.5}
	words := must(e.Saliency(t.Context(), r, salient, direction))
	if len(words) != len(strings.Fields(salient)) {
		t.Fatalf("words: %v", words)
	}
	for _, w := range words {
		v, _ := encode(t, e, r, salient, salient[:w.Start]+salient[w.End:])
		if want := dot(direction, v) - dot(direction, v[4:]); want == 0 || math.Abs(w.Weight-want) > 1e-6 {
			t.Errorf("%s weighs %g, want %g", salient[w.Start:w.End], w.Weight, want)
		}
	}
}

func TestBuiltinCountsWhatItCuts(t *testing.T) {
	whole := strings.Repeat("a ", ngram.MaxWords)
	_, stats := encode(t, open(t, Builtin, Options{}), fixedNGrams(), whole, whole+"b", whole+"b")
	if want := (Stats{Cut: 2, Limit: ngram.MaxWords, Embedded: 2}); stats != want {
		t.Errorf("%+v, want %+v", stats, want)
	}
}

func TestDegenerateTextsGiveUnitVectors(t *testing.T) {
	for _, name := range []string{Builtin, tinyBERT} {
		e := open(t, name, Options{})
		for _, c := range []struct {
			texts []string
			rank  int
		}{{[]string{""}, 0}, {[]string{"same", "same", "same"}, 0}, {[]string{"hot", "cold water", "why not?", "hot"}, 2}} {
			r := must(e.FitReduction(t.Context(), c.texts, 12))
			vectors, _ := encode(t, e, r, append(c.texts, "", "never seen", "\xff\x00'", "\u0301", "ﷺ ¨")...)
			for v := range slices.Chunk(vectors, r.Dim) {
				if rest := v[max(c.rank, 1):]; cosine(rest, rest) != 0 {
					t.Errorf("%s fitted on %q varies beyond %d dimensions: %v", name, c.texts, c.rank, v)
				}
			}
			for _, w := range must(e.Saliency(t.Context(), r, "never seen", slices.Repeat([]float64{1}, 12))) {
				if math.IsNaN(w.Weight) || math.IsInf(w.Weight, 0) {
					t.Errorf("%s fitted on %q gives the weight %g", name, c.texts, w.Weight)
				}
			}
			encode(t, e, r)
		}
	}
}

func TestBadArgumentsAreNamed(t *testing.T) {
	e, ctx := open(t, Builtin, Options{}), t.Context()
	for cause, damage := range map[string]func(*Reduction){
		"newer mechtrace":  func(r *Reduction) { r.Kind = "ngrams-2" },
		"impossible":       func(r *Reduction) { r.Dim = 0 },
		"its components":   func(r *Reduction) { r.Components = r.Components[1:] },
		"NaN in its mean":  func(r *Reduction) { r.Mean[3] = float32(math.NaN()) },
		"was not made for": func(r *Reduction) { r.Kind, r.Weights = kindPCA, nil },
	} {
		r := fixedNGrams()
		damage(r)
		_, _, err := e.Encode(ctx, r, []string{"a"})
		wantError(t, err, cause)
	}
	_, _, err := e.Embed(ctx, []string{"a"})
	wantError(t, err, Default)
	_, err = e.FitReduction(ctx, nil, 8)
	wantError(t, err, "no text")
	_, err = open(t, tinyBERT, Options{}).FitReduction(ctx, []string{"a"}, 128)
	wantError(t, err, "from 1 to 16")
	_, err = e.Saliency(ctx, fixedNGrams(), "a", []float64{1})
	wantError(t, err, "direction")

	stopped, cancel := context.WithCancel(ctx)
	cancel()
	if _, err = e.FitReduction(stopped, []string{"a"}, 8); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
