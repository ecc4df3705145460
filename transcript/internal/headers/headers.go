// Package headers knows what columns, keys and tiers are usually called.
package headers

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

// absent is the rank of a header that is not a usual one.
const absent = -1

// Usual are those of one job that a column can have. They come in ranks, the surest first.
type Usual struct {
	Name      string
	ranks     []map[string]bool
	qualified bool // "Code_x" may be of another codebook, but "Speaker_x" is a speaker
}

func newHeaders(name string, ranks ...string) *Usual {
	r := &Usual{Name: name, qualified: name == "speaker" || name == "text" || name == "conversation"}
	for _, headers := range ranks {
		r.ranks = append(r.ranks, wording.Set(headers))
	}
	return r
}

var (
	Speaker = newHeaders("speaker", "speaker", "speakername speakerdisplayname speakers speakerlabel",
		`student studentname participant participantname name who person talker author user username sender member pseudonym
		interlocutor character actor displayname spokenby sprecher sprecherin locuteur hablante orador falante spreker parlante`,
		"speakerid studentid participantid userid personid memberid spk speakertag speakerindex speakernumber", "role speakerrole from voice tier")
	Text = newHeaders("text",
		`text utterance utterances sentence transcript transcription message speech content dialogue dialog utterancetext
		transcripttext messagetext turntext spokentext cleantext texte texto tekst testo äußerung énoncé`,
		"talk line turn words said whatwassaid statement quote comment response body caption subtitle annotation contribution discourse value display displaytext")
	Conversation = newHeaders("conversation",
		"conversation conversationid conversationname conv convid convo convoid dialogueid dialogid chatid",
		`session sessionid group groupid groupname groupnumber team teamid lesson lessonid transcriptid meeting meetingid
		transcript dialogue recording recordingid file filename fileid`)
	Label = newHeaders("label", "label labels humanlabel goldlabel russ russlabel russcode russlevel", "code codes coding tag")
	Role  = newHeaders("role", "role speakerrole participantrole speakertype rolle rol rôle")
	Coder = newHeaders("coder", "coder coderid codername codedby", "rater raterid annotator annotatorid labeller labeler")
	Turn  = newHeaders("turn", "turn turnid turnnumber utteranceid rowid line linenumber")
)

// qualifiers say which copy of a column it is, as pandas' "_x" does, and not what it holds.
var qualifiers = wording.Set(`x y left right raw clean cleaned original orig final corrected edited checked revised full new old merged
	anon anonymized anonymised anonymous en eng english`)

// Bare is a header's key without its qualifiers, and without the ".1" that tells a second column of one name.
func Bare(header string) string {
	words := strings.FieldsFunc(strings.ToLower(header), func(r rune) bool { return strings.ContainsRune(" _-.()", r) })
	return table.Key(strings.Join(slices.DeleteFunc(words, func(word string) bool {
		return qualifiers[word] || IsPosition(word) && strings.HasSuffix(header, "."+word)
	}), ""))
}

// afterDot drops the path of a header that was flattened from nested data, such as "talk.speaker".
func afterDot(header string) string { return header[strings.LastIndexByte(header, '.')+1:] }

// Rank is absent if the header is not one of them. One that matches only without its qualifiers has an odd rank.
func (r *Usual) Rank(header string) int {
	if len(header) > 80 {
		return absent
	}
	if strings.ContainsAny(header, "([") {
		header = wording.Aside.ReplaceAllString(header, "")
	}
	key, bare := table.Key(header), ""
	if r.qualified && strings.ContainsAny(header, " _-.") {
		bare = Bare(header)
	}
	for rank, headers := range r.ranks {
		if headers[key] {
			return 2 * rank
		}
		if headers[bare] || rank == 0 && bare != "" && strings.Contains(header, ".") && !strings.Contains(header, " ") && headers[table.Key(afterDot(header))] {
			return 2*rank + 1
		}
	}
	return absent
}

// Option is the setting that names the column.
func (r *Usual) Option() setting.Name {
	return map[*Usual]setting.Name{Speaker: setting.SpeakerColumn, Text: setting.TextColumn, Conversation: setting.ConversationColumn, Label: setting.LabelColumn}[r]
}

func IsPosition(given string) bool {
	_, err := strconv.ParseUint(given, 10, 31)
	return err == nil
}

// NoColumn, given as the label, conversation or time column, turns off the search for that column.
const NoColumn = "none"

// Has reports whether the header is one of them.
func (r *Usual) Has(header string) bool { return r.Rank(header) != absent }

// IsSurest reports whether the header, with any brackets, is of the first rank.
func (r *Usual) IsSurest(header string) bool { return r.ranks[0][table.Key(header)] }
