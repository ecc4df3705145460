package table

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/unzip"
	"github.com/mechtrace/mechtrace/internal/files/xmlscan"
	"github.com/mechtrace/mechtrace/internal/setting"
)

const (
	workbookPart = "xl/workbook.xml"
	maxSheets    = 10_000
	maxStyles    = 1 << 16 // as in Excel
)

type workbook struct {
	archive  *unzip.Archive
	sheets   []sheet
	date1904 bool
	isoDates bool
	formats  []numberFormat // by style

	// Shared string i is shared[ends[i-1]:ends[i]].
	shared string
	ends   []uint32
	// expanded is the shared text handed out so far: a small file can repeat a long string without end.
	expanded int64
}

type sheet struct {
	name, part string
	hidden     bool
}

// IsWorkbook reports whether an archive is an xlsx file.
func IsWorkbook(archive *unzip.Archive) bool { return archive.Has(workbookPart) }

// OpenWorkbook is Open for an xlsx file.
func OpenWorkbook(archive *unzip.Archive, opt Options) ([]*Table, error) {
	if !IsWorkbook(archive) {
		return nil, errors.New("it is a zip archive but not an Excel workbook; unpack it, or save it as .xlsx or .csv")
	}
	w := &workbook{archive: archive, isoDates: opt.ISODates}
	if err := w.load(); err != nil {
		return nil, err
	}
	var tables []*Table
	var names []string
	for _, s := range w.sheets {
		names = append(names, s.name)
		if opt.Sheet == "" && s.hidden || opt.Sheet != "" && !strings.EqualFold(Trim(s.name), Trim(opt.Sheet)) {
			continue
		}
		t := &Table{Format: "xlsx", scan: w.scanSheet(s.part)}
		if len(w.sheets) > 1 {
			t.Sheet = s.name
		}
		switch err := t.findHeader(opt); {
		case errors.Is(err, ErrEmpty):
		case err != nil:
			return nil, t.locate(err)
		case len(tables) == 0 || t.Match > tables[0].Match:
			tables = []*Table{t}
		case t.Match == tables[0].Match:
			tables = append(tables, t)
		}
	}
	if len(tables) == 0 {
		if opt.Sheet != "" {
			return nil, setting.Errorf("it has no sheet %q with anything in it; %v takes one of %s", opt.Sheet, setting.Sheet, Quote(names...))
		}
		return nil, ErrEmpty
	}
	for _, t := range tables {
		names = slices.DeleteFunc(names, func(name string) bool { return name == t.Sheet || t.Sheet == "" })
	}
	if len(names) > 0 {
		tables[0].OtherSheets = names
	}
	return tables, nil
}

func (w *workbook) load() error {
	if err := w.archive.CheckSize(); err != nil {
		return err
	}
	sheetParts := map[string]string{}
	stringsPart, stylesPart := "xl/sharedStrings.xml", "xl/styles.xml"
	err := w.archive.Scan("xl/_rels/workbook.xml.rels", func(s *xmlscan.Scanner) error {
		if !s.Is(xmlscan.Start, "Relationship") {
			return nil
		}
		target := s.Attr("Target")
		if !strings.HasPrefix(target, "/") {
			target = path.Join("xl", target)
		}
		switch path.Base(s.Attr("Type")) {
		case "worksheet":
			sheetParts[s.Attr("Id")] = target
		case "sharedStrings":
			stringsPart = target
		case "styles":
			stylesPart = target
		}
		if len(sheetParts) > maxSheets {
			return fmt.Errorf("it is over the limit of %d sheets; split it", maxSheets)
		}
		return nil
	})
	if err == nil {
		err = w.loadSheets(sheetParts)
	}
	if err == nil && w.archive.Has(stringsPart) {
		err = w.loadStrings(stringsPart)
	}
	if err == nil && w.archive.Has(stylesPart) {
		err = w.loadStyles(stylesPart)
	}
	return err
}

func (w *workbook) loadSheets(parts map[string]string) error {
	taken := map[string]bool{} // many sheets that name one part would unpack it many times
	return w.archive.Scan(workbookPart, func(s *xmlscan.Scanner) error {
		switch {
		case s.Is(xmlscan.Start, "workbookPr") && s.Attr("date1904") != "":
			w.date1904, _ = strconv.ParseBool(s.Attr("date1904"))
		case s.Is(xmlscan.Start, "sheet"):
			part, state := parts[s.Attr("id")], s.Attr("state")
			if key := strings.ToLower(strings.TrimPrefix(part, "/")); part != "" && !taken[key] {
				taken[key] = true
				w.sheets = append(w.sheets, sheet{s.Attr("name"), part, state != "" && state != "visible"})
			}
		}
		return nil
	})
}

func (w *workbook) loadStrings(part string) error {
	var all strings.Builder
	var buf []byte
	err := w.archive.Scan(part, func(s *xmlscan.Scanner) error {
		if s.Is(xmlscan.Start, "si") {
			// A string past the limit is kept only in part; the row that uses it reports it.
			buf = richText(buf[:0], s, "si")
			all.WriteString(cellString(buf))
			w.ends = append(w.ends, uint32(all.Len()))
		}
		if all.Len() > unzip.MaxUnpacked {
			return unzip.ErrTooLarge
		}
		return nil
	})
	w.shared = all.String()
	return err
}

func (w *workbook) loadStyles(part string) error {
	custom := map[string]numberFormat{}
	inCellStyles := false
	return w.archive.Scan(part, func(s *xmlscan.Scanner) error {
		switch {
		case s.Name() == "cellXfs":
			inCellStyles = s.Kind == xmlscan.Start
		case s.Is(xmlscan.Start, "numFmt") && len(custom) < maxStyles:
			custom[s.Attr("numFmtId")] = parseFormat(s.Attr("formatCode"))
		case s.Is(xmlscan.Start, "xf") && inCellStyles && len(w.formats) < maxStyles:
			id := s.Attr("numFmtId")
			format, ok := custom[id]
			if !ok {
				format = parseFormat(builtinFormats[id])
			}
			w.formats = append(w.formats, format)
		}
		return nil
	})
}
