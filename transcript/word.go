package transcript

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/mechtrace/mechtrace/internal/files/charset"
	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/files/unzip"
	"github.com/mechtrace/mechtrace/internal/files/xmlscan"
)

// wordPart names the body of a Word document, if the archive is one. Word Online writes the second name.
func wordPart(archive *unzip.Archive) string {
	for _, name := range []string{"word/document.xml", "word/document2.xml"} {
		if archive.Has(name) {
			return name
		}
	}
	return ""
}

// readWord reads a document's table if it has one with a header, and otherwise its text, as a text file is read.
func (b *builder) readWord(archive *unzip.Archive) error {
	b.setFormat("docx")
	if err := archive.CheckSize(); err != nil {
		return err
	}
	styles, err := hiddenStyles(archive)
	d := document{hiddenStyles: styles, notes: map[string]bool{}, cellTexts: map[string]bool{}}
	if err = cmp.Or(err, archive.Scan(wordPart(archive), d.visit)); err != nil {
		return err
	}
	if d.hidden > 0 {
		b.findings.add(hiddenText, d.hidden, at("Word shows it with the ¶ button"))
	}
	if d.unknown > 0 {
		b.findings.add(unknownSymbol, d.unknown, at("type it as text in Word"))
	}
	t, err := table.FromRows(d.rows, b.opt.forTable())
	if err != nil || t.Match != table.Yes && !b.opt.NoHeader {
		return b.readText(charset.UTF8(d.text))
	}
	// A small table beside a transcript in paragraphs is a list of who took part.
	if 2*len(d.prose) > len(d.text) {
		if style, err := b.surveyLines(charset.UTF8(d.prose), true); err == nil && style.isTranscript() && style.named > len(d.rows) {
			b.findings.add(preamble, len(d.rows), at("a table"))
			return b.readLines(charset.UTF8(d.prose), style)
		}
	}
	for note := range d.notes {
		if !d.cellTexts[note] {
			b.people.spellings[note] = spelling{} // so that it names nobody, even if it starts in the speakers' column
		}
	}
	return b.readTables([]*table.Table{t})
}

// A document is the text of a Word file with tracked changes accepted, and without comments, text boxes or hidden text.
type document struct {
	text      []byte     // a line for each paragraph and for each row of a table
	prose     []byte     // text without the tables
	rows      [][]string // of all the tables
	paragraph []byte     // or a whole cell
	cells     []string
	span      int // the columns that the cell covers
	tables    int // the depth of nesting

	merged string // the row's latest text in a cell of several columns
	// A note is the only wording of its row, in a merged cell. cellTexts has what the other rows say.
	notes, cellTexts map[string]bool

	hiddenStyles          map[string]bool
	style                 string // of the paragraph
	run                   run
	inExponent, afterMath bool
	hidden, unknown       int // runs left out, and symbols not known
}

func (d *document) visit(s *xmlscan.Scanner) error {
	if s.Kind == xmlscan.Start {
		d.start(s)
	} else if s.Kind == xmlscan.End {
		d.end(s.Name())
	}
	if len(d.paragraph) > table.MaxCell {
		return errors.New("a paragraph or cell is over the limit of 1 MiB; split it")
	}
	return nil
}

func (d *document) start(s *xmlscan.Scanner) {
	const widest = 63 // Word's most columns
	switch s.Name() {
	case "p":
		d.style = ""
	case "pStyle":
		d.style = s.Attr("val")
	case "r":
		d.run = run{hidden: d.hiddenStyles[d.style]}
	case "t":
		d.writeText(s)
	case "sym":
		d.writeSymbol(s)
	case "object": // such as an equation of MathType, or of Word before 2007
		if s.Skip(); !d.run.hidden {
			d.paragraph, d.unknown = append(d.paragraph, "\ufffd"...), d.unknown+1
		}
	case "oMath":
		equation, _ := readMath(s)
		d.paragraph, d.afterMath = append(apart(d.paragraph, equation.text), equation.text...), true
	case "tab", "ptab":
		d.paragraph = append(d.paragraph, '\t')
	case "br", "cr":
		d.breakLine()
	case "noBreakHyphen":
		d.paragraph = append(d.paragraph, '-')
	case "tabs", "rPrChange", "pPrChange", "trPrChange", "tcPrChange", "del", "moveFrom", "drawing", "pict", "Fallback", "rt":
		s.Skip()
	case "tbl":
		d.tables++
	case "gridSpan":
		if span, _ := strconv.Atoi(s.Attr("val")); d.tables == 1 && len(d.cells) < widest {
			d.span = min(span, widest)
		}
	case "gridBefore":
		if skipped, _ := strconv.Atoi(s.Attr("val")); d.tables == 1 && d.cells == nil && skipped > 0 {
			d.cells = make([]string, min(skipped, widest))
		}
	default:
		d.format(s)
	}
}

func (d *document) end(name string) {
	switch {
	case name == "p":
		d.breakLine()
	case name == "tbl":
		d.tables--
	case name == "tc" && d.tables == 1:
		d.cells, d.paragraph = append(d.cells, table.Trim(strings.ToValidUTF8(string(d.paragraph), "\ufffd"))), d.paragraph[:0]
		if d.span > 1 {
			d.merged = cmp.Or(d.cells[len(d.cells)-1], d.merged)
		}
		for ; d.span > 1; d.span-- {
			d.cells = append(d.cells, "")
		}
	case name == "tr" && d.tables == 1:
		d.text = append(append(d.text, strings.Join(d.cells, "\t")...), '\n')
		d.sortCells()
		d.rows, d.cells, d.merged = append(d.rows, d.cells), nil, ""
	}
}

func (d *document) sortCells() {
	isOtherWording := func(cell string) bool { return cell != d.merged && strings.ContainsFunc(cell, unicode.IsLetter) }
	if d.merged != "" && !slices.ContainsFunc(d.cells, isOtherWording) {
		d.notes[d.merged] = true
		return
	}
	for _, cell := range d.cells {
		d.cellTexts[cell] = true
	}
}

func (d *document) breakLine() {
	if d.tables > 0 {
		d.paragraph = append(bytes.TrimRight(d.paragraph, " "), ' ')
		return
	}
	line := append(d.paragraph, '\n')
	d.text, d.prose, d.paragraph = append(d.text, line...), append(d.prose, line...), line[:0]
}
