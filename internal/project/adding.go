package project

import (
	"cmp"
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
	Divided    int            `json:"divided"`
	Preview    []report.Quote `json:"preview"`
}

// newRecord readies a conversation whose turns are its rows. Which of them are held out is settled here, once,
// so that neither replacing names nor a correction moves a label between training and testing.
func newRecord(rows transcript.Conversation, apart bool, how workspace.Reading) *workspace.Record {
	r := workspace.NewRecord(rows, apart)
	for i, row := range r.Rows {
		r.Rows[i].HeldOut = lotOf(r.Turns[row.InTurn()].Text, row.InTurn()).heldOut()
	}
	r.Reading = how
	return r
}

// An Addition is what became of a file. It has a Key if names were replaced.
type Addition struct {
	Conversations []Added `json:"conversations"`
	Reading       Reading `json:"reading"`
	// StayDeleted counts the file's conversations that had been deleted, and were not brought back.
	StayDeleted int    `json:"stay_deleted"`
	Key         string `json:"key,omitempty"`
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
	return p.storeFile(ctx, f, revision.Arrival{Replace: siblings, Own: id}, func(a *revision.Arrival) bool {
		column := f.Fields["label_column"]
		return column != "" && column != upload.Options.Fields["label_column"] || a.Upload.Digest == upload.Digest && slices.ContainsFunc(a.Records, hasLabels)
	})
}

func hasLabels(c *workspace.Record) bool {
	return slices.ContainsFunc(c.Turns, func(turn transcript.Turn) bool { return turn.Annotations != nil })
}

func digestOf(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

func (p *Project) storeFile(ctx context.Context, f File, arrival revision.Arrival, dropFileLabels func(*revision.Arrival) bool) (Addition, error) {
	m, keepNames := p.active.Load(), false
	err := errors.Join(f.Fields.Flag("anonymize", &arrival.Hide), f.Fields.Flag("keep_names", &keepNames),
		f.Fields.Flag("as_new", &arrival.AsNew), f.Fields.Flag("restore_deleted", &arrival.Undelete))
	if err != nil {
		return Addition{}, err
	}
	arrival.Hide = arrival.Hide || f.Fields["key"] != ""
	delete(f.Fields, "anonymize") // The rows are matched with their names, and lose them afterwards.
	how, err := f.arrive(ctx, &arrival, m)
	if err != nil {
		return Addition{}, err
	}
	reread := dropFileLabels(&arrival)
	plan, err := arrival.Plan(p.store)
	if err != nil {
		return Addition{}, unusable(err)
	}
	if replaced, err := p.namesReplaced(); err != nil || replaced && plan.Named && !keepNames {
		return Addition{}, cmp.Or(err, Conflict.Errorf("%w; give your key with it, so that its people get their pseudonyms", ErrNamesReplaced))
	}
	if reread {
		plan.Reread = slices.DeleteFunc(slices.Clone(arrival.Replace), func(id int64) bool { return !slices.Contains(plan.Replaced, id) })
	}
	for _, e := range plan.Exposed {
		e.Seen = e.Seen || m.saw(e.Conversation)
	}
	done := Addition{Reading: how, StayDeleted: plan.StayDeleted}
	var hide func(string) string
	if done.Key, hide, err = p.hideExposed(ctx, &plan, f.Fields["key"]); err != nil {
		return Addition{}, err
	}
	if done.Conversations, err = p.apply(plan.Change); err == nil && !slices.ContainsFunc(done.Conversations, func(a Added) bool { return !a.Anonymized }) {
		done.Reading.withoutNames(hide)
	}
	return done, err
}

// withoutNames drops the remarks, which may quote anything, unless there is something to take the names out of them.
func (how *Reading) withoutNames(hide func(string) string) {
	how.File, how.Anonymized = revision.UnnamedFile, true
	for _, remarks := range []*[]string{&how.Notes, &how.Warnings} {
		hidden := []string{}
		for i := 0; hide != nil && i < len(*remarks); i++ {
			hidden = append(hidden, hide((*remarks)[i]))
		}
		*remarks = hidden
	}
}

// arrive reads the uploaded file into a.
func (f File) arrive(ctx context.Context, a *revision.Arrival, m *runner) (Reading, error) {
	byRows := m.scheme
	byRows.KeepRows = true
	file, rows, how, err := f.readRows(ctx, byRows, nil)
	if err == nil {
		err = m.project.respellCoders(file)
	}
	if err != nil {
		return how, err
	}
	options, _ := f.options(m.scheme)
	given := f.readingFields()
	a.Records = nil
	turns := file
	turns.Conversations = nil
	for _, c := range file.Conversations {
		// Nothing says that the rows of a file that named nobody are one person's, even once it has been exported.
		nameless := (rows.Nameless || rows.Export) && slices.Equal(c.Speakers, []string{"Speaker"})
		r := newRecord(c, m.scheme.KeepRows || nameless, how.Reading)
		r.Retimed = given["time_format"] != "" || given["time_column"] != ""
		a.Records, turns.Conversations = append(a.Records, r), append(turns.Conversations, r.Conversation)
	}
	revision.NoteRenaming(a.Records, rows, options.Speakers)
	if err := checkSize(turns); err != nil {
		return how, err
	}
	if warning, err := f.settleEmptyLabels(ctx, turns, options, m.project.store); err != nil {
		return how, err
	} else if warning != "" {
		how, err = f.arrive(ctx, a, m)
		how.Warnings = append(how.Warnings, warning)
		return how, err
	}
	if err := f.checkLabelsFit(ctx, turns, options, &how); err != nil {
		return how, err
	}
	misread, err := m.languageWarnings(ctx, turns.Conversations)
	if err != nil {
		return how, err
	}
	// Warnings may name a speaker, and must not outlive that speaker's conversation.
	if how.Warnings = append(how.Warnings, misread...); len(a.Records) == 1 {
		a.Records[0].Reading.Notes = slices.Concat(how.Notes, how.Warnings)
	}
	a.Upload = &workspace.Upload{Digest: digestOf(f.Data), Data: f.Data, Options: workspace.Options{Fields: given, Columns: how.Columns}}
	a.Corrects = slices.ContainsFunc(slices.Collect(maps.Keys(given)), func(name string) bool { return name != "coder" && name != "label_column" && name != emptyLabels })
	a.IsExport = slices.Contains(how.Columns, "blank_means")
	a.SetsSpeakers = given["speakers"] != "" || f.Fields["restore_speakers"] == "true"
	return how, nil
}

// AddExamples stores the built-in conversations.
func (p *Project) AddExamples(ctx context.Context) (Addition, error) {
	defer p.revising()()
	m, how := p.active.Load(), workspace.Reading{File: exampleFile, Format: "csv", Notes: []string{example.Notice}}
	arrival, byRows := revision.Arrival{AsNew: true}, m.scheme
	byRows.KeepRows = true
	for _, c := range byRows.examples() {
		c.Members = slices.Clone(c.Members)
		arrival.Records = append(arrival.Records, newRecord(c, m.scheme.KeepRows, how))
	}
	plan, err := arrival.Plan(p.store)
	if err != nil {
		return Addition{}, err
	}
	list, err := p.apply(plan.Change)
	return Addition{Conversations: list, Reading: Reading{Reading: how, Warnings: []string{}}}, err
}
