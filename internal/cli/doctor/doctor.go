// Package doctor is the doctor command.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/files/atomicfile"
	"github.com/mechtrace/mechtrace/internal/files/folders"
	"github.com/mechtrace/mechtrace/internal/nn/bert"
	"github.com/mechtrace/mechtrace/internal/nn/hub"
	"github.com/mechtrace/mechtrace/internal/nn/kernels"
	"github.com/mechtrace/mechtrace/internal/nn/ner"
	"github.com/mechtrace/mechtrace/internal/nn/sentence"
	"github.com/mechtrace/mechtrace/internal/words"
)

// Command declares doctor.
func Command(console *cli.Console) *cobra.Command {
	var plugin string
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "say what works on this computer, and how to get the rest",
		Long: `Says what works on this computer, and how to get the rest. It uses no network.
It exits with 1 if something is broken; what is only missing is optional.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return run(cmd.Context(), console, plugin) },
	}
	cmd.Flags().StringVar(&plugin, "plugin", "", "try this `FILE` as XLA's PJRT plugin. $MECHTRACE_PLUGIN does the same")
	return cmd
}

type state string

const (
	works   state = "works"
	missing state = "missing"
	broken  state = "broken"
)

type finding struct {
	subject string
	state   state
	detail  string
}

func run(ctx context.Context, console *cli.Console, plugin string) error {
	findings := backends(plugin)
	findings = append(findings, vectorKernels(), int8Kernels(), defaultEncoder(ctx),
		nameModel(ctx), vectorCache(),
		writable("home folder", os.UserHomeDir, "the app keeps its workspace there, so give `mechtrace serve` another --workspace"))

	var err error
	table := tabwriter.NewWriter(console.Out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "%s, %d cores\n\n", cli.Version(), runtime.GOMAXPROCS(0))
	for _, f := range findings {
		fmt.Fprintf(table, "%s\t%s\t%s\n", f.subject, f.state, words.Printable(f.detail))
		if f.state == broken {
			err = errors.New("something is broken; its line says what to do")
		}
	}
	return errors.Join(table.Flush(), err)
}

func backends(plugin string) (findings []finding) {
	for _, s := range device.Survey(device.Options{Plugin: plugin}) {
		f := finding{s.Backend, works, "with " + s.Plugin}
		switch {
		case s.Problem != nil && s.Backend == device.CPU, failsToLoad(s.Problem, plugin):
			f.state, f.detail = broken, cli.Word(s.Problem)
		case s.Problem != nil:
			f.state, f.detail = missing, cli.Word(s.Problem)
		case s.Plugin == "":
			f.detail = "with nothing installed, and runs every command"
		}
		findings = append([]finding{f}, findings...)
	}
	return findings
}

// failsToLoad reports a plugin that the other commands would try in vain. A file that only --plugin names may just be absent.
func failsToLoad(problem error, flag string) bool {
	_, absent := os.Stat(flag)
	return errors.As(problem, new(*fs.PathError)) && (flag == "" || absent == nil)
}

func vectorKernels() finding {
	const subject = "fast embedding"
	if best := kernels.Best(); best != nil {
		return finding{subject, works, "with " + best.String()}
	}
	return finding{subject, missing, "this processor shows neither AVX2 nor NEON, so pretrained encoders are slow on cpu; on an Arm laptop, get the arm64 program"}
}

func int8Kernels() finding {
	const subject = "int8 embedding"
	if kernels.BestInt8() != nil {
		return finding{subject, works, "the starter uses it, as do models trained with the defaults"}
	}
	return finding{subject, missing, "it needs AVX2, or Arm's dot product"}
}

// defaultEncoder opens the cached copy, which checks its files against their checksums.
func defaultEncoder(ctx context.Context) finding {
	const subject = "default encoder"
	repo, err := hub.Open(encoder.Default, hub.Options{Offline: true})
	var model *sentence.Model
	if err == nil {
		model, err = sentence.Open(ctx, repo, func(string) {})
	}
	switch {
	case errors.Is(err, hub.ErrOffline):
		return finding{subject, missing, encoder.Default + " is downloaded when it is first needed; with no network, give --encoder a folder that holds it, or train with --encoder builtin"}
	case err != nil:
		return finding{subject, broken, cli.Word(err)}
	}
	model.Close()
	return finding{subject, works, encoder.Default + " is on this computer"}
}

func nameModel(ctx context.Context) finding {
	const subject = "name model"
	repo, err := hub.Open(ner.Default, hub.Options{Offline: true})
	var model *bert.Model
	if err == nil {
		model, err = bert.Open(ctx, repo)
	}
	switch {
	case errors.Is(err, hub.ErrOffline):
		return finding{subject, missing, ner.Default + " is downloaded when names are first replaced; with no network, give --name-model a folder that holds it"}
	case err != nil:
		return finding{subject, broken, err.Error()}
	}
	model.Close()
	return finding{subject, works, ner.Default + " is on this computer"}
}

func vectorCache() finding {
	f := writable("vector cache", folders.Vectors, "set MECHTRACE_CACHE to another folder, or pass --no-cache")
	if f.state != works {
		return f
	}
	var size uint64
	filepath.WalkDir(f.detail, func(_ string, entry fs.DirEntry, err error) error { // what cannot be read is not counted
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				size += uint64(info.Size())
			}
		}
		return nil
	})
	f.detail += fmt.Sprintf(" holds %s of vectors, which can give away what was said; delete that folder to clear it, or pass --no-cache to keep none", humanize.Bytes(size))
	return f
}

func writable(subject string, find func() (string, error), remedy string) finding {
	folder, err := find()
	if err == nil {
		err = atomicfile.CheckWritable(filepath.Join(folder, "mechtrace-check"))
	}
	if err != nil {
		return finding{subject, broken, fmt.Sprintf("%v; %s", err, remedy)}
	}
	return finding{subject, works, folder}
}
