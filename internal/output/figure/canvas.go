package figure

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"
)

func newCanvas(format string, w, h vg.Length) (vg.CanvasWriterTo, error) {
	switch format {
	case "svg":
		return vgsvg.New(w, h), nil
	case "png":
		return vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(w, h), vgimg.UseDPI(300))}, nil
	case "pdf":
		return pdfCanvas{vgpdf.New(w, h)}, nil
	}
	return nil, fmt.Errorf("no figure can be made as %q; choose one of %s", format, strings.Join(formats, ", "))
}

// pdfCanvas draws text beyond ASCII as outlines. vgpdf would print its UTF-8 bytes in a one-byte code page.
type pdfCanvas struct{ *vgpdf.Canvas }

func (c pdfCanvas) FillString(face font.Face, at vg.Point, words string) {
	if !strings.ContainsFunc(words, func(r rune) bool { return r > unicode.MaxASCII }) {
		c.Canvas.FillString(face, at, words)
		return
	}
	em := fixed.I(int(face.Face.UnitsPerEm()))
	scale := face.Font.Size / vg.Length(em)
	point := func(p fixed.Point26_6) vg.Point {
		return vg.Point{X: at.X + scale*vg.Length(p.X), Y: at.Y - scale*vg.Length(p.Y)}
	}
	var (
		buffer sfnt.Buffer
		path   vg.Path
		pen    vg.Point
	)
	for _, r := range words {
		// A character that the font lacks is glyph 0, an empty box.
		glyph, _ := face.Face.GlyphIndex(&buffer, r)
		segments, _ := face.Face.LoadGlyph(&buffer, glyph, em, nil)
		for _, s := range segments {
			a, b := point(s.Args[0]), point(s.Args[1])
			switch s.Op {
			case sfnt.SegmentOpMoveTo:
				path.Move(a)
				pen = a
			case sfnt.SegmentOpLineTo:
				path.Line(a)
				pen = a
			case sfnt.SegmentOpQuadTo: // TrueType has no other curve, and PDF only the cubic.
				path.CubeTo(pen.Add(a.Sub(pen).Scale(2.0/3)), b.Add(a.Sub(b).Scale(2.0/3)), b)
				pen = b
			}
		}
		at.X += face.Width(string(r))
	}
	c.Fill(path)
}
