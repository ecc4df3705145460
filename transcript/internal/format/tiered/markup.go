package tiered

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/charset"
	"github.com/mechtrace/mechtrace/internal/files/xmlscan"
	"github.com/mechtrace/mechtrace/transcript/internal/clock"
	"github.com/mechtrace/mechtrace/transcript/internal/format/input"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

// XMLStart matches the start of any XML document.
var XMLStart = regexp.MustCompile(`(?i)^(<(\?xml|!doctype|!--)|<[\w:-]+(\s+[\w:-]+="|>\s*<))`)

// What EXMARaLDA, FOLKER, Transcriber and TEI call things.
var (
	idAttrs      = []string{"id", "timepoint-id", "speaker-id"}
	speakerAttrs = []string{"speaker", "who", "speaker-reference"}
	startAttrs   = []string{"start", "startTime", "start-reference", "begin"}
	endAttrs     = []string{"end", "endTime", "end-reference"}
	timeAttrs    = []string{"time", "absolute-time", "absolute", "interval"}
	pointNames   = wording.Set("tli timepoint when")
	remarkNames  = wording.Set("spanGrp note desc incident vocal kinesic")
)

// A markup is an XML transcript: elements that name a speaker, and refer to a list of speakers and one of times, or give their own.
type markup struct {
	names  map[string]string
	points map[string]slot
	latest float64
	tiers  []*tier // the first has all that is on no tier
}

// ReadXML reads any XML whose elements of talk name their speaker.
func ReadXML(in *input.Collector, text *charset.Text) error {
	in.Unit = "annotation"
	root, err := xmlscan.New(text.Reader()).Tree()
	if err != nil {
		return input.NotTranscript{Err: err}
	}
	m := &markup{names: map[string]string{}, points: map[string]slot{}, tiers: []*tier{{id: "speech"}}}
	for n := range root.All() {
		if id := n.Attr(idAttrs...); pointNames[n.Name] {
			point := m.slot(n.Attr(timeAttrs...))
			m.latest += 1e-6 // which keeps the points that have no time in their order
			m.points[id] = point
		} else if strings.EqualFold(n.Name, "speaker") || n.Name == "person" {
			m.names[id] = cmp.Or(wording.CleanName(n.First("abbreviation").Content()), n.Attr("name", "n"), wording.CleanName(n.First("persName").Content()))
		}
	}
	m.latest = 0
	if m.read(root, m.tiers[0], ""); len(m.tiers) == 1 && m.tiers[0].annotations == nil {
		return input.NotTranscript{Err: errors.New("it is XML, but none of its elements has a speaker and a text; save it as .csv, .xlsx or .docx")}
	}
	return readTiers(in, m.tiers, nil)
}

// slot reads a time, or a reference to one.
func (m *markup) slot(value string) slot {
	if point, ok := m.points[strings.TrimPrefix(value, "#")]; ok && value != "" {
		m.latest = point.order
		return point
	}
	t, _, _ := clock.Parse(value, "")
	if t.Kind == clock.Grouped {
		t.Kind = clock.Exact
	}
	if t.Kind != clock.None {
		m.latest = t.Seconds
	}
	return slot{t, m.latest}
}

func (m *markup) name(id string) string {
	id = strings.TrimPrefix(id, "#")
	return cmp.Or(m.names[id], id)
}

func (m *markup) read(n *xmlscan.Node, t *tier, speaker string) {
	speaker = cmp.Or(n.Attr(speakerAttrs...), speaker)
	hasParts := slices.ContainsFunc(n.Children, func(c *xmlscan.Node) bool { return c.Attr(startAttrs...) != "" && c.Children != nil })
	switch {
	case remarkNames[n.Name]:
		return
	case n.Name == "tier":
		t = newTier(strings.TrimSuffix(cmp.Or(n.Attr("category"), n.Attr("id"))+"@"+m.name(speaker), "@"))
		t.describes, m.tiers = cmp.Or(n.Attr("type"), "t") != "t", append(m.tiers, t)
	case !hasParts && n.Name != "" && (speaker != "" || t != m.tiers[0] || n.Name == "Turn"):
		m.say(n, t, speaker)
		return
	}
	for _, child := range n.Children {
		m.read(child, t, speaker)
	}
}

// say adds an element's text. Transcriber cuts a turn with Sync at each time, and with Who where several speak at once.
func (m *markup) say(n *xmlscan.Node, t *tier, speakers string) {
	from := m.slot(n.Attr(startAttrs...))
	a := annotation{start: from.Time, order: from.order, speaker: m.name(speakers)}
	flush := func(end clock.Time) {
		if said := a; strings.TrimSpace(a.text) != "" {
			said.text, said.end = strings.Join(strings.Fields(a.text), " "), end
			t.annotations = append(t.annotations, &said)
		}
		a.text = ""
	}
	for part := range n.All() {
		switch number, _ := strconv.Atoi(part.Attr("nb")); {
		case part.Name == "Sync":
			from = m.slot(part.Attr("time"))
			flush(from.Time)
			a.start, a.order = from.Time, from.order
		case part.Name == "Who" && number > 0 && number <= len(strings.Fields(speakers)):
			flush(clock.Time{})
			a.speaker = m.name(strings.Fields(speakers)[number-1])
		case part.Name == "w":
			a.text += " "
		case !remarkNames[part.Parent.Name] && part.Parent.Name != "span":
			a.text += part.Text
		}
	}
	flush(m.slot(n.Attr(endAttrs...)).Time)
	m.latest = from.order
}
