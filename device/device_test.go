package device_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
)

func TestABadPluginIsAnErrorAndNeverAFallback(t *testing.T) {
	devicetest.XLA(t, device.F32)
	working, err := os.Open(device.Survey(device.Options{})[1].Plugin)
	if err != nil {
		t.Fatal(err)
	}
	defer working.Close()
	head := make([]byte, 1<<20)
	if _, err := working.Read(head); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		name    string
		content []byte
		want    string
	}{{"missing.so", nil, "no such file"}, {"text.so", []byte("hello"), "damaged"}, {"cut.so", head, "damaged"}} {
		path := filepath.Join(t.TempDir(), c.name)
		if c.content != nil {
			if err := os.WriteFile(path, c.content, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		for _, backend := range []string{device.Auto, device.XLA} {
			_, err := device.Open(device.Options{Backend: backend, Plugin: path})
			if err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), c.name) {
				t.Errorf("%s on %s: got %v, want %q", c.name, backend, err, c.want)
			}
		}
	}
	if _, err := device.Open(device.Options{Backend: device.CUDA, Plugin: working.Name()}); err == nil {
		t.Error("a CPU plugin passed for cuda")
	}
}

func TestTheGeometryIsChosenByName(t *testing.T) {
	devicetest.XLA(t, device.F32)
	for name, gpu := range map[string]bool{"": false, "cpu": false, "gpu": true} {
		t.Setenv("MECHTRACE_GEOMETRY", name)
		if d := devicetest.XLA(t, device.F32); graphs.Of(d).GPUGeometry != gpu || strings.Contains(d.String(), "geometry") != gpu {
			t.Errorf("%q opened %v", name, d)
		}
	}
	t.Setenv("MECHTRACE_GEOMETRY", "tpu")
	if _, err := device.Open(device.Options{}); err == nil || !strings.Contains(err.Error(), `"tpu"`) {
		t.Errorf("an unknown geometry gave %v", err)
	}
}

func TestNilIsTheFastestBackend(t *testing.T) {
	fastest := slices.IndexFunc(device.Survey(device.Options{}), func(s device.Status) bool { return s.Problem == nil })
	if d, err := device.OrFastest(nil); err != nil || d.Name() != []string{device.CUDA, device.XLA, device.CPU}[fastest] {
		t.Errorf("got %v, %v", d, err)
	}
}

func TestAutoSaysWhatItPassedOver(t *testing.T) {
	devicetest.XLA(t, device.F32)
	home := t.TempDir()
	if err := os.WriteFile(filepath.Join(home, "pjrt_c_api_cpu_plugin.so"), []byte("cut short"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, variable := range []string{"HOME", "XDG_CACHE_HOME", "PATH", "PYTHONPATH", "VIRTUAL_ENV", "PJRT_PLUGIN_LIBRARY_PATH"} {
		t.Setenv(variable, home)
	}
	d, err := device.Open(device.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if d.Name() != device.CPU {
		devicetest.Missing(t, "a machine with no plugin for the whole system; this one has "+d.String())
	}
	if why := d.PassedOver(); why == nil || !strings.Contains(why.Error(), "xla was passed over") || !strings.Contains(why.Error(), "damaged") {
		t.Errorf("got %v", why)
	}
}
