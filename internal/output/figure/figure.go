// Package figure draws a conversation's best moment for a paper.
package figure

import (
	"fmt"
	"image/color"
	"io"
	"slices"
	"sort"
	"strings"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/mechtrace/mechtrace/pipeline"
)

// formats lists the file types that Write takes.
var formats = []string{"svg", "png", "pdf"}

// The figure is as wide as a page's text. Lengths are in points.
const (
	width      = 6.5 * vg.Inch
	margin     = 6
	namesWidth = 84
	lineHeight = 11
)

// Blue, amber and grey stay apart for colour-blind readers, and differ in lightness for grey print.
var (
	blue  = color.NRGBA{0x0b, 0x63, 0xa5, 0xff}
	amber = color.NRGBA{0xfd, 0xef, 0xcf, 0xff}
	ink   = color.NRGBA{0x1c, 0x24, 0x30, 0xff}
	grey  = color.NRGBA{0x8a, 0x94, 0xa3, 0xff}
)

// Write draws the result's best window of that many turns, with half a window on either side.
// A note, such as a model's notice, is printed at the foot.
func Write(w io.Writer, format string, r *pipeline.Result, window int, note string) error {
	return WriteMoment(w, format, r, window, 1, note)
}

// WriteMoment is Write for the window of that rank, from 1.
func WriteMoment(w io.Writer, format string, r *pipeline.Result, window, rank int, note string) error {
	moments, title := r.Moments(window, rank), "Best moment"
	if len(moments) < rank {
		return fmt.Errorf("%s has no moment %d of %d turns to draw", r.Conversation.Name, rank, window)
	}
	if rank > 1 {
		title = fmt.Sprint("Moment ", rank)
	}
	s := scene{Result: r, best: moments[rank-1]}
	s.first, s.last = max(0, s.best.First-window/2), min(len(r.Signal)-1, s.best.Last+window/2)
	panels := s.panels()
	foot := slices.Concat(s.quotations(), []line{{style(7), " "}}, wrap(style(7), s.key()+" "+note, width-2*margin))

	const titleHeight, axisHeight, gap = 30, 26, 9
	height := vg.Length(2*margin + titleHeight + axisHeight + lineHeight*len(foot))
	for _, p := range panels {
		height += p.height + gap
	}
	canvas, err := newCanvas(format, width, height)
	if err != nil {
		return err
	}
	c := draw.New(canvas)
	fillRectangle(c, color.White, 0, 0, width, height)
	y := height - margin
	c.FillText(style(11), vg.Point{X: margin, Y: y - 6}, fit(style(11), r.Conversation.Name, width-2*margin))
	c.FillText(style(8), vg.Point{X: margin, Y: y - 19}, fmt.Sprintf("%s (shaded): turns %d to %d, score %.2f", title, s.best.First+1, s.best.Last+1, s.best.Score))
	y -= titleHeight
	for i, p := range panels {
		area := draw.Crop(c, margin+namesWidth, -margin-4, y-p.height, y-height)
		s.draw(area, p)
		if y -= p.height + gap; i == len(panels)-1 {
			s.drawAxis(area)
		}
	}
	y -= axisHeight
	for _, line := range foot {
		c.FillText(line.style, vg.Point{X: margin, Y: y - lineHeight/2}, line.text)
		y -= lineHeight
	}
	_, err = canvas.WriteTo(w)
	return err
}

func style(size font.Length) text.Style {
	return text.Style{
		Color: ink, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size},
		YAlign: draw.YCenter, Handler: plot.DefaultTextHandler,
	}
}

// fit makes a user's text one line of characters that XML allows, cut to a width.
func fit(s text.Style, words string, room vg.Length) string {
	const surelyTooMany = 300
	var runes []rune
	for _, r := range strings.Join(strings.FieldsFunc(words, func(r rune) bool { return !unicode.IsPrint(r) }), " ") {
		if runes = append(runes, r); len(runes) == surelyTooMany {
			break
		}
	}
	if s.Width(string(runes)) <= room {
		return string(runes)
	}
	keep := sort.Search(len(runes), func(n int) bool { return s.Width(string(runes[:n+1])+"…") > room })
	return string(runes[:keep]) + "…"
}

type line struct {
	style text.Style
	text  string
}

func wrap(s text.Style, words string, room vg.Length) (lines []line) {
	for word := range strings.FieldsSeq(words) {
		if n := len(lines); n > 0 && s.Width(lines[n-1].text+" "+word) <= room {
			lines[n-1].text += " " + word
		} else {
			lines = append(lines, line{s, word})
		}
	}
	return lines
}

func fillRectangle(c draw.Canvas, paint color.Color, x0, y0, x1, y1 vg.Length) {
	c.FillPolygon(paint, []vg.Point{{X: x0, Y: y0}, {X: x1, Y: y0}, {X: x1, Y: y1}, {X: x0, Y: y1}})
}
