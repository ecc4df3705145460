package transcript

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/table"
)

const (
	unknownSpeaker = "Unknown"
	onlySpeaker    = "Speaker"
)

var (
	errNoSpeakers = errors.New("it names no speakers; add them (for Whisper, run diarization), name their column with " +
		"Options.SpeakerColumn, or give Options.NoSpeakers to read it all as one person's")
	errTooManyTurns = errors.New("a conversation is over the limit of 1,000,000 turns; split it, or name the column " +
		"that does with Options.ConversationColumn")
)

// A row is the unit that every format is reduced to: a table's row, a cue, a segment or an annotation.
type row struct {
	number        int    // in the builder's unit
	last          int    // the line on which it ends, if it takes several
	conversation  string // empty continues the one before
	speaker, text string
	role          Role // if the file states it
	start, end    stamp
	vector        []float32

	coder                string
	annotations          []Annotation
	filled, blankIsClass uint32 // a bit for each dimension that has a mark, or whose empty cell was read as a class
	bad                  []badCell

	layout *layout // of a table
	cells  []string
}

// A builder applies the rules that all formats share, and turns rows into one File.
type builder struct {
	ctx  context.Context
	opt  *Options
	file File
	name string // of a conversation that has no other
	// inFolder means that nobody asked for this file by name.
	inFolder bool
	exported *elanExport // if it is an ELAN file of mechtrace's own

	unit, sheet string // for messages: what the format calls a row, and where the rows now come from
	findings    findings
	people      roster
	hide        *anonymizer

	drafts   []*draft
	byName   map[string]*draft
	current  *draft
	spare    []Turn // the room that a finished draft no longer needs
	switches int    // between conversations
	named    bool   // some row has had a speaker
	silence  []float32

	// Texts and row numbers are cut from shared blocks, which spares millions of small allocations.
	texts   strings.Builder
	numbers []int
	shared  map[Annotation][]Annotation
}

// A draft is a conversation that still has one Turn for each row.
type draft struct {
	Conversation
	members []int    // each speaker's person
	last    spelling // the latest speaker named
	turns   int      // after merging
	kinds   []stampKind
	parked  bool

	written      string   // its name in the file
	guessedBy    string   // the header of the column that was guessed to name it
	stated       []Role   // by speaker
	filled       []uint32 // by row
	coded        []coding // by row, if there is a coder column
	blankIsClass uint32
	bad          []badCell
}

func newBuilder(ctx context.Context, path, name string, opt *Options) *builder {
	return &builder{
		ctx: ctx, opt: opt, file: File{Path: path}, name: name, unit: "row",
		people: newRoster(opt), byName: map[string]*draft{}, shared: map[Annotation][]Annotation{},
	}
}

func (b *builder) note(format string, args ...any) {
	b.file.Notes = append(b.file.Notes, fmt.Sprintf(format, args...))
}

// flag records a concern with the row, cue or line of that number.
func (b *builder) flag(c *concern, number int) {
	b.findings.add(c, 1, func() string { return b.place(number) })
}

func (b *builder) place(number int) string {
	if b.sheet != "" {
		return fmt.Sprintf("sheet %s, %s %d", b.private(table.Quote(b.sheet)), b.unit, number)
	}
	return fmt.Sprintf("%s %d", b.unit, number)
}

// private keeps out of notes and warnings what may be a person's name.
func (b *builder) private(text string) string {
	if b.opt.Anonymize {
		return sharedName
	}
	return text
}

// skip counts a data row that makes no turn.
func (b *builder) skip(c *concern, number int) {
	b.file.Rows++
	b.flag(c, number)
}

// addAt is add for the formats whose readers do not themselves say where an error is.
func (b *builder) addAt(r *row) error {
	if err := b.add(r); err != nil {
		return fmt.Errorf("%s: %w", b.place(r.number), err)
	}
	return nil
}

func (b *builder) add(r *row) error {
	if b.file.Rows%4096 == 0 && b.ctx.Err() != nil {
		return b.ctx.Err()
	}
	if len(r.text) > table.MaxCell || len(r.speaker) > table.MaxCell {
		return table.ErrCellTooLarge
	}
	d := b.draftFor(r.conversation)
	who := b.people.lookUp(r.speaker)
	if who.shown != "" {
		d.last, b.named = who, true
	}
	text := cleanText(r.text)
	switch {
	case text == "" && r.vector == nil:
		b.skip(noText, r.number)
		return nil
	case who.shown != "":
	case d.last.shown != "":
		who = d.last
		b.flag(noSpeaker, r.number)
	default:
		who = b.people.lookUp(unknownSpeaker)
		b.flag(noFirstSpeaker, r.number)
	}
	b.file.Rows++
	if who.dropped {
		b.people.dropped++
		return nil
	}
	return b.append(d, who, text, r)
}

func (b *builder) append(d *draft, who spelling, text string, r *row) error {
	speaker := slices.Index(d.members, who.person)
	if speaker < 0 {
		if speaker = len(d.members); speaker == maxMembers {
			return fmt.Errorf("a conversation is over the limit of %d members; check Options.SpeakerColumn, "+
				"or name the column that tells conversations apart with Options.ConversationColumn", maxMembers)
		}
		d.members, d.Speakers = append(d.members, who.person), append(d.Speakers, who.shown)
		d.stated = append(d.stated, "")
	}
	if d.stated[speaker] = cmp.Or(d.stated[speaker], r.role); r.role != "" && r.role != d.stated[speaker] {
		b.flag(twoRoles, r.number)
	}
	if n := len(d.Turns); n == 0 || b.opt.KeepRows || d.Turns[n-1].Speaker != speaker {
		if d.turns++; d.turns > maxTurns {
			return errTooManyTurns
		}
	}
	d.Turns = append(d.Turns, Turn{
		Speaker: speaker, Text: b.keepText(text), Label: Unlabelled, Annotations: r.annotations, FirstRow: r.number, LastRow: max(r.number, r.last),
		Start: r.start.value(), End: r.end.value(), Rows: b.keepNumbers(b.file.Rows - 1),
	})
	d.kinds = append(d.kinds, r.start.kind, r.end.kind)
	if r.vector != nil {
		d.Vectors = append(d.Vectors, r.vector)
	}
	d.addCoding(r, speaker)
	b.addExtras(d, r)
	return nil
}

func (d *draft) addCoding(r *row, speaker int) {
	d.filled, d.blankIsClass = append(d.filled, r.filled), d.blankIsClass|r.blankIsClass
	for _, bad := range r.bad {
		if !slices.ContainsFunc(d.bad, func(other badCell) bool { return other.speaker == speaker && other.dimension == bad.dimension }) {
			d.bad = append(d.bad, badCell{speaker, bad.dimension, bad.err})
		}
	}
	l := r.layout
	if l != nil && l.guessedConversation {
		d.guessedBy = l.Header[l.conversation[0]]
	}
	if l != nil && l.coder != absent {
		if d.coded = append(d.coded, coding{coder: r.coder}); l.turn != absent {
			d.coded[len(d.coded)-1].turn = r.cells[l.turn]
		}
	}
}

func (b *builder) draftFor(name string) *draft {
	if b.current != nil && (name == "" || name == b.current.Name) {
		return b.current
	}
	if name == "" {
		name = b.name
	}
	// Conversations mostly come one after another, so one that is left gives up its spare room, once.
	if left := b.current; left != nil && !left.parked {
		b.spare, left.Turns, left.parked = left.Turns[:0], slices.Clone(left.Turns), true
	}
	if b.current = b.byName[name]; b.current == nil {
		name = strings.Clone(name)
		b.current = &draft{Conversation: Conversation{Name: name, File: b.file.Path, Source: b.file.Path, Sheet: b.sheet, Turns: b.spare}}
		b.byName[name], b.drafts, b.spare = b.current, append(b.drafts, b.current), nil
	}
	b.switches++
	return b.current
}

// startPart begins another sheet or recording, whose conversations are its own whatever their names.
func (b *builder) startPart() {
	b.current, b.byName = nil, map[string]*draft{}
}

func (b *builder) keepText(text string) string {
	if b.texts.Cap()-b.texts.Len() < len(text) {
		size := max(len(text), min(2*b.texts.Cap()+1024, 64<<10))
		b.texts.Reset()
		b.texts.Grow(size)
	}
	b.texts.WriteString(text)
	return b.texts.String()[b.texts.Len()-len(text):]
}

func (b *builder) keepNumbers(number int) []int {
	if len(b.numbers) == 0 {
		b.numbers = make([]int, min(b.file.Rows+64, 4096))
	}
	kept := b.numbers[:1:1]
	kept[0], b.numbers = number, b.numbers[1:]
	return kept
}
