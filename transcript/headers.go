package transcript

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/table"
)

const absent = -1

// usualHeaders are those of one job that a column can have. They come in ranks, the surest first.
type usualHeaders struct {
	name  string
	ranks []map[string]bool
}

func newHeaders(name string, ranks ...string) *usualHeaders {
	r := &usualHeaders{name: name}
	for _, headers := range ranks {
		r.ranks = append(r.ranks, wordSet(headers))
	}
	return r
}

var (
	speakerHeaders = newHeaders("speaker", "speaker", "speakername speakers speakerlabel",
		`student studentname participant participantname name who person talker author user username sender member pseudonym
		interlocutor character actor displayname spokenby sprecher sprecherin locuteur hablante orador falante spreker parlante`,
		"speakerid studentid participantid userid personid memberid spk", "role speakerrole from voice tier")
	textHeaders = newHeaders("text",
		`text utterance utterances sentence transcript transcription message speech content dialogue dialog utterancetext
		transcripttext messagetext turntext spokentext cleantext texte texto tekst testo äußerung énoncé`,
		"talk line turn words said whatwassaid statement quote comment response body caption subtitle annotation contribution discourse value")
	conversationHeaders = newHeaders("conversation",
		"conversation conversationid conversationname conv convid convo convoid dialogueid dialogid chatid",
		`session sessionid group groupid groupname groupnumber team teamid lesson lessonid transcriptid meeting meetingid
		transcript dialogue recording recordingid file filename fileid`)
	labelHeaders = newHeaders("label", "label labels humanlabel goldlabel russ russlabel russcode russlevel", "code codes coding tag")
	roleHeaders  = newHeaders("role", "role speakerrole participantrole speakertype rolle rol rôle")
	coderHeaders = newHeaders("coder", "coder coderid codername codedby", "rater raterid annotator annotatorid labeller labeler")
	turnHeaders  = newHeaders("turn", "turn turnid turnnumber utteranceid rowid line linenumber")

	aside = regexp.MustCompile(`\(.*\)|\[.*\]`)
)

// rank is absent if the header is not one of them.
func (r *usualHeaders) rank(header string) int {
	if len(header) > 80 {
		return absent
	}
	if strings.ContainsAny(header, "([") {
		header = aside.ReplaceAllString(header, "")
	}
	key := table.Key(header)
	return slices.IndexFunc(r.ranks, func(headers map[string]bool) bool { return headers[key] })
}

// option is the field that names the column.
func (r *usualHeaders) option() string {
	return "Options." + strings.ToUpper(r.name[:1]) + r.name[1:] + "Column"
}

// isHeader judges a row near the top of a table.
func (o *Options) isHeader(cells []string) table.Match {
	has := func(r *usualHeaders, given string) bool {
		return !isPosition(given) && len(table.Find(cells, given)) > 0 ||
			slices.ContainsFunc(cells, func(cell string) bool { return r.rank(cell) != absent })
	}
	switch speaker, text := has(speakerHeaders, o.SpeakerColumn), has(textHeaders, o.TextColumn); {
	case speaker && text:
		return table.Yes
	case slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimRight(cell, ".?!") != cell && strings.Contains(cell, " ") }):
		return table.No // a turn whose speaker is "Student"
	case speaker && o.TextColumn == "" || text && o.SpeakerColumn == "":
		return table.Maybe
	}
	return table.No
}

func (o *Options) forTable() table.Options {
	return table.Options{Header: o.isHeader, NoHeader: o.NoHeader, Sheet: o.Sheet, Encoding: o.Encoding}
}

func isPosition(given string) bool {
	_, err := strconv.ParseUint(given, 10, 31)
	return err == nil
}
