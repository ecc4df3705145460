package transcript

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/transcript/internal/concern"
	"github.com/mechtrace/mechtrace/transcript/internal/format"
	"github.com/mechtrace/mechtrace/transcript/internal/format/input"
	"github.com/mechtrace/mechtrace/transcript/internal/roster"
	"github.com/mechtrace/mechtrace/transcript/internal/source"
	"github.com/mechtrace/mechtrace/transcript/internal/step"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

// ParseRows is the first half of Parse: it reads a file's rows, and merges, renames and replaces nothing.
// Give it the Codebook that Build will have, and Anonymize too if its notes and warnings must show no name.
func ParseRows(ctx context.Context, name string, data []byte, opt Options) (FileRows, error) {
	if err := opt.Validate(); err != nil {
		return FileRows{}, err
	}
	file, found, err := format.Read(ctx, name, source.Stem(name), source.InMemory(ctx, data), opt.forFormat(false))
	if err != nil {
		return FileRows{}, cmp.Or(ctx.Err(), fmt.Errorf("%s: %w", name, err))
	}
	var warnings concern.Findings
	warnings.Include(name, found)
	warnings.Report(opt.Warn)
	file.Notes = append(file.Notes, found.Lines()...)
	return file, nil
}

// Build is the second half of Parse: it makes conversations of rows, which it leaves as they are. Rows may also be
// made by hand: each needs only a Speaker and a Text, and its Index is what Turn.Rows will hold.
func Build(ctx context.Context, file FileRows, opt Options) (File, error) {
	file.Name, file.RowName = cmp.Or(file.Name, source.Stem(file.Path)), cmp.Or(file.RowName, "row")
	return one(ctx, file.Path, opt, func() (built, error) {
		for _, p := range file.Parts {
			if err := p.Check(opt.Codebook.scheme()); err != nil {
				return built{}, fmt.Errorf("conversation %q: %w", p.Name, err)
			}
		}
		return build(ctx, file, nil, &opt)
	})
}

// built is a File, with what reading needs to know of it to sum up several.
type built struct {
	File
	name     string
	findings concern.Findings
	people   *roster.Roster
	written  []written // by conversation
}

// written is what a conversation no longer shows.
type written struct {
	name      string // before it was told apart from others
	people    []int  // its speakers, in the file's roster
	nameless  bool
	described bool // by Options.Metadata
}

// build takes a file's rows through every step.
func build(ctx context.Context, file FileRows, found concern.Findings, opt *Options) (built, error) {
	log := &concern.Log{Findings: found, Unit: file.RowName, Private: opt.Anonymize}
	b := built{
		File: File{Path: file.Path, Format: file.Format, Rows: file.Count, Notes: slices.Clip(file.Notes), Columns: file.Columns},
		name: file.Name, people: roster.New(file.Names, opt.Speakers, opt.Roles),
	}
	drafts, dropped, err := drafted(file, b.people, opt, log)
	if err != nil {
		return built{}, err
	}
	file.Parts = nil
	for i, d := range drafts {
		d = step.Roles(step.FoldCopies(d), b.people, opt.FindRoles)
		d, err = step.Labels(d, opt.Codebook.scheme(), log)
		if err := cmp.Or(ctx.Err(), err); err != nil {
			return built{}, err
		}
		step.FlagFusedLessons(d, log)
		drafts[i] = d
	}
	drafts = step.Attributes(step.Blanks(drafts, opt.Codebook.scheme(), log))
	if opt.Anonymize {
		b.people.AddNicknames()
	}
	for i, d := range drafts {
		drafts[i] = step.Draft{} // so that its rows are freed once they are turns
		if err := ctx.Err(); err != nil {
			return built{}, err
		}
		d.Name = wording.CleanName(cmp.Or(d.Name, file.Name))
		d = step.Times(d, opt.TimeFormat, log)
		if file.Nameless {
			d.Speakers = []string{wording.OnlySpeaker}
		}
		if !opt.Anonymize { // which does this once it can show pseudonyms
			b.people.FlagNear(d.People, d.Members, d.Speakers, &log.Findings)
		}
		// Nothing says that the rows of a file that named nobody are one person's, even once it has been exported.
		nameless := (file.Nameless || file.Export) && slices.Equal(d.Speakers, []string{wording.OnlySpeaker})
		b.written = append(b.written, written{name: d.Name, people: d.People, nameless: nameless})
		c := conversationOf(d, opt.KeepRows || nameless)
		if c.File, c.Source, c.Silence = file.Path, file.Path, file.Silence; opt.Codebook != nil {
			opt.Codebook.Settle(&c)
		}
		b.Conversations = append(b.Conversations, c)
	}
	if dropped > 0 {
		b.Notes = append(b.Notes, fmt.Sprintf("rows dropped by the list of speakers: %d", dropped))
	}
	b.Notes, b.findings = append(b.Notes, log.Findings.Lines()...), log.Findings
	return b, nil
}

// drafted returns the conversations in which anyone speaks, and the number of rows that Options.Speakers drops.
func drafted(file FileRows, people *roster.Roster, opt *Options, log *concern.Log) (drafts []step.Draft, dropped int, err error) {
	for _, p := range file.Parts {
		d, err := step.Speakers(p, people, opt.KeepRows || file.Nameless && opt.NoSpeakers, log)
		if err != nil {
			return nil, 0, err
		}
		if dropped += len(p.Rows) - len(d.Rows); len(d.Rows) > 0 {
			drafts = append(drafts, d)
		}
	}
	switch {
	case drafts == nil && dropped > 0:
		err = setting.Errorf("%v drops everyone who speaks in it; keep someone, or leave the file out", setting.Speakers)
	case drafts == nil:
		err = errors.New("it has no turns with any text; check that the export finished, or leave the file out")
	case file.Nameless && !opt.NoSpeakers:
		err = setting.Errorf("it names no speakers; add them (for Whisper, run diarization), name their column with "+
			"%v, or give %v to read it all as one person's", setting.SpeakerColumn, setting.NoSpeakers)
	}
	return drafts, dropped, err
}

func (o *Options) forFormat(inFolder bool) input.Options {
	opt := input.Options{
		SpeakerColumn: o.SpeakerColumn, TextColumn: o.TextColumn, LabelColumn: o.LabelColumn, ConversationColumn: o.ConversationColumn,
		TimeColumn: o.TimeColumn, NoSpeakers: o.NoSpeakers, NoHeader: o.NoHeader, Sheet: o.Sheet, Encoding: o.Encoding,
		TimeFormat: o.TimeFormat, Tiers: o.Tiers, Listed: roster.RenamesByKey(o.Speakers), Private: o.Anonymize, InFolder: inFolder,
	}
	if o.LabelColumn != NoColumn {
		opt.Labels = o.Codebook.scheme()
	}
	return opt
}
