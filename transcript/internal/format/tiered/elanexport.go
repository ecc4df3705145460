package tiered

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/ours"
	"github.com/mechtrace/mechtrace/transcript/internal/clock"
	"github.com/mechtrace/mechtrace/transcript/internal/format/input"
	"github.com/mechtrace/mechtrace/transcript/internal/roles"
	"github.com/mechtrace/mechtrace/transcript/internal/rows"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

// An elanExport is what the header of an ELAN file of mechtrace's own says.
type elanExport struct {
	name       string
	attributes map[string]string
	given      map[[2]int64][2]int64 // a turn's times in its transcript, by those that it was placed at
}

func (x *elanExport) readProperty(name, value string) {
	if attribute, ok := strings.CutPrefix(name, ours.ELANAttribute); ok {
		x.attributes[wording.CleanName(attribute)] = wording.Clean(value)
	}
	switch name {
	case ours.ELANName:
		x.name = value
	case ours.ELANPlaced:
		for placement := range strings.FieldsSeq(value) {
			var placed, given [2]int64
			if _, err := fmt.Sscanf(placement, ours.ELANPlacement, &placed[0], &placed[1], &given[0], &given[1]); err == nil {
				x.given[placed] = given
			}
		}
	}
}

// readExport goes by the tiers' types, and leaves out the model's codes. Tiers that were added in ELAN follow the usual rules.
func readExport(in *input.Collector, e *elan) error {
	tiers := slices.DeleteFunc(e.tiers, func(t *tier) bool { return e.types[t] == ours.ELANRemark || e.types[t] == ours.ELANExcerpt })
	for _, t := range tiers {
		if dimension, ok := strings.CutPrefix(e.types[t], ours.ELANCodes); ok {
			t.job = dimension
		} else if role, ok := strings.CutPrefix(e.types[t], ours.ELANTalk); ok {
			t.role = roles.InCell(role)
		}
	}
	in.Export = true
	part := in.TurnTo(e.export.name)
	for name, value := range e.export.attributes {
		part.Attributes = rows.WithAttribute(part.Attributes, name, value)
	}
	return readTiers(in, tiers, e.export)
}

// restore takes back the times that exporting made up, unless the turn has been moved since.
func (x *elanExport) restore(r *rows.Row) {
	given, ok := x.given[[2]int64{int64(math.Round(r.Start.Seconds * 1000)), int64(math.Round(r.End.Seconds * 1000))}]
	for i, time := range []*clock.Time{&r.Start, &r.End} {
		if ok && given[i] < 0 {
			*time = clock.Time{}
		} else if ok {
			time.Seconds = float64(given[i]) / 1000
		}
	}
}
