//go:build linux

package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
	"github.com/mechtrace/mechtrace/internal/testing/shipped"
)

func TestMPI(t *testing.T) {
	slow(t)
	if _, err := exec.LookPath("mpiexec"); err != nil {
		devicetest.Missing(t, "there is no mpiexec; install MPICH or Open MPI")
	}
	// Open MPI otherwise refuses more ranks than cores, and root.
	for _, name := range []string{"OMPI_MCA_rmaps_base_oversubscribe", "OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM"} {
		t.Setenv(name, "1")
	}
	t.Setenv("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe")
	program := filepath.Join(t.TempDir(), "train")
	check(t, shipped.Build(filepath.Dir(program), "-tags", "mpi", "./cmd/train"))
	onRanks := func(ranks int, args ...string) *exec.Cmd {
		return exec.Command("mpiexec", slices.Concat([]string{"-n", strconv.Itoa(ranks), program}, args)...)
	}
	model := filepath.Join(t.TempDir(), "model.mt")
	many := append(madeUp(t, 3000), "--out", model)
	onXLA := []string{"--backend", devicetest.XLA(t, device.F64).Name(), "--precision", "f64", "--feedback", "human"}

	for name, args := range map[string][]string{
		"classifier feedback":           slices.Concat(many, []string{"--backend", "cpu"}),
		"streamed on xla":               slices.Concat(many, onXLA, []string{"--memory", littleMemory}),
		"in the GPU's geometry":         slices.Concat(many, onXLA),
		"more ranks than conversations": append(madeUp(t, 100), "--out", model, "--backend", "cpu", "--feedback", "human"),
	} {
		t.Run(name, func(t *testing.T) {
			if name == "in the GPU's geometry" {
				t.Setenv("MECHTRACE_GEOMETRY", "gpu")
			}
			want := reportOf(t, command(t, "train", args...))
			if name == "more ranks than conversations" && want.Conversations > 2 {
				t.Fatalf("there are %d conversations", want.Conversations)
			}
			for ranks := 1; ranks <= 3; ranks++ {
				wantELBOs(t, reportOf(t, onRanks(ranks, args...)).ELBO, want.ELBO, 1e-9)
			}
		})
	}

	killRank := func(t *testing.T, backend ...string) {
		args := slices.Concat(many, manyRounds, backend)
		want, whole := reportOf(t, onRanks(3, args...)), contentOf(t, model)
		check(t, os.Remove(model))
		folder := t.TempDir()
		args = append(args, "--checkpoint", folder)
		job := startUntil(t, onRanks(3, args...), filepath.Join(folder, "rank-1", roundTen))
		check(t, syscall.Kill(processOfRank(t, program, 1), syscall.SIGKILL))
		job.wantFailure(t, "")
		got := reportOf(t, onRanks(3, args...))
		if wantELBOs(t, got.ELBO, want.ELBO, 0); got.ResumedAfter == "" || !bytes.Equal(contentOf(t, model), whole) {
			t.Errorf("went on after %q, or the models differ", got.ResumedAfter)
		}
	}
	t.Run("a killed rank ends the job, which then goes on", func(t *testing.T) {
		killRank(t)
		for _, geometry := range []string{"cpu", "gpu"} {
			t.Setenv("MECHTRACE_GEOMETRY", geometry)
			killRank(t, slices.Concat(onXLA, []string{"--rounds", "40"})...) // whose rounds are slower
		}
	})

	t.Run("a failing rank ends the job with its message", func(t *testing.T) {
		args := madeUp(t, 3000)
		check(t, os.WriteFile(filepath.Join(args[0], "part-00001.csv"), []byte("speaker,text,label\nA,hello,nine\n"), 0o600))
		job := startUntil(t, onRanks(3, append(args, "--out", model, "--backend", "cpu")...), program)
		job.wantFailure(t, "train (rank 1): "+filepath.Join(args[0], "part-00001.csv"))
	})

	t.Run("the default build refuses to be a rank", func(t *testing.T) {
		job := startUntil(t, exec.Command("mpiexec", slices.Concat([]string{"-n", "2", shipped.Program(t), "train"}, many)...), program)
		job.wantFailure(t, "-tags mpi")
	})
}

// processOfRank finds a rank among the processes of the program that this test built.
func processOfRank(t *testing.T, program string, rank int) int {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		if running, _ := os.Readlink(process + "/exe"); running != program {
			continue
		}
		if environment, _ := os.ReadFile(process + "/environ"); bytes.Contains(environment, fmt.Appendf(nil, "_RANK=%d\x00", rank)) {
			id, _ := strconv.Atoi(filepath.Base(process))
			return id
		}
	}
	t.Fatalf("rank %d is not running", rank)
	return 0
}
