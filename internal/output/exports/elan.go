package exports

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/ours"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// An elan is one conversation as an ELAN document.
type elan struct {
	*pipeline.Result
	info        Info
	placed      []interval // by turn
	talk        []*tier    // by speaker
	tiers       []*tier
	byKey       map[tierKey]*tier
	ids         map[string]bool
	slots       []int64 // their times, in order of making
	annotations int
}

type tierKey struct {
	name, kind, annotator string // kind is the linguistic type
	parent                *tier
}

type tier struct {
	tierKey
	id, participant string
	markup
}

// WriteELAN writes a conversation as an .eaf file, from which package transcript reads the same turns, roles and labels.
// ELAN needs a time for everything, so it returns how many turns' starts it had to estimate.
func WriteELAN(w io.Writer, info Info, r *pipeline.Result, excerpts []Excerpt) (estimated int, err error) {
	c := &r.Conversation
	if err := checkExcerpts(c, excerpts); err != nil {
		return 0, err
	}
	e := &elan{Result: r, info: info, placed: placeTurns(c.Turns), byKey: map[tierKey]*tier{}, ids: map[string]bool{}}
	for i, name := range c.Speakers {
		t := e.tier(tierKey{name: name, kind: ours.ELANTalk + string(c.Members[i].Role)})
		t.participant, e.talk = name, append(e.talk, t)
	}
	for t, turn := range c.Turns {
		talk := e.talk[turn.Speaker]
		id := e.align(talk, e.placed[t], said(turn))
		e.addCodes(t, talk, id)
		if given := milliseconds(turn.Start); given == unknownTime || max(given-e.placed[t].start, e.placed[t].start-given) > 100 {
			e.refer(e.tier(tierKey{"time", ours.ELANRemark, "", talk}), id, "estimated")
			estimated++
		}
	}
	e.addExcerpts(excerpts)
	_, err = w.Write(e.document())
	return estimated, err
}

func (e *elan) tier(key tierKey) *tier {
	if t := e.byKey[key]; t != nil {
		return t
	}
	t := &tier{tierKey: key, id: key.name}
	if key.parent != nil {
		t.id, t.participant = key.name+"@"+key.parent.participant, key.parent.participant
		if key.annotator != "" {
			t.id += " (" + key.annotator + ")"
		}
	}
	for id, n := t.id, 2; e.ids[t.id]; n++ {
		t.id = id + " " + strconv.Itoa(n)
	}
	e.ids[t.id], e.byKey[key], e.tiers = true, t, append(e.tiers, t)
	return t
}

func (e *elan) annotate(t *tier, element, value string, attributes ...string) (id string) {
	e.annotations++
	id = "a" + strconv.Itoa(e.annotations)
	t.open("ANNOTATION")
	t.open(element, append([]string{"ANNOTATION_ID", id}, attributes...)...)
	t.text("ANNOTATION_VALUE", value)
	t.close(element, "ANNOTATION")
	return id
}

func slotID(i int) string { return "ts" + strconv.Itoa(i+1) }

func (e *elan) align(t *tier, times interval, value string) (id string) {
	e.slots = append(e.slots, times.start, times.end)
	return e.annotate(t, "ALIGNABLE_ANNOTATION", value, "TIME_SLOT_REF1", slotID(len(e.slots)-2), "TIME_SLOT_REF2", slotID(len(e.slots)-1))
}

func (e *elan) refer(t *tier, parent string, values ...string) {
	previous := ""
	for _, value := range values {
		previous = e.annotate(t, "REF_ANNOTATION", value, "ANNOTATION_REF", parent, "PREVIOUS_ANNOTATION", previous)
	}
}

// tierName is the name by which reading finds a dimension.
func tierName(book *transcript.Codebook, dimension int) string {
	d := book.Dimensions[dimension]
	if book.Plain {
		return cmp.Or(d.Column, d.Name)
	}
	return d.Name
}

func (e *elan) addCodes(turn int, talk *tier, id string) {
	for _, a := range e.Conversation.Turns[turn].Annotations {
		name := tierName(e.info.Labels, a.Dimension)
		marked := transcript.NewPlainCodebook("", classesIn(e.info.Labels.Dimensions[a.Dimension], a.Codes)...)
		e.refer(e.tier(tierKey{name, ours.ELANCodes + name, a.Coder, talk}), id, marked.Names()...)
	}
	predicted := map[int][]string{}
	for _, code := range e.Codes {
		if code.Predicted[turn] {
			predicted[code.Dimension] = append(predicted[code.Dimension], code.Name)
		}
	}
	for _, dimension := range slices.Sorted(maps.Keys(predicted)) {
		e.refer(e.tier(tierKey{tierName(e.info.Model, dimension), ours.ELANRemark, modelName, talk}), id, predicted[dimension]...)
	}
}

// addExcerpts gives each kind a tier, and more where excerpts overlap.
func (e *elan) addExcerpts(excerpts []Excerpt) {
	busyUntil := map[*tier]int64{}
	for _, x := range slices.SortedStableFunc(slices.Values(excerpts), func(a, b Excerpt) int { return a.First - b.First }) {
		times := interval{e.placed[x.First].start, e.placed[x.Last].end}
		if x.Last+1 < len(e.placed) {
			times.end = min(times.end, e.placed[x.Last+1].start)
		}
		key := tierKey{name: x.Kind.plural(), kind: ours.ELANExcerpt, annotator: modelName}
		if x.Kind == Starred {
			key.annotator = x.Coder
		}
		for n := 2; busyUntil[e.tier(key)] > times.start; n++ {
			key.name = x.Kind.plural() + " " + strconv.Itoa(n)
		}
		busyUntil[e.tier(key)] = times.end
		e.align(e.tier(key), times, strings.TrimSuffix(cmp.Or(x.Title, x.turns())+": "+x.Note, ": "))
	}
}

func (e *elan) document() []byte {
	var m markup
	m.WriteString(xml.Header + "<!--" + ours.Untouched + "-->\n")
	// The schema requires a date. A fixed one keeps the file the same for the same results.
	m.open("ANNOTATION_DOCUMENT", "AUTHOR", ours.Author, "DATE", "2000-01-01T00:00:00Z", "FORMAT", "2.8", "VERSION", "2.8",
		"xmlns:xsi", "http://www.w3.org/2001/XMLSchema-instance", "xsi:noNamespaceSchemaLocation", "http://www.mpi.nl/tools/elan/EAFv2.8.xsd")
	e.writeHeader(&m)
	m.open("TIME_ORDER")
	order := make([]int, len(e.slots))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(e.slots[a], e.slots[b]) })
	for _, i := range order {
		m.empty("TIME_SLOT", "TIME_SLOT_ID", slotID(i), "TIME_VALUE", strconv.FormatInt(e.slots[i], 10))
	}
	m.close("TIME_ORDER")
	for _, t := range e.tiers {
		parent := ""
		if t.parent != nil {
			parent = t.parent.id
		}
		m.open("TIER", "TIER_ID", t.id, "LINGUISTIC_TYPE_REF", t.kind, "PARTICIPANT", t.participant, "ANNOTATOR", t.annotator, "PARENT_REF", parent)
		m.Write(t.Bytes())
		m.close("TIER")
	}
	e.writeTypes(&m)
	m.close("ANNOTATION_DOCUMENT")
	return m.Bytes()
}

func (e *elan) writeHeader(m *markup) {
	c := &e.Conversation
	m.open("HEADER", "TIME_UNITS", "milliseconds")
	m.text("PROPERTY", c.Name, "NAME", ours.ELANName)
	for _, name := range attributeNames(c) {
		m.text("PROPERTY", c.Attributes[name], "NAME", ours.ELANAttribute+name)
	}
	var moved []string
	for t, turn := range c.Turns {
		if placed, given := e.placed[t], givenTimes(turn); placed != given {
			moved = append(moved, fmt.Sprintf(ours.ELANPlacement, placed.start, placed.end, given.start, given.end))
		}
	}
	for some := range slices.Chunk(moved, 1000) {
		m.text("PROPERTY", strings.Join(some, " "), "NAME", ours.ELANPlaced)
	}
	m.text("PROPERTY", strconv.Itoa(e.annotations), "NAME", "lastUsedAnnotationId")
	m.close("HEADER")
}

// writeTypes gives each dimension a vocabulary, used or not, so that coding can go on in ELAN.
func (e *elan) writeTypes(m *markup) {
	const several, anyLanguage = "Symbolic_Subdivision", "und"
	for _, kind := range []string{ours.ELANTalk + string(transcript.Student), ours.ELANTalk + string(transcript.Teacher), ours.ELANTalk + string(transcript.Other), ours.ELANExcerpt} {
		m.empty("LINGUISTIC_TYPE", "LINGUISTIC_TYPE_ID", kind, "TIME_ALIGNABLE", "true")
	}
	m.empty("LINGUISTIC_TYPE", "LINGUISTIC_TYPE_ID", ours.ELANRemark, "TIME_ALIGNABLE", "false", "CONSTRAINTS", several)
	dimensions := e.info.Labels.Dimensions
	for i := range dimensions {
		name := tierName(e.info.Labels, i)
		m.empty("LINGUISTIC_TYPE", "LINGUISTIC_TYPE_ID", ours.ELANCodes+name, "TIME_ALIGNABLE", "false", "CONSTRAINTS", several, "CONTROLLED_VOCABULARY_REF", name)
	}
	m.empty("LANGUAGE", "LANG_ID", anyLanguage)
	m.empty("CONSTRAINT", "STEREOTYPE", several, "DESCRIPTION", "A turn may have several codes")
	for i, d := range dimensions {
		m.open("CONTROLLED_VOCABULARY", "CV_ID", tierName(e.info.Labels, i))
		for k, class := range d.Classes {
			m.open("CV_ENTRY_ML", "CVE_ID", fmt.Sprintf("cv%d_%d", i, k))
			m.text("CVE_VALUE", class.Name, "LANG_REF", anyLanguage, "DESCRIPTION", class.Description)
			m.close("CV_ENTRY_ML")
		}
		m.close("CONTROLLED_VOCABULARY")
	}
}
