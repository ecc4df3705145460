// Package format turns a file's bytes into rows, and does nothing else. A layout is a file or folder here, with a function
// that recognises it and one that gives its rows to an input.Collector, and a line in formats.
package format

import (
	"context"
	"errors"
	"io"

	"github.com/mechtrace/mechtrace/internal/files/charset"
	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/files/unzip"
	"github.com/mechtrace/mechtrace/transcript/internal/concern"
	"github.com/mechtrace/mechtrace/transcript/internal/format/arrays"
	"github.com/mechtrace/mechtrace/transcript/internal/format/docx"
	"github.com/mechtrace/mechtrace/transcript/internal/format/input"
	"github.com/mechtrace/mechtrace/transcript/internal/format/page"
	"github.com/mechtrace/mechtrace/transcript/internal/format/prose"
	"github.com/mechtrace/mechtrace/transcript/internal/format/qda"
	"github.com/mechtrace/mechtrace/transcript/internal/format/records"
	"github.com/mechtrace/mechtrace/transcript/internal/format/tabular"
	"github.com/mechtrace/mechtrace/transcript/internal/format/tiered"
	"github.com/mechtrace/mechtrace/transcript/internal/rows"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

// formats is the one list of layouts. The first that recognises a file's content reads it.
func formats() []format {
	return []format{
		{name: "xlsx", usual: ".xlsx .xlsm", reader: ofArchive(table.IsWorkbook, tabular.ReadWorkbook)},
		{name: "docx", usual: ".docx", reader: ofArchive(docx.Is, readWord)},
		{name: "npz", usual: ".npz", reader: ofArchive(arrays.Is, arrays.Read)},
		{name: "qdpx", own: ".qdpx", reader: ofArchive(qda.Is, readProject)},
		{name: "opf", own: ".opf", reader: ofArchive(tiered.IsDatavyu, tiered.ReadDatavyu)},
		{usual: ".json .jsonl .ndjson", reader: ofText(records.Start.MatchString, readJSON)},
		{name: "eaf", own: ".eaf", reader: ofText(tiered.IsELAN, tiered.ReadELAN)},
		{name: "html", reader: ofText(page.Start.MatchString, readPage)},
		{name: "xml", own: ".exb .trs .flk", reader: ofText(tiered.XMLStart.MatchString, tiered.ReadXML)},
		{name: "textgrid", own: ".textgrid", reader: ofText(tiered.TextGridStart.MatchString, tiered.ReadTextGrid)},
		{name: "cha", own: ".cha", reader: ofText(tiered.IsCHAT, tiered.ReadCHAT)},
		{name: "vtt", own: ".vtt", reader: ofText(prose.IsVTT, prose.ReadCaptions)},
		{name: "srt", own: ".srt", reader: ofText(prose.IsSRT, prose.ReadCaptions)},
		{usual: ".csv .tsv .tab .txt", reader: reader{content.isText, readPlain}},
	}
}

type format struct {
	name string // empty if the reader tells which it is
	// Extensions never choose the format. A file with a usual one that cannot even be opened is a bad transcript, not
	// something else, and a file with the format's own can be nothing but a transcript.
	usual, own string
	reader
}

type reader struct {
	recognises func(content) bool
	read       func(*input.Collector, content) error
}

// A content is an opened file: an archive, or a text and how it starts.
type content struct {
	archive *unzip.Archive
	text    *charset.Text
	head    string
}

func (c content) isText() bool { return c.text != nil }

func ofArchive(recognises func(*unzip.Archive) bool, read func(*input.Collector, *unzip.Archive) error) reader {
	return reader{
		func(c content) bool { return !c.isText() && recognises(c.archive) },
		func(in *input.Collector, c content) error { return read(in, c.archive) },
	}
}

func ofText(recognises func(head string) bool, read func(*input.Collector, *charset.Text) error) reader {
	return reader{
		func(c content) bool { return c.isText() && recognises(c.head) },
		func(in *input.Collector, c content) error { return read(in, c.text) },
	}
}

// Read recognises a file's format by its content, and returns its rows. The path is only for its extension.
func Read(ctx context.Context, path, name string, src *io.SectionReader, opt input.Options) (rows.File, concern.Findings, error) {
	in := input.New(ctx, path, name, opt)
	err := readAny(in, src)
	if err == nil {
		file, found := in.Finish()
		return file, found, nil
	}
	usual, own := false, false
	for _, f := range formats() {
		usual, own = usual || wording.Set(f.usual)[in.Extension()], own || wording.Set(f.own)[in.Extension()]
	}
	if other, isOther := errors.AsType[input.NotTranscript](err); isOther && own {
		err = other.Err
	} else if in.Format == "" && !usual && !own {
		err = input.NotTranscript{Err: err}
	}
	return rows.File{}, nil, err
}

func readAny(in *input.Collector, src *io.SectionReader) error {
	if unzip.Is(src) {
		archive, err := unzip.Open(src)
		if err != nil {
			return err
		}
		return readContent(in, content{archive: archive})
	}
	if err := table.Unsupported(src); err != nil {
		return err
	}
	text, err := charset.Detect(src, in.Opt.Encoding)
	if err != nil {
		return err
	}
	if text.Guessed {
		in.Findings.Add(concern.GuessedEncoding, 1, concern.At(text.Encoding))
	}
	return readText(in, text)
}

func readJSON(in *input.Collector, text *charset.Text) error { return records.Read(in, text, readText) }

func readProject(in *input.Collector, archive *unzip.Archive) error {
	return qda.Read(in, archive, readText)
}

func readText(in *input.Collector, text *charset.Text) error {
	head, err := text.Head(64 << 10)
	if err != nil {
		return err
	}
	return readContent(in, content{text: text, head: table.Trim(head)})
}

func readContent(in *input.Collector, c content) error {
	for _, f := range formats() {
		if f.recognises(c) {
			in.SetFormat(f.name)
			return f.read(in, c)
		}
	}
	if in.Extension() == ".npz" {
		return input.NotTranscript{Err: errors.New(`it has no array named "observations" or "X"; save it in one of the Mech4Mech layouts`)}
	}
	return errors.New("it is an archive, but not .xlsx, .docx, .qdpx, .opf or .npz; unpack it, or save it in one of those formats")
}
