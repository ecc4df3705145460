package docx

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/files/unzip"
	"github.com/mechtrace/mechtrace/internal/files/xmlscan"
)

// A run is what matters of the formatting of a stretch of Word's text.
type run struct {
	hidden, raised, lowered bool
	font                    string
}

func isOn(s *xmlscan.Scanner) bool {
	return !slices.Contains([]string{"0", "false", "off"}, s.Attr("val"))
}

// hiddenStyles returns the styles that hide their text.
func hiddenStyles(archive *unzip.Archive) (hidden map[string]bool, err error) {
	const part = "word/styles.xml"
	if hidden = map[string]bool{}; !archive.Has(part) {
		return hidden, nil
	}
	style := ""
	return hidden, archive.Scan(part, func(s *xmlscan.Scanner) error {
		switch {
		case s.Is(xmlscan.Start, "style"):
			style = s.Attr("styleId")
		case s.Is(xmlscan.Start, "basedOn"):
			hidden[style] = hidden[s.Attr("val")]
		case s.Is(xmlscan.Start, "vanish") && style != "":
			hidden[style] = isOn(s)
		}
		return nil
	})
}

// format takes in one of a run's properties.
func (d *document) format(s *xmlscan.Scanner) {
	switch s.Name() {
	case "rStyle":
		d.run.hidden = d.run.hidden || d.hiddenStyles[s.Attr("val")]
	case "vanish":
		d.run.hidden = isOn(s)
	case "vertAlign":
		d.run.raised, d.run.lowered = s.Attr("val") == "superscript", s.Attr("val") == "subscript"
	case "rFonts":
		d.run.font = cmp.Or(s.Attr("ascii"), s.Attr("hAnsi"))
	}
}

// writeText appends the text of a run as it looks.
func (d *document) writeText(s *xmlscan.Scanner) {
	text := s.AppendContent(nil, table.MaxCell)
	if d.run.hidden {
		d.Hidden += min(len(bytes.TrimSpace(text)), 1)
		return
	}
	if isPicture := pictureFonts[strings.ToLower(d.run.font)] != nil; isPicture || bytes.IndexByte(text, 0xef) >= 0 {
		text = bytes.Map(func(r rune) rune {
			if r >= pictureFontBase && r <= pictureFontBase+0xff || isPicture && r > ' ' && r < 0x7f {
				return d.symbol(d.run.font, r)
			}
			return r
		}, text)
	}
	if above, isFraction := bytes.CutSuffix(d.paragraph, []byte("/")); isFraction && d.run.lowered { // three and a half, not three to the half
		if before := bytes.TrimRight(above, "0123456789"); len(before) < len(above) && bytes.HasSuffix(before, []byte("^")) {
			d.paragraph[len(before)-1] = ' '
		}
	}
	// Ten with a raised three is not 103, but the raised letters of "1st" need nothing.
	exponent := d.run.raised && len(bytes.TrimLeft(text, "-−+0123456789")) == 0 && len(text) > 0
	if d.afterMath || d.inExponent && !exponent {
		d.paragraph = apart(d.paragraph, string(text[:min(len(text), 1)]))
	}
	if n := len(d.paragraph); exponent && !d.inExponent && n > 0 && d.paragraph[n-1] > ' ' {
		d.paragraph = append(d.paragraph, '^')
	}
	d.paragraph, d.inExponent, d.afterMath = append(d.paragraph, text...), exponent, false
}

func (d *document) writeSymbol(s *xmlscan.Scanner) {
	if place, _ := strconv.ParseInt(s.Attr("char"), 16, 32); !d.run.hidden {
		d.paragraph = append(d.paragraph, string(d.symbol(s.Attr("font"), rune(place)))...)
	}
}

func (d *document) symbol(font string, place rune) rune {
	r := symbolIn(font, place)
	if r == unicode.ReplacementChar {
		d.Unknown++
	}
	return r
}
