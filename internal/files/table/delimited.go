package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/charset"
)

const maxRow = 16 << 20

var delimiterNames = map[byte]string{',': "comma", '\t': "tab", ';': "semicolon", '|': "vertical bar"}

// OpenText finds the table in delimited text. The delimiter is the one that gives the best header.
func OpenText(text *charset.Text, opt Options) (*Table, error) {
	head, err := text.Head(64 << 10)
	if err != nil {
		return nil, err
	}
	var best *Table
	var firstErr error
	for i, delimiter := range []byte(",\t;|") {
		if i > 0 && strings.IndexByte(head, delimiter) < 0 {
			continue
		}
		t := &Table{Format: "csv", delimiter: string(delimiter), scan: scanDelimited(text, delimiter)}
		t.Notes = []string{fmt.Sprintf("%s, %s-separated", text.Encoding, delimiterNames[delimiter])}
		switch err := t.findHeader(opt); {
		case err != nil && i == 0:
			firstErr = err
		case err == nil && (best == nil || t.beats(best, opt)):
			best = t
		}
	}
	if best == nil || firstErr != nil && best.Match == No {
		return nil, firstErr
	}
	if best.delimiter == "\t" {
		best.Format = "tsv"
	}
	best.Regular = best.isRegular(head)
	if text.Guessed {
		best.Guessed = text.Encoding
	}
	return best, nil
}

func (t *Table) isRegular(head string) bool {
	lines := strings.SplitN(head, "\n", t.headerRow+sampleRows)
	p, even, all := rowParser{delimiter: t.delimiter[0]}, 0, 0
	for _, line := range lines[min(max(t.headerRow-1, 0), len(lines)-1) : len(lines)-1] {
		if p.separators([]byte(line)) >= max(len(t.Header)-1, 1) {
			even++
		} else if even == 0 {
			return false
		}
		if Trim(line) != "" {
			all++
		}
	}
	return t.delimiter != "\t" && even > 1 && even*5 >= all*4
}

func (t *Table) beats(other *Table, opt Options) bool {
	if t.Match != other.Match {
		return t.Match > other.Match
	}
	if opt.NoHeader { // the right delimiter is in every row; a comma in the text is only in some
		return t.splitRows >= other.splitRows
	}
	return filled(t.Header) > filled(other.Header)
}

func scanDelimited(text *charset.Text, delimiter byte) scanFunc {
	return func(after, width int, yield func(*rawRow) error) error {
		p := rowParser{delimiter: delimiter}
		rows := bufio.NewScanner(text.Reader())
		rows.Buffer(make([]byte, 16<<10), maxRow)
		rows.Split(p.split)
		var r rawRow
		for {
			if r.Number == after {
				p.width = width
			}
			if !rows.Scan() {
				break
			}
			if r.Number++; r.Number <= after || r.Number == 1 && isSepLine(rows.Bytes()) {
				continue
			}
			r.Cells, r.stray = p.cells(r.Cells[:0], rows.Text()), p.stray
			if err := yield(&r); err != nil {
				return err
			}
		}
		switch err := rows.Err(); {
		case errors.Is(err, bufio.ErrTooLong):
			return fmt.Errorf("row %d: it is over the limit of %d MiB in a row; split it", r.Number+1, maxRow>>20)
		case err != nil:
			return fmt.Errorf("row %d: %w", r.Number+1, err)
		}
		return nil
	}
}

// isSepLine recognises the "sep=;" that tells Excel the delimiter.
func isSepLine(row []byte) bool {
	return len(row) <= len("sep=;\n") && bytes.HasPrefix(row, []byte("sep="))
}

// rowParser splits rows as RFC 4180 says. Where a row breaks those rules, it takes the quotation marks to be
// part of the text, so that a stray one never swallows the rows below it.
type rowParser struct {
	delimiter byte
	width     int

	spans []span
	stray bool
}

type span struct {
	start, end int
	quoted     bool
}

func (p *rowParser) cells(cells []string, row string) []string {
	for _, s := range p.spans {
		cell := row[s.start:s.end]
		if s.quoted {
			cell = strings.ReplaceAll(cell, `""`, `"`)
		}
		// Undo the guard that keeps a spreadsheet from running text as a formula.
		if len(cell) > 1 && cell[0] == '\'' && strings.IndexByte("=+-@", cell[1]) >= 0 {
			cell = cell[1:]
		}
		cells = append(cells, cell)
	}
	return cells
}

const needMore = -1

// split is a bufio.SplitFunc that also records the row's cells.
func (p *rowParser) split(data []byte, atEOF bool) (int, []byte, error) {
	if len(data) == 0 {
		return 0, nil, nil
	}
	p.spans, p.stray = p.spans[:0], false
	for start := 0; ; {
		cell, end := p.cell(data, start, atEOF)
		switch {
		case end == needMore && len(data)-start > 2*MaxCell+2, cell.end-cell.start > 2*MaxCell:
			return 0, nil, ErrCellTooLarge // even if all of it is doubled quotes
		case end == needMore:
			return 0, nil, nil
		case len(p.spans) == maxColumns:
			return 0, nil, fmt.Errorf("it is over the limit of %d cells in a row; check its line endings", maxColumns)
		}
		p.spans = append(p.spans, cell)
		if start = end + 1; end == len(data) || data[end] == '\n' {
			start = min(start, len(data))
			return start, data[:start], nil
		}
	}
}

// cell parses the cell at start, and returns the index of what ends it: a delimiter, a newline or len(data).
func (p *rowParser) cell(data []byte, start int, atEOF bool) (span, int) {
	if open := skipSpaces(data, start); open < len(data) && data[open] == '"' {
		if cell, end, ok := p.quoted(data, open+1, atEOF); ok {
			return cell, end
		}
	}
	end := p.plainEnd(data, start, atEOF)
	return span{start, end, false}, end
}

func (p *rowParser) plainEnd(data []byte, i int, atEOF bool) int {
	for !p.ends(data, i) {
		i++
	}
	if i == len(data) && !atEOF {
		return needMore
	}
	return i
}

// quoted parses a cell whose content begins at start. It is not ok if the opening quote is only text.
func (p *rowParser) quoted(data []byte, start int, atEOF bool) (cell span, end int, ok bool) {
	closing := closingQuote(data, start)
	end = skipSpaces(data, min(closing+1, len(data)))
	content := data[start:closing]
	switch {
	case end == len(data) && !atEOF:
		if len(content) <= MaxCell || !p.swallowsRows(content[:bytes.LastIndexByte(content, '\n')+1], false) {
			return span{}, needMore, true
		}
	case closing == len(data):
	case p.ends(data, end):
		if !p.swallowsRows(content, true) {
			return span{start, closing, true}, end, true
		}
		if p.width == 2 && p.delimiter != '\t' { // too little evidence to overrule a well-formed file
			p.stray = true
			return span{start, closing, true}, end, true
		}
	case bytes.IndexByte(content, '\n') >= 0:
	case data[closing-1] == ' ':
		p.stray = true
		return p.undoubled(data, start, closing, atEOF)
	default: // "Hello," she said
		if bytes.IndexByte(content, p.delimiter) < 0 {
			return span{}, 0, false
		}
		p.stray = true
		if data[closing-1] == p.delimiter && data[closing+1] != ' ' { // that quote opens a later cell
			return span{}, 0, false
		}
		end = p.plainEnd(data, end, atEOF)
		return span{start - 1, end, false}, end, true
	}
	p.stray = true
	return span{}, 0, false
}

// undoubled parses a quoted cell whose inner quotes were not doubled: "she said "cold", twice".
func (p *rowParser) undoubled(data []byte, start, inner int, atEOF bool) (cell span, end int, ok bool) {
	open := true
	for i := inner + 1; i < len(data); i++ {
		switch {
		case i+1 == len(data) && !atEOF:
			return span{}, needMore, true
		case data[i] == '\n' || data[i] == '"' && data[i-1] == p.delimiter && !open:
			return span{}, 0, false
		case data[i] == '"' && !open && p.ends(data, i+1):
			return span{start, i, false}, i + 1, true
		case data[i] == '"':
			open = !open
		}
	}
	return span{}, needMore, !atEOF
}

func (p *rowParser) ends(data []byte, i int) bool {
	return i == len(data) || data[i] == p.delimiter || data[i] == '\n'
}

// swallowsRows reports whether the later lines of a quoted cell look like rows of their own, as they do when one
// stray quote is closed by another.
func (p *rowParser) swallowsRows(content []byte, closed bool) bool {
	first, later, found := bytes.Cut(content, []byte{'\n'})
	if !found || p.width < 2 || closed && p.separators(first) < p.width-1-len(p.spans) {
		return false
	}
	rows := 0
	for line := range bytes.Lines(later) {
		need := p.width - 1
		if closed && line[len(line)-1] != '\n' { // the last line stops at this cell's column
			need = max(len(p.spans), 1)
		}
		if p.separators(line) >= need {
			rows++
		} else if len(line) > 1 {
			return false
		}
	}
	return rows > 0
}

// separators counts the delimiters that are not followed by a space, as punctuation is.
func (p *rowParser) separators(line []byte) int {
	return bytes.Count(line, []byte{p.delimiter}) - bytes.Count(line, []byte{p.delimiter, ' '})
}

// closingQuote returns the index of the first quote from start that is not doubled, or len(data).
func closingQuote(data []byte, start int) int {
	for i := start; ; i += 2 {
		next := bytes.IndexByte(data[i:], '"')
		if next < 0 {
			return len(data)
		}
		if i += next; i+1 == len(data) || data[i+1] != '"' {
			return i
		}
	}
}

func skipSpaces(data []byte, i int) int {
	for i < len(data) && data[i] == ' ' {
		i++
	}
	return i
}
