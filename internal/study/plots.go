package study

import (
	"fmt"
	"image/color"
	"io"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

// palette is Okabe and Ito's, which colour-blind readers can tell apart.
var palette = []color.RGBA{
	{0, 114, 178, 255}, {213, 94, 0, 255}, {0, 158, 115, 255}, {204, 121, 167, 255},
	{230, 159, 0, 255}, {86, 180, 233, 255}, {0, 0, 0, 255},
}

// panel is a line chart whose legend is drawn beside it, where it hides no line.
type panel struct {
	*plot.Plot
	legend plot.Legend
	lines  int
}

func newPanel(title, x, y string) *panel {
	p := &panel{Plot: plot.New(), legend: plot.NewLegend()}
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = title, x, y
	p.legend.Top, p.legend.Left, p.legend.YOffs = true, true, -vg.Inch/3
	p.legend.Padding, p.Title.Padding = vg.Points(3), vg.Points(6)
	grid := plotter.NewGrid()
	grid.Horizontal.Color, grid.Vertical.Color = color.Gray{Y: 230}, color.Gray{Y: 230}
	p.Add(grid)
	return p
}

// addLine draws values at x = first, first+1, ...
func (p *panel) addLine(name string, first int, values []float64) *plotter.Line {
	line := &plotter.Line{LineStyle: draw.LineStyle{
		Color: palette[p.lines%len(palette)], Dashes: plotutil.Dashes(p.lines / len(palette)), Width: vg.Points(1.2),
	}}
	for i, v := range values {
		line.XYs = append(line.XYs, plotter.XY{X: float64(first + i), Y: v})
	}
	p.lines++
	p.Add(line)
	p.legend.Add(name, line)
	return line
}

// writePNG draws the panels side by side, and then the legend of the first.
func writePNG(w io.Writer, panels ...*panel) error {
	const width, height, legendWidth, margin = 5.5 * vg.Inch, 4 * vg.Inch, 1.8 * vg.Inch, vg.Inch / 8
	image := vgimg.NewWith(vgimg.UseWH(width*vg.Length(len(panels))+legendWidth, height), vgimg.UseDPI(150))
	rest := draw.New(image)
	for _, p := range panels {
		p.Draw(draw.Crop(rest, margin, width-margin-rest.Size().X, margin, -margin))
		rest = draw.Crop(rest, width, 0, 0, 0)
	}
	panels[0].legend.Draw(rest)
	_, err := vgimg.PngCanvas{Canvas: image}.WriteTo(w)
	return err
}

// drawELBO has a panel for each start, on one scale.
func (a *Ablations) drawELBO(w io.Writer) error {
	var panels []*panel
	low, high := math.Inf(1), math.Inf(-1)
	for _, start := range starts {
		p := newPanel(startName(start)+" start (a dot marks the kept round)", "round", "ELBO")
		for _, v := range a.ran() {
			if v.Settings.Init == start {
				line := p.addLine(v.Model, 0, v.ELBO)
				dot := draw.GlyphStyle{Color: line.Color, Radius: vg.Points(3.5), Shape: draw.CircleGlyph{}}
				p.Add(&plotter.Scatter{XYs: plotter.XYs{line.XYs[*v.KeptRound]}, GlyphStyle: dot})
			}
		}
		panels, low, high = append(panels, p), min(low, p.Y.Min), max(high, p.Y.Max)
	}
	for _, p := range panels {
		room := (high - low) / 25 // for a dot at the edge, which would otherwise shift its panel's scale
		p.Y.Min, p.Y.Max = low-room, high+room
	}
	return writePNG(w, panels...)
}

// drawLoss has a line for each learning rate that did not always diverge: that of its best seed.
func (a *Ablations) drawLoss(w io.Writer) error {
	runs, best := a.Classifier.Runs, map[float64]int{}
	for i, run := range runs {
		if other, found := best[run.Rate]; !run.Diverged && (!found || run.FinalLoss < runs[other].FinalLoss) {
			best[run.Rate] = i
		}
	}
	p := newPanel("The classifier's training, "+a.Classifier.Recipe+" recipe", "step", "DE-ELBO loss")
	for _, rate := range slices.Sorted(maps.Keys(best)) {
		name := fmt.Sprint("rate ", rate)
		if best[rate] == a.Classifier.Winner {
			name += " (kept)"
		}
		p.addLine(name, 1, runs[best[rate]].Curve)
	}
	// A log axis is labelled only at powers of ten.
	if p.Y.Min > 0 && p.Y.Max > 100*p.Y.Min {
		p.Y.Scale, p.Y.Tick.Marker = plot.LogScale{}, plot.LogTicks{Prec: -1}
	}
	return writePNG(w, p)
}
