package transcript

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/table"
)

// notSpeech matches the names of tiers that describe the talk.
var notSpeech = regexp.MustCompile(`(?i)(^|[^\pL])(gestures?|gaze|comments?|notes?|codes?|coding|labels?|translations?|gloss|events?|actions?|phases?|noises?|pauses)($|[^\pL])`)

// A tier is a track of annotations along a recording, as ELAN and Praat have them.
type tier struct {
	id, job, speaker string // "tx@Zoë", "tx", "Zoë"
	parent           string // the id of the tier that it depends on
	describes        bool   // the format shows that it is not speech
	role             Role   // of its speaker, if the format shows that it is speech
	coder            string
	annotations      []*annotation
}

type annotation struct {
	text         string
	start, end   stamp
	order        float64     // its start, or the latest time before that if it has none
	refers       *annotation // the one whose times it shares
	number, last int         // lines, if the format has any
	codes        []Annotation
	speaker      string // if another tier gives it
}

func newTier(id string) *tier {
	job, _, _ := strings.Cut(id, "@")
	return &tier{id: id, job: job, speaker: id[strings.LastIndexByte(id, '@')+1:]}
}

func (t *tier) isNamed(name string) bool {
	return name != "" && (strings.EqualFold(t.id, name) || strings.EqualFold(t.job, name))
}

// root is the annotation that has the times.
func (a *annotation) root() *annotation { return cmp.Or(a.refers, a) }

func (b *builder) readTiers(tiers []*tier) error {
	if tiers = slices.DeleteFunc(tiers, func(t *tier) bool { return len(t.annotations) == 0 }); len(tiers) == 0 {
		return errors.New("it has no annotations; transcribe it, or leave the file out")
	}
	labels := b.tierLabels()
	speech, speakers, err := b.speechTiers(tiers, labels)
	if err != nil {
		return err
	}
	for _, t := range speech {
		slices.SortStableFunc(t.annotations, func(a, b *annotation) int { return cmp.Compare(a.root().order, b.root().order) })
	}
	if len(speech) == 1 && speakers == nil && b.exported == nil {
		b.splitByNames(speech[0])
	}
	for _, t := range speakers {
		for _, a := range t.annotations {
			for _, said := range during(a, speech) {
				said.speaker = a.text
			}
		}
	}
	used, labels, err := b.labelFromTiers(tiers, speech, labels)
	if err != nil {
		return err
	}
	for _, t := range tiers {
		if !used[t] && !slices.Contains(speech, t) && !slices.Contains(speakers, t) && t.job != "ref" {
			b.findings.add(otherTiers, 1, at(b.private(table.Quote(t.id))))
		}
	}
	return b.addAnnotations(speech, labels)
}

// speechTiers takes the tiers of Options.Tiers, or else the independent ones that do not look like coding. It also
// returns those whose annotations say who speaks.
func (b *builder) speechTiers(tiers []*tier, labels []tierLabels) (speech, speakers []*tier, err error) {
	var all, read []string
	bySpeaker := map[string]string{}
	hasText := slices.ContainsFunc(tiers, func(t *tier) bool { return t.speaker == "" })
	for _, t := range tiers {
		all = append(all, t.id)
		// In the layout that linguists use, a "ref" tier only numbers the utterances of its "tx".
		holdsText := t.parent == "" && t.job != "ref" || t.job == "tx" && strings.HasPrefix(t.parent, "ref")
		switch key := nameKey(cleanName(t.speaker)); {
		case hasText && speakerHeaders.rank(t.id) == 0:
			speakers = append(speakers, t)
			continue
		case len(b.opt.Tiers) > 0:
			if !slices.ContainsFunc(b.opt.Tiers, t.isNamed) {
				continue
			}
		case t.role == "" && (!holdsText || t.describes || notSpeech.MatchString(t.id) || slices.ContainsFunc(labels, func(l tierLabels) bool { return l.isIn(t.id, t.job) })):
			continue
		case bySpeaker[key] != "":
			return nil, nil, fmt.Errorf("tiers %s belong to one participant, and either could be speech; list the speech tiers with Options.Tiers",
				table.Quote(bySpeaker[key], t.id))
		default:
			bySpeaker[key] = t.id
		}
		speech, read = append(speech, t), append(read, t.id)
	}
	if len(speech) == 0 {
		return nil, nil, fmt.Errorf("none of its tiers was taken for speech; Options.Tiers takes any of %s", table.Quote(all...))
	}
	b.note("tiers: %s", b.private(table.Quote(read...)))
	return speech, speakers, nil
}

// during returns the speech that a stretch of time is about: that with the same bounds, or else each annotation that
// shares over half of its own time or of the stretch's.
func during(a *annotation, speech []*tier) (found []*annotation) {
	from, to := a.order, max(a.order, a.end.seconds)
	for _, t := range speech {
		i, _ := slices.BinarySearchFunc(t.annotations, from, func(said *annotation, from float64) int { return cmp.Compare(said.root().order, from) })
		for i = max(i-1, 0); i < len(t.annotations) && t.annotations[i].root().order <= to; i++ {
			said := t.annotations[i].root()
			end := max(said.order, said.end.seconds)
			if said.order == from && end == to {
				return []*annotation{said}
			}
			if shared := min(to, end) - max(from, said.order); shared*2 > min(to-from, end-said.order) || from == to && said.order <= from && from < end {
				found = append(found, said)
			}
		}
	}
	return found
}

func (b *builder) addAnnotations(speech []*tier, labels []tierLabels) error {
	type timed struct {
		row
		order float64
	}
	var rows []timed
	for _, t := range speech {
		for _, a := range t.annotations {
			root := a.root()
			r := row{number: a.number, last: a.last, speaker: cmp.Or(root.speaker, t.speaker), text: a.text, role: t.role, start: root.start, end: root.end}
			for _, l := range labels {
				b.markFromTiers(&r, root.codes, l)
			}
			if b.exported != nil {
				b.exported.restore(&r)
			}
			rows = append(rows, timed{r, root.order})
		}
	}
	slices.SortStableFunc(rows, func(a, b timed) int { return cmp.Compare(a.order, b.order) })
	for i := range rows {
		rows[i].number = cmp.Or(rows[i].number, i+1)
		if err := b.addAt(&rows[i].row); err != nil {
			return err
		}
	}
	return nil
}
