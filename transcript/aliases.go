package transcript

import (
	"github.com/mechtrace/mechtrace/internal/people"
	"github.com/mechtrace/mechtrace/transcript/internal/clock"
	"github.com/mechtrace/mechtrace/transcript/internal/coding"
	"github.com/mechtrace/mechtrace/transcript/internal/headers"
	"github.com/mechtrace/mechtrace/transcript/internal/roles"
	"github.com/mechtrace/mechtrace/transcript/internal/rows"
)

// These are defined beside the code that works on them, where their fields are described.
type (
	// FileRows is what a format finds in one file: what ParseRows gives and Build takes.
	FileRows = rows.File
	// Part is the rows of one conversation.
	Part = rows.Part
	// Row is a table's row, a cue, a segment or an annotation.
	Row = rows.Row
	// Name is a speaker as a file spells them.
	Name = rows.Name
	// Time is a row's start or end as the file gives it. The zero Time is unknown; see Seconds.
	Time = clock.Time
	// Column is a column of a table that has no other job.
	Column = rows.Column
	// Columns gives a table's headers, and which were chosen.
	Columns = rows.Columns
	// ColumnError is an error that choosing another column may settle.
	ColumnError = rows.ColumnError

	// Member describes one of a conversation's speakers.
	Member = roles.Member
	// Role is a speaker's part in a conversation.
	Role = roles.Role
	// Ground is the reason for a member's role.
	Ground = roles.Ground

	// Dimension is one question that coders answer of a row.
	Dimension = coding.Dimension
	// Kind says whether the order of a dimension's classes means anything.
	Kind = coding.Kind
	// Class is one answer, with the codes that stand for it.
	Class = coding.Class
	// Annotation is what one coder says of one row or turn, in one dimension.
	Annotation = coding.Annotation

	// Candidate is a word that may identify someone.
	Candidate = people.Candidate
	// NameModel recognises names in text. encoder.NewNameModel gives the pretrained one.
	NameModel = people.Model
)

// The roles.
const (
	Student  = roles.Student
	Teacher  = roles.Teacher  // any adult who leads: a tutor, a researcher, an interviewer
	Other    = roles.Other    // a video, the blackboard, a visitor: context, counted nowhere
	Everyone = roles.Everyone // only for a Dimension that codes students and teachers
)

// The grounds. The first that speaks decides.
const (
	ByChoice = roles.ByChoice // Options.Roles
	ByFile   = roles.ByFile   // a role column, or the format's own list of participants
	ByName   = roles.ByName
	ByTalk   = roles.ByTalk
)

// The values of Options.FindRoles, besides the empty one, which takes every ground.
const (
	RolesByNames = roles.RolesByNames // never judges by talk, which rests on the whole conversation
	RolesNone    = roles.RolesNone    // makes everyone a student
)

// The kinds of dimension.
const (
	Ladder  = coding.Ladder  // its classes are levels: a turn takes its highest
	Nominal = coding.Nominal // its classes have no order: a turn has every code that any of its rows has
)

// Settled is the Coder of the label that a team has agreed on. It overrides every other coder's.
const Settled = coding.Settled

// NoColumn, given as the label, conversation or time column, turns off the search for that column.
const NoColumn = headers.NoColumn

// Seconds returns a row's Time that can mean nothing else. NaN gives the unknown one.
func Seconds(seconds float64) Time { return clock.At(seconds) }

// CoderName is the form in which a coder's name is kept: trimmed, and Settled for "consensus" or "adjudicated" too.
func CoderName(name string) string { return coding.CoderName(name) }
