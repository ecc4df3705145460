// Package table reads CSV, TSV and xlsx files as people really save them: in any encoding, with title rows
// above the header, with stray quotes, and with cells that a spreadsheet has turned into numbers or times.
//
// It streams, and knows nothing of what the columns mean. Its errors name the sheet and row; the caller adds
// the file.
//
// It parses both formats itself, for reasons measured on the cases in its tests. encoding/csv with LazyQuotes
// misreads 9 of the 12 with quotes, and in 4 silently swallows rows. excelize's row iterator gives 8 of 19 cells
// other than as typed (1:02:05 as 02:05, 1234.5 as 1,235) and no cell's format, for which excelize loads the
// whole sheet: 158 MB for a 2 MB file, with no bound short of the memory.
package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/mechtrace/mechtrace/internal/files/charset"
	"github.com/mechtrace/mechtrace/internal/files/unzip"
)

const (
	// MaxCell is the most bytes in a cell.
	MaxCell = 1 << 20

	maxColumns   = 16384   // as in Excel
	maxCells     = 1 << 30 // empty ones too, which cost time but take no room in the file
	maxTitleRows = 100
	sampleRows   = 30
)

var (
	// ErrEmpty reports a file with no cell that holds anything.
	ErrEmpty = errors.New("it is empty")
	// ErrCellTooLarge reports a cell past MaxCell.
	ErrCellTooLarge = errors.New("a cell is over the limit of 1 MiB; split it, or look for a quotation mark that is never closed")

	errEnough = errors.New("enough rows")
)

// Match is how well a row serves as the header.
type Match int

// The first Yes is the header; failing that the first Maybe; failing that the first of the widest rows.
const (
	No Match = iota
	Maybe
	Yes
)

// Options says how to find a table in a file. The zero value takes the first row as the header.
type Options struct {
	Header   func(cells []string) Match // judges the rows near the top
	NoHeader bool                       // every row is data, and the columns are named "1", "2", ...
	Sheet    string                     // Options.Sheet: the only sheet to read
	Encoding string                     // Options.Encoding
	ISODates bool                       // a workbook's dates are given whole, however they are shown
}

// Row is a row that is not wholly empty.
type Row struct {
	Number int      // from 1, as a spreadsheet shows it
	Cells  []string // trimmed; as many as the header has. The slice is reused; the strings may be kept
	Dates  []int    // the columns whose cells a spreadsheet stored as dates
}

// Table is a delimited file, or one sheet of a workbook.
type Table struct {
	Format string     // "csv", "tsv" or "xlsx"
	Sheet  string     // empty unless the file is a workbook of several sheets
	Header []string   // trimmed
	Match  Match      // of Header
	Sample [][]string // the first data rows, each as long as Header
	Notes  []string   // how it was read

	// OtherSheets lists, in a workbook's first table, the sheets that gave none.
	OtherSheets []string
	// Regular says that nearly all the first rows have the header's cells, split at a mark that no space follows, as no prose does.
	Regular bool
	// Guessed is the encoding, if nothing in the file proves it right. Users should be told.
	Guessed string
	// Prose is the column of free text, which the caller may set (it starts as -1). Each then mends a row in
	// which unquoted delimiters have split that cell; any other row with too many cells is an error.
	Prose int
	// Mended is the rows, so far, in which Each met stray quotes or unquoted delimiters. Users should be told.
	Mended Tally

	scan      scanFunc
	headerRow int
	delimiter string // empty unless cells were split at one
	splitRows int    // of Sample, those that held a delimiter
	indexed   bool   // rows begin with an index for which the header has no cell, as R writes them
	trailing  bool   // rows end with a spare delimiter
}

// Tally counts rows and remembers the first.
type Tally struct{ Count, First int }

func (t *Tally) add(row int) {
	if t.Count++; t.Count == 1 {
		t.First = row
	}
}

// rawRow is a row before it is trimmed and fitted to the header.
type rawRow struct {
	Row
	stray bool
}

// scanFunc yields the rows that follow row number after. Width is the header's, or 0 if it is not yet known.
type scanFunc func(after, width int, yield func(*rawRow) error) error

// Bytes adapts data for Open.
func Bytes(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

// Open recognises a file by its content and finds its tables: one for a delimited file, and for a workbook
// the visible sheets that share the best Match. There is at least one, unless there is an error.
func Open(src *io.SectionReader, opt Options) ([]*Table, error) {
	if unzip.Is(src) {
		archive, err := unzip.Open(src)
		if err != nil {
			return nil, err
		}
		return OpenWorkbook(archive, opt)
	}
	if err := Unsupported(src); err != nil {
		return nil, err
	}
	text, err := charset.Detect(src, opt.Encoding)
	if err != nil {
		return nil, err
	}
	t, err := OpenText(text, opt)
	if err != nil {
		return nil, err
	}
	return []*Table{t}, nil
}

// Unsupported returns an error with a remedy if src is in a well-known format that is not read.
func Unsupported(src io.ReaderAt) error {
	var head [8]byte
	n, _ := src.ReadAt(head[:], 0)
	for magic, message := range map[string]string{
		"\xd0\xcf\x11\xe0": "it is an old Office file (.xls or .doc) or has a password; save it as .xlsx or .docx, without one",
		"%PDF-":            "it is a PDF; export the original as text, .docx or .csv",
		`{\rtf`:            "it is rich text; save it as .docx or plain text",
		"\x1f\x8b":         "it is compressed with gzip; unpack it first",
	} {
		if bytes.HasPrefix(head[:n], []byte(magic)) {
			return errors.New(message)
		}
	}
	return nil
}

// FromRows finds a table in rows that are already in memory.
func FromRows(rows [][]string, opt Options) (*Table, error) {
	t := &Table{scan: func(after, _ int, yield func(*rawRow) error) error {
		var r rawRow
		for i := after; i < len(rows); i++ {
			r.Number, r.Cells = i+1, append(r.Cells[:0], rows[i]...)
			if err := yield(&r); err != nil {
				return err
			}
		}
		return nil
	}}
	return t, t.findHeader(opt)
}

// FromRecords makes a table of n rows whose header is known. Fill sets the cells of row i, which start empty.
func FromRecords(header []string, n int, fill func(i int, cells []string)) *Table {
	t := &Table{Header: header, Match: Yes, Prose: -1, scan: func(_, _ int, yield func(*rawRow) error) error {
		r := rawRow{Row: Row{Cells: make([]string, len(header))}}
		for r.Number = 1; r.Number <= n; r.Number++ {
			clear(r.Cells)
			fill(r.Number-1, r.Cells)
			if err := yield(&r); err != nil {
				return err
			}
		}
		return nil
	}}
	for i := range min(n, sampleRows) {
		t.Sample = append(t.Sample, make([]string, len(header)))
		fill(i, t.Sample[i])
	}
	return t
}

// Each calls visit for each data row, in order. Errors, visit's too, come back with the sheet and row in front.
func (t *Table) Each(visit func(Row) error) error {
	t.Mended = Tally{}
	rowsLeft := maxCells / max(len(t.Header), 1)
	err := t.scan(t.headerRow, len(t.Header), func(r *rawRow) error {
		if isBlank(r.Cells) || len(r.Cells) == 1 && r.Cells[0] == "```" { // which ends a table pasted from a chat
			return nil
		}
		if rowsLeft--; rowsLeft < 0 {
			return fmt.Errorf("row %d: with %d columns it is over the limit of %d cells; remove the spare columns", r.Number, len(t.Header), maxCells)
		}
		cells, err := t.fit(r)
		if err == nil {
			if r.stray {
				t.Mended.add(r.Number)
			}
			err = visit(Row{r.Number, cells, r.Dates})
		}
		if err != nil {
			return fmt.Errorf("row %d: %w", r.Number, err)
		}
		return nil
	})
	return t.locate(err)
}

func (t *Table) locate(err error) error {
	if err != nil && t.Sheet != "" {
		return fmt.Errorf("sheet %q, %w", t.Sheet, err)
	}
	return err
}

// fit returns exactly one trimmed cell for each of the header's.
func (t *Table) fit(r *rawRow) ([]string, error) {
	cells, width := r.Cells, len(t.Header)
	if t.indexed && len(cells) > width {
		cells = cells[1:]
	}
	if t.delimiter != "" && len(cells) > width {
		if t.trailing && cells[len(cells)-1] == "" {
			cells = cells[:len(cells)-1]
		}
		if end := t.proseEnd(cells); end > t.Prose+1 {
			cells[t.Prose] = strings.Join(cells[t.Prose:end], t.delimiter)
			cells = slices.Delete(cells, t.Prose+1, end)
			r.stray = true
		}
		if !isBlank(cells[width:]) {
			return nil, fmt.Errorf("it has %d cells and the header has %d; put quotation marks around text that holds a %s",
				len(cells), width, delimiterNames[t.delimiter[0]])
		}
	}
	for len(cells) < width {
		cells = append(cells, "")
	}
	for i, cell := range cells[:width] {
		if len(cell) > MaxCell {
			return nil, ErrCellTooLarge
		}
		cells[i] = Trim(cell)
	}
	return cells[:width], nil
}

// proseEnd returns the index after the last piece of the Prose cell, in a row with too many cells. In the last
// column all the rest is prose; elsewhere only pieces that begin with a space, as they do after a comma.
func (t *Table) proseEnd(cells []string) int {
	end, spare := t.Prose+1, len(cells)-len(t.Header)
	switch {
	case t.Prose < 0 || t.delimiter == "\t" && isBlank(cells[end:]):
	case end == len(t.Header) && (spare == 1 || !isBlank(cells[end:])):
		return len(cells)
	default:
		for ; spare > 0 && strings.HasPrefix(cells[end], " "); spare-- {
			end++
		}
	}
	return end
}

func isBlank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return Trim(cell) != "" })
}

// Trim removes the spaces around a cell, with the invisible characters that pasting leaves behind.
func Trim(cell string) string {
	if cell == "" || isPlain(cell[0]) && isPlain(cell[len(cell)-1]) {
		return cell
	}
	return strings.TrimFunc(cell, func(r rune) bool {
		const escape = 0x1b // begins a colour code, which callers remove whole
		return r <= ' ' && r != escape || unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' || r == '\u200e' || r == '\u200f'
	})
}

func isPlain(b byte) bool { return b > ' ' && b < 0x7f }

// Key is the form in which headers are compared: "Speaker_Name " and "speaker name" both give "speakername".
func Key(header string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKC.String(header))
}

// Guard puts an apostrophe before text that a spreadsheet would run as a formula. Reading takes it off again.
func Guard(cell string) string {
	if cell == "" {
		return cell
	}
	start := strings.TrimLeft(cell, " \t\r\n")
	if cell[0] == '\t' || cell[0] == '\r' || start != "" && strings.IndexByte("=+-@", start[0]) >= 0 {
		return "'" + cell
	}
	return cell
}
