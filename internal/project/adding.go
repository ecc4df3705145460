package project

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/mechtrace/mechtrace/internal/example"
	"github.com/mechtrace/mechtrace/internal/output/report"
	"github.com/mechtrace/mechtrace/internal/project/revision"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/transcript"
)

const previewTurns = 5

// Added describes a conversation as it is now stored, which may not be as its file has it.
type Added struct {
	ID         int64          `json:"id"`
	Name       string         `json:"name"`
	Turns      int            `json:"turns"`
	Speakers   []string       `json:"speakers"`
	Teachers   []string       `json:"teachers"`
	Anonymized bool           `json:"anonymized"`
	Existing   bool           `json:"existing"`
	Revised    bool           `json:"revised"`
	NewLabels  int            `json:"new_labels"`
	Disagreed  int            `json:"disagreed"`
	Preview    []report.Quote `json:"preview"`
}

// records readies conversations for the workspace. What identifies one, and which of its turns are held out,
// comes from the original, so that replacing names neither makes a new lesson of it nor moves a label.
func (m *runner) records(conversations, originals []transcript.Conversation, how workspace.Reading, edits workspace.Edits) (list []*workspace.Record) {
	for i, c := range conversations {
		original := originals[i]
		r := &workspace.Record{
			Conversation: c, Fingerprint: workspace.Fingerprint(original), Origin: original.ID(),
			Seen: m.saw(original) && !m.saw(c), Reading: how, Edits: edits,
		}
		for t, turn := range original.Turns {
			r.Marks = append(r.Marks, workspace.Mark{HeldOut: lotOf(turn.Text, t).heldOut(), Size: workspace.Size(turn.Text)})
		}
		list = append(list, r)
	}
	return list
}

// An Addition is what became of a file.
type Addition struct {
	Conversations []Added `json:"conversations"`
	Reading       Reading `json:"reading"`
}

// AddFile stores a transcript's conversations, in place of those in replace. One that is here already is revised.
func (p *Project) AddFile(ctx context.Context, f File, replace ...int64) (Addition, error) {
	defer p.revising()()
	return p.storeFile(ctx, f.own(), revision.Arrival{Replace: replace}, func(*revision.Arrival) bool { return true })
}

// ReadAgain reads a conversation's file with other options, from the workspace's copy if f has no name.
func (p *Project) ReadAgain(ctx context.Context, id int64, f File) (Addition, error) {
	f = f.own()
	defer p.revising()()
	record, err := p.store.Record(id)
	if err != nil {
		return Addition{}, err
	}
	upload, err := p.store.Upload(record.Upload)
	siblings, siblingsErr := p.store.Siblings(id)
	if err = errors.Join(err, siblingsErr); err != nil {
		return Addition{}, err
	}
	if f.Name == "" && upload.Data == nil {
		return Addition{}, Conflict.Errorf("the workspace keeps no copy of this conversation's file; send the file too")
	} else if f.Name == "" {
		f.Name, f.Data = record.Reading.File, upload.Data
	}
	if f.Fields[emptyLabels] == "" && digestOf(f.Data) == upload.Digest {
		f.Fields[emptyLabels] = upload.Options.Fields[emptyLabels]
	}
	// The labels that a file gave are read anew only if their column changes, or this is that file and it still gives labels.
	return p.storeFile(ctx, f, revision.Arrival{Replace: siblings, OwnPage: true}, func(a *revision.Arrival) bool {
		column := f.Fields["label_column"]
		return column != "" && column != upload.Options.Fields["label_column"] || a.Upload.Digest == upload.Digest && slices.ContainsFunc(a.Originals, hasLabels)
	})
}

func hasLabels(c transcript.Conversation) bool {
	return slices.ContainsFunc(c.Turns, func(turn transcript.Turn) bool { return turn.Annotations != nil })
}

func digestOf(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

func (p *Project) storeFile(ctx context.Context, f File, arrival revision.Arrival, dropFileLabels func(*revision.Arrival) bool) (Addition, error) {
	m := p.active.Load()
	how, err := f.arrive(ctx, &arrival, m)
	if err != nil {
		return Addition{}, err
	}
	change, err := arrival.Plan(ctx, p.store)
	if errors.Is(err, revision.ErrNamesHidden) {
		corrects := arrival.Corrects // The option added here is not the user's, and must not undo their corrections.
		f.Fields["anonymize"] = "true"
		if how, err = f.arrive(ctx, &arrival, m); err != nil {
			return Addition{}, err
		}
		arrival.Corrects = corrects
		change, err = arrival.Plan(ctx, p.store)
	}
	if err != nil {
		return Addition{}, unusable(err)
	}
	if dropFileLabels(&arrival) {
		change.Reread = arrival.Replace
	}
	list, err := p.apply(change)
	return Addition{list, how}, err
}

// arrive reads the uploaded file into a.
func (f File) arrive(ctx context.Context, a *revision.Arrival, m *runner) (Reading, error) {
	file, how, err := f.read(ctx, m.scheme)
	if err != nil {
		return how, err
	}
	options, _ := f.options(m.scheme)
	named := file
	if a.ReplaceNames = nil; how.Anonymized {
		options.Anonymize, a.ReplaceNames = false, file.ReplaceNames
		if named, err = transcript.Parse(ctx, f.Name, f.Data, options); err != nil {
			return how, unusable(err)
		}
	}
	if warning, err := f.settleEmptyLabels(ctx, named, options, m.project.store); err != nil {
		return how, err
	} else if warning != "" {
		how, err = f.arrive(ctx, a, m)
		how.Warnings = append(how.Warnings, warning)
		return how, err
	}
	if err := f.checkLabelsFit(ctx, named, options, &how); err != nil {
		return how, err
	}
	misread, err := m.languageWarnings(ctx, file.Conversations)
	if err != nil {
		return how, err
	}
	how.Warnings = append(how.Warnings, misread...)
	// Notes and warnings may name a speaker or the file, and must not outlive that speaker's conversation or name.
	kept := how.Reading
	if how.Anonymized {
		kept.Notes = []string{}
	} else if len(file.Conversations) == 1 {
		kept.Notes = slices.Concat(kept.Notes, how.Warnings)
	}
	given := f.readingFields()
	edits := workspace.Edits{Recast: len(options.Speakers) > 0, Retimed: given["time_format"] != "" || given["time_column"] != ""}
	for _, to := range options.Speakers {
		edits.LeftOut = edits.LeftOut || to == ""
	}
	a.Originals, a.Records = named.Conversations, m.records(file.Conversations, named.Conversations, kept, edits)
	for _, record := range a.Records {
		record.Aliases = aliasesIn(record, options.Speakers)
	}
	a.Upload = &workspace.Upload{Digest: digestOf(f.Data), Data: f.Data, Options: workspace.Options{Fields: given, Columns: how.Columns}}
	a.Corrects = slices.ContainsFunc(slices.Collect(maps.Keys(given)), func(name string) bool { return name != "coder" && name != "label_column" && name != emptyLabels })
	a.KeepRows, a.IsExport = m.scheme.KeepRows, slices.Contains(how.Columns, "blank_means")
	a.SetsSpeakers = given["speakers"] != "" || f.Fields["restore_speakers"] == "true"
	return how, nil
}

// aliasesIn keeps the renamings that concern one conversation, so that its names can be replaced later.
func aliasesIn(r *workspace.Record, renamed transcript.Speakers) map[string]string {
	aliases := map[string]string{}
	for from, to := range renamed {
		if !r.Reading.Anonymized && (to == "" || slices.Contains(r.Speakers, to)) {
			aliases[from] = to
		}
	}
	return aliases
}

// AddExamples stores the built-in conversations.
func (p *Project) AddExamples(ctx context.Context) (Addition, error) {
	defer p.revising()()
	m, how := p.active.Load(), workspace.Reading{File: exampleFile, Format: "csv", Notes: []string{example.Notice}}
	examples := m.scheme.examples()
	change, err := (&revision.Arrival{Records: m.records(examples, examples, how, workspace.Edits{}), Originals: examples}).Plan(ctx, p.store)
	if err != nil {
		return Addition{}, err
	}
	list, err := p.apply(change)
	return Addition{list, Reading{Reading: how, Warnings: []string{}}}, err
}
