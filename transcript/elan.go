package transcript

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/charset"
	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/files/xmlscan"
)

// notSpeech matches the names of tiers that describe the talk.
var notSpeech = regexp.MustCompile(`(?i)(^|[^\pL])(gestures?|gaze|comments?|notes?|codes?|coding|labels?|translations?|gloss|events?|actions?|phases?)($|[^\pL])`)

// An elan is an ELAN document: tiers of annotations, each tied to two time slots or to another annotation.
type elan struct {
	slots       map[string]slot
	latest      float64
	tiers       []*tier
	annotations map[string]*annotation
	coded       map[string]bool // linguistic types with a controlled vocabulary
	unmarked    map[int]uint64  // by dimension, the codes of an annotation that no label refers to
}

type slot struct {
	stamp
	order float64 // its time, or that of the slot before it if it has none
}

type tier struct {
	id, participant, parent, kind string
	annotations                   []*annotation
}

type annotation struct {
	from, to, parent, text string
	codes                  map[int]uint64 // by dimension
}

func (b *builder) readELAN(text *charset.Text) error {
	b.setFormat("eaf")
	b.unit = "annotation"
	e := &elan{slots: map[string]slot{}, annotations: map[string]*annotation{}, coded: map[string]bool{}, unmarked: map[int]uint64{}}
	s := xmlscan.New(text.Reader())
	for s.Next() {
		if s.Kind == xmlscan.Start {
			e.start(s)
		}
	}
	if s.Err() != nil {
		return s.Err()
	}
	e.tiers = slices.DeleteFunc(e.tiers, func(t *tier) bool { return len(t.annotations) == 0 })
	speech, err := b.speechTiers(e)
	if err == nil {
		err = b.labelFromTiers(e)
	}
	if err != nil {
		return err
	}
	return b.addAnnotations(e, speech)
}

func (e *elan) start(s *xmlscan.Scanner) {
	attr := s.Attr
	var current *tier
	if len(e.tiers) > 0 {
		current = e.tiers[len(e.tiers)-1]
	}
	switch name := s.Name(); {
	case name == "TIME_SLOT":
		var t stamp
		if ms, err := strconv.ParseUint(attr("TIME_VALUE"), 10, 48); err == nil {
			t = stamp{float64(ms) / 1000, exact}
			e.latest = t.seconds
		}
		e.slots[attr("TIME_SLOT_ID")] = slot{t, e.latest}
	case name == "TIER":
		e.tiers = append(e.tiers, &tier{id: attr("TIER_ID"), participant: attr("PARTICIPANT"), parent: attr("PARENT_REF"), kind: attr("LINGUISTIC_TYPE_REF")})
	case name == "LINGUISTIC_TYPE":
		e.coded[attr("LINGUISTIC_TYPE_ID")] = attr("CONTROLLED_VOCABULARY_REF") != ""
	case current == nil:
	case name == "ALIGNABLE_ANNOTATION" || name == "REF_ANNOTATION":
		a := &annotation{from: attr("TIME_SLOT_REF1"), to: attr("TIME_SLOT_REF2"), parent: attr("ANNOTATION_REF"), codes: map[int]uint64{}}
		e.annotations[attr("ANNOTATION_ID")], current.annotations = a, append(current.annotations, a)
	case name == "ANNOTATION_VALUE" && len(current.annotations) > 0:
		current.annotations[len(current.annotations)-1].text = string(s.AppendContent(nil, table.MaxCell))
	}
}

// job is the "tx" of a tier named "tx@Zoë".
func (t *tier) job() string {
	job, _, _ := strings.Cut(t.id, "@")
	return job
}

func (t *tier) speaker() string {
	return cmp.Or(table.Trim(t.participant), t.id[strings.LastIndexByte(t.id, '@')+1:])
}

func (t *tier) isNamed(name string) bool {
	return name != "" && (strings.EqualFold(t.id, name) || strings.EqualFold(t.job(), name))
}

// speechTiers takes the tiers of Options.Tiers, or else the independent ones that do not look like coding.
func (b *builder) speechTiers(e *elan) (speech []*tier, err error) {
	var all, read, others []string
	bySpeaker := map[string]string{}
	for _, t := range e.tiers {
		all = append(all, t.id)
		// In the layout that linguists use, a "ref" tier only numbers the utterances of its "tx".
		holdsText := t.parent == "" && t.job() != "ref" || t.job() == "tx" && strings.HasPrefix(t.parent, "ref")
		switch key := nameKey(cleanName(t.speaker())); {
		case len(b.opt.Tiers) > 0:
			if !slices.ContainsFunc(b.opt.Tiers, t.isNamed) {
				continue
			}
		case !holdsText:
			continue
		case e.coded[t.kind] || notSpeech.MatchString(t.id):
			others = append(others, t.id)
			continue
		case bySpeaker[key] != "":
			return nil, fmt.Errorf("tiers %s belong to one participant, and either could be speech; list the speech tiers with Options.Tiers",
				table.Quote(bySpeaker[key], t.id))
		default:
			bySpeaker[key] = t.id
		}
		speech, read = append(speech, t), append(read, t.id)
	}
	switch {
	case len(all) == 0:
		return nil, errors.New("it has no annotations; transcribe it, or leave the file out")
	case len(speech) == 0:
		return nil, fmt.Errorf("none of its tiers was taken for speech; Options.Tiers takes any of %s", table.Quote(all...))
	case len(others) > 0:
		b.findings.add(otherTiers, len(others), at(b.private(table.Quote(others[0]))))
	}
	b.note("tiers: %s", b.private(table.Quote(read...)))
	return speech, nil
}

// labelFromTiers reads the dependent tiers that are named as a label column would be.
func (b *builder) labelFromTiers(e *elan) error {
	if b.opt.Codebook == nil || b.opt.LabelColumn == NoColumn {
		return nil
	}
	dimensions := len(b.opt.Codebook.Dimensions)
	for number, d := range b.opt.Codebook.AllDimensions() {
		labels, name := newLabeller(d.Classes), cmp.Or(b.opt.LabelColumn, d.Column)
		for _, t := range e.tiers {
			if t.isNamed(name) || dimensions > 0 && t.isNamed(d.Name) || name == "" && dimensions < 2 && labelHeaders.rank(t.job()) != absent {
				if err := e.label(t, number, labels); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (e *elan) label(t *tier, dimension int, labels *labeller) error {
	for i, a := range t.annotations {
		if a.parent == "" {
			continue
		}
		codes, err := labels.codes(table.Trim(a.text))
		if err != nil {
			return fmt.Errorf("tier %q, annotation %d: %w", t.id, i+1, err)
		}
		e.root(a).codes[dimension] |= codes
		e.unmarked[dimension] = labels.blank
	}
	return nil
}

// root follows references to the annotation that has the times.
func (e *elan) root(a *annotation) *annotation {
	for range 16 { // a damaged file may have a loop
		if parent := e.annotations[a.parent]; a.parent != "" && parent != nil {
			a = parent
		}
	}
	return a
}

func (b *builder) addAnnotations(e *elan, speech []*tier) error {
	type timed struct {
		row
		order float64
	}
	var rows []timed
	dimensions := slices.Sorted(maps.Keys(e.unmarked))
	for _, t := range speech {
		for i, a := range t.annotations {
			root := e.root(a)
			from, ok := e.slots[root.from]
			if !ok {
				return fmt.Errorf("tier %q, annotation %d: its time slot is missing; open the file in ELAN and save it again", t.id, i+1)
			}
			r := row{speaker: t.speaker(), text: a.text, start: from.stamp, end: e.slots[root.to].stamp}
			for _, dimension := range dimensions {
				b.mark(&r, dimension, root.codes[dimension], e.unmarked[dimension])
			}
			rows = append(rows, timed{r, from.order})
		}
	}
	slices.SortStableFunc(rows, func(a, b timed) int { return cmp.Compare(a.order, b.order) })
	for i := range rows {
		rows[i].number = i + 1
		if err := b.addAt(&rows[i].row); err != nil {
			return err
		}
	}
	return nil
}
