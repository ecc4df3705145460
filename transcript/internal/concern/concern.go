// Package concern counts and words what users should know of how their files were read.
package concern

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

// A Kind is something that users should know of how a file was read. It is counted, so that each kind
// takes one line however many rows and files it touches.
type Kind struct {
	one, many string
	remedy    error // or nil
}

var (
	NoText         = &Kind{"row with no text was skipped", "rows with no text were skipped", nil}
	RepeatedHeader = &Kind{"repeat of the header was skipped", "repeats of the header were skipped", nil}
	NoSpeaker      = &Kind{"row with no speaker continues the speaker before it", "rows with no speaker continue the speaker before them", nil}
	NoFirstSpeaker = &Kind{`row before the first named speaker was given to "` + wording.UnknownSpeaker + `"`,
		`rows before the first named speaker were given to "` + wording.UnknownSpeaker + `"`, setting.Errorf("%v can rename or drop that speaker", setting.SpeakersFile)}
	NearNames = &Kind{"pair of speakers has nearly the same name", "pairs of speakers have nearly the same name",
		setting.Errorf("if they are one person, merge them with %v", setting.SpeakersFile)}
	GuessedEncoding = &Kind{"file is not Unicode, so its encoding was guessed", "files are not Unicode, so their encoding was guessed",
		setting.Errorf("if letters look wrong, give %v", setting.Encoding)}
	MendedRow = &Kind{"row with a stray quotation mark or delimiter was read as best it could be",
		"rows with stray quotation marks or delimiters were read as best they could be", setting.Errorf("%v", setting.CheckTurns)}
	DateAsText = &Kind{"text cell is stored as a date", "text cells are stored as dates",
		setting.Errorf("a spreadsheet may have changed what was typed, such as 3/4")}
	ManySheets = &Kind{"workbook has several sheets of turns, each read as its own conversation",
		"workbooks have several sheets of turns, each read as its own conversation", setting.Errorf("%v reads just one", setting.Sheet)}
	MixedConversations = &Kind{"table was split into conversations by a column whose values alternate",
		"tables were split into conversations by a column whose values alternate", setting.Errorf("if that is wrong, give %v none", setting.ConversationColumn)}
	OtherLabels = &Kind{"table has a label column but not the codebook's, and was read as unlabelled",
		"tables have a label column but not the codebook's, and were read as unlabelled", setting.Errorf("%v chooses another", setting.LabelColumn)}
	MissingClasses = &Kind{"table has no column for some classes", "tables have no column for some classes", nil}
	OtherTiers     = &Kind{"tier was taken for neither speech nor labels", "tiers were taken for neither speech nor labels",
		setting.Errorf("%v chooses the speech, and %v the labels", setting.Tiers, setting.LabelColumn)}
	StrayLabel    = &Kind{"label lies where nobody speaks and was left out", "labels lie where nobody speaks and were left out", nil}
	NoEnd         = &Kind{"CHAT file has no @End, and may be cut short", "CHAT files have no @End, and may be cut short", nil}
	HiddenText    = &Kind{"piece of hidden text was left out", "pieces of hidden text were left out", nil}
	UnknownSymbol = &Kind{"symbol or embedded equation could not be read and shows as \ufffd", "symbols or embedded equations could not be read and show as \ufffd", nil}
	Backwards     = &Kind{"row's time runs backwards", "rows' times run backwards", setting.Errorf("check the order of the rows, and %v", setting.TimeFormat)}
	DayFraction   = &Kind{"time that had lost its format was read as a fraction of a day", "times that had lost their format were read as fractions of a day",
		setting.Errorf("%v seconds reads them as written", setting.TimeFormat)}
	SavedPreview = &Kind{"saved preview repeats other files and was passed over", "saved previews repeat other files and were passed over",
		setting.Errorf("to read one in their place, name it without them")}
	PartPreview = &Kind{"saved preview repeats some conversations of other files, which now count twice",
		"saved previews repeat some conversations of other files, which now count twice", setting.Errorf("leave out one or the other")}
	NobodySpeaks   = &Kind{"row in which nobody speaks was skipped", "rows in which nobody speaks were skipped", nil}
	NoMark         = &Kind{"row marks no class and is unlabelled", "rows mark no class and are unlabelled", nil}
	BadTime        = &Kind{"time could not be read and was left empty", "times could not be read and were left empty", nil}
	MinutesAsHours = &Kind{"time like 25:07:00 was read as minutes and seconds that a spreadsheet had taken for hours",
		"times like 25:07:00 were read as minutes and seconds that a spreadsheet had taken for hours", setting.Errorf("%v hh:mm reads them as written", setting.TimeFormat)}
	MaybeMinutes = &Kind{"conversation's times all end in :00 and were read as hours and minutes",
		"conversations' times all end in :00 and were read as hours and minutes", setting.Errorf("if they are minutes and seconds, give %v mm:ss", setting.TimeFormat)}
	RescaledTimes = &Kind{"conversation's times do not look like seconds and were converted",
		"conversations' times do not look like seconds and were converted", setting.Errorf("%v seconds reads them as written", setting.TimeFormat)}
	Preamble     = &Kind{"line outside the conversation was left out", "lines outside the conversation were left out", nil}
	DoubtfulName = &Kind{"line that may begin with a name was read as more of the turn before it",
		"lines that may begin with a name were read as more of the turn before them", setting.Errorf("if it is a name, list it in %v", setting.SpeakersFile)}
	UnknownRole = &Kind{"role that is not student, teacher or other was passed over", "roles that are not student, teacher or other were passed over", nil}
	TwoRoles    = &Kind{"row gives its speaker another role than an earlier row, which stands", "rows give their speaker another role than an earlier row, which stands", nil}
	OtherRole   = &Kind{"code is on a row of the role that its dimension does not cover, and does not count",
		"codes are on rows of the role that their dimension does not cover, and do not count", setting.Errorf("if the role is wrong, correct it with %v", setting.Roles)}
	PartlyCoded = &Kind{"conversation looks only partly coded, so its empty cells are left unlabelled, although a class lists them",
		"conversations look only partly coded, so their empty cells are left unlabelled, although a class lists them",
		setting.Errorf("if coders did read every row, fill the empty cells with that class")}
	FusedLessons = &Kind{"conversation may be several lessons run together", "conversations may be several lessons run together",
		setting.Errorf("name the column that tells lessons apart with %v", setting.ConversationColumn)}
	ManyColumns   = &Kind{"column past the first 100 extra ones was left out", "columns past the first 100 extra ones were left out", nil}
	PrivateColumn = &Kind{"extra column was left out, since it could identify someone", "extra columns were left out, since they could identify someone",
		setting.Errorf("first_row and last_row lead back to them")}
	NoMetadata   = &Kind{"conversation has no row in the metadata", "conversations have no row in the metadata", nil}
	PassedOver   = &Kind{"file that is not a transcript was passed over", "files that are not transcripts were passed over", nil}
	HiddenFile   = &Kind{"hidden or lock file was passed over", "hidden or lock files were passed over", nil}
	RepeatedFile = &Kind{"file was given twice and read once", "files were given twice and read once", nil}
	Renamed      = &Kind{"conversation had the name of an earlier one and was renamed", "conversations had the name of an earlier one and were renamed", nil}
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
	if c == NearNames || c == OtherCodes || c == PassedOver {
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

// Report warns of each finding, with its remedy.
func (fs Findings) Report(warn func(error)) {
	for _, f := range fs {
		switch {
		case warn == nil:
		case f.remedy == nil:
			warn(errors.New(f.String()))
		default:
			warn(fmt.Errorf("%v; %w", f, f.remedy))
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
	return fmt.Sprintf("%d %s (%s)", f.count, what, places)
}
