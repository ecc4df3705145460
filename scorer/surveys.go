package scorer

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/mechtrace/mechtrace/internal/files/table"
)

var (
	importID   = regexp.MustCompile(`^\{\s*["']ImportId["']`)
	responseID = regexp.MustCompile(`^R_\w+$`)
)

// moreHeaderRows counts the rows under the header that a survey tool fills with more about each column: Qualtrics'
// questions and then, in some exports, their ids, and SurveyMonkey's kinds of question.
func moreHeaderRows(t *table.Table) int {
	for i, cells := range t.Sample[:min(len(t.Sample), 2)] {
		if slices.ContainsFunc(cells, importID.MatchString) {
			return i + 1
		}
	}
	if len(t.Sample) > 0 && (hasQualtricsCaptions(t) || hasSurveyMonkeyCaptions(t)) {
		return 1
	}
	return 0
}

// hasQualtricsCaptions goes by the tool's own columns. Their captions may be in any language, but are no date and no response's id.
func hasQualtricsCaptions(t *table.Table) bool {
	captions := 0
	for i, header := range t.Header {
		key, cell := table.Key(header), t.Sample[0][i]
		var isValue func(string) bool
		switch key {
		case "startdate", "enddate", "recordeddate":
			isValue = func(cell string) bool { return strings.ContainsFunc(cell, unicode.IsDigit) }
		case "responseid", "v1": // legacy exports number their columns
			isValue = responseID.MatchString
		default:
			continue
		}
		switch {
		case isValue(cell):
			return false
		case isMissing(cell):
		case table.Key(cell) == strings.Replace(key, "v1", "responseid", 1), len(t.Sample) > 1 && isValue(t.Sample[1][i]):
			captions++
		}
	}
	return captions > 0
}

// hasSurveyMonkeyCaptions knows them in any language by the ids, which every response has.
func hasSurveyMonkeyCaptions(t *table.Table) bool {
	isEmpty := func(name string) bool {
		columns := table.Find(t.Header, name)
		return len(columns) == 1 && t.Sample[0][columns[0]] == "" && len(t.Sample) > 1 && t.Sample[1][columns[0]] != ""
	}
	return slices.Contains(t.Sample[0], "Open-Ended Response") || isEmpty("respondentid") && isEmpty("collectorid")
}
