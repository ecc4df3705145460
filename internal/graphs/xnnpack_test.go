//go:build cgo && !noxla

package graphs

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestXNNPACKIsTurnedOffOnlyWhereTheFlagIsKnown(t *testing.T) {
	write := func(content string) string {
		path := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	const off = "--xla_cpu_use_xnnpack=false"
	padding := strings.Repeat("\x00", 1<<20-9) // so that the help lies across two reads
	knows, lacks := write(padding+"Use XNNPACK for supported operations."), write(padding+padding)
	for _, c := range []struct{ plugin, given, want string }{
		{knows, "", off},
		{knows, "--mine=1", "--mine=1 " + off},
		{knows, write("--filed=1"), "--filed=1 " + off},
		{lacks, "--mine=1", "--mine=1"},
	} {
		t.Setenv(flagsVariable, c.given)
		restore, err := disableXNNPACK(c.plugin)
		if err != nil {
			t.Fatal(err)
		}
		during := os.Getenv(flagsVariable)
		restore()
		if after := os.Getenv(flagsVariable); during != c.want || after != c.given {
			t.Errorf("%q became %q and then %q, want %q and back", c.given, during, after, c.want)
		}
	}
}
