package encoder

import (
	"encoding/binary"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/nn/kernels"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
)

func int8Device() *device.Device {
	return must(device.Open(device.Options{Backend: device.CPU, EncoderPrecision: device.Int8}))
}

// A processor without the instructions is held to a clear refusal, which is all that it can show.
func TestInt8RunsOrIsRefused(t *testing.T) {
	if kernels.BestInt8() != nil {
		t.Run("near sentence-transformers", int8StaysNear)
		t.Run("cached apart", int8IsCachedApart)
		return
	}
	t.Run("refused", func(t *testing.T) {
		_, err := Open(t.Context(), tinyBERT, Options{Device: int8Device()})
		wantError(t, err, "--encoder-precision int8", "VNNI")
	})
}

func int8StaysNear(t *testing.T) {
	want := readJSON[reference]("testdata/minilm.json")
	e := open(t, Default, Options{Device: int8Device()})
	got, _ := embed(t, e, want.Texts...)
	mean, lowest := 0.0, 1.0
	for i, v := range want.Vectors {
		c := cosine(got[i*e.Width():][:e.Width()], v)
		mean, lowest = mean+c/float64(len(want.Vectors)), min(lowest, c)
	}
	if !(mean >= 0.9985 && lowest >= 0.993) || mean > 0.9999 {
		t.Errorf("the mean cosine is %.5f, and the lowest %.5f", mean, lowest)
	}
}

func int8IsCachedApart(t *testing.T) {
	folder := t.TempDir()
	exact := open(t, tinyBERT, Options{Device: devicetest.CPU(t), CacheDir: folder})
	rough := open(t, tinyBERT, Options{Device: int8Device(), CacheDir: folder})
	for _, cached := range []int{0, 1} {
		a, first := embed(t, exact, salient)
		b, second := embed(t, rough, salient)
		if first.Cached != cached || second.Cached != cached || slices.Equal(a, b) {
			t.Errorf("got %+v and %+v, want %d cached and different vectors", first, second, cached)
		}
	}
	if exact.Fingerprint() != rough.Fingerprint() {
		t.Error("a model could not be applied in the other precision")
	}
}

func TestAPreferredPrecisionGivesWayToTheDevice(t *testing.T) {
	devicetest.NeedInt8(t)
	cpu, exact := devicetest.CPU(t), must(device.Open(device.Options{Backend: device.CPU, EncoderPrecision: device.F32}))
	for _, c := range []struct {
		name            string
		d               *device.Device
		preferred, want string
	}{
		{Default, cpu, "", device.F32},
		{Default, cpu, device.Auto, device.Int8},
		{Default, exact, device.Auto, device.F32},
		{tinyBERT, cpu, device.Auto, device.F32},
		{tinyBERT, cpu, device.Int8, device.Int8},
		{tinyBERT, exact, device.Int8, device.F32},
		{tinyBERT, int8Device(), device.F32, device.Int8},
		{tinyBERT, devicetest.XLA(t, device.F32), device.Int8, device.F32},
		{tinyGemma, cpu, device.Int8, device.F32},
		{Builtin, cpu, device.Int8, device.F32},
	} {
		if got := open(t, c.name, Options{Device: c.d, Precision: c.preferred}).Precision(); got != c.want {
			t.Errorf("%s on %v in %s, preferring %q, embeds in %s", c.name, c.d, c.d.EncoderPrecision(), c.preferred, got)
		}
	}
	_, err := Open(t.Context(), tinyBERT, Options{Precision: "int4"})
	wantError(t, err, "int4")
}

func TestInt8IsNeverIgnored(t *testing.T) {
	_, err := Open(t.Context(), tinyGemma, Options{Device: int8Device()})
	wantError(t, err, "--encoder-precision int8", "BERT")
	_, err = device.Open(device.Options{Backend: device.XLA, EncoderPrecision: device.Int8})
	wantError(t, err, "--encoder-precision int8", "--backend")
	said := ""
	if open(t, Builtin, Options{Device: int8Device(), Warn: func(w error) { said = setting.ForCommand(w) }}); !strings.Contains(said, "does nothing") {
		t.Errorf("builtin said %q", said)
	}
}

func TestOnlyAnOpenChoiceTakesTheKernelsOverXLA(t *testing.T) {
	for _, d := range []*device.Device{devicetest.XLA(t, device.F32), must(device.OrFastest(nil))} {
		want := kernels.Best() != nil && strings.Contains(d.String(), "cpu")
		if got := open(t, tinyBERT, Options{Device: d}).method.(*pretrained).kernels != nil; got != want {
			t.Errorf("on %v, the kernels embed: %t", d, got)
		}
	}
}

func TestKernelsGiveTheSameBitsInAnyBatch(t *testing.T) {
	if kernels.Best() == nil {
		devicetest.Missing(t, "this processor runs no kernels")
	}
	texts, e := exampleTurns()[:60], open(t, tinyBERT, Options{Device: devicetest.CPU(t)})
	together, _ := embed(t, e, texts...)
	for i, text := range texts {
		alone, _ := embed(t, e, text)
		wantClose(t, alone, together[i*e.Width():][:e.Width()], 0)
	}
}

func TestKernelsNameWeightsThatAreNotNumbers(t *testing.T) {
	damaged := variant(t, tinyBERT, object{"model.safetensors": withNaN(tinyBERT+"/model.safetensors", "encoder.layer.0.attention.self.key.weight")})
	_, _, err := open(t, damaged, Options{Device: devicetest.CPU(t)}).Embed(t.Context(), []string{"a"})
	wantError(t, err, "damaged")
}

// withNaN returns a safetensors file in which a tensor starts with NaN, whether its numbers take two bytes or four.
func withNaN(path, tensor string) string {
	file := must(os.ReadFile(path))
	data := 8 + binary.LittleEndian.Uint64(file)
	var header map[string]struct {
		Offsets []uint64 `json:"data_offsets"`
	}
	must(0, json.Unmarshal(file[8:data], &header))
	for name, info := range header {
		if strings.HasSuffix(name, tensor) {
			copy(file[data+info.Offsets[0]:], "\xff\x7f\xff\x7f")
		}
	}
	return string(file)
}
