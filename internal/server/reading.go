package server

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/mechtrace/mechtrace/internal/example"
	"github.com/mechtrace/mechtrace/internal/flagnames"
	"github.com/mechtrace/mechtrace/internal/project/revision"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/transcript"
)

const (
	// A file's results are held in memory whole, which analyze avoids. A state is one member at one turn.
	mostTurns  = 250_000
	mostStates = 25_000_000
)

// reading says how an upload was read.
type reading struct {
	workspace.Reading
	Warnings []string `json:"warnings"`
	Columns  []string `json:"columns,omitempty"`
}

// readingFields returns the options of reading that were given. They are named after analyze's flags.
func (r *request) readingFields() map[string]string {
	given := map[string]string{}
	for name := range strings.FieldsSeq(`speaker_column text_column label_column conversation_column time_column time_format sheet tiers encoding
		no_header no_speakers anonymize speakers teachers roles coder empty_labels`) {
		if value := r.fields.Get(name); value != "" && value != "false" {
			given[name] = value
		}
	}
	return given
}

func (r *request) options(labels scheme) (transcript.Options, error) {
	field := r.fields.Get
	options := transcript.Options{
		Codebook: labels.Codebook, KeepRows: labels.KeepRows,
		SpeakerColumn: field("speaker_column"), TextColumn: field("text_column"), LabelColumn: field("label_column"),
		ConversationColumn: field("conversation_column"), TimeColumn: field("time_column"),
		Sheet: field("sheet"), Encoding: field("encoding"), TimeFormat: field("time_format"),
		FindRoles: strings.TrimPrefix(field("roles"), "auto"), Roles: map[string]transcript.Role{},
	}
	if err := r.needFile(); err != nil {
		return options, err
	}
	switch field(emptyLabels) {
	case emptyIsUnlabelled:
		options.Codebook = withoutEmptyCode(labels.Codebook)
	case emptyIsClass, "":
	default:
		return options, refuse(http.StatusBadRequest, "empty_labels must be unlabelled or class")
	}
	if tiers := field("tiers"); tiers != "" {
		options.Tiers = strings.Split(tiers, ",")
	}
	err := errors.Join(r.flag("anonymize", &options.Anonymize), r.flag("no_speakers", &options.NoSpeakers), r.flag("no_header", &options.NoHeader), options.Validate())
	if names := []byte(field("speakers")); len(names) > 0 && err == nil {
		if options.Speakers, err = transcript.ParseSpeakers(names); err == nil {
			options.Roles, err = transcript.ParseRoles(names)
		}
	}
	if err != nil {
		return options, refusal{http.StatusBadRequest, err}
	}
	for name := range strings.Lines(field("teachers")) {
		if name = strings.TrimSpace(name); name != "" {
			options.Roles[name] = transcript.Teacher
		}
	}
	return options, nil
}

// read parses the uploaded transcript.
func (r *request) read(labels scheme) (transcript.File, reading, error) {
	how := reading{Warnings: []string{}}
	options, err := r.options(labels)
	coder, coderErr := coderNamed(r.fields.Get("coder"))
	if err = cmp.Or(err, coderErr); err != nil {
		return transcript.File{}, how, err
	}
	options.Warn = func(message string) { how.Warnings = append(how.Warnings, flagnames.Reword(message)) }
	file, err := transcript.Parse(r.Context(), r.name, r.body, options)
	how.Reading = workspace.Reading{File: r.name, Format: file.Format, Notes: []string{}, Anonymized: options.Anonymize}
	if options.Anonymize {
		how.File = revision.UnnamedFile
	}
	if coder != "" {
		sign(file, coder)
	}
	for _, note := range file.Notes {
		note = flagnames.Reword(note)
		// A note that is also a warning differs from it only in how it gives the place.
		gist, _, _ := strings.Cut(note, " (")
		if !slices.ContainsFunc(how.Warnings, func(warning string) bool { return strings.Contains(warning, gist) }) {
			how.Notes = append(how.Notes, note)
		}
	}
	if file.Columns != nil {
		how.Columns = file.Columns.Header
	}
	return file, how, cmp.Or(unusable(err), checkSize(file))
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
		return refuse(http.StatusRequestEntityTooLarge, "%s: the app takes up to %d turns in a file, and %d turns times speakers; split it, or use the analyze command",
			file.Path, mostTurns, mostStates)
	}
	return nil
}

func (r *request) flag(name string, value *bool) (err error) {
	if text := r.fields.Get(name); text != "" {
		if *value, err = strconv.ParseBool(text); err != nil {
			return errors.New(name + " must be true or false")
		}
	}
	return nil
}

// examples returns the built-in conversations, with their labels only if the codebook is theirs.
// The caller must not change them.
func (c scheme) examples() []transcript.Conversation {
	return readExamples[[2]bool{c.KeepRows, sameClasses(c.Codebook, transcript.Russ())}]()
}

var readExamples = func() map[[2]bool]func() []transcript.Conversation {
	readers := map[[2]bool]func() []transcript.Conversation{}
	for _, key := range [][2]bool{{false, false}, {false, true}, {true, false}, {true, true}} {
		readers[key] = sync.OnceValue(func() (conversations []transcript.Conversation) {
			options := transcript.Options{KeepRows: key[0]}
			if key[1] {
				options.Codebook = transcript.Russ()
			}
			for _, file := range example.Files() {
				read, err := transcript.Parse(context.Background(), file.Name, file.Data, options)
				if err != nil {
					panic(err)
				}
				conversations = append(conversations, read.Conversations...)
			}
			return conversations
		})
	}
	return readers
}()

// exampleFile also marks those of an earlier release, whose words may have changed since.
const exampleFile = "The built-in example"

// exampleFingerprints recognises the built-in conversations, however they reached the workspace.
var exampleFingerprints = sync.OnceValue(func() map[string]bool {
	fingerprints := map[string]bool{}
	for _, keepRows := range []bool{false, true} {
		for _, c := range (scheme{Codebook: transcript.Russ(), KeepRows: keepRows}).examples() {
			fingerprints[workspace.Fingerprint(c)] = true
		}
	}
	return fingerprints
})

func isExample(e workspace.Entry) bool {
	return e.Reading.File == exampleFile || exampleFingerprints()[e.Fingerprint]
}
