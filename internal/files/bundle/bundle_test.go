package bundle

import (
	"bytes"
	"reflect"
	"strings"
	"testing"
)

var (
	testFormat = Format{Kind: "model", Version: 2}
	testArrays = Arrays{Float32: map[string][]float32{"a": {1, -2.5}}, Float64: map[string][]float64{"b": {1e-300}}}
)

func written(t *testing.T, f Format) []byte {
	t.Helper()
	var buffer bytes.Buffer
	if err := f.Write(&buffer, "content", testArrays); err != nil {
		t.Fatal(err)
	}
	return buffer.Bytes()
}

func TestNoDamageIsMisread(t *testing.T) {
	whole := written(t, testFormat)
	var content string
	if arrays, version, err := testFormat.Read(whole, &content); err != nil || version != 2 || !reflect.DeepEqual(arrays, testArrays) {
		t.Fatalf("got %v, version %d, %v", arrays, version, err)
	}
	for i := range whole {
		if _, _, err := testFormat.Read(whole[:i], &content); err == nil {
			t.Fatalf("the first %d bytes passed for the file", i)
		}
		flipped := bytes.Clone(whole)
		flipped[i] ^= 1
		arrays, _, err := testFormat.Read(flipped, &content)
		if err == nil && (content != "content" || !reflect.DeepEqual(arrays, testArrays)) {
			t.Fatalf("a flipped bit in byte %d was read as %q, %v", i, content, arrays)
		}
	}
}

func TestOtherFilesAreNamedForWhatTheyAre(t *testing.T) {
	for want, data := range map[string][]byte{
		"newer mechtrace (format 3":    written(t, Format{"model", 3}),
		"scorer file, not a model":     written(t, Format{"scorer", 1}),
		"is not a mechtrace model":     []byte("speaker,text\n"),
		"damaged (it is cut short); c": written(t, testFormat)[:100],
	} {
		if _, _, err := testFormat.Read(data, new(string)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
