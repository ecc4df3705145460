// Command accuracy prints the figures of accuracy in docs/figures.md, and more detail, as Markdown tables.
package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

const introduction = `Usage: go run ./benchmarks/accuracy [flags] FOLDER

Measures how well mechtrace finds reasoning. FOLDER holds talkmoves/train, talkmoves/test,
talkmoves/codebook.json and moves.json, delidata/delidata.csv and codebook.json, science/lessons and lessons.csv, and ausem/ausem.csv (see docs/figures.md).`

// deliTraining is how many of DeliData's chats, from the first, may be used to make choices.
const deliTraining = 350

// corpus is conversations with the options that they were read with.
type corpus struct {
	read          transcript.Options
	conversations []transcript.Conversation
}

func (c corpus) data() pipeline.Data {
	return pipeline.Data{Read: c.read, Conversations: c.conversations}
}

func (c corpus) with(conversations []transcript.Conversation) corpus {
	return corpus{c.read, conversations}
}

type benchmark struct {
	device            *device.Device
	console           *cli.Console
	encoder, folder   string
	seed              uint64
	train, test, deli corpus
	// The rows are unmerged, and have every talk move.
	trainRows, testRows corpus
}

func main() { cli.Main("accuracy", run) }

func run(ctx context.Context, console *cli.Console, args []string) error {
	b := &benchmark{console: console}
	parts := map[string]func(context.Context) error{
		"talkmoves": b.talkMoves, "delidata": b.deliData, "science": b.science, "reasons": b.reasons, "ablations": b.ablations,
		"codes": b.codes, "few-labels": b.fewLabels, "prevalence": b.prevalence,
		"talkmoves-choices": b.talkMovesChoices,
	}
	flags := cli.NewFlags("accuracy")
	deviceFlags := cli.AddDeviceFlags(flags)
	flags.StringVar(&b.encoder, "encoder", pipeline.DefaultSettings().Encoder, "the encoder to measure")
	flags.Uint64Var(&b.seed, "seed", 0, "the seed of the models that are trained")
	only := flags.StringSlice("only", slices.Sorted(maps.Keys(parts)), "the parts to run")
	if err := cli.Parse(console, flags, introduction, args); err != nil {
		return err
	}
	if flags.NArg() != 1 {
		return cli.Usagef("name the one folder that holds the data")
	}
	if i := slices.IndexFunc(*only, func(name string) bool { return parts[name] == nil }); i >= 0 {
		return cli.Usagef("--only: there is no part %q", (*only)[i])
	}
	b.folder = flags.Arg(0)
	err := b.load(ctx)
	if err != nil {
		return err
	}
	if b.device, err = deviceFlags.Open(console); err != nil {
		return err
	}
	for _, name := range *only {
		if err := parts[name](ctx); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (b *benchmark) load(ctx context.Context) error {
	for _, source := range []struct {
		into                *corpus
		set, path, codebook string
	}{
		{&b.train, "talkmoves", "train", "codebook.json"}, {&b.test, "talkmoves", "test", "codebook.json"}, {&b.deli, "delidata", "delidata.csv", "codebook.json"},
		{&b.trainRows, "talkmoves", "train", "moves.json"}, {&b.testRows, "talkmoves", "test", "moves.json"},
	} {
		codebook, err := transcript.LoadCodebook(filepath.Join(b.folder, source.set, source.codebook))
		if err != nil {
			return err
		}
		read := transcript.Options{Codebook: codebook, KeepRows: !codebook.Plain}
		data := pipeline.Data{Paths: []string{filepath.Join(b.folder, source.set, source.path)}, Read: read}
		conversations, err := data.Load(ctx)
		if err != nil {
			return err
		}
		*source.into = corpus{data.Read, conversations}
	}
	if n := len(b.deli.conversations); n <= deliTraining {
		return fmt.Errorf("delidata.csv has %d chats, but the whole of DeliData has 500", n)
	}
	return nil
}

// table prints a Markdown table row by row, so that a long run shows what it has.
type table struct{ out io.Writer }

func (b *benchmark) newTable(title string, header ...any) table {
	fmt.Fprintf(b.console.Out, "\n### %s\n\n", title)
	t := table{b.console.Out}
	t.row(header...)
	fmt.Fprintln(t.out, strings.Repeat("|---", len(header))+"|")
	return t
}

func (t table) row(cells ...any) {
	for _, cell := range cells {
		fmt.Fprintf(t.out, "| %v ", cell)
	}
	fmt.Fprintln(t.out, "|")
}
