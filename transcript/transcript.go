// Package transcript reads conversations from files as researchers have them: spreadsheets, captions, Word
// documents, speech recognisers' JSON, ELAN, Praat and CHAT files and the Mech4Mech project's arrays. A format is recognised
// by its content. docs/reading.md describes each one.
//
// [Read] and [Parse] go from a file to its conversations. [ParseRows] stops at the file's rows, and [Build] goes on from there.
package transcript

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/charset"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/transcript/internal/clock"
)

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
}

// Options settles what a file leaves open. The zero value reads most files, without their labels.
type Options struct {
	Codebook *Codebook // nil: labels are not read

	// A column is given by its header or its position from 1. Empty means the usual headers.
	SpeakerColumn, TextColumn, LabelColumn, ConversationColumn, TimeColumn string

	KeepRows   bool     // do not merge a speaker's consecutive rows
	SkipBad    bool     // warn of files that cannot be read, and go on
	Anonymize  bool     // replace names, in all the files at once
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

	// These go with Anonymize.
	Key       *Key                 // keeps pseudonyms the same across runs
	NameModel NameModel            // finds the people who never speak
	Names     *Names               // from FindNames; if it is nil, each reading searches its own files first
	Replaced  func(named []string) // told what a file's changed turns said, from the caller's goroutine

	// PartOf holds the paths given to List, when those to read are one process's share of its result. They are
	// then read, and named, as they would be among the rest, and a share that holds no transcript is not an error.
	PartOf []string
	// ReadAhead bounds the bytes of the files that are read at once, though one always is. 0 means 128MiB.
	ReadAhead int64

	Warn     func(error)           // called from the caller's goroutine
	Progress func(done, total int) // in files; likewise
	Inform   func(error)           // told once who was taken for a teacher; likewise
}

// Validate reports an option that no file could satisfy.
func (o Options) Validate() error {
	if formats := []string{"auto", clock.InSeconds, clock.InMilliseconds, clock.AsMinutes, clock.AsHours}; o.TimeFormat != "" && !slices.Contains(formats, o.TimeFormat) {
		return setting.Errorf("%v %q is not known; use one of %s", setting.TimeFormat, o.TimeFormat, strings.Join(formats, ", "))
	}
	if o.Codebook != nil {
		if err := o.Codebook.Validate(); err != nil {
			return fmt.Errorf("codebook: %w", err)
		}
		if len(o.Codebook.Dimensions) > 1 && o.LabelColumn != "" && o.LabelColumn != NoColumn {
			return setting.Errorf(`%v names one column, and the codebook has several dimensions; give each its "column" there`, setting.LabelColumn)
		}
	}
	for name, role := range o.Roles {
		if !role.OfSpeaker() {
			return setting.Errorf("%v gives %q the role %q; choose student, teacher or other", setting.Roles, name, role)
		}
	}
	switch {
	case o.FindRoles != "" && o.FindRoles != RolesByNames && o.FindRoles != RolesNone:
		return setting.Errorf("%v %q is not known; use %s or %s", setting.FindRoles, o.FindRoles, RolesByNames, RolesNone)
	case o.Key != nil && !o.Anonymize:
		return setting.Errorf("%v needs %v", setting.Key, setting.Anonymize)
	}
	return charset.Check(o.Encoding)
}

func (o *Options) warn(message error) {
	if o.Warn != nil {
		o.Warn(message)
	}
}
