// Package input is what a format works with: the options, and somewhere to put its rows.
package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/ours"
	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/transcript/internal/coding"
	"github.com/mechtrace/mechtrace/transcript/internal/concern"
	"github.com/mechtrace/mechtrace/transcript/internal/headers"
	"github.com/mechtrace/mechtrace/transcript/internal/rows"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

// Options settles what a file leaves open. Most are the fields of the same name in transcript.Options.
type Options struct {
	SpeakerColumn, TextColumn, LabelColumn, ConversationColumn, TimeColumn string

	NoSpeakers, NoHeader        bool
	Sheet, Encoding, TimeFormat string
	Tiers                       []string

	Labels   coding.Scheme     // with no dimensions if labels are not read
	Listed   map[string]string // the names that are known to be speakers', by key
	Private  bool              // messages must show no name
	InFolder bool              // nobody asked for the file by name
}

// NotTranscript marks a file that is passed over when it is found in a folder.
type NotTranscript struct{ Err error }

func (e NotTranscript) Error() string { return e.Err.Error() }

func (e NotTranscript) Unwrap() error { return e.Err }

// ErrResults refuses what would repeat the conversations that it was made from.
var ErrResults = NotTranscript{errors.New("it holds results of mechtrace")}

// A Collector takes one file's rows from its format, and what the format has to say of them.
type Collector struct {
	rows.File
	concern.Log
	Opt   Options
	sheet string // where the rows now come from

	ctx      context.Context
	current  *openPart
	byName   map[string]*openPart
	parts    []*openPart
	visits   int                      // to conversations, in this sheet
	speakers map[string]string        // a lasting copy of each spelling, or "" if it names nobody
	spare    []rows.Row               // the room that an earlier conversation no longer needs
	texts    strings.Builder          // texts are cut from shared blocks, which spares millions of small allocations
	shared   [251][]coding.Annotation // the latest lone annotations, by a hash
}

type openPart struct {
	rows.Part
	latest string // speaker
	parked bool
}

// New begins a file. Its name is that of a conversation that has no other.
func New(ctx context.Context, path, name string, opt Options) *Collector {
	return &Collector{
		File: rows.File{Path: path, Name: name, Nameless: true}, Log: concern.Log{Unit: "row", Private: opt.Private}, Opt: opt,
		ctx: ctx, byName: map[string]*openPart{}, speakers: map[string]string{},
	}
}

// Within begins a text that the file holds, whose rows are wanted apart and without labels.
func (in *Collector) Within() *Collector {
	opt := in.Opt
	opt.Labels, opt.LabelColumn = coding.Scheme{}, ""
	return New(in.ctx, "", in.Name, opt)
}

// Finish returns all that was collected.
func (in *Collector) Finish() (rows.File, concern.Findings) {
	for _, p := range in.parts {
		if len(p.Rows) > 0 {
			p.Rows = slices.Clip(p.Rows)
			in.Parts = append(in.Parts, p.Part)
		}
	}
	if in.Nameless {
		in.Findings.Remove(concern.NoFirstSpeaker)
	}
	in.RowName = in.Unit
	return in.File, in.Findings
}

// Extension is the file's, in lower case.
func (in *Collector) Extension() string { return strings.ToLower(path.Ext(in.Path)) }

// SetFormat keeps the outermost format: a Word document's text may be read as cues or as a table.
func (in *Collector) SetFormat(format string) { in.Format = cmp.Or(in.Format, format) }

// Note says how the file was read.
func (in *Collector) Note(format string, args ...any) {
	in.Notes = append(in.Notes, fmt.Sprintf(format, args...))
}

// Flag records a concern with the row, cue or line of that number.
func (in *Collector) Flag(c *concern.Kind, number int) { in.FlagRow(c, in.sheet, number) }

// Place names the row, cue or line of that number.
func (in *Collector) Place(number int) string { return in.PlaceOf(in.sheet, number) }

// Skip counts a data row that is left out.
func (in *Collector) Skip(c *concern.Kind, number int) {
	in.Count++
	in.Flag(c, number)
}

// StartSheet begins another sheet or recording, whose conversations are its own whatever their names.
func (in *Collector) StartSheet(sheet string) {
	in.sheet, in.current, in.byName, in.visits = sheet, nil, map[string]*openPart{}, 0
}

// TurnTo makes the conversation of that name the one that gets the rows, and returns it. No name continues the one before.
func (in *Collector) TurnTo(name string) *rows.Part {
	if in.current != nil && (name == "" || name == in.current.Name) {
		return &in.current.Part
	}
	// Conversations mostly come one after another, so one that is left hands on its spare room, once.
	if left := in.current; left != nil && !left.parked {
		in.spare, left.Rows, left.parked = left.Rows[len(left.Rows):], slices.Clip(left.Rows), true
	}
	name = cmp.Or(name, in.Name)
	if in.current = in.byName[name]; in.current == nil {
		name = strings.Clone(name)
		in.current = &openPart{Part: rows.Part{Name: name, Sheet: in.sheet, Rows: in.spare}}
		in.byName[name], in.parts, in.spare = in.current, append(in.parts, in.current), nil
	}
	in.visits++
	return &in.current.Part
}

// Alternates reports whether the rows of this sheet have gone back to a conversation that they had left.
func (in *Collector) Alternates() bool { return in.visits > len(in.byName) }

// Add takes a row, and says in an error where it is.
func (in *Collector) Add(r *rows.Row) error {
	if _, err := in.Take(r, nil); err != nil {
		return fmt.Errorf("%s: %w", in.Place(r.First), err)
	}
	return nil
}

// Take is add for a format that keeps more beside its rows. It returns the row as it was kept, or nil if the row has
// neither text nor a vector. A row with no speaker continues the one before, as a merged cell is meant.
func (in *Collector) Take(r *rows.Row, vector []float32) (*rows.Row, error) {
	if in.Count%4096 == 0 && in.ctx.Err() != nil {
		return nil, in.ctx.Err()
	}
	if len(r.Text) > table.MaxCell || len(r.Speaker) > table.MaxCell {
		return nil, table.ErrCellTooLarge
	}
	in.TurnTo("")
	p, speaker, text := in.current, in.meet(r.Speaker), wording.Clean(r.Text)
	if speaker != "" {
		p.latest, in.Nameless = speaker, false
	}
	switch {
	case text == "" && vector == nil:
		in.Skip(concern.NoText, r.First)
		return nil, nil
	case speaker != "":
	case p.latest != "":
		speaker = p.latest
		in.Flag(concern.NoSpeaker, r.First)
	default:
		speaker = cmp.Or(in.meet(wording.UnknownSpeaker), wording.UnknownSpeaker)
		in.Flag(concern.NoFirstSpeaker, r.First)
	}
	if len(p.Rows) == cap(p.Rows) && !p.parked { // append would copy a long conversation five times over
		p.Rows = slices.Grow(p.Rows, max(len(p.Rows), min(in.Count, 8192)))
	}
	if p.Rows = append(p.Rows, *r); vector != nil {
		p.Vectors = append(p.Vectors, vector)
	}
	kept := &p.Rows[len(p.Rows)-1]
	kept.Index, kept.Speaker, kept.Text = in.Count, speaker, in.KeepText(text)
	in.Count++
	return kept, nil
}

// meet lists a speaker's name if it is new, and returns it, or "" if it names nobody.
func (in *Collector) meet(spelt string) string {
	name, met := in.speakers[spelt]
	if !met {
		if spelt = strings.Clone(spelt); wording.CleanName(spelt) != "" {
			name, in.Names = spelt, append(in.Names, rows.Name{Speaker: spelt})
		}
		in.speakers[spelt] = name
	}
	return name
}

// NotSpeaker says of a text that it names nobody, even where a speaker would stand.
func (in *Collector) NotSpeaker(text string) { in.speakers[text] = "" }

// KeepText returns a copy that does not hold on to the buffer that text was cut from.
func (in *Collector) KeepText(text string) string {
	if in.texts.Cap()-in.texts.Len() < len(text) {
		size := max(len(text), min(2*in.texts.Cap()+1024, 64<<10))
		in.texts.Reset()
		in.texts.Grow(size)
	}
	in.texts.WriteString(text)
	return in.texts.String()[in.texts.Len()-len(text):]
}

// Mark gives a row an annotation, or if that has no codes, those that an empty cell stands for.
// The many rows with just one annotation share their slices.
func (in *Collector) Mark(r *rows.Row, a coding.Annotation, blank uint64) {
	if a.Codes == 0 {
		if blank == 0 {
			return
		}
		a.Codes, r.Blank = blank, r.Blank|1<<a.Dimension
	}
	if r.Annotations != nil {
		r.Annotations = append(slices.Clip(r.Annotations), a)
		return
	}
	shared := &in.shared[(a.Codes+uint64(37*a.Dimension+101*len(a.Coder)))%uint64(len(in.shared))]
	if *shared == nil || (*shared)[0] != a {
		*shared = []coding.Annotation{a}
	}
	r.Annotations = *shared
}

// isHeader judges a row near the top of a table.
func (o *Options) isHeader(cells []string) table.Match {
	has := func(r *headers.Usual, given string) bool {
		return !headers.IsPosition(given) && len(table.Find(cells, given)) > 0 ||
			slices.ContainsFunc(cells, func(cell string) bool { return r.Has(cell) })
	}
	switch speaker, text := has(headers.Speaker, o.SpeakerColumn), has(headers.Text, o.TextColumn); {
	case speaker && text, ours.Table(cells) != "": // or a row of results, for a conversation named "talk", would pass for the header
		return table.Yes
	case slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimRight(cell, ".?!") != cell && strings.Contains(cell, " ") }):
		return table.No // a turn whose speaker is "Student"
	case speaker && o.TextColumn == "" || text && o.SpeakerColumn == "":
		return table.Maybe
	}
	return table.No
}

// ForTable says how to find the table in a file.
func (o *Options) ForTable() table.Options {
	return table.Options{Header: o.isHeader, NoHeader: o.NoHeader, Sheet: o.Sheet, Encoding: o.Encoding}
}
