package analyze

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/coders"
	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/metrics"
	"github.com/mechtrace/mechtrace/internal/output"
	"github.com/mechtrace/mechtrace/internal/output/tables"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

const agreementTakes = "--agreement takes two files or folders or more, one for each coder, or one whose coder column names several"

func (c *command) printAgreement(ctx context.Context, data pipeline.Data) error {
	raters, err := c.readRaters(ctx, data)
	if err != nil {
		return err
	}
	agreement, err := metrics.Agree(raters, data.Read.Codebook, 0)
	if err != nil {
		return err
	}
	path := filepath.Join(c.out, output.Disagreements.Name)
	switch added := addedColumns(path, agreement.Raters); {
	case c.json && !c.flags.Changed("out"): // a program that asks for JSON gets no file that it did not name
	case len(added) > 0:
		c.console.Warn(fmt.Sprintf("%s has columns of your own (%s), so it was left as it is; for a new table, move it or name another --out", path, table.Quote(added...)))
	default:
		if err := c.writeDisagreements(agreement, data.Read.Codebook); err != nil {
			return err
		}
		defer c.console.Info("\nwrote the disagreements (%d) to %s", len(agreement.Disagreements), path)
	}
	if c.json {
		return agreement.WriteJSON(c.console.Out)
	}
	return agreement.WriteText(c.console.Out)
}

func (c *command) writeDisagreements(agreement *metrics.Agreement, book *transcript.Codebook) error {
	analysis, folder := output.New(output.Options{Agreement: agreement, Labels: book}), output.NewFolder(c.out)
	defer folder.Discard()
	if err := cmp.Or(analysis.Open(output.Disagreements, folder), analysis.Close(output.Review{})); err != nil {
		return err
	}
	return folder.Commit()
}

// addedColumns finds where someone has been settling these raters' disagreements in an earlier table. A path is one more rater.
func addedColumns(path string, raters []string) []string {
	data, _ := os.ReadFile(path)
	earlier, err := table.Open(table.Bytes(data), table.Options{})
	if err != nil {
		return nil
	}
	ours := tables.DisagreementsHeader(raters)
	others := slices.DeleteFunc(slices.Clone(earlier[0].Header), func(name string) bool { return slices.Contains(ours, name) })
	if len(earlier[0].Header)-len(others) < len(ours) {
		return nil
	}
	return slices.DeleteFunc(others, func(name string) bool {
		_, err := os.Stat(name)
		return name == "" || err == nil
	})
}

// A coder is a rater, with the path that their labels came from if there is just one.
type coder struct {
	metrics.Rater
	path  string
	alone bool // in that path, which then names them
}

// readRaters reads the rows as they were coded: merging them would hide disagreements.
func (c *command) readRaters(ctx context.Context, data pipeline.Data) (raters []metrics.Rater, err error) {
	data.Read.KeepRows = true
	var all []coder
	for _, path := range c.paths {
		data.Paths = []string{path}
		conversations, err := data.Load(ctx)
		if err != nil {
			return nil, err
		}
		named := metrics.RatersOf(conversations, data.Read.Codebook)
		if len(named) == 0 {
			named = []metrics.Rater{{Conversations: conversations}}
		}
		alone := len(named) == 1 && !slices.ContainsFunc(conversations, hasSettledLabels)
		if alone {
			named[0].Conversations = conversations // with those that they left unlabelled
		}
		for _, rater := range named {
			all = append(all, coder{rater, path, alone})
		}
		data.Read.Inform = nil // every copy has the same teachers
	}
	if len(all) < 2 {
		return nil, cli.Usagef(agreementTakes)
	}
	for i, coder := range joinNamesakes(all) {
		switch {
		case coder.path == "":
		case coder.alone || coder.Name == "":
			coder.Name = coder.path
		case len(c.paths) > 1:
			coder.Name += " in " + coder.path
		}
		if c.anonymized { // a coder may be the teacher, and a file be named after a child
			number := fmt.Sprint("Coder ", i+1)
			c.console.Info("%s is %s", number, coder.Name)
			coder.Name = number
		}
		raters = append(raters, coder.Rater)
	}
	return raters, nil
}

// joinNamesakes makes one coder of a name that labels different lessons in different paths. Two codings of one lesson stay apart.
func joinNamesakes(all []coder) (joined []coder) {
	for _, next := range all {
		texts := map[coders.TextDigest]bool{}
		for _, c := range next.Conversations {
			texts[coders.DigestText(&c)] = true
		}
		i := slices.IndexFunc(joined, func(earlier coder) bool {
			return next.Name != "" && earlier.Name == next.Name &&
				!slices.ContainsFunc(earlier.Conversations, func(c transcript.Conversation) bool { return texts[coders.DigestText(&c)] })
		})
		if i < 0 {
			joined = append(joined, next)
		} else {
			joined[i].Conversations, joined[i].path = slices.Concat(joined[i].Conversations, next.Conversations), ""
		}
	}
	if len(joined) < 2 {
		return all
	}
	return joined
}

func hasSettledLabels(c transcript.Conversation) bool {
	return slices.ContainsFunc(c.Turns, func(turn transcript.Turn) bool {
		return slices.ContainsFunc(turn.Annotations, func(a transcript.Annotation) bool { return a.Coder == transcript.Settled })
	})
}
