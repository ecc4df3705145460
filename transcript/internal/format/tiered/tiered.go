// Package tiered reads the formats that keep speech and labels on tiers: ELAN, Praat and CHAT.
package tiered

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/transcript/internal/clock"
	"github.com/mechtrace/mechtrace/transcript/internal/coding"
	"github.com/mechtrace/mechtrace/transcript/internal/concern"
	"github.com/mechtrace/mechtrace/transcript/internal/format/input"
	"github.com/mechtrace/mechtrace/transcript/internal/format/prefix"
	"github.com/mechtrace/mechtrace/transcript/internal/headers"
	"github.com/mechtrace/mechtrace/transcript/internal/roles"
	"github.com/mechtrace/mechtrace/transcript/internal/rows"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

// notSpeech matches the names of tiers that describe the talk.
var notSpeech = regexp.MustCompile(`(?i)(^|[^\pL])(gestures?|gaze|comments?|notes?|codes?|coding|labels?|translations?|gloss|events?|actions?|phases?|noises?|pauses)($|[^\pL])`)

// A tier is a track of annotations along a recording, as ELAN and Praat have them.
type tier struct {
	id, job, speaker string     // "tx@Zoë", "tx", "Zoë"
	parent           string     // the id of the tier that it depends on
	describes        bool       // the format shows that it is not speech
	role             roles.Role // of its speaker, if the format shows that it is speech
	coder            string
	annotations      []*annotation
}

type annotation struct {
	text         string
	start, end   clock.Time
	order        float64     // its start, or the latest time before that if it has none
	refers       *annotation // the one whose times it shares
	number, last int         // lines, if the format has any
	codes        []coding.Annotation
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

// readTiers makes rows of the speech tiers. export is nil unless mechtrace wrote the file.
func readTiers(in *input.Collector, tiers []*tier, export *elanExport) error {
	if tiers = slices.DeleteFunc(tiers, func(t *tier) bool { return len(t.annotations) == 0 }); len(tiers) == 0 {
		return errors.New("it has no annotations; transcribe it, or leave the file out")
	}
	labels := findTierLabels(in)
	speech, speakers, err := speechTiers(in, tiers, labels)
	if err != nil {
		return err
	}
	for _, t := range speech {
		slices.SortStableFunc(t.annotations, func(a, b *annotation) int { return cmp.Compare(a.root().order, b.root().order) })
	}
	if len(speech) == 1 && speakers == nil && export == nil {
		splitByNames(in, speech[0])
	}
	for _, t := range speakers {
		for _, a := range t.annotations {
			for _, said := range during(a, speech) {
				said.speaker = a.text
			}
		}
	}
	used, labels, err := labelFromTiers(in, tiers, speech, labels)
	if err != nil {
		return err
	}
	for _, t := range tiers {
		if !used[t] && !slices.Contains(speech, t) && !slices.Contains(speakers, t) && t.job != "ref" {
			in.Findings.Add(concern.OtherTiers, 1, concern.At(in.Quote(t.id)))
		}
	}
	return addAnnotations(in, speech, labels, export)
}

// speechTiers takes the tiers of Options.Tiers, or else the independent ones that do not look like coding. It also
// returns those whose annotations say who speaks.
func speechTiers(in *input.Collector, tiers []*tier, labels []tierLabels) (speech, speakers []*tier, err error) {
	var all, read []string
	bySpeaker := map[string]string{}
	hasText := slices.ContainsFunc(tiers, func(t *tier) bool { return t.speaker == "" })
	for _, t := range tiers {
		all = append(all, t.id)
		// In the layout that linguists use, a "ref" tier only numbers the utterances of its "tx".
		holdsText := t.parent == "" && t.job != "ref" || t.job == "tx" && strings.HasPrefix(t.parent, "ref")
		switch key := wording.NameKey(wording.CleanName(t.speaker)); {
		case hasText && headers.Speaker.Rank(t.id) == 0:
			speakers = append(speakers, t)
			continue
		case len(in.Opt.Tiers) > 0:
			if !slices.ContainsFunc(in.Opt.Tiers, t.isNamed) {
				continue
			}
		case t.role == "" && (!holdsText || t.describes || notSpeech.MatchString(t.id) || slices.ContainsFunc(labels, func(l tierLabels) bool { return l.isIn(t.id, t.job) })):
			continue
		case bySpeaker[key] != "":
			return nil, nil, setting.Errorf("tiers %s belong to one participant, and either could be speech; list the speech tiers with %v",
				table.Quote(bySpeaker[key], t.id), setting.Tiers)
		default:
			bySpeaker[key] = t.id
		}
		speech, read = append(speech, t), append(read, t.id)
	}
	if len(speech) == 0 {
		return nil, nil, setting.Errorf("none of its tiers was taken for speech; %v takes any of %s", setting.Tiers, table.Quote(all...))
	}
	in.Note("tiers: %s", in.Quote(read...))
	return speech, speakers, nil
}

// during returns the speech that a stretch of time is about: that with the same bounds, or else each annotation that
// shares over half of its own time or of the stretch's.
func during(a *annotation, speech []*tier) (found []*annotation) {
	from, to := a.order, max(a.order, a.end.Seconds)
	for _, t := range speech {
		i, _ := slices.BinarySearchFunc(t.annotations, from, func(said *annotation, from float64) int { return cmp.Compare(said.root().order, from) })
		for i = max(i-1, 0); i < len(t.annotations) && t.annotations[i].root().order <= to; i++ {
			said := t.annotations[i].root()
			end := max(said.order, said.end.Seconds)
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

func addAnnotations(in *input.Collector, speech []*tier, labels []tierLabels, export *elanExport) error {
	type timed struct {
		rows.Row
		order float64
	}
	var all []timed
	for _, t := range speech {
		for _, a := range t.annotations {
			root := a.root()
			r := rows.Row{First: a.number, Last: a.last, Speaker: cmp.Or(root.speaker, t.speaker), Text: a.text, Role: t.role, Start: root.start, End: root.end}
			for _, l := range labels {
				markFromTiers(in, &r, root.codes, l)
			}
			if export != nil {
				export.restore(&r)
			}
			all = append(all, timed{r, root.order})
		}
	}
	slices.SortStableFunc(all, func(a, b timed) int { return cmp.Compare(a.order, b.order) })
	for i := range all {
		all[i].First = cmp.Or(all[i].First, i+1)
		if err := in.Add(&all[i].Row); err != nil {
			return err
		}
	}
	return nil
}

// splitByNames gives each annotation of a lone tier the speaker that it begins with, if the tier is written as "Name: text".
func splitByNames(in *input.Collector, t *tier) {
	names := prefix.NewCensus(in.Opt.Listed)
	for _, a := range t.annotations {
		name, _ := prefix.Cut(a.text)
		names.Count(name, false)
	}
	if names.Likely*2 <= len(t.annotations) || len(names.ByKey) < 2 {
		return
	}
	speaker := wording.UnknownSpeaker
	for _, a := range t.annotations {
		name, text := prefix.Cut(a.text)
		if isName, _ := names.Judge(name, true); isName {
			speaker, a.text = name, text
		}
		a.root().speaker = speaker
	}
}
