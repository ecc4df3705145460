package figure

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"image/png"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const hostile = "Zoë</text><script>$\\x{"

func result(t *testing.T, turns, speakers int) *pipeline.Result {
	c := must(pipeline.Example()).Conversations[0]
	c.Name, c.Speakers, c.Members, c.Turns = hostile+"\x01\n", nil, nil, c.Turns[:turns]
	for j := range speakers {
		c.Speakers, c.Members = append(c.Speakers, fmt.Sprint("<b>Ω", j)), append(c.Members, transcript.Member{Role: transcript.Student})
	}
	for i := range c.Turns {
		c.Turns[i].Speaker = i % speakers
	}
	analyzer := must(pipeline.NewAnalyzer(t.Context(), devicetest.CPU(t), must(pipeline.Reasons()), pipeline.AnalyzeOptions{}))
	defer analyzer.Close()
	return must(analyzer.Analyze(t.Context(), []transcript.Conversation{c}))[0]
}

func drawn(t *testing.T, format string, r *pipeline.Result) *bytes.Buffer {
	t.Helper()
	var out bytes.Buffer
	if err := Write(&out, format, r, 20, "A note."); err != nil {
		t.Fatal(err)
	}
	return &out
}

// textOf parses an SVG strictly, and returns its text.
func textOf(t *testing.T, svg io.Reader) (text string) {
	t.Helper()
	for decoder := xml.NewDecoder(svg); ; {
		token, err := decoder.Token()
		if err == io.EOF {
			return text
		} else if err != nil {
			t.Fatal(err)
		}
		if element, ok := token.(xml.StartElement); ok && !strings.Contains("svg g path text", element.Name.Local) {
			t.Errorf("the figure has a <%s>", element.Name.Local)
		}
		if words, ok := token.(xml.CharData); ok {
			text += string(words)
		}
	}
}

func TestTheFigureShowsTheBestWindowAndKeepsTextAsText(t *testing.T) {
	r := result(t, 80, 25)
	best := r.Moments(20, 1)[0]
	text := textOf(t, drawn(t, "svg", r))
	for _, want := range []string{hostile, "<b>Ω", fmt.Sprintf("turns %d to %d", best.First+1, best.Last+1), "10 most frequent of 25", "A note."} {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in %q", want, text)
		}
	}
	if size := must(png.DecodeConfig(drawn(t, "png", r))); size.Width != 1950 {
		t.Errorf("the PNG is %d pixels wide, not 6.5 inches at 300 dpi", size.Width)
	}
	if !bytes.HasPrefix(drawn(t, "pdf", r).Bytes(), []byte("%PDF")) || Write(io.Discard, "gif", r, 20, "") == nil {
		t.Error("the PDF is not one, or an unknown format was taken")
	}
}

func TestPanelsThatAModelCannotFillAreLeftOut(t *testing.T) {
	r := result(t, 1, 1)
	r.Group, r.Evidence, r.Conversation.Turns[0].Codes = nil, nil, 0
	svg := drawn(t, "svg", r).String()
	if text := textOf(t, strings.NewReader(svg)); strings.Contains(svg, "NaN") || strings.Contains(text, "P(") || strings.Contains(text, "Label") || !strings.Contains(text, "turns 1 to 1") {
		t.Errorf("got %q", text)
	}
}

// Each shape costs a PNG more than the one before, so their number must not follow the window's.
func TestAWideWindowHasNoMoreShapes(t *testing.T) {
	shapes := func(turns int) (int, string) {
		c := must(pipeline.Example()).Conversations[0]
		c.Turns = slices.Repeat(c.Turns[:40], turns/40)
		analyzer := must(pipeline.NewAnalyzer(t.Context(), devicetest.CPU(t), must(pipeline.Reasons()), pipeline.AnalyzeOptions{}))
		defer analyzer.Close()
		var svg strings.Builder
		if err := Write(&svg, "svg", must(analyzer.Analyze(t.Context(), []transcript.Conversation{c}))[0], turns, ""); err != nil {
			t.Fatal(err)
		}
		return strings.Count(svg.String(), "<path"), textOf(t, strings.NewReader(svg.String()))
	}
	narrow, _ := shapes(mostColumns)
	if wide, text := shapes(10 * mostColumns); wide > 3*narrow || !strings.Contains(strings.Join(strings.Fields(text), " "), "the mean of 10 turns") {
		t.Errorf("%d shapes became %d, under %q", narrow, wide, text)
	}
}
