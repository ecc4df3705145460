//go:build cgo && !noxla

package doctor

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAPluginThatDoesNotLoadIsBroken(t *testing.T) {
	damaged := filepath.Join(t.TempDir(), "damaged.so")
	if err := os.WriteFile(damaged, []byte("cut short"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ flag, variable string }{{flag: damaged}, {variable: damaged}, {variable: "gone.so"}} {
		t.Setenv("MECHTRACE_PLUGIN", c.variable)
		xla := backends(c.flag)[1]
		if xla.state != broken || !strings.Contains(xla.detail, "--install-backend xla") {
			t.Errorf("%+v: got %+v", c, xla)
		}
	}
}
