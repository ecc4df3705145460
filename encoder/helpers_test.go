package encoder

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/internal/example"
	"github.com/mechtrace/mechtrace/internal/nn/hub"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
)

const (
	tinyBERT  = "testdata/tiny-bert"
	tinyGemma = "testdata/tiny-gemma"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// open never touches the user's vector cache. Unless a device is given it takes cpu, which compiles nothing.
func open(t *testing.T, name string, options Options) *Encoder {
	t.Helper()
	options.NoCache = options.NoCache || options.CacheDir == ""
	if options.Device == nil {
		options.Device = devicetest.CPU(t)
	}
	e, err := Open(t.Context(), name, options)
	if errors.Is(err, hub.ErrOffline) {
		devicetest.Missing(t, err.Error())
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { e.Close() })
	return e
}

func embed(t *testing.T, e *Encoder, texts ...string) ([]float32, Stats) {
	t.Helper()
	vectors, stats, err := e.Embed(t.Context(), texts)
	if err != nil {
		t.Fatal(err)
	}
	return vectors, stats
}

func encode(t *testing.T, e *Encoder, r *Reduction, texts ...string) ([]float32, Stats) {
	t.Helper()
	vectors, stats, err := e.Encode(t.Context(), r, texts)
	if err != nil {
		t.Fatal(err)
	}
	if len(vectors) != len(texts)*r.Dim {
		t.Fatalf("%d numbers for %d texts", len(vectors), len(texts))
	}
	for v := range slices.Chunk(vectors, r.Dim) {
		if !(math.Abs(cosine(v, v)-1) < 1e-5) {
			t.Fatalf("a vector has squared length %g", cosine(v, v))
		}
	}
	return vectors, stats
}

func cosine(a, b []float32) (sum float64) {
	for i := range a {
		sum += float64(a[i]) * float64(b[i])
	}
	return sum
}

func wantClose(t *testing.T, got, want []float32, tolerance float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%d numbers, want %d", len(got), len(want))
	}
	for i := range got {
		if !(math.Abs(float64(got[i]-want[i])) <= tolerance) {
			t.Fatalf("number %d is %g, want %g", i, got[i], want[i])
		}
	}
}

func wantError(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, w := range words {
		if err == nil || !strings.Contains(setting.ForCommand(err), w) || strings.Contains(setting.ForCommand(err), "\n") {
			t.Fatalf("got error %v, want one line with %q", err, w)
		}
	}
}

func exampleTurns() (texts []string) {
	for _, file := range example.Files() {
		for _, row := range must(csv.NewReader(strings.NewReader(string(file.Data))).ReadAll())[1:] {
			texts = append(texts, row[1])
		}
	}
	return texts
}

// variant copies a model's folder and changes it. A string replaces a file, a map
// is merged into its JSON, where nil removes a key, and nil removes the file.
func variant(t *testing.T, model string, changes map[string]any) string {
	t.Helper()
	folder := t.TempDir()
	err := os.CopyFS(folder, os.DirFS(model))
	for name, change := range changes {
		path := filepath.Join(folder, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o777))
		switch change := change.(type) {
		case string:
			err = errors.Join(err, os.WriteFile(path, []byte(change), 0o666))
		case object:
			merged := readJSON[object](path)
			for key, value := range change {
				if merged[key] = value; value == nil {
					delete(merged, key)
				}
			}
			err = errors.Join(err, os.WriteFile(path, must(json.Marshal(merged)), 0o666))
		default:
			err = errors.Join(err, os.Remove(path))
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return folder
}

type object = map[string]any

func readJSON[T any](path string) (v T) {
	err := json.Unmarshal(must(os.ReadFile(path)), &v)
	return must(v, err)
}
