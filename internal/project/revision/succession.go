package revision

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/transcript"
)

// inheritRows gives the rows of the record at i the identities of the stored ones, and returns each row's source, which may be zero.
// A row that has the words of several is cut where they met, so that each keeps its labels.
func (m *matching) inheritRows(i int) (was []source) {
	r := m.Records[i]
	var rows []workspace.Row
	for j, row := range r.Rows {
		sources := m.sources[i][j]
		if sources == nil {
			rows, was = append(rows, row), append(was, source{})
		}
		for k, rest := 0, 0; k < len(sources); k++ {
			piece, end := row, len(row.Text)
			if k+1 < len(sources) {
				end = sources[k+1].at
				if space := strings.LastIndexFunc(row.Text[:end], unicode.IsSpace); space > sources[k].at {
					end = space
				}
			}
			stored := sources[k].of.Rows[sources[k].row]
			piece.ID, piece.Mark, piece.Continues = stored.ID, stored.Mark, k > 0
			if len(sources) > 1 {
				piece.Text, piece.Cells = strings.TrimSpace(row.Text[rest:end]), slices.Clone(row.Cells)
			}
			rows, was, rest = append(rows, piece), append(was, sources[k]), end
		}
	}
	r.Rows = rows
	return was
}

// succeed gives the record at i all that was decided about its family: an identity, a name, speakers and roles, and replaced words.
func (m *matching) succeed(i int, family []*relative, was []source, cover *cover) error {
	r, first := m.Records[i], family[0]
	r.Typed = maps.Clone(first.Typed)
	if len(family) == 1 && len(first.shares) == 1 {
		r.Name = first.Name
	}
	aliases, chosen := map[string]string{}, map[string]transcript.Member{}
	for _, old := range slices.Backward(family) {
		if r.Seen = r.Seen || old.Seen; old.heir() == i {
			r.ID, r.Revision = old.ID, old.Revision
		}
		r.Ties = merged(r.Ties, old.Ties)
		maps.Copy(aliases, old.Aliases)
		maps.Copy(chosen, old.Own)
		for s, name := range old.Speakers {
			chosen[name] = old.OwnMember(s)
		}
	}
	maps.DeleteFunc(chosen, func(_ string, m transcript.Member) bool { return m.Ground != transcript.ByChoice })
	cover.keepHidden(r, family, was)
	var err error
	switch {
	case r.Reading.Anonymized:
		err = cover.keepPseudonyms(r, first, was, m.SetsSpeakers)
	case !m.SetsSpeakers:
		r.Aliases, r.Recast, r.LeftOut = aliases, first.Recast, first.LeftOut
		err = assign(r, func(row workspace.Row) string {
			if name, renamed := lookUp(aliases, voiceOf(r, row)); renamed {
				return name
			}
			return cover.reword(voiceOf(r, row))
		})
	default:
		err = assign(r, func(row workspace.Row) string { return cover.reword(r.Speakers[row.Speaker]) })
	}
	for s, name := range r.Speakers {
		if member, ok := chosen[name]; ok && r.Members[s].Ground != transcript.ByChoice {
			r.Members[s] = member
		}
		delete(chosen, name)
	}
	r.Own = merged(r.Own, chosen) // They may be back, once a wrong column is put right.
	if heir := slices.IndexFunc(family, func(old *relative) bool { return old.ID == r.ID }); heir >= 0 && !sameTurns(family[heir].Record, r) {
		r.Revision++
	}
	return err
}

// heir is the record that has most of its rows.
func (old *relative) heir() int {
	return slices.MaxFunc(slices.Sorted(maps.Keys(old.shares)), func(i, j int) int { return old.shares[i] - old.shares[j] })
}

// merged adds to a map that may be nil.
func merged[V any](into, from map[string]V) map[string]V {
	if into == nil {
		return maps.Clone(from)
	}
	maps.Copy(into, from)
	return into
}

// lookUp finds a name in any case.
func lookUp(names map[string]string, name string) (string, bool) {
	if to, ok := names[name]; ok {
		return to, true
	}
	for from, to := range names {
		if strings.EqualFold(from, name) {
			return to, true
		}
	}
	return "", false
}
