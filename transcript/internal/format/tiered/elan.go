package tiered

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/charset"
	"github.com/mechtrace/mechtrace/internal/files/ours"
	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/files/xmlscan"
	"github.com/mechtrace/mechtrace/transcript/internal/clock"
	"github.com/mechtrace/mechtrace/transcript/internal/coding"
	"github.com/mechtrace/mechtrace/transcript/internal/format/input"
)

// An elan is an ELAN document: tiers of annotations, each tied to two time slots or to another annotation.
type elan struct {
	slots       map[string]slot
	latest      float64
	tiers       []*tier
	types       map[*tier]string
	coded       map[string]bool // linguistic types with a controlled vocabulary
	annotations map[string]*annotation
	ties        map[*annotation]tie
	export      *elanExport // if mechtrace wrote it
}

type slot struct {
	clock.Time
	order float64 // its time, or that of the slot before it if it has none
}

type tie struct{ from, to, parent string }

func ReadELAN(in *input.Collector, text *charset.Text) error {
	in.Unit = "annotation"
	e := &elan{slots: map[string]slot{}, types: map[*tier]string{}, coded: map[string]bool{}, annotations: map[string]*annotation{}, ties: map[*annotation]tie{}}
	s := xmlscan.New(text.Reader())
	for s.Next() {
		if s.Kind == xmlscan.Start {
			e.start(s)
		}
	}
	if err := cmp.Or(s.Err(), e.resolve()); err != nil {
		return err
	}
	if e.export != nil {
		return readExport(in, e)
	}
	return readTiers(in, e.tiers, nil)
}

func (e *elan) start(s *xmlscan.Scanner) {
	attr := s.Attr
	var current *tier
	if len(e.tiers) > 0 {
		current = e.tiers[len(e.tiers)-1]
	}
	switch name := s.Name(); {
	case name == "ANNOTATION_DOCUMENT" && attr("AUTHOR") == ours.Author:
		e.export = &elanExport{attributes: map[string]string{}, given: map[[2]int64][2]int64{}}
	case name == "PROPERTY" && e.export != nil:
		property := attr("NAME")
		e.export.readProperty(property, string(s.AppendContent(nil, table.MaxCell)))
	case name == "TIME_SLOT":
		var t clock.Time
		if ms, err := strconv.ParseUint(attr("TIME_VALUE"), 10, 48); err == nil {
			t = clock.Time{Seconds: float64(ms) / 1000, Kind: clock.Exact}
			e.latest = t.Seconds
		}
		e.slots[attr("TIME_SLOT_ID")] = slot{t, e.latest}
	case name == "TIER":
		t := newTier(attr("TIER_ID"))
		t.speaker, t.parent = cmp.Or(table.Trim(attr("PARTICIPANT")), t.speaker), attr("PARENT_REF")
		if e.export != nil {
			t.coder = coding.CoderName(attr("ANNOTATOR"))
		}
		e.tiers, e.types[t] = append(e.tiers, t), attr("LINGUISTIC_TYPE_REF")
	case name == "LINGUISTIC_TYPE":
		e.coded[attr("LINGUISTIC_TYPE_ID")] = attr("CONTROLLED_VOCABULARY_REF") != ""
	case current == nil:
	case name == "ALIGNABLE_ANNOTATION" || name == "REF_ANNOTATION":
		a := new(annotation)
		e.ties[a] = tie{attr("TIME_SLOT_REF1"), attr("TIME_SLOT_REF2"), attr("ANNOTATION_REF")}
		e.annotations[attr("ANNOTATION_ID")], current.annotations = a, append(current.annotations, a)
	case name == "ANNOTATION_VALUE" && len(current.annotations) > 0:
		current.annotations[len(current.annotations)-1].text = string(s.AppendContent(nil, table.MaxCell))
	}
}

// resolve follows each annotation's references to its times.
func (e *elan) resolve() error {
	for _, t := range e.tiers {
		t.describes = e.coded[e.types[t]]
		for i, a := range t.annotations {
			for range 16 { // a damaged file may have a loop
				if id := e.ties[a.root()].parent; id != "" && e.annotations[id] != nil {
					a.refers = e.annotations[id]
				}
			}
			ends := e.ties[a.root()]
			from, ok := e.slots[ends.from]
			if !ok {
				return fmt.Errorf("tier %q, annotation %d: its time slot is missing; open the file in ELAN and save it again", t.id, i+1)
			}
			a.start, a.end, a.order = from.Time, e.slots[ends.to].Time, from.order
		}
	}
	return nil
}

// IsELAN recognises an ELAN document by how it starts.
func IsELAN(head string) bool {
	return XMLStart.MatchString(head) && strings.Contains(head, "<ANNOTATION_DOCUMENT")
}
