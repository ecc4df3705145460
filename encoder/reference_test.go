package encoder

import (
	"cmp"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
)

// reference is what sentence-transformers gave; see testdata/make_encoder_references.py.
type reference struct {
	Model    string // only of a real one that is checked outside CI
	Texts    []string
	IDs      [][]int32
	Cut      int
	Vectors  [][]float32
	Saliency []float64

	Characters string // a digest of the ids of every character

	CLS, Max [][]float32
	SqrtLen  [][]float32 `json:"mean_sqrt_len_tokens"`
}

// tolerance is for each entry. It is far stricter than a cosine of 0.9999.
const tolerance = 2e-5

const salient = "The water evaporates because faster molecules escape"

func TestAgreesWithSentenceTransformers(t *testing.T) {
	for name, model := range map[string]string{"tiny-bert": tinyBERT, "tiny-gemma": tinyGemma, "minilm": Default} {
		t.Run(name, func(t *testing.T) {
			want := readJSON[reference]("testdata/" + name + ".json")
			devicetest.EachSlow(t, func(t *testing.T, d *device.Device) {
				checkReference(t, open(t, model, Options{Device: d}), want)
			})
		})
	}
}

// Only its tokenizer sets it apart from tiny-bert, and no backend has a part in that.
func TestUnigramAgreesWithSentenceTransformers(t *testing.T) {
	checkReference(t, open(t, tinyUnigram, Options{}), readJSON[reference](tinyUnigram+".json"))
}

func TestAUnigramTokenizerNeedNotNameItsType(t *testing.T) {
	model := readJSON[object](tinyUnigram + "/tokenizer.json")["model"].(object)
	delete(model, "type")
	unnamed := variant(t, tinyUnigram, object{"tokenizer.json": object{"model": model}})
	if open(t, unnamed, Options{}).Fingerprint() != open(t, tinyUnigram, Options{}).Fingerprint() {
		t.Error("it is read as another tokenizer")
	}
}

// See testdata/make_family_references.py, which also says how to check real models.
func TestBERTsRelativesAgreeWithSentenceTransformers(t *testing.T) {
	files := []string{"testdata/tiny-roberta.json", "testdata/tiny-xlm-roberta.json", "testdata/tiny-mpnet.json", "testdata/tiny-distilbert.json"}
	if folder := os.Getenv("MECHTRACE_TEST_REFERENCES"); folder != "" {
		files = must(filepath.Glob(filepath.Join(folder, "*.json")))
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			want := readJSON[reference](file)
			check := func(t *testing.T, d *device.Device) {
				checkReference(t, open(t, cmp.Or(want.Model, strings.TrimSuffix(file, ".json")), Options{Device: d}), want)
			}
			if strings.Contains(file, "mpnet") { // the others' graphs are BERT's
				devicetest.EachSlow(t, check)
			} else {
				check(t, nil)
			}
		})
	}
}

func checkReference(t *testing.T, e *Encoder, want reference) {
	for i, text := range want.Texts {
		if tokens, _ := e.method.(*pretrained).model.Tokenize(text); !slices.Equal(idsOf(tokens), want.IDs[i]) {
			t.Errorf("%q has ids %v, want %v", text, idsOf(tokens), want.IDs[i])
		}
	}
	got, stats := embed(t, e, want.Texts...)
	wantClose(t, got, slices.Concat(want.Vectors...), tolerance)
	if stats.Cut != want.Cut || stats.Cut == 0 {
		t.Errorf("%d texts were cut, want %d", stats.Cut, want.Cut)
	}

	// Other company, or none, must not change a text's vector.
	last := len(want.Texts) - 1
	got, _ = embed(t, e, want.Texts[last])
	wantClose(t, got, want.Vectors[last], tolerance)
	got, _ = embed(t, e, want.Texts[1], "quite another turn", want.Texts[0], want.Texts[1])
	got = slices.Delete(got, e.Width(), 2*e.Width())
	wantClose(t, got, slices.Concat(want.Vectors[1], want.Vectors[0], want.Vectors[1]), tolerance)

	checkSaliency(t, e, want.Saliency)
}

// checkSaliency compares with PyTorch's gradients, through the reduction that the Python script also builds.
func checkSaliency(t *testing.T, e *Encoder, want []float64) {
	r := &Reduction{Kind: e.method.kind(), Width: e.Width(), Dim: 8}
	if r.Kind == kindPCA {
		for j := range r.Width {
			r.Mean = append(r.Mean, float32(math.Cos(float64(j))/100))
		}
		for n := range r.Width * r.Dim {
			r.Components = append(r.Components, float32(n*n%17-8)/8)
		}
	}
	direction := make([]float64, r.Dim)
	for k := range direction {
		direction[k] = math.Sin(float64(k))
	}
	got := must(e.Saliency(t.Context(), r, salient, direction))
	if len(got) != len(want) {
		t.Fatalf("%d words, want %d", len(got), len(want))
	}
	for i, word := range strings.Fields(salient) {
		if salient[got[i].Start:got[i].End] != word || !(math.Abs(got[i].Weight-want[i]) < 1e-4) {
			t.Errorf("%s: got %+v, want weight %g", word, got[i], want[i])
		}
	}
}

func withHead(t *testing.T, pooling string) string {
	return variant(t, tinyBERT, object{
		"modules.json": `[{"path": "", "type": "sentence_transformers.models.Transformer"},
			{"path": "pool", "type": "sentence_transformers.models.Pooling"},
			{"path": "dense", "type": "sentence_transformers.models.Dense"}]`,
		"sentence_bert_config.json": `{"max_seq_length": 20}`,
		"pool/config.json":          pooling,
	})
}

func TestHonoursPoolingDenseAndLimit(t *testing.T) {
	want := readJSON[reference](tinyBERT + ".json")
	devicetest.EachSlow(t, func(t *testing.T, d *device.Device) {
		for pooling, vectors := range map[string][][]float32{
			`{"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": false}`: want.CLS,
			`{"pooling_mode": "max"}`:                     want.Max,
			`{"pooling_mode_mean_sqrt_len_tokens": true}`: want.SqrtLen,
		} {
			got, stats := embed(t, open(t, withHead(t, pooling), Options{Device: d}), want.Texts...)
			wantClose(t, got, slices.Concat(vectors...), tolerance)
			if stats.Limit != 20 {
				t.Errorf("the limit is %d", stats.Limit)
			}
		}
	})
}

// The published model's config.json is in the layout of transformers 4.
func TestGemmaInTheOlderLayoutIsTruncated(t *testing.T) {
	want := readJSON[reference](tinyGemma + ".json")
	e := open(t, variant(t, tinyGemma, object{"config.json": object{
		"rope_parameters": nil, "rope_theta": 500, "rope_local_base_freq": 20, "layer_types": nil, "sliding_window_pattern": 2,
	}}), Options{})
	r := must(e.FitReduction(t.Context(), want.Texts, 5))
	got, _ := encode(t, e, r, want.Texts...)
	for i, v := range want.Vectors {
		unit(v[:5])
		wantClose(t, got[5*i:][:5], v[:5], 1e-4)
	}
}

// Stored models and caches hold these.
func TestFingerprintsNeverChange(t *testing.T) {
	for name, want := range map[string]string{
		Builtin:     "builtin-1",
		tinyBERT:    "6c6bb623077a1f3fccd17328b24f62d0acad251eac85d7f3135e9bcc40a61246",
		tinyUnigram: "b8de733c94bffae57a387050cd76116fc79f0c39a99be27c33cbb2ade2642538",
		tinyGemma:   "4a7b1ae6b7060b5c80875a498f0354b98986c42664ad2e2c741e39d52758da34",
		Default:     "300207bfb3cd187c7ff76f034d30b0bb4fde955dd92ed898a095ec4e216ba469",
	} {
		t.Run(name, func(t *testing.T) {
			if got := open(t, name, Options{}).Fingerprint(); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}
