package transcript

import (
	"fmt"
	"slices"
	"strings"
)

// A concern is something that users should know of how a file was read. It is counted, so that each kind
// takes one line however many rows and files it touches.
type concern struct{ one, many, remedy string }

var (
	noText         = &concern{"row with no text was skipped", "rows with no text were skipped", ""}
	repeatedHeader = &concern{"repeat of the header was skipped", "repeats of the header were skipped", ""}
	noSpeaker      = &concern{"row with no speaker continues the speaker before it", "rows with no speaker continue the speaker before them", ""}
	noFirstSpeaker = &concern{`row before the first named speaker was given to "` + unknownSpeaker + `"`,
		`rows before the first named speaker were given to "` + unknownSpeaker + `"`, "a file of Options.Speakers can rename or drop that speaker"}
	nearNames = &concern{"pair of speakers has nearly the same name", "pairs of speakers have nearly the same name",
		"if they are one person, merge them with a file of Options.Speakers"}
	guessedEncoding = &concern{"file is not Unicode, so its encoding was guessed", "files are not Unicode, so their encoding was guessed",
		"if letters look wrong, give Options.Encoding"}
	mendedRow = &concern{"row with a stray quotation mark or delimiter was read as best it could be",
		"rows with stray quotation marks or delimiters were read as best they could be", "check the turns as they were read"}
	dateAsText = &concern{"text cell is stored as a date", "text cells are stored as dates",
		"a spreadsheet may have changed what was typed, such as 3/4"}
	manySheets = &concern{"workbook has several sheets of turns, each read as its own conversation",
		"workbooks have several sheets of turns, each read as its own conversation", "Options.Sheet reads just one"}
	mixedConversations = &concern{"table was split into conversations by a column whose values alternate",
		"tables were split into conversations by a column whose values alternate", "if that is wrong, give Options.ConversationColumn " + NoColumn}
	otherLabels = &concern{"table has a label column but not the codebook's, and was read as unlabelled",
		"tables have a label column but not the codebook's, and were read as unlabelled", "Options.LabelColumn chooses another"}
	missingClasses = &concern{"table has no column for some classes", "tables have no column for some classes", ""}
	otherTiers     = &concern{"tier was taken for neither speech nor labels", "tiers were taken for neither speech nor labels",
		"Options.Tiers chooses the speech, and Options.LabelColumn the labels"}
	strayLabel    = &concern{"label lies where nobody speaks and was left out", "labels lie where nobody speaks and were left out", ""}
	noEnd         = &concern{"CHAT file has no @End, and may be cut short", "CHAT files have no @End, and may be cut short", ""}
	hiddenText    = &concern{"piece of hidden text was left out", "pieces of hidden text were left out", ""}
	unknownSymbol = &concern{"symbol or embedded equation could not be read and shows as \ufffd", "symbols or embedded equations could not be read and show as \ufffd", ""}
	backwards     = &concern{"row's time runs backwards", "rows' times run backwards", "check the order of the rows, and Options.TimeFormat"}
	dayFraction   = &concern{"time that had lost its format was read as a fraction of a day", "times that had lost their format were read as fractions of a day",
		"Options.TimeFormat seconds reads them as written"}
	savedPreview = &concern{"saved preview repeats other files and was passed over", "saved previews repeat other files and were passed over",
		"to read one in their place, name it without them"}
	partPreview = &concern{"saved preview repeats some conversations of other files, which now count twice",
		"saved previews repeat some conversations of other files, which now count twice", "leave out one or the other"}
	nobodySpeaks   = &concern{"row in which nobody speaks was skipped", "rows in which nobody speaks were skipped", ""}
	noMark         = &concern{"row marks no class and is unlabelled", "rows mark no class and are unlabelled", ""}
	badTime        = &concern{"time could not be read and was left empty", "times could not be read and were left empty", ""}
	minutesAsHours = &concern{"time like 25:07:00 was read as minutes and seconds that a spreadsheet had taken for hours",
		"times like 25:07:00 were read as minutes and seconds that a spreadsheet had taken for hours", "Options.TimeFormat hh:mm reads them as written"}
	maybeMinutes = &concern{"conversation's times all end in :00 and were read as hours and minutes",
		"conversations' times all end in :00 and were read as hours and minutes", "if they are minutes and seconds, give Options.TimeFormat mm:ss"}
	rescaledTimes = &concern{"conversation's times do not look like seconds and were converted",
		"conversations' times do not look like seconds and were converted", "Options.TimeFormat seconds reads them as written"}
	preamble     = &concern{"line outside the conversation was left out", "lines outside the conversation were left out", ""}
	doubtfulName = &concern{"line that may begin with a name was read as more of the turn before it",
		"lines that may begin with a name were read as more of the turn before them", "if it is a name, list it in a file of Options.Speakers"}
	unknownRole = &concern{"role that is neither student nor teacher was passed over", "roles that are neither student nor teacher were passed over", ""}
	twoRoles    = &concern{"row gives its speaker another role than an earlier row, which stands", "rows give their speaker another role than an earlier row, which stands", ""}
	otherRole   = &concern{"code is on a row of the role that its dimension does not cover, and does not count",
		"codes are on rows of the role that their dimension does not cover, and do not count", "if the role is wrong, correct it with Options.Roles"}
	partlyCoded = &concern{"conversation is probably only partly coded, but its empty cells count as a class",
		"conversations are probably only partly coded, but their empty cells count as a class",
		`if so, take "" out of the codebook's classes, so that empty cells are unlabelled, or leave out the rows that nobody coded`}
	fusedLessons = &concern{"conversation may be several lessons run together", "conversations may be several lessons run together",
		"name the column that tells lessons apart with Options.ConversationColumn"}
	manyColumns   = &concern{"column past the first 100 extra ones was left out", "columns past the first 100 extra ones were left out", ""}
	privateColumn = &concern{"extra column was left out, since it could identify someone", "extra columns were left out, since they could identify someone",
		"first_row and last_row lead back to them"}
	noMetadata   = &concern{"conversation has no row in Options.Metadata", "conversations have no row in Options.Metadata", ""}
	passedOver   = &concern{"file that is not a transcript was passed over", "files that are not transcripts were passed over", ""}
	hiddenFile   = &concern{"hidden or lock file was passed over", "hidden or lock files were passed over", ""}
	repeatedFile = &concern{"file was given twice and read once", "files were given twice and read once", ""}
	renamed      = &concern{"conversation had the name of an earlier one and was renamed", "conversations had the name of an earlier one and were renamed", ""}
)

// A finding is a concern with its count and its first few places.
type finding struct {
	*concern
	count, files int
	places       []string
}

// findings keeps the order in which concerns first arose.
type findings []*finding

func (fs *findings) of(c *concern) *finding {
	if i := slices.IndexFunc(*fs, func(f *finding) bool { return f.concern == c }); i >= 0 {
		return (*fs)[i]
	}
	*fs = append(*fs, &finding{concern: c})
	return (*fs)[len(*fs)-1]
}

// shown is how many places are worth naming: one to look at, or a few where each needs its own decision.
func (c *concern) shown() int {
	if c == nearNames || c == passedOver {
		return 5
	}
	return 1
}

// add counts n more of a concern. It calls place only if the place will be shown.
func (fs *findings) add(c *concern, n int, place func() string) {
	f := fs.of(c)
	if f.count += n; len(f.places) < c.shown() {
		f.places = append(f.places, place())
	}
}

func at(place string) func() string { return func() string { return place } }

// include adds the findings of one file.
func (fs *findings) include(path string, others findings) {
	for _, other := range others {
		f := fs.of(other.concern)
		f.count, f.files = f.count+other.count, f.files+1
		for i, place := range other.places[:min(len(other.places), f.shown()-len(f.places))] {
			if i == 0 {
				place = path + ": " + place
			}
			f.places = append(f.places, place)
		}
	}
}

func (fs findings) report(warn func(string)) {
	for _, f := range fs {
		if warn != nil {
			warn(f.String())
		}
	}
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
