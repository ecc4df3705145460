package revision

import (
	"maps"
	"math"
	"slices"

	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/transcript"
)

// Arrival is a file that has been read, with its names.
type Arrival struct {
	Records []*workspace.Record
	Upload  *workspace.Upload // nil for the examples

	// Replace lists the stored conversations that the user says it is a new reading of.
	Replace []int64
	// Own is the one on whose page that was said, if any. The file must hold it, and may lack the others.
	Own int64
	// Corrects is set if any option of reading was given, and SetsSpeakers if one says who speaks.
	Corrects, SetsSpeakers bool
	// IsExport is set for a table of labels that we wrote, which corrects nothing.
	IsExport bool
	// AsNew adds a near copy as a conversation of its own, and Undelete brings back those that were deleted from its file.
	AsNew, Undelete bool
	// Hide asks for the names to be replaced.
	Hide bool
}

// A Plan is the change that stores a file, once the names in Exposed have been replaced.
type Plan struct {
	workspace.Change
	Exposed []Exposed
	// Pseudonyms are those that the file's speakers turned out to have already.
	Pseudonyms map[string]string
	// Named is set if it adds a conversation with its names, and StayDeleted counts those that it passes over.
	Named       bool
	StayDeleted int
}

// Plan works out the change. It alters the records.
func (a *Arrival) Plan(store *workspace.Workspace) (p Plan, err error) {
	m, err := a.match(store)
	if err != nil {
		return p, err
	}
	families := m.families()
	stay := m.dropDeleted(families)
	var near []NearCopy
	for _, i := range slices.Sorted(maps.Keys(m.near)) {
		if families[i] == nil && !stay[i] && !a.AsNew {
			near = append(near, m.near[i])
		}
	}
	if near != nil {
		return p, NearCopyError{near}
	}
	p.Upload, p.StayDeleted = a.Upload, len(stay)
	cover, added := newCover(), []*workspace.Record(nil)
	for i, r := range a.Records {
		switch family := families[i]; {
		case stay[i]:
		case family == nil:
			added, p.Drafts = append(added, r), append(p.Drafts, workspace.Draft{Record: r, Labels: labelsOf(r)})
		default:
			if err := m.revise(&p, i, family, cover); err != nil {
				return p, err
			}
		}
	}
	for _, old := range m.relatives {
		if !old.revised {
			continue
		}
		if p.Replaced = append(p.Replaced, old.ID); len(old.shares) == 0 && len(added) > 0 { // Nothing of it is left, but links to it should still lead somewhere.
			added[0].ID, added[0].Revision, added[0].Typed = old.ID, old.Revision+1, old.Typed
			added = append(added[1:], added[0])
		}
		cover.anonymized = cover.anonymized || len(old.shares) == 0 && old.Reading.Anonymized
	}
	p.Named = added != nil && !a.Hide && !cover.anonymized
	cover.finish(&p, added, a.Hide)
	return p, nil
}

// families gives, for each record, the stored conversations whose rows it has, and settles which of those it takes the place of.
func (m *matching) families() [][]*relative {
	families := make([][]*relative, len(m.Records))
	for _, old := range m.relatives {
		old.revised = old.named
		for i := range old.shares {
			families[i], old.revised = append(families[i], old), old.revised || m.revises(old, m.Records[i])
		}
	}
	for again := true; again; { // Those that share a record go together.
		again = false
		for _, family := range families {
			revised := slices.ContainsFunc(family, func(old *relative) bool { return old.revised })
			for _, old := range family {
				old.revised, again = revised, again || revised != old.revised
			}
		}
	}
	return families
}

// revises says whether a record may take a stored conversation's place, or only lends it labels.
func (m *matching) revises(old *relative, r *workspace.Record) bool {
	present := workspace.Fingerprint(old.Conversation)
	switch {
	case m.IsExport || m.Upload == nil:
		return false
	case hidesWords(old.Record) && old.Fingerprint != r.Fingerprint && (present == r.Fingerprint || old.Origin != r.Origin && old.Conversation.ID() == r.Origin):
		return false // It was made from the stored one, after the names went.
	case m.Corrects:
		return true
	}
	// The file itself may have been corrected, but another coder's copy must not undo what was corrected here.
	return !m.isFile(old.Digest) && !old.Retimed && (retimed(old.Record, r) || old.Fingerprint != r.Fingerprint && present != r.Fingerprint)
}

func retimed(old, r *workspace.Record) bool {
	differ := func(x, y float64) bool { return !math.IsNaN(y) && x != y }
	for t := 0; len(old.Turns) == len(r.Turns) && t < len(r.Turns); t++ {
		if differ(old.Turns[t].Start, r.Turns[t].Start) || differ(old.Turns[t].End, r.Turns[t].End) {
			return true
		}
	}
	return false
}

// dropDeleted takes the rows of deleted conversations out of the records that are here, and returns the records that are deleted ones.
func (m *matching) dropDeleted(families [][]*relative) map[int]bool {
	stay, uploads := map[int]bool{}, map[int64]bool{}
	if m.Undelete || m.Upload == nil {
		return stay
	}
	for _, old := range m.relatives {
		if !uploads[old.Upload] {
			uploads[old.Upload], m.Upload.Deleted = true, append(m.Upload.Deleted, old.file.Deleted...)
		}
	}
	for _, d := range m.Upload.Deleted {
		wasThere := func(row workspace.Row) bool {
			return m.isFile(d.Digest) && slices.ContainsFunc(d.Lines, func(lines [2]int) bool { return lines[0] <= row.FirstRow && row.FirstRow <= lines[1] })
		}
		for i, r := range m.Records {
			if families[i] == nil {
				inItsPlace := r.Rows[0].FirstRow == d.Lines[0][0] && r.Rows[len(r.Rows)-1].LastRow == d.Lines[len(d.Lines)-1][1] && m.isFile(d.Digest)
				if inItsPlace || d.Sketch.ShareIn(m.phrases[i]) >= 0.5 {
					stay[i] = true
				}
				continue
			}
			var rows []workspace.Row
			var sources [][]source
			for j, row := range r.Rows {
				if m.sources[i][j] != nil || !wasThere(row) {
					rows, sources = append(rows, row), append(sources, m.sources[i][j])
				}
			}
			if len(rows) < len(r.Rows) {
				r.Rows, m.sources[i], r.Reading.Notes = rows, sources, []string{}
				assign(r, func(row workspace.Row) string { return r.Speakers[row.Speaker] }) // Someone is left, since it has a family.
			}
		}
	}
	return stay
}

func labelsOf(r *workspace.Record) (labels []workspace.Given) {
	for i := 0; i < len(r.Rows); {
		rows := []int{i}
		for i++; i < len(r.Rows) && r.Rows[i].Continues; i++ {
			rows = append(rows, i)
		}
		for _, a := range r.Rows[rows[0]].Annotations {
			labels = append(labels, workspace.Given{Rows: rows, Annotation: a})
		}
	}
	return labels
}

// lend puts the labels of the record at i on the rows of a stored conversation.
func (m *matching) lend(i int, old *relative) workspace.Draft {
	d := workspace.Draft{Record: old.Record, Kept: true}
	for j, row := range m.Records[i].Rows {
		var rows []int
		for _, s := range m.sources[i][j] {
			if s.of == old {
				rows = append(rows, s.row)
			}
		}
		for k := 0; rows != nil && k < len(row.Annotations); k++ {
			d.Labels = append(d.Labels, workspace.Given{Rows: rows, Annotation: row.Annotations[k]})
		}
	}
	return d
}

// revise adds the drafts for the record at i, whose rows are those of its family.
func (m *matching) revise(p *Plan, i int, family []*relative, cover *cover) error {
	var lent []workspace.Draft
	for _, old := range family {
		lent = append(lent, m.lend(i, old))
	}
	r, first := m.Records[i], family[0]
	was := m.inheritRows(i)
	if err := m.succeed(i, family, was, cover); err != nil {
		return err
	}
	if len(family) == 1 && len(first.shares) == 1 && !first.named && !cover.exposes(r) && sameReading(first.Record, r) {
		first.revised = false
	}
	if !first.revised {
		cover.forget(r)
		p.Drafts = append(p.Drafts, lent...)
		return nil
	}
	p.Drafts = append(p.Drafts, workspace.Draft{Record: r, Labels: labelsOf(r), Overrides: first.named || m.isFile(first.Digest)})
	return nil
}

func sameReading(old, r *workspace.Record) bool {
	return sameTurns(old, r) && !retimed(old, r) && workspace.Fingerprint(old.Conversation) == workspace.Fingerprint(r.Conversation) &&
		slices.EqualFunc(old.Speakers, r.Members, func(name string, m transcript.Member) bool {
			return old.OwnMember(slices.Index(old.Speakers, name)) == m
		})
}

// sameTurns reports whether each turn's number still means the same words.
func sameTurns(old, r *workspace.Record) bool {
	return slices.EqualFunc(old.Turns, r.Turns, func(x, y transcript.Turn) bool { return x.Text == y.Text })
}
