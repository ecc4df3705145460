// Package docx gives the text and tables of a Word document, as they look on the page.
package docx

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/files/unzip"
	"github.com/mechtrace/mechtrace/internal/files/xmlscan"
)

// Is reports whether an archive is a Word document.
func Is(archive *unzip.Archive) bool { return wordPart(archive) != "" }

// Open reads the document's body.
func Open(archive *unzip.Archive) (*document, error) {
	if err := archive.CheckSize(); err != nil {
		return nil, err
	}
	styles, err := hiddenStyles(archive)
	d := &document{hiddenStyles: styles, Notes: map[string]bool{}, CellTexts: map[string]bool{}}
	return d, cmp.Or(err, archive.Scan(wordPart(archive), d.visit))
}

// wordPart names the body of a Word document, if the archive is one. Word Online writes the second name.
func wordPart(archive *unzip.Archive) string {
	for _, name := range []string{"word/document.xml", "word/document2.xml"} {
		if archive.Has(name) {
			return name
		}
	}
	return ""
}

// A document is the text of a Word file with tracked changes accepted, and without comments, text boxes or hidden text.
type document struct {
	Text      []byte     // a line for each paragraph and for each row of a table
	Prose     []byte     // text without the tables
	Rows      [][]string // of all the tables
	paragraph []byte     // or a whole cell
	cells     []string
	span      int // the columns that the cell covers
	tables    int // the depth of nesting

	merged string // the row's latest text in a cell of several columns
	// A note is the only wording of its row, in a merged cell. cellTexts has what the other rows say.
	Notes, CellTexts map[string]bool

	hiddenStyles          map[string]bool
	style                 string // of the paragraph
	run                   run
	inExponent, afterMath bool
	Hidden, Unknown       int // runs left out, and symbols not known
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
			d.paragraph, d.Unknown = append(d.paragraph, "\ufffd"...), d.Unknown+1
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
		d.Text = append(append(d.Text, strings.Join(d.cells, "\t")...), '\n')
		d.sortCells()
		d.Rows, d.cells, d.merged = append(d.Rows, d.cells), nil, ""
	}
}

func (d *document) sortCells() {
	isOtherWording := func(cell string) bool { return cell != d.merged && strings.ContainsFunc(cell, unicode.IsLetter) }
	if d.merged != "" && !slices.ContainsFunc(d.cells, isOtherWording) {
		d.Notes[d.merged] = true
		return
	}
	for _, cell := range d.cells {
		d.CellTexts[cell] = true
	}
}

func (d *document) breakLine() {
	if d.tables > 0 {
		d.paragraph = append(bytes.TrimRight(d.paragraph, " "), ' ')
		return
	}
	line := append(d.paragraph, '\n')
	d.Text, d.Prose, d.paragraph = append(d.Text, line...), append(d.Prose, line...), line[:0]
}
