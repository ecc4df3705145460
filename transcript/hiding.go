package transcript

import (
	"context"
	"maps"
	"slices"

	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/people"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/transcript/internal/concern"
)

// hiding is what replacing names gathers over one reading.
type hiding struct {
	taken takenNames
	// shownAs and writtenAs pair each value of an attribute with what takes its place. An attribute is garbled if that is not one to one.
	shownAs, writtenAs map[[2]string]string
	garbled            map[string]bool
}

func newHiding() hiding {
	return hiding{takenNames{}, map[[2]string]string{}, map[[2]string]string{}, map[string]bool{}}
}

// hide is the last step of a file that has been accepted. It leaves out the extra columns, which may hold a student's
// number or a note about them.
func (r *reading) hide(ctx context.Context, b *built, found *Names) error {
	names, err := found.settle(ctx)
	if err != nil {
		return err
	}
	before := slices.Clone(b.Conversations)
	scopes, err := b.replaceNames(names, r.opt)
	if err != nil {
		return err
	}
	r.hidden.taken.claim(&b.File, scopes[0].Title(b.name), &r.findings)
	var findings concern.Findings
	leftOut := map[string]bool{}
	for i, in := range scopes {
		c, w := &b.Conversations[i], b.written[i]
		r.hidden.compare(in, before[i].Attributes)
		if !w.described { // perhaps by its name as the results show it
			r.describeAs(c, in.Value, c.Name)
		}
		for _, column := range c.Extra {
			if !leftOut[column.Name] {
				leftOut[column.Name] = true
				findings.Add(concern.PrivateColumn, 1, concern.At(table.Quote(in.Header(column.Name))))
			}
		}
		c.Extra = nil
		b.people.FlagNear(w.people, c.Members, c.Speakers, &findings)
		c.asOnePerson(names, r.opt.KeepRows || w.nameless, r.opt)
	}
	b.Notes = append(b.Notes, findings.Lines()...)
	r.findings.Include(b.Path, findings)
	return nil
}

func (h hiding) compare(in people.Scope, attributes map[string]string) {
	for header, written := range attributes {
		name, shown := in.Header(header), in.Value(header, written)
		was, is := [2]string{name, written}, [2]string{name, shown}
		if h.shownAs[was] == "" && h.writtenAs[is] == "" {
			h.shownAs[was], h.writtenAs[is] = shown, written
		} else if h.shownAs[was] != shown {
			h.garbled[name] = true
		}
	}
}

func (h hiding) report(opt *Options) {
	if len(h.garbled) > 0 {
		opt.warn(setting.Errorf("replacing names has joined or split the values of %s, so a comparison by that would be wrong; write a code in place of each name",
			table.Quote(slices.Sorted(maps.Keys(h.garbled))...)))
	}
	if opt.NameModel == nil {
		opt.warn(setting.Errorf("with no %v, people who are only mentioned keep their names", setting.NameModel))
	}
	opt.warn(setting.Errorf("%v cannot catch what only a reader could know, such as a place or an event that points to someone: read the output before you share it", setting.Anonymize))
}
