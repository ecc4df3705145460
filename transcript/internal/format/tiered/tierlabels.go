package tiered

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/transcript/internal/coding"
	"github.com/mechtrace/mechtrace/transcript/internal/concern"
	"github.com/mechtrace/mechtrace/transcript/internal/format/input"
	"github.com/mechtrace/mechtrace/transcript/internal/headers"
	"github.com/mechtrace/mechtrace/transcript/internal/rows"
)

// tierLabels finds and reads one dimension's labels in the tiers that are named as its column would be.
type tierLabels struct {
	*coding.Labeller
	dimension int
	names     []string
	guessed   bool // any of the usual headers will do
}

func findTierLabels(in *input.Collector) (all []tierLabels) {
	for number, d := range in.Opt.Labels.Dimensions {
		name := cmp.Or(in.Opt.LabelColumn, d.Column)
		l := tierLabels{coding.NewLabeller(d.Classes), number, []string{name}, name == "" && len(in.Opt.Labels.Dimensions) < 2}
		if in.Opt.Labels.Named {
			l.names = append(l.names, d.Name)
		}
		all = append(all, l)
	}
	return all
}

func (l tierLabels) isIn(id, job string) bool {
	return l.guessed && headers.Label.Has(job) ||
		slices.ContainsFunc(l.names, func(name string) bool {
			return name != "" && (strings.EqualFold(id, name) || strings.EqualFold(job, name))
		})
}

// labelFromTiers gives the speech its codes. It returns the tiers that held any, and the dimensions that they were of.
func labelFromTiers(in *input.Collector, tiers, speech []*tier, labels []tierLabels) (used map[*tier]bool, found []tierLabels, err error) {
	used = map[*tier]bool{}
	for _, l := range labels {
		isKnown := func(a *annotation) bool {
			codes, _ := l.Codes(table.Trim(a.text))
			return codes != 0
		}
		for _, t := range tiers {
			// A free tier that is merely called "codes" may well hold another scheme's.
			if t.role != "" || !l.isIn(t.id, t.job) || l.guessed && t.annotations[0].refers == nil && !slices.ContainsFunc(t.annotations, isKnown) {
				continue
			}
			if err := label(in, t, ownSpeech(t, speech), l); err != nil {
				return nil, nil, err
			}
			if used[t] = true; len(found) == 0 || found[len(found)-1].dimension != l.dimension {
				found = append(found, l)
			}
		}
	}
	return used, found, nil
}

// ownSpeech narrows the speech that a tier can be about to its parent, or else to its participant's.
func ownSpeech(t *tier, speech []*tier) []*tier {
	for _, isOther := range []func(*tier) bool{
		func(s *tier) bool { return t.parent == "" || s.id != t.parent && s.parent != t.parent },
		func(s *tier) bool { return !strings.EqualFold(s.speaker, t.speaker) },
	} {
		if own := slices.DeleteFunc(slices.Clone(speech), isOther); len(own) > 0 {
			return own
		}
	}
	return speech
}

func label(in *input.Collector, t *tier, speech []*tier, l tierLabels) error {
	for i, a := range t.annotations {
		codes, err := l.Codes(table.Trim(a.text))
		if err != nil {
			return fmt.Errorf("tier %q, annotation %d: %w", t.id, i+1, err)
		}
		about := []*annotation{a.refers}
		if a.refers == nil || !slices.ContainsFunc(speech, func(s *tier) bool { return s.id == t.parent }) {
			about = during(a.root(), speech) // so a word's label is its utterance's
		}
		if about == nil && codes != 0 {
			in.Findings.Add(concern.StrayLabel, 1, func() string { return fmt.Sprintf("tier %s, annotation %d", in.Quote(t.id), i+1) })
		}
		for _, said := range about {
			if codes != 0 {
				said.codes = coding.JoinAnnotations(said.codes, []coding.Annotation{{Coder: t.coder, Dimension: l.dimension, Codes: codes}})
			}
		}
	}
	return nil
}

// markFromTiers gives a row each coder's codes in a dimension. In an export, a turn with none is unlabelled.
func markFromTiers(in *input.Collector, r *rows.Row, codes []coding.Annotation, l tierLabels) {
	for _, a := range codes {
		if a.Dimension == l.dimension {
			in.Mark(r, a, 0)
		}
	}
	if r.Filled()>>l.dimension&1 == 0 && !in.Export {
		in.Mark(r, coding.Annotation{Dimension: l.dimension}, l.Blank)
	}
}
