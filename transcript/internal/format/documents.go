package format

import (
	"github.com/mechtrace/mechtrace/internal/files/charset"
	"github.com/mechtrace/mechtrace/internal/files/ours"
	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/files/unzip"
	"github.com/mechtrace/mechtrace/transcript/internal/concern"
	"github.com/mechtrace/mechtrace/transcript/internal/format/docx"
	"github.com/mechtrace/mechtrace/transcript/internal/format/input"
	"github.com/mechtrace/mechtrace/transcript/internal/format/page"
	"github.com/mechtrace/mechtrace/transcript/internal/format/prose"
	"github.com/mechtrace/mechtrace/transcript/internal/format/tabular"
)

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
	for note := range d.Notes {
		if !d.CellTexts[note] && err == nil && t.Match == table.Yes {
			in.NotSpeaker(note)
		}
	}
	return readDocument(in, d.Text, d.Prose, d.Rows)
}

func readPage(in *input.Collector, text *charset.Text) error {
	if head, _ := text.Head(200); ours.IsPage([]byte(head)) {
		return input.ErrResults
	}
	all, paragraphs, rows, err := page.Open(text.Reader())
	if err == nil && all == nil {
		err = input.NotTranscript{Err: table.ErrEmpty}
	}
	if err != nil {
		return err
	}
	return readDocument(in, all, paragraphs, rows)
}

// readDocument reads a document's table if it has one with a header, and otherwise its text, as a text file is read.
func readDocument(in *input.Collector, text, paragraphs []byte, rows [][]string) error {
	t, err := table.FromRows(rows, in.Opt.ForTable())
	if err != nil || t.Match != table.Yes && !in.Opt.NoHeader {
		return readText(in, charset.UTF8(text))
	}
	// A small table beside a transcript in paragraphs is a list of who took part.
	if 2*len(paragraphs) > len(text) {
		if style, err := prose.Survey(in, charset.UTF8(paragraphs), true); err == nil && style.IsTranscript() && style.Named > len(rows) {
			in.Findings.Add(concern.Preamble, len(rows), concern.At("a table"))
			return prose.Read(in, charset.UTF8(paragraphs), style)
		}
	}
	return tabular.Read(in, []*table.Table{t})
}
