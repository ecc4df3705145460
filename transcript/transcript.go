// Package transcript reads conversations from files as researchers have them: spreadsheets, captions, Word
// documents, speech recognisers' JSON, ELAN, Praat and CHAT files and the Mech4Mech project's arrays. A format is recognised
// by its content. docs/input.md describes each one.
package transcript

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/charset"
)

// Unlabelled is the Label of a turn that nobody has labelled.
const Unlabelled = -1

// NoColumn, given as the label, conversation or time column, turns off the search for that column.
const NoColumn = "none"

// The limits of one conversation.
const (
	maxMembers = 500
	maxTurns   = 1_000_000
)

// Turn is what one member said before another spoke, or one row under Options.KeepRows.
type Turn struct {
	Speaker    int     // index into Conversation.Speakers
	Text       string  // empty only if the file holds vectors and no text
	Label      int     // one of Codebook.Classes, or Unlabelled; derived from Annotations by Codebook.Settle
	Codes      uint64  // bit c is set if class c of Codebook.Classes was marked; Label is the highest
	Start, End float64 // seconds; NaN if unknown
	Rows       []int   // the file's data rows that make this turn, from 0; skipped rows are counted too

	// Annotations has at most one for each coder and dimension. Turns may share it: replace it, never change it.
	Annotations []Annotation
	// FirstRow and LastRow are the file's own numbers, from 1, of the first and last row, line or annotation.
	FirstRow, LastRow int
}

// Column is a column of a table that has no other job, with a cell for each turn. A merged turn lists its rows' values.
type Column struct {
	Name  string
	Cells []string
}

// Conversation is a run of at least one turn.
type Conversation struct {
	Name     string
	File     string   // the File's Path
	Speakers []string // in the order in which they first speak
	Turns    []Turn

	// Vectors (one for each turn) and Silence are nil unless the file brought them.
	Vectors [][]float32
	Silence []float32

	// Members describes each of Speakers. If it is nil, all are students.
	Members []Member
	// Attributes, such as a condition or a week, come from Options.Metadata and from columns that are constant.
	Attributes map[string]string
	Extra      []Column
	// Source is File as results may show it, and Sheet the workbook's sheet if it has several. Options.Anonymize replaces names in both.
	Source, Sheet string
}

// File is what one file holds: at least one conversation.
type File struct {
	Path   string
	Format string // csv, tsv, xlsx, vtt, srt, text, docx, json, jsonl, eaf, cha, textgrid or npz
	// Rows counts the data rows (or cues, or segments), skipped ones too. Title rows, the header and wholly
	// empty rows are not data rows.
	Rows          int
	Notes         []string // how it was read: the encoding, the columns chosen, the rows skipped
	Columns       *Columns // nil unless the file is a table; of its first sheet
	Conversations []Conversation

	hide *anonymizer
}

// ReplaceNames gives the file's people their pseudonyms in some other text, such as a note. Without Options.Anonymize it changes nothing.
func (f File) ReplaceNames(text string) string {
	if f.hide == nil {
		return text
	}
	return f.hide.title(text)
}

// Columns gives a table's headers, and which were chosen. A job with no column, or with several, is empty.
type Columns struct {
	Header                                   []string
	Speaker, Text, Label, Conversation, Time string
}

// A ColumnError is one that choosing another column of Header may settle.
type ColumnError struct {
	Header []string
	Err    error
}

func (e *ColumnError) Error() string { return e.Err.Error() }

// Unwrap returns e.Err.
func (e *ColumnError) Unwrap() error { return e.Err }

// Options settles what a file leaves open. The zero value reads most files, without their labels.
type Options struct {
	Codebook *Codebook // nil: labels are not read

	// A column is given by its header or its position from 1. Empty means the usual headers.
	SpeakerColumn, TextColumn, LabelColumn, ConversationColumn, TimeColumn string

	KeepRows   bool     // do not merge a speaker's consecutive rows
	SkipBad    bool     // warn of files that cannot be read, and go on
	Anonymize  bool     // replace speakers' names, in the text too
	Speakers   Speakers // names to merge or drop
	NoSpeakers bool     // read a file that names no speakers, each row as a turn of one member
	NoHeader   bool     // tables have no header
	Sheet      string   // the only sheet of a workbook to read
	Tiers      []string // the ELAN or Praat tiers that hold speech
	Encoding   string   // of text files without a byte-order mark; empty detects it
	TimeFormat string   // auto (or empty), seconds, milliseconds, mm:ss or hh:mm

	Roles     map[string]Role // by a speaker's name, in any case, before or after Speakers changes it
	FindRoles string          // empty, RolesByNames or RolesNone
	Metadata  Metadata
	Key       *Key // with Anonymize, keeps pseudonyms the same across files and runs

	// PartOf holds the paths given to List, when those to read are one process's share of its result. They are
	// then read, and named, as they would be among the rest, and a share that holds no transcript is not an error.
	PartOf []string

	Warn     func(string)          // called from the caller's goroutine
	Progress func(done, total int) // in files; likewise
	Inform   func(string)          // told once who was taken for a teacher; likewise
}

// Validate reports an option that no file could satisfy.
func (o Options) Validate() error {
	if formats := []string{"auto", inSeconds, inMilliseconds, asMinutes, asHours}; o.TimeFormat != "" && !slices.Contains(formats, o.TimeFormat) {
		return fmt.Errorf("Options.TimeFormat %q is not known; use one of %s", o.TimeFormat, strings.Join(formats, ", "))
	}
	if o.Codebook != nil {
		if err := o.Codebook.Validate(); err != nil {
			return fmt.Errorf("codebook: %w", err)
		}
		if len(o.Codebook.Dimensions) > 1 && o.LabelColumn != "" && o.LabelColumn != NoColumn {
			return errors.New(`Options.LabelColumn names one column, and the codebook has several dimensions; give each its "column" there`)
		}
	}
	for name, role := range o.Roles {
		if role != Student && role != Teacher {
			return fmt.Errorf("Options.Roles gives %q the role %q; choose student or teacher", name, role)
		}
	}
	switch {
	case o.FindRoles != "" && o.FindRoles != RolesByNames && o.FindRoles != RolesNone:
		return fmt.Errorf("Options.FindRoles %q is not known; use %s or %s", o.FindRoles, RolesByNames, RolesNone)
	case o.Key != nil && !o.Anonymize:
		return errors.New("Options.Key needs Options.Anonymize")
	}
	return charset.Check(o.Encoding)
}

func (o *Options) warn(message string) {
	if o.Warn != nil {
		o.Warn(message)
	}
}
