package transcript

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mechtrace/mechtrace/internal/table"
)

const absent = -1

// A role is a job that a column can have. Its usual headers come in ranks, the surest first.
type role struct {
	name  string
	ranks []map[string]bool
}

func newRole(name string, ranks ...string) *role {
	r := &role{name: name}
	for _, headers := range ranks {
		r.ranks = append(r.ranks, wordSet(headers))
	}
	return r
}

var (
	speakerRole = newRole("speaker", "speaker", "speakername speakers speakerlabel",
		`student studentname participant participantname name who person talker author user username sender member pseudonym
		interlocutor character actor displayname spokenby sprecher sprecherin locuteur hablante orador falante spreker parlante`,
		"speakerid studentid participantid userid personid memberid spk", "role speakerrole from voice tier")
	textRole = newRole("text",
		`text utterance utterances sentence transcript transcription message speech content dialogue dialog utterancetext
		transcripttext messagetext turntext spokentext cleantext texte texto tekst testo äußerung énoncé`,
		"talk line turn words said whatwassaid statement quote comment response body caption subtitle annotation contribution discourse value")
	conversationRole = newRole("conversation",
		"conversation conversationid conversationname conv convid convo convoid dialogueid dialogid chatid",
		`session sessionid group groupid groupname groupnumber team teamid lesson lessonid transcriptid meeting meetingid
		recording recordingid file filename fileid`)
	labelRole = newRole("label", "label labels humanlabel goldlabel russ russlabel russcode russlevel", "code codes coding tag")

	// A time's header is a stem and perhaps a unit: "Start (ms)", "Begin Time - ss.msec".
	timeUnits   = `(?:in)?(s|secs?|seconds|ssmsec|ms|msec|millis|milliseconds|mins?|minutes|h?h?mmss(?:ms)?)?$`
	startHeader = regexp.MustCompile(`^(?:(?:start|begin|onset)(?:time|timestamp)?|timestart|tstart|tmin)` + timeUnits)
	timeHeader  = regexp.MustCompile(`^(?:time|timestamp|timecode|datetime|elapsed|elapsedtime|zeit|temps|tiempo|tijd)` + timeUnits)
	endHeader   = regexp.MustCompile(`^(?:(?:end|stop|finish)(?:time|timestamp)?|timeend|tend|tmax)` + timeUnits)
	aside       = regexp.MustCompile(`\(.*\)|\[.*\]`)
)

// rank is absent if the header is not one of the role's.
func (r *role) rank(header string) int {
	if len(header) > 80 {
		return absent
	}
	if strings.ContainsAny(header, "([") {
		header = aside.ReplaceAllString(header, "")
	}
	key := table.Key(cleanText(header))
	return slices.IndexFunc(r.ranks, func(headers map[string]bool) bool { return headers[key] })
}

func (r *role) flag() string { return "--" + r.name + "-column" }

// isHeader judges a row near the top of a table.
func (o *Options) isHeader(cells []string) table.Match {
	has := func(r *role, given string) bool {
		return !isPosition(given) && len(table.Find(cells, given)) > 0 ||
			slices.ContainsFunc(cells, func(cell string) bool { return r.rank(cell) != absent })
	}
	switch speaker, text := has(speakerRole, o.SpeakerColumn), has(textRole, o.TextColumn); {
	case speaker && text:
		return table.Yes
	case speaker && o.TextColumn == "" || text && o.SpeakerColumn == "":
		return table.Maybe
	}
	return table.No
}

func (o *Options) forTable() table.Options {
	return table.Options{Header: o.isHeader, NoHeader: o.NoHeader, Sheet: o.Sheet, Encoding: o.Encoding}
}

func isPosition(given string) bool {
	_, err := strconv.ParseUint(given, 10, 16)
	return err == nil
}

// A layout says which columns of a table hold what.
type layout struct {
	*table.Table
	speaker, text, label, start, end int
	conversation                     []int // several, such as a group and a session, name a conversation together
	classes                          []classColumn
	startFormat, endFormat           string
	guessedConversation              bool
	taken                            map[int]bool
}

type classColumn struct{ column, class int }

// findLayout chooses the columns. Those that flags name are taken first, so that no guess can claim them.
func (b *builder) findLayout(t *table.Table) (*layout, error) {
	l, o := &layout{Table: t, end: absent, taken: map[int]bool{}}, b.opt
	conversation := absent
	var missing error
	for _, f := range []struct {
		column      *int
		flag, given string
	}{
		{&l.text, textRole.flag(), o.TextColumn}, {&l.speaker, speakerRole.flag(), o.SpeakerColumn},
		{&l.label, labelRole.flag(), o.LabelColumn}, {&l.start, "--time-column", o.TimeColumn},
		{&conversation, conversationRole.flag(), o.ConversationColumn},
	} {
		var err error
		if *f.column, err = l.given(f.flag, f.given); missing == nil {
			missing = err
		}
	}
	if conversation != absent {
		l.conversation = []int{conversation}
	}
	if err := l.findSpeech(o, missing); err != nil {
		return nil, err
	}
	if err := b.findLabels(l); err != nil {
		return nil, err
	}
	l.findTimes(o)
	if o.ConversationColumn == "" {
		l.findConversation()
	}
	return l, nil
}

// given finds the column that a flag names.
func (l *layout) given(flag, name string) (int, error) {
	columns := table.Find(l.Header, name)
	if position, _ := strconv.Atoi(name); len(columns) == 0 && position >= 1 && position <= len(l.Header) {
		columns = []int{position - 1}
	}
	switch {
	case name == "" || name == NoColumn && flag != textRole.flag():
		return absent, nil
	case len(columns) == 0:
		return absent, fmt.Errorf("it has no column %q, which %s names; its columns are %s", name, flag, table.Quote(l.Header...))
	case len(columns) > 1:
		return absent, fmt.Errorf("columns %d and %d are both %q; give %s the position of one", columns[0]+1, columns[1]+1, name, flag)
	}
	l.taken[columns[0]] = true
	return columns[0], nil
}

// findSpeech settles the text and speaker columns. A flag's error waits until the table is known to be a transcript.
func (l *layout) findSpeech(o *Options, flagErr error) (err error) {
	texts := l.candidates(textRole, func(column, rank int) bool { return l.holdsWords(column) })
	if texts == nil {
		texts = l.candidates(textRole, func(_, rank int) bool { return rank == 0 })
	}
	speakers := l.candidates(speakerRole, func(column, _ int) bool { return l.holds(column, func(string) bool { return true }) })
	if speakers == nil {
		speakers = l.candidates(speakerRole, func(int, int) bool { return true })
	}
	if l.text == absent && texts == nil {
		cause := fmt.Errorf("it has no text column among %s; name one with --text-column, and give --no-header if that row is not a header",
			table.Quote(l.Header...))
		if flagErr != nil {
			cause = flagErr
		}
		if l.speaker == absent && speakers == nil || !l.holdsSentences() {
			return notTranscript{cause}
		}
		return cause
	}
	if flagErr != nil {
		return flagErr
	}
	if l.text == absent {
		if l.text, err = l.only(textRole, texts); err != nil {
			return err
		}
	}
	if l.speaker == absent && o.SpeakerColumn == "" {
		l.speaker, err = l.only(speakerRole, speakers)
	}
	if err == nil && l.speaker == absent && !o.NoSpeakers {
		return fmt.Errorf("it has no speaker column among %s; name one with --speaker-column, or give --no-speakers to read it "+
			"all as one person's", table.Quote(l.Header...))
	}
	return err
}

// candidates returns the free columns that pass a test and share the best rank.
func (l *layout) candidates(r *role, passes func(column, rank int) bool) (columns []int) {
	best := len(r.ranks)
	for i, header := range l.Header {
		rank := r.rank(header)
		if rank == absent || rank > best || l.taken[i] || !passes(i, rank) {
			continue
		}
		if rank < best {
			best, columns = rank, nil
		}
		columns = append(columns, i)
	}
	return columns
}

// only takes the one candidate, if there is any.
func (l *layout) only(r *role, columns []int) (int, error) {
	if len(columns) == 0 {
		return absent, nil
	}
	if len(columns) > 1 {
		return absent, fmt.Errorf("both %s (column %d) and %s (column %d) could be the %s column; choose one with %s",
			table.Quote(l.Header[columns[0]]), columns[0]+1, table.Quote(l.Header[columns[1]]), columns[1]+1, r.name, r.flag())
	}
	l.taken[columns[0]] = true
	return columns[0], nil
}

func (l *layout) holds(column int, such func(cell string) bool) bool {
	return slices.ContainsFunc(l.Sample, func(cells []string) bool { return cells[column] != "" && such(cells[column]) })
}

// holdsWords tells text from a column of the same name that only numbers the utterances.
func (l *layout) holdsWords(column int) bool {
	return l.holds(column, func(cell string) bool { return strings.Trim(cell, "0123456789.,-_ ") != "" })
}

// holdsSentences tells a transcript with an unusual header from a class list.
func (l *layout) holdsSentences() bool {
	for column := range l.Header {
		if l.holds(column, func(cell string) bool { return strings.Count(cell, " ") >= 3 }) {
			return true
		}
	}
	return false
}

func (l *layout) findConversation() {
	l.conversation = l.candidates(conversationRole, func(int, int) bool { return true })
	if len(l.conversation) == 0 {
		return
	}
	first := l.Header[l.conversation[0]]
	if l.guessedConversation = conversationRole.rank(first) > 0; !l.guessedConversation {
		l.conversation = l.conversation[:1]
	}
}

func (l *layout) findTimes(o *Options) {
	if o.TimeColumn == NoColumn {
		return
	}
	find := func(pattern *regexp.Regexp) int {
		for i, header := range l.Header {
			if !l.taken[i] && pattern.MatchString(table.Key(header)) {
				return i
			}
		}
		return absent
	}
	for _, pattern := range []*regexp.Regexp{startHeader, timeHeader} {
		if l.start == absent {
			l.start = find(pattern)
		}
	}
	if l.start == absent {
		return
	}
	l.startFormat = timeFormat(o, l.Header[l.start])
	if l.end = find(endHeader); l.end != absent {
		l.endFormat = timeFormat(o, l.Header[l.end])
	}
	if l.startFormat == "" && l.Format == "tsv" && slices.Equal(l.Header, []string{"start", "end", "text"}) &&
		!l.holds(l.end, func(cell string) bool { return len(cell) < 3 || strings.ContainsAny(cell, ".,:") }) {
		l.startFormat, l.endFormat = inMilliseconds, inMilliseconds // Whisper's TSV
	}
}

// timeFormat is the flag's, or else the one that the header states.
func timeFormat(o *Options, header string) string {
	if o.TimeFormat != "" && o.TimeFormat != "auto" {
		return o.TimeFormat
	}
	for _, pattern := range []*regexp.Regexp{startHeader, timeHeader, endHeader} {
		if m := pattern.FindStringSubmatch(table.Key(header)); m != nil {
			switch m[1] {
			case "ms", "msec", "millis", "milliseconds":
				return inMilliseconds
			case "min", "mins", "minutes":
				return inMinutes
			}
		}
	}
	return ""
}

func (l *layout) chosen() *Columns {
	name := func(columns ...int) string {
		if len(columns) != 1 || columns[0] == absent {
			return ""
		}
		return l.Header[columns[0]]
	}
	return &Columns{l.Header, name(l.speaker), name(l.text), name(l.label), name(l.conversation...), name(l.start)}
}

// describe lists the columns chosen.
func (l *layout) describe() string {
	var parts []string
	add := func(job string, columns ...int) {
		var headers []string
		for _, column := range columns {
			if column != absent {
				headers = append(headers, l.Header[column])
			}
		}
		if headers != nil {
			parts = append(parts, job+" "+table.Quote(headers...))
		}
	}
	add("conversation", l.conversation...)
	add("speaker", l.speaker)
	add("text", l.text)
	add("start", l.start)
	add("end", l.end)
	add("label", l.label)
	if l.classes != nil {
		parts = append(parts, fmt.Sprintf("labels in %d columns of 0 and 1", len(l.classes)))
	}
	return "columns: " + strings.Join(parts, "; ")
}
