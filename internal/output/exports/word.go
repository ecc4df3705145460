package exports

import (
	"archive/zip"
	"embed"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/bidi"

	"github.com/mechtrace/mechtrace/internal/output/tables"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

//go:embed word
var wordParts embed.FS

// Word is a document of excerpts, each a table of numbered turns that can be pasted into a paper.
type Word struct {
	archive
	info  Info
	body  io.Writer
	xml   markup
	count int
	kind  Kind // of the latest
}

// NewWord starts a .docx file. Close ends it.
func NewWord(w io.Writer, info Info) *Word {
	d := &Word{archive: archive{zip: zip.NewWriter(w)}, info: info}
	for _, part := range [][2]string{
		{"[Content_Types].xml", "types"}, {"_rels/.rels", "package-links"}, {"docProps/core.xml", "core"}, {"word/_rels/document.xml.rels", "document-links"},
		{"word/styles.xml", "styles"}, {"word/settings.xml", "settings"}, {"word/footer.xml", "footer"},
	} {
		content, _ := wordParts.ReadFile("word/" + part[1] + ".xml")
		d.add(part[0], string(content))
	}
	d.body = d.part("word/document.xml")
	d.xml.WriteString(xml.Header)
	d.xml.open("w:document", "xmlns:w", "http://schemas.openxmlformats.org/wordprocessingml/2006/main",
		"xmlns:r", "http://schemas.openxmlformats.org/officeDocument/2006/relationships")
	d.xml.open("w:body")
	d.paragraph("Title", "Excerpts")
	d.paragraph("Normal", "A line's number is that of the turn in its conversation.")
	return d
}

// Add writes excerpts in the order given, with a heading wherever their Kind changes.
func (d *Word) Add(r *pipeline.Result, excerpts []Excerpt) error {
	c := &r.Conversation
	if err := checkExcerpts(c, excerpts); err != nil {
		return err
	}
	for _, e := range excerpts {
		if d.count == 0 || e.Kind != d.kind {
			d.paragraph("Heading1", e.Kind.plural())
			if e.Kind != Starred && (d.count == 0 || d.kind == Starred) {
				d.paragraph("ExcerptSource", strings.TrimSpace("A model chose these: read them before you quote them. "+d.info.Notice))
			}
		}
		d.count, d.kind = d.count+1, e.Kind
		d.paragraph("Heading2", strings.TrimSuffix(fmt.Sprintf("Excerpt %d. %s", d.count, e.Title), ". "))
		d.paragraph("ExcerptSource", source(c, e))
		d.table(c, e)
		d.paragraph("ExcerptNote", e.Note) // even if empty, since Word joins tables that touch
		d.write(d.body, d.xml.take())
	}
	return d.err
}

// Close does not close the underlying writer.
func (d *Word) Close() error {
	if d.count == 0 {
		d.paragraph("Normal", "There are no excerpts.")
	}
	d.xml.WriteString(`<w:sectPr><w:footerReference w:type="default" r:id="footer"/><w:pgSz w:w="11906" w:h="16838"/>` +
		`<w:pgMar w:top="1440" w:right="1440" w:bottom="1440" w:left="1440" w:header="720" w:footer="720" w:gutter="0"/></w:sectPr>`)
	d.xml.close("w:body", "w:document")
	d.write(d.body, d.xml.take())
	return d.close()
}

func source(c *transcript.Conversation, e Excerpt) string {
	text := c.Name + ", " + e.turns()
	if from, to := clock(c.Turns[e.First].Start), clock(tables.EndOf(c, e.Last)); from != "" && to != "" {
		text += ", " + from + "–" + to
	} else if from != "" {
		text += ", from " + from
	}
	var details []string
	for _, name := range attributeNames(c) {
		details = append(details, name+": "+c.Attributes[name])
	}
	if details != nil {
		text += " (" + strings.Join(details, "; ") + ")"
	}
	return text
}

func (d *Word) table(c *transcript.Conversation, e Excerpt) {
	const textWidth, timeColumn = 9026, 1 // in twentieths of a point
	widths, rows := []int{720, 960, 1700, 0}, [][]string{{"Line", "Time", "Speaker", "Talk"}}
	for t := e.First; t <= e.Last; t++ {
		turn := c.Turns[t]
		rows = append(rows, []string{strconv.Itoa(t + 1), clock(turn.Start), c.Speakers[turn.Speaker], said(turn)})
	}
	if !slices.ContainsFunc(rows[1:], func(row []string) bool { return row[timeColumn] != "" }) {
		widths = slices.Delete(widths, timeColumn, timeColumn+1)
		for i := range rows {
			rows[i] = slices.Delete(rows[i], timeColumn, timeColumn+1)
		}
	}
	rest := textWidth
	for _, width := range widths {
		rest -= width
	}
	widths[len(widths)-1] = rest

	fmt.Fprintf(&d.xml, `<w:tbl><w:tblPr><w:tblStyle w:val="Excerpt"/><w:tblW w:w="%d" w:type="dxa"/><w:tblLayout w:type="fixed"/></w:tblPr><w:tblGrid>`, textWidth)
	for _, width := range widths {
		d.xml.empty("w:gridCol", "w:w", strconv.Itoa(width))
	}
	d.xml.close("w:tblGrid")
	for i, row := range rows {
		style, properties := "ExcerptLine", "<w:cantSplit/>"
		if i == 0 {
			style, properties = "ExcerptHeader", "<w:cantSplit/><w:tblHeader/>"
		} else if len(row[len(row)-1]) > 1000 { // Word cuts off a row that cannot split and outgrows its page
			properties = ""
		}
		d.xml.WriteString("<w:tr><w:trPr>" + properties + "</w:trPr>")
		for column, cell := range row {
			fmt.Fprintf(&d.xml, `<w:tc><w:tcPr><w:tcW w:w="%d" w:type="dxa"/></w:tcPr>`, widths[column])
			d.paragraph(style, cell)
			d.xml.close("w:tc")
		}
		d.xml.close("w:tr")
	}
	d.xml.close("w:tbl")
}

func (d *Word) paragraph(style, text string) {
	var paragraphDirection, runDirection string
	if startsRightToLeft(text) {
		paragraphDirection, runDirection = "<w:bidi/>", "<w:rPr><w:rtl/></w:rPr>"
	}
	fmt.Fprintf(&d.xml, `<w:p><w:pPr><w:pStyle w:val="%s"/>%s</w:pPr><w:r>%s`, style, paragraphDirection, runDirection)
	for i, line := range strings.Split(plainText(text), "\n") {
		if i > 0 {
			d.xml.empty("w:br")
		}
		for j, piece := range strings.Split(line, "\t") {
			if j > 0 {
				d.xml.empty("w:tab")
			}
			d.xml.text("w:t", piece, "xml:space", "preserve")
		}
	}
	d.xml.close("w:r", "w:p")
}

func startsRightToLeft(text string) bool {
	for _, r := range text {
		switch properties, _ := bidi.LookupRune(r); properties.Class() {
		case bidi.L:
			return false
		case bidi.R, bidi.AL:
			return true
		}
	}
	return false
}
