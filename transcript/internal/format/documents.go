package format

import (
	"github.com/mechtrace/mechtrace/internal/files/charset"
	"github.com/mechtrace/mechtrace/internal/files/ours"
	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/files/unzip"
	"github.com/mechtrace/mechtrace/transcript/internal/concern"
	"github.com/mechtrace/mechtrace/transcript/internal/format/docx"
	"github.com/mechtrace/mechtrace/transcript/internal/format/input"
	"github.com/mechtrace/mechtrace/transcript/internal/format/prose"
	"github.com/mechtrace/mechtrace/transcript/internal/format/tabular"
)

// readWord reads a document's table if it has one with a header, and otherwise its text, as a text file is read.
func readWord(in *input.Collector, archive *unzip.Archive) error {
	if in.Opt.InFolder && ours.IsWordExport(archive) {
		return input.ErrResults
	}
	d, err := docx.Open(archive)
	if err != nil {
		return err
	}
	if d.Hidden > 0 {
		in.Findings.Add(concern.HiddenText, d.Hidden, concern.At("Word shows it with the ¶ button"))
	}
	if d.Unknown > 0 {
		in.Findings.Add(concern.UnknownSymbol, d.Unknown, concern.At("type it as text in Word"))
	}
	t, err := table.FromRows(d.Rows, in.Opt.ForTable())
	if err != nil || t.Match != table.Yes && !in.Opt.NoHeader {
		return readText(in, charset.UTF8(d.Text))
	}
	// A small table beside a transcript in paragraphs is a list of who took part.
	if 2*len(d.Prose) > len(d.Text) {
		if style, err := prose.Survey(in, charset.UTF8(d.Prose), true); err == nil && style.IsTranscript() && style.Named > len(d.Rows) {
			in.Findings.Add(concern.Preamble, len(d.Rows), concern.At("a table"))
			return prose.Read(in, charset.UTF8(d.Prose), style)
		}
	}
	for note := range d.Notes {
		if !d.CellTexts[note] {
			in.NotSpeaker(note)
		}
	}
	return tabular.Read(in, []*table.Table{t})
}
