// Package concern counts and words what users should know of how their files were read.
package concern

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/transcript/internal/headers"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

// A Kind is something that users should know of how a file was read. It is counted, so that each kind
// takes one line however many rows and files it touches.
type Kind struct{ one, many, remedy string }

var (
	NoText         = &Kind{"row with no text was skipped", "rows with no text were skipped", ""}
	RepeatedHeader = &Kind{"repeat of the header was skipped", "repeats of the header were skipped", ""}
	NoSpeaker      = &Kind{"row with no speaker continues the speaker before it", "rows with no speaker continue the speaker before them", ""}
	NoFirstSpeaker = &Kind{`row before the first named speaker was given to "` + wording.UnknownSpeaker + `"`,
		`rows before the first named speaker were given to "` + wording.UnknownSpeaker + `"`, "a file of Options.Speakers can rename or drop that speaker"}
	NearNames = &Kind{"pair of speakers has nearly the same name", "pairs of speakers have nearly the same name",
		"if they are one person, merge them with a file of Options.Speakers"}
	GuessedEncoding = &Kind{"file is not Unicode, so its encoding was guessed", "files are not Unicode, so their encoding was guessed",
		"if letters look wrong, give Options.Encoding"}
	MendedRow = &Kind{"row with a stray quotation mark or delimiter was read as best it could be",
		"rows with stray quotation marks or delimiters were read as best they could be", "check the turns as they were read"}
	DateAsText = &Kind{"text cell is stored as a date", "text cells are stored as dates",
		"a spreadsheet may have changed what was typed, such as 3/4"}
	ManySheets = &Kind{"workbook has several sheets of turns, each read as its own conversation",
		"workbooks have several sheets of turns, each read as its own conversation", "Options.Sheet reads just one"}
	MixedConversations = &Kind{"table was split into conversations by a column whose values alternate",
		"tables were split into conversations by a column whose values alternate", "if that is wrong, give Options.ConversationColumn " + headers.NoColumn}
	OtherLabels = &Kind{"table has a label column but not the codebook's, and was read as unlabelled",
		"tables have a label column but not the codebook's, and were read as unlabelled", "Options.LabelColumn chooses another"}
	MissingClasses = &Kind{"table has no column for some classes", "tables have no column for some classes", ""}
	OtherTiers     = &Kind{"tier was taken for neither speech nor labels", "tiers were taken for neither speech nor labels",
		"Options.Tiers chooses the speech, and Options.LabelColumn the labels"}
	StrayLabel    = &Kind{"label lies where nobody speaks and was left out", "labels lie where nobody speaks and were left out", ""}
	NoEnd         = &Kind{"CHAT file has no @End, and may be cut short", "CHAT files have no @End, and may be cut short", ""}
	HiddenText    = &Kind{"piece of hidden text was left out", "pieces of hidden text were left out", ""}
	UnknownSymbol = &Kind{"symbol or embedded equation could not be read and shows as \ufffd", "symbols or embedded equations could not be read and show as \ufffd", ""}
	Backwards     = &Kind{"row's time runs backwards", "rows' times run backwards", "check the order of the rows, and Options.TimeFormat"}
	DayFraction   = &Kind{"time that had lost its format was read as a fraction of a day", "times that had lost their format were read as fractions of a day",
		"Options.TimeFormat seconds reads them as written"}
	SavedPreview = &Kind{"saved preview repeats other files and was passed over", "saved previews repeat other files and were passed over",
		"to read one in their place, name it without them"}
	PartPreview = &Kind{"saved preview repeats some conversations of other files, which now count twice",
		"saved previews repeat some conversations of other files, which now count twice", "leave out one or the other"}
	NobodySpeaks   = &Kind{"row in which nobody speaks was skipped", "rows in which nobody speaks were skipped", ""}
	NoMark         = &Kind{"row marks no class and is unlabelled", "rows mark no class and are unlabelled", ""}
	BadTime        = &Kind{"time could not be read and was left empty", "times could not be read and were left empty", ""}
	MinutesAsHours = &Kind{"time like 25:07:00 was read as minutes and seconds that a spreadsheet had taken for hours",
		"times like 25:07:00 were read as minutes and seconds that a spreadsheet had taken for hours", "Options.TimeFormat hh:mm reads them as written"}
	MaybeMinutes = &Kind{"conversation's times all end in :00 and were read as hours and minutes",
		"conversations' times all end in :00 and were read as hours and minutes", "if they are minutes and seconds, give Options.TimeFormat mm:ss"}
	RescaledTimes = &Kind{"conversation's times do not look like seconds and were converted",
		"conversations' times do not look like seconds and were converted", "Options.TimeFormat seconds reads them as written"}
	Preamble     = &Kind{"line outside the conversation was left out", "lines outside the conversation were left out", ""}
	DoubtfulName = &Kind{"line that may begin with a name was read as more of the turn before it",
		"lines that may begin with a name were read as more of the turn before them", "if it is a name, list it in a file of Options.Speakers"}
	UnknownRole = &Kind{"role that is neither student nor teacher was passed over", "roles that are neither student nor teacher were passed over", ""}
	TwoRoles    = &Kind{"row gives its speaker another role than an earlier row, which stands", "rows give their speaker another role than an earlier row, which stands", ""}
	OtherRole   = &Kind{"code is on a row of the role that its dimension does not cover, and does not count",
		"codes are on rows of the role that their dimension does not cover, and do not count", "if the role is wrong, correct it with Options.Roles"}
	PartlyCoded = &Kind{"conversation is probably only partly coded, but its empty cells count as a class",
		"conversations are probably only partly coded, but their empty cells count as a class",
		`if so, take "" out of the codebook's classes, so that empty cells are unlabelled, or leave out the rows that nobody coded`}
	FusedLessons = &Kind{"conversation may be several lessons run together", "conversations may be several lessons run together",
		"name the column that tells lessons apart with Options.ConversationColumn"}
	ManyColumns   = &Kind{"column past the first 100 extra ones was left out", "columns past the first 100 extra ones were left out", ""}
	PrivateColumn = &Kind{"extra column was left out, since it could identify someone", "extra columns were left out, since they could identify someone",
		"first_row and last_row lead back to them"}
	NoMetadata   = &Kind{"conversation has no row in Options.Metadata", "conversations have no row in Options.Metadata", ""}
	PassedOver   = &Kind{"file that is not a transcript was passed over", "files that are not transcripts were passed over", ""}
	HiddenFile   = &Kind{"hidden or lock file was passed over", "hidden or lock files were passed over", ""}
	RepeatedFile = &Kind{"file was given twice and read once", "files were given twice and read once", ""}
	Renamed      = &Kind{"conversation had the name of an earlier one and was renamed", "conversations had the name of an earlier one and were renamed", ""}
)

// A finding is a concern with its count and its first few places.
type finding struct {
	*Kind
	count, files int
	places       []string
}

// Findings keeps the order in which concerns first arose.
type Findings []*finding

func (fs *Findings) of(c *Kind) *finding {
	if i := slices.IndexFunc(*fs, func(f *finding) bool { return f.Kind == c }); i >= 0 {
		return (*fs)[i]
	}
	*fs = append(*fs, &finding{Kind: c})
	return (*fs)[len(*fs)-1]
}

// shown is how many places are worth naming: one to look at, or a few where each needs its own decision.
func (c *Kind) shown() int {
	if c == NearNames || c == PassedOver {
		return 5
	}
	return 1
}

// Add counts n more of a concern. It calls place only if the place will be shown.
func (fs *Findings) Add(c *Kind, n int, place func() string) {
	f := fs.of(c)
	if f.count += n; len(f.places) < c.shown() {
		f.places = append(f.places, place())
	}
}

// At gives Add a place that is worded already.
func At(place string) func() string { return func() string { return place } }

// Include adds the findings of one file.
func (fs *Findings) Include(path string, others Findings) {
	for _, other := range others {
		f := fs.of(other.Kind)
		f.count, f.files = f.count+other.count, f.files+1
		for i, place := range other.places[:min(len(other.places), f.shown()-len(f.places))] {
			if i == 0 {
				place = path + ": " + place
			}
			f.places = append(f.places, place)
		}
	}
}

func (fs Findings) Report(warn func(string)) {
	for _, line := range fs.Lines() {
		if warn != nil {
			warn(line)
		}
	}
}

// Lines words each finding.
func (fs Findings) Lines() (lines []string) {
	for _, f := range fs {
		lines = append(lines, f.String())
	}
	return lines
}

// Remove takes back a concern.
func (fs *Findings) Remove(c *Kind) {
	*fs = slices.DeleteFunc(*fs, func(f *finding) bool { return f.Kind == c })
}

func (f *finding) String() string {
	what, places := f.one, strings.Join(f.places, "; ")
	if f.count > 1 {
		what = f.many
	}
	if f.files > 1 && f.files < f.count {
		what += fmt.Sprintf(", in %d files", f.files)
	}
	if f.count > len(f.places) {
		places = "first: " + places
	}
	return strings.TrimSuffix(fmt.Sprintf("%d %s (%s); %s", f.count, what, places, f.remedy), "; ")
}
