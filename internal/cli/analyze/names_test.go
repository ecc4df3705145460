package analyze

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
)

func TestByDefaultSilentPeopleGoAndSoDoTheirVectors(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	folder := t.TempDir()
	t.Setenv("MECHTRACE_CACHE", folder)
	t.Setenv("MECHTRACE_NAME_MODEL", "")
	data := filepath.Join(folder, "priyanka_visit.csv")
	if err := os.WriteFile(data, []byte("speaker,text\nMichael,I think Deshawn is right.\nS02,\"No, Mike, it melts.\"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	run := func(args ...string) string {
		var out strings.Builder
		cmd := Command(cli.NewConsole(&out, io.Discard))
		cmd.SetArgs(append(args, data, "--backend", "cpu"))
		cmd.SilenceErrors, cmd.SilenceUsage = true, true
		if err := cmd.ExecuteContext(t.Context()); err != nil {
			devicetest.Missing(t, err.Error())
		}
		return out.String()
	}
	cached := func() []string {
		files, _ := filepath.Glob(filepath.Join(folder, "vectors", "*", "*", "vectors"))
		return files
	}
	if run("--embed", filepath.Join(folder, "named.npy")); cached() == nil {
		t.Fatal("nothing was cached")
	}
	got := run("--preview", "--anonymize")
	for _, want := range []string{"Person 5_visit,1,Speaker 1,,I think Person 3 is right.", `"No, Person 4, it melts."`} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in\n%s", want, got)
		}
	}
	if left := cached(); left != nil {
		t.Errorf("the cache still has %q", left)
	}
}
