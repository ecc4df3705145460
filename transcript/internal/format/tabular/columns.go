package tabular

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/transcript/internal/concern"
	"github.com/mechtrace/mechtrace/transcript/internal/format/input"
	"github.com/mechtrace/mechtrace/transcript/internal/format/prefix"
	"github.com/mechtrace/mechtrace/transcript/internal/headers"
	"github.com/mechtrace/mechtrace/transcript/internal/roles"
	"github.com/mechtrace/mechtrace/transcript/internal/rows"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

// absent is the column of a job that has none, and the rank of a header that is not a usual one.
const absent = -1

// A layout says which columns of a table hold what.
type layout struct {
	*table.Table
	timeColumns
	speaker, text       int
	role, coder, turn   int
	blanks              int            // an export's column that says what its empty labels mean
	conversation        []int          // several, such as a group and a session, name a conversation together
	labels              []labelColumns // by dimension
	extras              []int
	guessedConversation bool
	taken               map[int]bool
}

// findLayout chooses the columns. Those that options name are taken first, so that no guess can claim them.
func findLayout(in *input.Collector, t *table.Table) (*layout, error) {
	l, o := &layout{Table: t, timeColumns: timeColumns{end: absent, duration: absent, rate: absent}, taken: map[int]bool{}}, &in.Opt
	conversation, label := absent, absent
	var missing error
	for _, f := range []struct {
		column *int
		option setting.Name
		given  string
	}{
		{&l.text, setting.TextColumn, o.TextColumn}, {&l.speaker, setting.SpeakerColumn, o.SpeakerColumn},
		{&label, setting.LabelColumn, o.LabelColumn}, {&l.start, setting.TimeColumn, o.TimeColumn},
		{&conversation, setting.ConversationColumn, o.ConversationColumn},
	} {
		var err error
		if *f.column, err = l.given(f.option, f.given); missing == nil {
			missing = err
		}
	}
	if conversation != absent {
		l.conversation = []int{conversation}
	}
	if err := l.findSpeech(o, missing); err != nil {
		return nil, err
	}
	if err := findLabels(in, l, label); err != nil {
		return nil, err
	}
	l.findTimes(o)
	if o.ConversationColumn == "" {
		l.findConversation()
	}
	l.findStudyColumns()
	findExtras(in, l)
	return l, nil
}

// blanksHeader heads the column by which an export says that its empty labels are unlabelled, whatever a codebook lists.
const blanksHeader = "blank_means"

func (l *layout) findStudyColumns() {
	first := func(headers *headers.Usual, passes func(column int) bool) int {
		return append(l.candidates(headers, func(column, _ int) bool { return passes(column) }), absent)[0]
	}
	// A "role" that holds only a group's jobs, such as "recorder", is just another column.
	l.role = first(headers.Role, func(column int) bool {
		return l.holds(column, func(cell string) bool { return roles.InCell(cell) != "" })
	})
	l.coder = first(headers.Coder, func(int) bool { return true })
	l.turn = first(headers.Turn, func(int) bool { return true })
	l.blanks = slices.Index(l.Header, blanksHeader)
	l.taken[l.role], l.taken[l.coder], l.taken[l.blanks] = true, true, true
}

// given finds the column that an option names.
func (l *layout) given(option setting.Name, name string) (int, error) {
	columns := table.Find(l.Header, name)
	if position, _ := strconv.Atoi(name); len(columns) == 0 && position >= 1 && position <= len(l.Header) {
		columns = []int{position - 1}
	}
	switch {
	case name == "" || name == headers.NoColumn && option != setting.TextColumn:
		return absent, nil
	case len(columns) == 0:
		return absent, setting.Errorf("it has no column %q, which %s names; its columns are %s", name, option, table.Quote(l.Header...))
	case len(columns) > 1:
		return absent, setting.Errorf("columns %d and %d are both %q; give %s the position of one", columns[0]+1, columns[1]+1, name, option)
	}
	l.taken[columns[0]] = true
	return columns[0], nil
}

// findSpeech settles the text and speaker columns. An option's error waits until the table is known to be a transcript.
func (l *layout) findSpeech(o *input.Options, optionErr error) (err error) {
	texts := l.candidates(headers.Text, func(column, _ int) bool { return l.holdsWords(column) && !l.holdsTitles(column) })
	if texts == nil {
		texts = l.candidates(headers.Text, func(_, rank int) bool { return rank == 0 })
	}
	speakers := l.candidates(headers.Speaker, func(column, _ int) bool { return l.holds(column, func(string) bool { return true }) })
	if speakers == nil {
		speakers = l.candidates(headers.Speaker, func(int, int) bool { return true })
	}
	if l.text == absent && texts == nil {
		cause := setting.Errorf("it has no text column among %s; name one with %v, and give %v if that row is not a header%s",
			table.Quote(l.Header...), setting.TextColumn, setting.NoHeader, l.likelySpeakers())
		if optionErr != nil {
			cause = optionErr
		}
		if l.speaker == absent && speakers == nil || !l.holdsSentences() {
			return input.NotTranscript{Err: cause}
		}
		return cause
	}
	if optionErr != nil {
		return optionErr
	}
	if l.text == absent {
		if l.text, err = l.only(headers.Text, texts); err != nil {
			return err
		}
	}
	if l.speaker == absent && o.SpeakerColumn == "" {
		l.speaker, err = l.only(headers.Speaker, speakers)
	}
	if err == nil && l.speaker == absent && !o.NoSpeakers {
		return setting.Errorf("it has no speaker column among %s; name one with %v, or give %v to read it "+
			"all as one person's%s", table.Quote(l.Header...), setting.SpeakerColumn, setting.NoSpeakers, l.likelySpeakers())
	}
	return err
}

// likelySpeakers ends an error with the columns that hold names which recur, if there are several.
func (l *layout) likelySpeakers() string {
	var named []string
	for i, header := range l.Header {
		if n := l.distinct(i); n > 1 && n < len(l.Sample) && !l.holds(i, func(cell string) bool { return prefix.GradeOf(cell) != prefix.LikelyName }) {
			named = append(named, header)
		}
	}
	if len(named) < 2 {
		return ""
	}
	return "; any of " + table.Quote(named...) + " could be the speaker"
}

// candidates returns the free columns that pass a test and share the best rank.
func (l *layout) candidates(r *headers.Usual, passes func(column, rank int) bool) (columns []int) {
	best := math.MaxInt
	for i, header := range l.Header {
		rank := r.Rank(header)
		if rank == absent || rank > best || l.taken[i] || !passes(i, rank) {
			continue
		}
		if rank < best {
			best, columns = rank, nil
		}
		// A merge leaves a column twice, as "Group_x" and "Group_y".
		isCopy := func(other int) bool {
			differs := slices.ContainsFunc(l.Sample, func(cells []string) bool { return cells[i] != cells[other] })
			return rank%2 == 1 && headers.Bare(header) == headers.Bare(l.Header[other]) && (r == headers.Conversation || !differs)
		}
		if !slices.ContainsFunc(columns, isCopy) {
			columns = append(columns, i)
		}
	}
	return columns
}

// only takes the one candidate, if there is any.
func (l *layout) only(r *headers.Usual, columns []int) (int, error) {
	if len(columns) == 0 {
		return absent, nil
	}
	if len(columns) > 1 {
		return absent, setting.Errorf("both %s (column %d) and %s (column %d) could be the %s column; choose one with %s",
			table.Quote(l.Header[columns[0]]), columns[0]+1, table.Quote(l.Header[columns[1]]), columns[1]+1, r.Name, r.Option())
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

// holdsTitles tells a "Transcript" column that names the conversation from one that holds its text.
func (l *layout) holdsTitles(column int) bool {
	return headers.Conversation.Has(l.Header[column]) && l.distinct(column)*3 <= len(l.Sample)
}

func (l *layout) distinct(column int) int {
	values := map[string]bool{}
	for _, cells := range l.Sample {
		values[cells[column]] = true
	}
	return len(values)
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
	l.conversation = l.candidates(headers.Conversation, func(column, rank int) bool {
		if headers.Text.Has(l.Header[column]) {
			return l.holdsTitles(column)
		}
		return rank == 0 || len(l.Sample) < 5 || l.distinct(column) < len(l.Sample) // not a "file" for each utterance
	})
	if len(l.conversation) == 0 {
		return
	}
	first := l.Header[l.conversation[0]]
	if l.guessedConversation = headers.Conversation.Rank(first) > 0; !l.guessedConversation {
		l.conversation = l.conversation[:1]
	}
}

func (l *layout) chosen() *rows.Columns {
	name := func(columns ...int) string {
		if len(columns) != 1 || columns[0] == absent {
			return ""
		}
		return l.Header[columns[0]]
	}
	var labels []int
	for _, c := range l.labels {
		labels = append(labels, c.column)
	}
	return &rows.Columns{Header: l.Header, Speaker: name(l.speaker), Text: name(l.text), Label: name(labels...), Conversation: name(l.conversation...), Time: name(l.start)}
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
	add("role", l.role)
	add("coder", l.coder)
	for _, c := range l.labels {
		if add("label", c.column); c.classes != nil {
			parts = append(parts, fmt.Sprintf("labels in %d columns of 0 and 1", len(c.classes)))
		}
	}
	return "columns: " + strings.Join(parts, "; ")
}

const maxExtraColumns = 100

// recogniserKeys are what speech recognisers say of their own work.
var recogniserKeys = wording.Set("seek tokens temperature avglogprob compressionratio nospeechprob words chars score confidence timestamps lexical itn maskeditn recognitionstatus")

// findExtras lists the named columns that have no other job.
func findExtras(in *input.Collector, l *layout) {
	used := func(i int) bool {
		return l.taken[i] || i == l.start || i == l.end || slices.Contains(l.conversation, i) || slices.ContainsFunc(l.labels, func(c labelColumns) bool { return c.has(i) })
	}
	for i, header := range l.Header {
		switch {
		case used(i) || header == "" || in.Opt.NoHeader:
		case strings.HasPrefix(in.Format, "json") && recogniserKeys[table.Key(header)]:
		case l.blanks != absent && i == l.turn: // an export's own numbering
		case len(l.extras) == maxExtraColumns:
			in.Findings.Add(concern.ManyColumns, 1, concern.At(table.Quote(header)))
		default:
			l.extras = append(l.extras, i)
		}
	}
}
