package project

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/people"
	"github.com/mechtrace/mechtrace/internal/project/revision"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/transcript"
)

const (
	// A file's results are held in memory whole, which analyze avoids. A state is one member at one turn.
	mostTurns  = 250_000
	mostStates = 25_000_000
)

// Reading says how an upload was read.
type Reading struct {
	workspace.Reading
	Warnings []string `json:"warnings"`
	Columns  []string `json:"columns,omitempty"`
}

// readingFields returns the options of reading that were given.
func (f File) readingFields() map[string]string {
	given := map[string]string{}
	for name := range strings.FieldsSeq(`speaker_column text_column label_column conversation_column time_column time_format sheet tiers encoding
		no_header no_speakers anonymize speakers teachers roles coder empty_labels`) {
		if value := f.Fields[name]; value != "" && value != "false" {
			given[name] = value
		}
	}
	return given
}

func (f File) options(labels scheme) (transcript.Options, error) {
	options := transcript.Options{
		Codebook: labels.Codebook, KeepRows: labels.KeepRows,
		SpeakerColumn: f.Fields["speaker_column"], TextColumn: f.Fields["text_column"], LabelColumn: f.Fields["label_column"],
		ConversationColumn: f.Fields["conversation_column"], TimeColumn: f.Fields["time_column"],
		Sheet: f.Fields["sheet"], Encoding: f.Fields["encoding"], TimeFormat: f.Fields["time_format"],
		FindRoles: strings.TrimPrefix(f.Fields["roles"], "auto"), Roles: map[string]transcript.Role{},
	}
	switch f.Fields[emptyLabels] {
	case emptyIsUnlabelled:
		options.Codebook = withoutEmptyCode(labels.Codebook)
	case emptyIsClass, "":
	default:
		return options, Invalid.Errorf("empty_labels must be unlabelled or class")
	}
	if tiers := f.Fields["tiers"]; tiers != "" {
		options.Tiers = strings.Split(tiers, ",")
	}
	err := errors.Join(f.Fields.Flag("anonymize", &options.Anonymize), f.Fields.Flag("no_speakers", &options.NoSpeakers), f.Fields.Flag("no_header", &options.NoHeader), options.Validate())
	if names := []byte(f.Fields["speakers"]); len(names) > 0 && err == nil {
		if options.Speakers, err = transcript.ParseSpeakers(names); err == nil {
			options.Roles, err = transcript.ParseRoles(names)
		}
	}
	if err != nil {
		return options, Error{Invalid, err}
	}
	for name := range strings.Lines(f.Fields["teachers"]) {
		if name = strings.TrimSpace(name); name != "" {
			options.Roles[name] = transcript.Teacher
		}
	}
	return options, nil
}

// read parses the uploaded transcript. Only the field anonymize needs the model that finds names.
func (f File) read(ctx context.Context, labels scheme, names people.Model) (transcript.File, Reading, error) {
	file, _, how, err := f.readRows(ctx, labels, names)
	return file, how, cmp.Or(err, checkSize(file))
}

// readRows also gives the rows as the file has them.
func (f File) readRows(ctx context.Context, labels scheme, names people.Model) (file transcript.File, rows transcript.FileRows, how Reading, err error) {
	how = Reading{Warnings: []string{}}
	options, err := f.options(labels)
	coder, coderErr := coderNamed(f.Fields["coder"])
	if err = cmp.Or(err, coderErr); err != nil {
		return file, rows, how, err
	}
	options.NameModel = names
	options.Warn = func(message error) { how.Warnings = append(how.Warnings, setting.ForCommand(message)) }
	if rows, err = transcript.ParseRows(ctx, f.Name, f.Data, options); err == nil {
		file, err = transcript.Build(ctx, rows, options)
	}
	how.Reading = workspace.Reading{File: f.Name, Format: file.Format, Notes: []string{}, Anonymized: options.Anonymize}
	if options.Anonymize {
		how.File = revision.UnnamedFile
	}
	if coder != "" {
		sign(file, coder)
	}
	for _, note := range file.Notes {
		// A note that is also a warning differs from it only in how it gives the place.
		gist, _, _ := strings.Cut(note, " (")
		if !slices.ContainsFunc(how.Warnings, func(warning string) bool { return strings.Contains(warning, gist) }) {
			how.Notes = append(how.Notes, note)
		}
	}
	if file.Columns != nil {
		how.Columns = file.Columns.Header
	}
	return file, rows, how, unusable(err)
}

// sign gives a coder the labels of a file that name nobody, except where it has their own.
func sign(file transcript.File, coder string) {
	for _, c := range file.Conversations {
		for t, turn := range c.Turns {
			signed := slices.Clone(turn.Annotations)
			for i, a := range signed {
				if a.Coder == "" && !slices.ContainsFunc(signed, func(b transcript.Annotation) bool { return b.Coder == coder && b.Dimension == a.Dimension }) {
					signed[i].Coder = coder
				}
			}
			c.Turns[t].Annotations = signed
		}
	}
}

func checkSize(file transcript.File) error {
	turns, states := 0, 0
	for _, c := range file.Conversations {
		turns, states = turns+len(c.Turns), states+len(c.Turns)*len(c.Speakers)
	}
	if turns > mostTurns || states > mostStates {
		return TooLarge.Errorf("%s: the app takes up to %d turns in a file, and %d turns times speakers; split it, or use the analyze command",
			file.Path, mostTurns, mostStates)
	}
	return nil
}
