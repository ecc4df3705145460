package qda

import (
	"cmp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/ours"
	"github.com/mechtrace/mechtrace/internal/files/xmlscan"
	"github.com/mechtrace/mechtrace/transcript/internal/clock"
	"github.com/mechtrace/mechtrace/transcript/internal/coding"
	"github.com/mechtrace/mechtrace/transcript/internal/concern"
	"github.com/mechtrace/mechtrace/transcript/internal/rows"
)

// A class is what a project's code is in the codebook. Its codes are 0 if it is nothing.
type class struct {
	dimension int
	codes     uint64
}

// classOf finds a code by its name, or else by that of a code above it. Where several dimensions have such a class,
// the code must be under its dimension's name, or have that after its own: "None (move)".
func (p *project) classOf(code *xmlscan.Node) class {
	if known, ok := p.classes[code]; ok {
		return known
	}
	var path []string
	for n := code; n.Name == "Code"; n = n.Parent {
		path = append(path, n.Attr("name"))
	}
	var found, placed []class
	isOurs := p.own && path != nil && (strings.HasSuffix(path[len(path)-1], ours.ModelCodes) || path[len(path)-1] == ours.ExcerptCodes)
	for i := 0; i < len(path) && found == nil && !isOurs; i++ {
		for number, d := range p.Opt.Labels.Dimensions {
			name, qualified := strings.CutSuffix(path[i], " ("+d.Name+")")
			under := qualified || slices.ContainsFunc(path[i+1:], func(above string) bool {
				return strings.EqualFold(above, d.Name) || strings.EqualFold(above, cmp.Or(p.Opt.LabelColumn, d.Column))
			})
			labeller := coding.NewLabeller(d.Classes)
			codes, _ := labeller.Codes(name)
			if anyOther, _ := labeller.Codes("\x00"); codes != 0 && under {
				placed, found = append(placed, class{number, codes}), append(found, class{number, codes})
			} else if codes != 0 && (codes != anyOther || strings.EqualFold(name, d.Classes[coding.LabelOf(codes)].Name)) {
				found = append(found, class{number, codes})
			}
		}
	}
	if placed != nil {
		found = placed
	}
	if p.classes[code] = (class{}); len(found) == 1 {
		p.classes[code] = found[0]
	} else if !isOurs && path != nil {
		p.Findings.Add(concern.OtherCodes, 1, concern.At(p.Quote(path[0])))
	}
	return p.classes[code]
}

func number(n *xmlscan.Node, attr string) int {
	value, _ := strconv.Atoi(n.Attr(attr))
	return value
}

// label gives each coding to the rows with which it shares over half of its own length or of theirs.
func (p *project) label(source *xmlscan.Node, said []rows.Row, characters []span) {
	for point := range source.All("SyncPoint") {
		i := sort.Search(len(said), func(i int) bool { return characters[i].end > number(point, "position") })
		if i < len(said) && said[i].Start.Kind == clock.None && point.Attr("timeStamp") != "" {
			said[i].Start = clock.At(float64(number(point, "timeStamp")) / 1000)
		}
	}
	var coded []coding.Annotation // each coder and dimension of this source
	for c := range cmp.Or(recording(source), source).All("Coding") {
		coder := p.find(cmp.Or(c.Attr("creatingUser"), c.Parent.Attr("creatingUser"))).Attr("name")
		if p.Opt.Labels.Dimensions == nil || coder == ours.ModelCoder || c.Parent.Name == "TranscriptSelection" && c.Parent.Parent != source {
			continue
		}
		class := p.classOf(p.find(c.First("CodeRef").Attr("targetGUID")))
		if class.codes == 0 {
			continue
		}
		a := coding.Annotation{Coder: coding.CoderName(strings.TrimSuffix(strings.TrimPrefix(coder, ours.UnnamedCoder), ours.HumanCoder)), Dimension: class.dimension, Codes: class.codes}
		about := p.selected(c.Parent, said, characters)
		if about == nil {
			p.Findings.Add(concern.StrayLabel, 1, concern.At("source "+p.Quote(nameOf(source))))
		}
		for _, i := range about {
			said[i].Annotations = coding.JoinAnnotations(said[i].Annotations, []coding.Annotation{a})
		}
		coded = coding.JoinAnnotations(coded, []coding.Annotation{a})
	}
	// What a coder passed over is an empty cell of theirs. An export has coded even "none of these".
	for _, by := range coded {
		blank := coding.NewLabeller(p.Opt.Labels.Dimensions[by.Dimension].Classes).Blank
		for i := 0; i < len(said) && !p.own; i++ {
			r := &said[i]
			if filled := r.Filled(); !slices.ContainsFunc(r.Annotations, func(a coding.Annotation) bool { return a.Coder == by.Coder && a.Dimension == by.Dimension }) {
				p.Mark(r, coding.Annotation{Coder: by.Coder, Dimension: by.Dimension}, blank)
				r.Blank &^= filled
			}
		}
	}
}

// selected returns the rows that a selection of text or of the recording is about.
func (p *project) selected(selection *xmlscan.Node, said []rows.Row, spans []span) (about []int) {
	s, first := span{number(selection, "startPosition"), number(selection, "endPosition")}, 0
	if selection.Name == "TranscriptSelection" {
		s = span{number(p.find(selection.Attr("fromSyncPoint")), "position"), number(p.find(selection.Attr("toSyncPoint")), "position")}
	}
	if selection.Attr("begin") == "" {
		first = sort.Search(len(spans), func(i int) bool { return spans[i].end > s.start })
	} else {
		s, spans = span{number(selection, "begin"), number(selection, "end")}, make([]span, len(said))
		for i, r := range said {
			if end := cmp.Or(r.End, said[min(i+1, len(said)-1)].Start); r.Start.Kind != clock.None {
				spans[i] = span{int(r.Start.Seconds * 1000), max(int(end.Seconds*1000), int(r.Start.Seconds*1000)+1)}
			}
		}
	}
	for i := first; i < len(spans) && spans[i].start < s.end; i++ {
		if shared := min(s.end, spans[i].end) - max(s.start, spans[i].start); shared > 0 && shared*2 > min(s.end-s.start, spans[i].end-spans[i].start) {
			about = append(about, i)
		}
	}
	return about
}
