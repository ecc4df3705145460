package transcript

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/table"
)

// tierLabels finds and reads one dimension's labels in the tiers that are named as its column would be.
type tierLabels struct {
	*labeller
	dimension int
	names     []string
	guessed   bool // any of the usual headers will do
}

func (b *builder) tierLabels() (all []tierLabels) {
	if b.opt.Codebook == nil || b.opt.LabelColumn == NoColumn {
		return nil
	}
	dimensions := len(b.opt.Codebook.Dimensions)
	for number, d := range b.opt.Codebook.AllDimensions() {
		name := cmp.Or(b.opt.LabelColumn, d.Column)
		l := tierLabels{newLabeller(d.Classes), number, []string{name}, name == "" && dimensions < 2}
		if dimensions > 0 {
			l.names = append(l.names, d.Name)
		}
		all = append(all, l)
	}
	return all
}

func (l tierLabels) isIn(id, job string) bool {
	return l.guessed && labelHeaders.rank(job) != absent ||
		slices.ContainsFunc(l.names, func(name string) bool {
			return name != "" && (strings.EqualFold(id, name) || strings.EqualFold(job, name))
		})
}

// labelFromTiers gives the speech its codes. It returns the tiers that held any, and the dimensions that they were of.
func (b *builder) labelFromTiers(tiers, speech []*tier, labels []tierLabels) (used map[*tier]bool, found []tierLabels, err error) {
	used = map[*tier]bool{}
	for _, l := range labels {
		isKnown := func(a *annotation) bool {
			codes, _ := l.codes(table.Trim(a.text))
			return codes != 0
		}
		for _, t := range tiers {
			// A free tier that is merely called "codes" may well hold another scheme's.
			if t.role != "" || !l.isIn(t.id, t.job) || l.guessed && t.annotations[0].refers == nil && !slices.ContainsFunc(t.annotations, isKnown) {
				continue
			}
			if err := b.label(t, ownSpeech(t, speech), l); err != nil {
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

func (b *builder) label(t *tier, speech []*tier, l tierLabels) error {
	for i, a := range t.annotations {
		codes, err := l.codes(table.Trim(a.text))
		if err != nil {
			return fmt.Errorf("tier %q, annotation %d: %w", t.id, i+1, err)
		}
		about := []*annotation{a.refers}
		if a.refers == nil || !slices.ContainsFunc(speech, func(s *tier) bool { return s.id == t.parent }) {
			about = during(a.root(), speech) // so a word's label is its utterance's
		}
		if about == nil && codes != 0 {
			b.findings.add(strayLabel, 1, func() string { return fmt.Sprintf("tier %s, annotation %d", b.private(table.Quote(t.id)), i+1) })
		}
		for _, said := range about {
			if codes != 0 {
				said.codes = joinAnnotations(said.codes, []Annotation{{t.coder, l.dimension, codes}})
			}
		}
	}
	return nil
}

// markFromTiers gives a row each coder's codes in a dimension. In an export, a turn with none is unlabelled.
func (b *builder) markFromTiers(r *row, codes []Annotation, l tierLabels) {
	for _, a := range codes {
		if a.Dimension == l.dimension {
			r.coder = a.Coder
			b.mark(r, l.dimension, a.Codes, 0)
		}
	}
	if r.filled>>l.dimension&1 == 0 && b.exported == nil {
		b.mark(r, l.dimension, 0, l.blank)
	}
}
