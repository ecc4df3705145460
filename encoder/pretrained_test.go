package encoder

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
)

func TestSecondRunEmbedsNothing(t *testing.T) {
	long := strings.Repeat("Rosalind says ", 100)
	texts := []string{"Rosalind", long, "yes", long, "yes"}
	options := Options{CacheDir: t.TempDir()}
	first, stats := embed(t, open(t, tinyBERT, options), texts...)
	if want := (Stats{Cut: 2, Limit: 80, Embedded: 3}); stats != want {
		t.Errorf("first run: %+v, want %+v", stats, want)
	}
	e := open(t, variant(t, tinyBERT, nil), options) // the same model in another place
	second, stats := embed(t, e, texts...)
	if want := (Stats{Cut: 2, Limit: 80, Cached: 3}); stats != want || !slices.Equal(first, second) || e.method.(*pretrained).runner != nil || e.method.(*pretrained).packed != nil {
		t.Errorf("second run: %+v, want %+v, the same vectors and no weights loaded", stats, want)
	}
	if _, stats := embed(t, open(t, tinyGemma, options), texts...); stats.Cached != 0 {
		t.Errorf("another encoder used the cache: %+v", stats)
	}
	if _, stats := embed(t, open(t, tinyBERT, Options{CacheDir: options.CacheDir, NoCache: true}), texts...); stats.Cached != 0 {
		t.Errorf("NoCache used the cache: %+v", stats)
	}
	must(0, filepath.WalkDir(options.CacheDir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && bytes.Contains(must(os.ReadFile(path)), []byte("Rosalind")) {
			t.Errorf("%s holds text", path)
		}
		return err
	}))
}

func TestNoCacheEmbedsOnceAndWritesNothing(t *testing.T) {
	texts, folder, started := exampleTurns()[:30], t.TempDir(), 0
	e := open(t, tinyBERT, Options{NoCache: true, CacheDir: folder, Progress: func(stage string, done, _ int) {
		if stage == StageEmbed && done == 0 {
			started++
		}
	}})
	r := must(e.FitReduction(t.Context(), texts, 4))
	_, stats := encode(t, e, r, texts...)
	if started != 1 || stats.Embedded != len(distinct(texts).texts) || len(must(os.ReadDir(folder))) > 0 {
		t.Errorf("embedding started %d times, gave %+v and left %v", started, stats, must(os.ReadDir(folder)))
	}
}

func TestRememberKeepsOnlyTheLatest(t *testing.T) {
	e := open(t, tinyBERT, Options{Remember: 2})
	for _, text := range []string{"one", "two", "three"} {
		embed(t, e, text)
	}
	if _, stats := embed(t, e, "one", "two", "three"); stats.Cached != 2 || stats.Embedded != 1 {
		t.Errorf("%+v", stats)
	}
}

func TestUnwritableCacheWarnsOnce(t *testing.T) {
	var warnings []string
	e := open(t, tinyBERT, Options{CacheDir: tinyBERT + "/vocab.txt", Warn: func(w error) { warnings = append(warnings, setting.ForCommand(w)) }})
	embed(t, e, "one")
	embed(t, e, "two")
	if len(warnings) != 1 || !strings.Contains(warnings[0], "--no-cache") {
		t.Errorf("warnings: %q", warnings)
	}
}

func TestFingerprintFollowsWhatDecidesTheVectors(t *testing.T) {
	weights := must(os.ReadFile(tinyBERT + "/model.safetensors"))
	weights[len(weights)-2] ^= 1
	seen := map[string]bool{}
	for i, folder := range []string{
		tinyBERT,
		variant(t, tinyBERT, object{"model.safetensors": string(weights)}),
		variant(t, tinyBERT, object{"vocab.txt": strings.Replace(string(must(os.ReadFile(tinyBERT+"/vocab.txt"))), "##a", "##aa", 1)}),
		variant(t, tinyBERT, object{"tokenizer_config.json": object{"do_lower_case": true}}),
		variant(t, tinyBERT, object{"tokenizer_config.json": object{"model_max_length": 30}}),
		variant(t, tinyBERT, object{"config.json": object{"num_attention_heads": 4}}),
		withHead(t, `{"pooling_mode": "cls"}`),
		withHead(t, `{"pooling_mode": "mean"}`),
		tinyGemma,
		variant(t, tinyGemma, object{"config.json": object{"sliding_window": 16}}),
	} {
		if seen[open(t, folder, Options{}).Fingerprint()] = true; len(seen) != i+1 {
			t.Fatalf("model %d has an earlier one's fingerprint", i)
		}
	}
}

func TestRefusesWhatItWouldMisread(t *testing.T) {
	weights := string(must(os.ReadFile(tinyBERT + "/model.safetensors")))
	config := func(model, key string, value any) string {
		return variant(t, model, object{"config.json": object{key: value}})
	}
	for cause, name := range map[string]string{
		`"deberta"`:          config(tinyBERT, "model_type", "deberta"),
		`"swish"`:            config("testdata/tiny-distilbert", "activation", "swish"),
		"normalises":         variant(t, "testdata/tiny-roberta", object{"tokenizer.json": object{"normalizer": object{"type": "NFC"}}}),
		"vocabulary lacks":   variant(t, "testdata/tiny-roberta", object{"tokenizer.json": object{"model": object{"vocab": object{"a": 0}, "merges": []string{"a a"}}}}),
		`"relu"`:             config(tinyBERT, "hidden_act", "relu"),
		`"relative_key"`:     config(tinyBERT, "position_embedding_type", "relative_key"),
		"decoder":            config(tinyBERT, "is_decoder", true),
		"impossible":         config(tinyBERT, "num_attention_heads", 0),
		"has shape":          config(tinyBERT, "intermediate_size", 32),
		"no tensor":          config(tinyBERT, "num_hidden_layers", 3),
		"in its tokenizer":   config(tinyBERT, "vocab_size", 10),
		"left to right":      config(tinyGemma, "use_bidirectional_attention", false),
		"scaled rotary":      config(tinyGemma, "rope_scaling", object{"factor": 8}),
		"cannot be read":     variant(t, tinyBERT, object{"config.json": "{"}),
		"config.json":        variant(t, tinyBERT, object{"config.json": nil}),
		"pytorch_model.bin":  variant(t, tinyBERT, object{"model.safetensors": nil}),
		"cut short":          variant(t, tinyBERT, object{"model.safetensors": weights[:len(weights)/2]}),
		"safetensors header": variant(t, tinyBERT, object{"model.safetensors": "version https://git-lfs"}),
		"no [UNK]":           variant(t, tinyBERT, object{"vocab.txt": "a\n"}),
		"WordPiece":          variant(t, tinyBERT, object{"tokenizer.json": `{"model": {"vocab": [["a", 0.5]]}}`}),
		"BertJapanese":       variant(t, tinyBERT, object{"tokenizer_config.json": object{"tokenizer_class": "BertJapaneseTokenizer"}}),
		"adds words":         variant(t, tinyBERT, object{"added_tokens.json": `{"osmosis": 900}`}),
		"SentencePiece":      variant(t, tinyGemma, object{"tokenizer.model": ""}),
		"plain dense":        variant(t, tinyGemma, object{"2_Dense/config.json": object{"activation_function": "torch.nn.ReLU"}}),
		`"lasttoken"`:        withHead(t, `{"pooling_mode_lasttoken": true}`),
		`"cls+mean"`:         withHead(t, `{"pooling_mode": ["cls", "mean"]}`),
		"is a file":          tinyBERT + "/vocab.txt",
		"neither a folder":   "./no/such/folder",
	} {
		t.Run(cause, func(t *testing.T) {
			_, err := Open(t.Context(), name, Options{NoCache: true})
			wantError(t, err, cause, name)
		})
	}
}

func TestWeightsThatAreNotNumbersAreNamed(t *testing.T) {
	weights := must(os.ReadFile(tinyGemma + "/2_Dense/model.safetensors"))
	copy(weights[len(weights)-4:], "\xff\xff\xff\x7f")
	_, _, err := open(t, variant(t, tinyGemma, object{"2_Dense/model.safetensors": string(weights)}), Options{}).Embed(t.Context(), []string{"a"})
	wantError(t, err, "damaged")
}

func TestHubFailuresNameTheRemedy(t *testing.T) {
	gated := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	defer gated.Close()
	for name, value := range map[string]string{"HF_ENDPOINT": gated.URL, "HF_HOME": t.TempDir(), "HF_HUB_CACHE": "", "HF_TOKEN": "", "HF_TOKEN_PATH": "", "HF_HUB_OFFLINE": ""} {
		t.Setenv(name, value)
	}
	_, err := Open(t.Context(), "google/embeddinggemma-300m", Options{})
	wantError(t, err, "accept its licence", gated.URL+"/google/embeddinggemma-300m", "HF_TOKEN")

	t.Setenv("HF_HUB_OFFLINE", "1")
	_, err = Open(t.Context(), Default, Options{})
	wantError(t, err, Default, "HF_HUB_OFFLINE", "--encoder builtin")
}

func TestConcurrentCallsAgree(t *testing.T) {
	want := readJSON[reference](tinyBERT + ".json")
	devicetest.EachSlow(t, func(t *testing.T, d *device.Device) {
		e := open(t, tinyBERT, Options{Device: d, CacheDir: t.TempDir(), Remember: 5})
		got, errs := make([][]float32, 4), make([]error, 4)
		var calls sync.WaitGroup
		for i := range got {
			calls.Go(func() { got[i], _, errs[i] = e.Embed(t.Context(), want.Texts[i:]) })
		}
		calls.Wait()
		for i := range got {
			wantClose(t, must(got[i], errs[i]), slices.Concat(want.Vectors[i:]...), tolerance)
		}
	})
}

func TestAStoppedRunKeepsWhatItFinished(t *testing.T) {
	texts, folder := exampleTurns()[:200], t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	e := open(t, tinyBERT, Options{CacheDir: folder, Progress: func(_ string, done, _ int) {
		if done > 0 {
			cancel()
		}
	}})
	if _, _, err := e.Embed(ctx, texts); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	if _, stats := embed(t, e, texts...); stats.Cached == 0 || stats.Embedded == 0 {
		t.Errorf("%+v", stats)
	}
	must(0, e.Close())
	_, _, err := e.Embed(t.Context(), texts)
	wantError(t, err, "closed")
}

func TestAdvisesXLAOnlyForALongWait(t *testing.T) {
	var said []string
	warn := func(w error) { said = append(said, setting.ForCommand(w)) }
	var a slowAdvice
	a.consider(time.Second, 1, 1000, warn)     // too early to tell
	a.consider(20*time.Second, 100, 100, warn) // soon over
	if len(said) > 0 {
		t.Fatalf("said %q", said)
	}
	a.consider(10*time.Second, 10, 100, warn)
	a.consider(20*time.Second, 20, 100, warn)
	if len(said) != 1 || !strings.Contains(said[0], "2m0s") || !strings.Contains(said[0], "--install-backend xla") {
		t.Errorf("said %q", said)
	}
}

func TestSaliencyLandsOnWholeWords(t *testing.T) {
	text := "Café's hot🔥 so, 水 melts " + strings.Repeat("and melts ", 100)
	for _, name := range []string{tinyBERT, tinyGemma} {
		e := open(t, name, Options{})
		r := must(e.FitReduction(t.Context(), exampleTurns()[:20], 3))
		words := must(e.Saliency(t.Context(), r, text, []float64{1, -2, 3}))
		var weighted []string
		for _, w := range words[:7] {
			if w.Weight != 0 {
				weighted = append(weighted, text[w.Start:w.End])
			}
		}
		if fmt.Sprint(weighted) != "[Café's hot 🔥 so , 水 melts]" || words[len(words)-1].Weight != 0 {
			t.Errorf("%s weighted %q, and gave %+v past the limit", name, weighted, words[len(words)-1])
		}
	}
}
