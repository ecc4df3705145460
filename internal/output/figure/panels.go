package figure

import (
	"cmp"
	"fmt"
	"image/color"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

const (
	mostLanes  = 10
	laneHeight = 12
	mostQuotes = 3
	// mostColumns is about one for each point of width. Thinner ones cannot be told apart, and take long to draw.
	mostColumns = 400
)

// scene is the part of a result that is drawn: turns first to last, both included.
type scene struct {
	*pipeline.Result
	best        pipeline.Moment
	first, last int
}

// A panel is a strip of the figure. All share the axis of turns.
type panel struct {
	height vg.Length
	paint  func(draw.Canvas)
}

func (s scene) panels() (panels []panel) {
	if s.Group != nil {
		panels = append(panels, panel{50, s.drawGroup})
	}
	members := s.speakers()
	members = members[:min(len(members), mostLanes)]
	panels = append(panels, panel{vg.Length(laneHeight * len(members)), func(c draw.Canvas) { s.drawLanes(c, members) }})
	if s.Evidence != nil {
		panels = append(panels, panel{40, s.drawEvidence})
	}
	if s.labelled() {
		panels = append(panels, panel{laneHeight, s.drawLabels})
	}
	return panels
}

func (s scene) turns() []transcript.Turn { return s.Conversation.Turns[s.first : s.last+1] }

// A column is the turns from first to before end, drawn as one.
type column struct{ first, end int }

func (s scene) turnsPerColumn() int { return (len(s.turns()) + mostColumns - 1) / mostColumns }

func (s scene) columns() (columns []column) {
	for t, step := s.first, s.turnsPerColumn(); t <= s.last; t += step {
		columns = append(columns, column{t, min(t+step, s.last+1)})
	}
	return columns
}

// at is the position that lies a share of the way across the column.
func (c column) at(share float64) float64 { return float64(c.first) + share*float64(c.end-c.first) }

func (c column) mean(value func(turn int) float64) (sum float64) {
	for t := c.first; t < c.end; t++ {
		sum += value(t)
	}
	return sum / float64(c.end-c.first)
}

func (s scene) turnsIn(c column) []transcript.Turn { return s.Conversation.Turns[c.first:c.end] }

func (s scene) labelled() bool {
	return slices.ContainsFunc(s.turns(), func(turn transcript.Turn) bool { return turn.Label() != transcript.Unlabelled })
}

// speakers lists those who speak in the scene, by their number of turns.
func (s scene) speakers() (members []int) {
	count := map[int]int{}
	for _, turn := range s.turns() {
		if count[turn.Speaker]++; count[turn.Speaker] == 1 {
			members = append(members, turn.Speaker)
		}
	}
	slices.SortStableFunc(members, func(a, b int) int { return count[b] - count[a] })
	return members
}

// x places a position on the axis: turn t spans t to t + 1.
func (s scene) x(c draw.Canvas, position float64) vg.Length {
	return c.X((position - float64(s.first)) / float64(s.last-s.first+1))
}

func (s scene) draw(c draw.Canvas, p panel) {
	fillRectangle(c, amber, s.x(c, float64(s.best.First)), c.Min.Y-4.5, s.x(c, float64(s.best.Last+1)), c.Max.Y+4.5)
	p.paint(c)
}

var thin = draw.LineStyle{Color: ink, Width: 0.5}

func drawName(c draw.Canvas, name string, y, indent vg.Length) {
	right := style(8)
	right.XAlign = draw.XRight
	c.FillText(right, vg.Point{X: c.Min.X - indent, Y: y}, fit(right, name, namesWidth-indent))
}

func drawProbabilityAxis(c draw.Canvas, upper, lower string) {
	drawName(c, upper, c.Center().Y+5, 16)
	drawName(c, lower, c.Center().Y-5, 16)
	c.StrokeLines(thin, []vg.Point{{X: c.Min.X, Y: c.Max.Y}, c.Min, {X: c.Max.X, Y: c.Min.Y}})
	for p := range 2 {
		y := c.Y(float64(p))
		c.StrokeLine2(thin, c.Min.X-2.5, y, c.Min.X, y)
		drawName(c, strconv.Itoa(p), y, 5)
	}
}

func (s scene) drawGroup(c draw.Canvas) {
	var steps []vg.Point
	for _, k := range s.columns() {
		y := c.Y(k.mean(func(t int) float64 { return s.Group[t] }))
		steps = append(steps, vg.Point{X: s.x(c, k.at(0)), Y: y}, vg.Point{X: s.x(c, k.at(1)), Y: y})
	}
	drawProbabilityAxis(c, "P(group is", "reasoning)")
	c.StrokeLines(draw.LineStyle{Color: blue, Width: 1.3}, steps)
}

func (s scene) drawLanes(c draw.Canvas, members []int) {
	dot := draw.GlyphStyle{Shape: draw.CircleGlyph{}, Radius: min(2.4, (s.x(c, float64(s.turnsPerColumn()))-s.x(c, 0))/2), Color: color.White}
	for i, j := range members {
		top := c.Max.Y - vg.Length(i*laneHeight)
		drawName(c, s.Conversation.Speakers[j], top-laneHeight/2, 5)
		for _, k := range s.columns() {
			reasoning := k.mean(func(t int) float64 { return s.Reasoning(t, j) })
			fillRectangle(c, shade(reasoning), s.x(c, k.at(0)), top-laneHeight+1, s.x(c, k.at(1)), top-1)
			if slices.ContainsFunc(s.turnsIn(k), func(turn transcript.Turn) bool { return turn.Speaker == j }) {
				centre := vg.Point{X: s.x(c, k.at(0.5)), Y: top - laneHeight/2}
				c.DrawGlyphNoClip(dot, centre)
				c.DrawGlyphNoClip(draw.GlyphStyle{Shape: dot.Shape, Radius: 0.7 * dot.Radius, Color: ink}, centre)
			}
		}
	}
}

// shade runs from near white at 0 to blue at 1.
func shade(p float64) color.Color {
	mix := func(full uint8) uint8 { return uint8(246 + p*(float64(full)-246)) }
	return color.NRGBA{mix(blue.R), mix(blue.G), mix(blue.B), 0xff}
}

func (s scene) drawEvidence(c draw.Canvas) {
	for _, k := range s.columns() {
		evidence := k.mean(func(t int) float64 { return s.Evidence[t] })
		fillRectangle(c, blue, s.x(c, k.at(0.15)), c.Min.Y, s.x(c, k.at(0.85)), c.Y(evidence))
	}
	drawProbabilityAxis(c, "P(turn shows", "evidence)")
}

func (s scene) drawLabels(c draw.Canvas) {
	drawName(c, "Label", c.Center().Y, 5)
	digit := style(7)
	digit.XAlign, digit.Color = draw.XCenter, color.White
	for _, k := range s.columns() {
		left, right := s.x(c, k.at(0.1)), s.x(c, k.at(0.9))
		switch label := slices.MaxFunc(s.turnsIn(k), func(a, b transcript.Turn) int { return a.Label() - b.Label() }).Label(); {
		case label == 0:
			fillRectangle(c, grey, left, c.Center().Y-0.5, right, c.Center().Y+0.5)
		case label > 0:
			fillRectangle(c, ink, left, c.Min.Y+1, right, c.Max.Y-1)
			if class := strconv.Itoa(label); digit.Width(class) < right-left {
				c.FillText(digit, vg.Point{X: (left + right) / 2, Y: c.Center().Y}, class)
			}
		}
	}
}

func (s scene) drawAxis(c draw.Canvas) {
	y := c.Min.Y - 4.5
	centred := style(8)
	centred.XAlign = draw.XCenter
	c.StrokeLine2(thin, c.Min.X, y, c.Max.X, y)
	first, last := float64(s.first+1), float64(s.last+1)
	for _, tick := range (plot.DefaultTicks{}).Ticks(first, max(last, first+1)) {
		turn := int(tick.Value)
		if float64(turn) != tick.Value || tick.Value > last {
			continue
		}
		x := s.x(c, tick.Value-0.5)
		c.StrokeLine2(thin, x, y, x, y-2.5)
		if !tick.IsMinor() {
			c.FillText(centred, vg.Point{X: x, Y: y - 8}, strconv.Itoa(turn))
		}
	}
	c.FillText(centred, vg.Point{X: c.Center().X, Y: y - 19}, "Turn")
}

// quotations gives the moment's strongest turns, in the order spoken.
func (s scene) quotations() (lines []line) {
	var turns []int
	for t := s.best.First; t <= s.best.Last; t++ {
		turns = append(turns, t)
	}
	slices.SortStableFunc(turns, func(a, b int) int { return cmp.Compare(s.Signal[b], s.Signal[a]) })
	turns = turns[:min(len(turns), mostQuotes)]
	slices.Sort(turns)
	for _, t := range turns {
		turn := s.Conversation.Turns[t]
		words := fmt.Sprintf("%d  %s: %s", t+1, s.Conversation.Speakers[turn.Speaker], turn.Text)
		lines = append(lines, line{style(8), fit(style(8), words, width-2*margin)})
	}
	return lines
}

func (s scene) key() string {
	key := "A speaker's lane is darker where reasoning is more likely, and a dot marks their turns."
	if n := len(s.speakers()); n > mostLanes {
		key += fmt.Sprintf(" The %d most frequent of %d speakers are shown.", mostLanes, n)
	}
	if n := s.turnsPerColumn(); n > 1 {
		key += fmt.Sprintf(" Each column shows the mean of %d turns.", n)
	}
	if s.labelled() {
		key += " A dark label is a class with evidence, and a dash is no evidence."
	}
	return key
}
