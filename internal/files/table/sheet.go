package table

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/unzip"
	"github.com/mechtrace/mechtrace/internal/files/xmlscan"
)

var errBadCell = errors.New("a cell is damaged; open the workbook and save it again")

func (w *workbook) scanSheet(part string) scanFunc {
	return func(after, width int, yield func(*rawRow) error) error {
		c := cellReader{workbook: w, width: width}
		return w.archive.Scan(part, func(s *xmlscan.Scanner) error {
			switch {
			case s.Is(xmlscan.Start, "row"):
				c.startRow(s)
			case s.Is(xmlscan.Start, "c"):
				if err := c.read(s); err != nil {
					return fmt.Errorf("row %d: %w", c.row.Number, err)
				}
			case s.Is(xmlscan.End, "row") && c.row.Number > after:
				return yield(&c.row)
			}
			return nil
		})
	}
}

// cellReader gathers the cells of one row after another.
type cellReader struct {
	*workbook
	width  int // cells further right have no header, and are passed over
	row    rawRow
	column int
	buf    []byte
}

func (c *cellReader) startRow(s *xmlscan.Scanner) {
	number, _ := strconv.Atoi(s.Attr("r"))
	c.row.Number = max(number, c.row.Number+1)
	c.row.Cells, c.row.Dates, c.column = c.row.Cells[:0], c.row.Dates[:0], -1
}

func (c *cellReader) read(s *xmlscan.Scanner) error {
	if c.column = columnOf(s.Attr("r"), c.column+1); c.column >= maxColumns {
		return errBadCell
	}
	var kind byte // by its first letter, but for "str"
	if t := s.Attr("t"); t == "str" {
		kind = 'i'
	} else if len(t) > 0 {
		kind = t[0]
	}
	style, _ := strconv.Atoi(cmp.Or(s.Attr("s"), "0"))
	c.buf = richText(c.buf[:0], s, "c")
	if len(c.buf) == 0 || c.width > 0 && c.column >= c.width {
		return nil
	}
	text, err := c.text(kind, style)
	if len(text) > MaxCell {
		return ErrCellTooLarge
	}
	if Trim(text) == "" {
		return err
	}
	for len(c.row.Cells) <= c.column {
		c.row.Cells = append(c.row.Cells, "")
	}
	c.row.Cells[c.column] = text
	return err
}

func (c *cellReader) text(kind byte, style int) (string, error) {
	switch kind {
	case 's':
		i, err := strconv.Atoi(strings.TrimSpace(string(c.buf)))
		if err != nil || i < 0 || i >= len(c.ends) {
			return "", errBadCell
		}
		start := uint32(0)
		if i > 0 {
			start = c.ends[i-1]
		}
		if c.expanded += int64(c.ends[i] - start); c.expanded > unzip.MaxUnpacked {
			return "", unzip.ErrTooLarge
		}
		return c.shared[start:c.ends[i]], nil
	case 'b':
		if yes, _ := strconv.ParseBool(string(c.buf)); yes {
			return "TRUE", nil
		}
		return "FALSE", nil
	case 'n', 0:
		value, err := strconv.ParseFloat(string(c.buf), 64)
		if err != nil {
			break
		}
		var format numberFormat
		if style >= 0 && style < len(c.formats) {
			format = c.formats[style]
		}
		if format.date {
			if c.row.Dates = append(c.row.Dates, c.column); c.isoDates {
				format.code = "yyyy-mm-dd"
			}
		}
		return format.show(value, c.date1904), nil
	}
	return cellString(c.buf), nil
}

// columnOf reads the letters of a reference such as "AB12".
func columnOf(ref string, otherwise int) int {
	column := 0
	for _, c := range ref {
		if c < 'A' || c > 'Z' || column > maxColumns {
			break
		}
		column = column*26 + int(c-'A') + 1
	}
	if column == 0 {
		return otherwise
	}
	return column - 1
}

// richText appends the value or the runs of text up to the end of the named element, without phonetic guides.
// Text that Excel took for a formula, such as "-so it cools", has the value #NAME? and is recovered.
func richText(dst []byte, s *xmlscan.Scanner, element string) []byte {
	var formula []byte
	for s.Next() && !s.Is(xmlscan.End, element) {
		if s.Kind != xmlscan.Start {
			continue
		}
		switch s.Name() {
		case "t", "v":
			dst = s.AppendContent(dst, MaxCell)
		case "f":
			formula = s.AppendContent(formula, MaxCell)
		case "rPh":
			s.Skip()
		}
	}
	if string(dst) == "#NAME?" && len(formula) > 0 && (formula[0] == '-' || formula[0] == '+') {
		return append(dst[:0], formula...)
	}
	return dst
}

var escapedUnit = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

// cellString undoes Excel's own escapes, such as _x000D_, and gives every line the same ending.
func cellString(raw []byte) string {
	text := strings.ToValidUTF8(string(raw), "\ufffd")
	if len(text) > MaxCell { // and perhaps cut short, so it must stay too long
		return text
	}
	if strings.Contains(text, "_x") {
		text = escapedUnit.ReplaceAllStringFunc(text, func(escape string) string {
			unit, _ := strconv.ParseUint(escape[2:6], 16, 16)
			return string(rune(unit))
		})
	}
	if strings.Contains(text, "\r") {
		text = lineEndings.Replace(text)
	}
	return text
}

var lineEndings = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")
