// Package revision works out how a file or an edit changes the workspace's rows, so that each keeps its identity,
// and with it its labels, and no name that was replaced comes back.
package revision

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/project/align"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
)

const (
	// A reading is worth aligning if it has this share of a stored conversation's phrases.
	leastPhrases = 0.15
	// The share of their words that two readings have in common if one is a near copy, and if it may be a correction at all.
	nearCopy, leastLikeness = 0.6, 0.3
	// Two pupils may well give one short answer, and are not one conversation for that.
	longEnough, rowsEnough, wordsEnough = 200, 3, 8
)

// A relative is a stored conversation that the file holds too.
type relative struct {
	*workspace.Record
	file           workspace.Upload
	named, revised bool
	shares         map[int]int // how many links it has to each record
}

// A source is a stored row whose words one of the file's has, from the byte at.
type source struct {
	of      *relative
	row, at int
}

// A NearCopy is a stored conversation that a file nearly repeats.
type NearCopy struct {
	ID   int64  `json:"id"`
	Name string `json:"name"`
}

// A NearCopyError asks whether a file corrects those conversations, or is another.
type NearCopyError struct{ Of []NearCopy }

func (e NearCopyError) Error() string {
	return fmt.Sprintf("this file is nearly the same as %q, which is here already, so it was not added; update that conversation with it, or add it as a new one", e.Of[0].Name)
}

// matching finds the stored rows in a file.
type matching struct {
	*Arrival
	phrases   []align.Phrases
	sources   [][][]source // by record and row
	relatives []*relative
	near      map[int]NearCopy // by record
}

func (a *Arrival) match(store *workspace.Workspace) (*matching, error) {
	m := &matching{Arrival: a, near: map[int]NearCopy{}}
	for _, r := range a.Records {
		m.phrases, m.sources = append(m.phrases, r.Phrases()), append(m.sources, make([][]source, len(r.Rows)))
	}
	stored, err := store.Likenesses()
	if err != nil {
		return nil, err
	}
	suspects, files, prints := m.suspects(stored), map[int64]workspace.Upload{}, map[string]bool{}
	for _, r := range a.Records {
		prints[r.Fingerprint] = true
	}
	claim := func(l workspace.Likeness) int { // The surest come first.
		return slices.Index([]bool{l.ID == a.Own, slices.Contains(a.Replace, l.ID), prints[l.Fingerprint], true}, true)
	}
	slices.SortStableFunc(stored, func(x, y workspace.Likeness) int { return claim(x) - claim(y) })
	for _, l := range stored {
		old := &relative{named: slices.Contains(a.Replace, l.ID), shares: map[int]int{}}
		if !old.named && suspects[l.ID] == nil && !a.isFile(l.Digest) {
			continue
		}
		if old.Record, err = store.Record(l.ID); err != nil {
			return nil, err
		}
		if _, known := files[old.Upload]; !known {
			if files[old.Upload], err = store.Upload(old.Upload); err != nil {
				return nil, err
			}
		}
		if old.file = files[old.Upload]; !m.byPlace(old) {
			m.byWords(old, suspects[l.ID])
		}
		switch {
		case len(old.shares) > 0 || old.named && a.isFile(old.Digest): // Another sheet or column of its own file may have none of it.
			m.relatives = append(m.relatives, old)
		case old.ID == a.Own || old.named && a.Own == 0:
			return nil, fmt.Errorf("this file does not hold %q, as hardly any of its words are there, so nothing was changed; check that it is the right file, or add it as a new conversation", old.Name)
		}
	}
	return m, nil
}

func (a *Arrival) isFile(digest string) bool { return a.Upload != nil && a.Upload.Digest == digest }

// suspects lists, for each stored conversation, the records that may hold it, the likeliest first.
func (m *matching) suspects(stored []workspace.Likeness) map[int64][]int {
	byDigest, byPhrase, scores := map[string][]int64{}, map[uint32][]int{}, map[int64]map[int]float64{}
	for s, l := range stored {
		scores[l.ID] = map[int]float64{}
		for _, digest := range []string{l.Fingerprint, l.Origin, l.Words} {
			byDigest[digest] = append(byDigest[digest], l.ID)
		}
		for _, phrase := range l.Sketch {
			byPhrase[phrase] = append(byPhrase[phrase], s)
		}
	}
	for i, r := range m.Records {
		for _, id := range slices.Concat(byDigest[r.Fingerprint], byDigest[r.Origin]) {
			scores[id][i]++
		}
		for _, phrase := range m.phrases[i] {
			for _, s := range byPhrase[phrase] {
				scores[stored[s].ID][i] += 1 / float64(len(stored[s].Sketch))
			}
		}
	}
	const mostSuspects = 8
	suspects := map[int64][]int{}
	for id, score := range scores {
		maps.DeleteFunc(score, func(_ int, share float64) bool { return share < leastPhrases })
		likeliest := slices.SortedFunc(maps.Keys(score), func(i, j int) int { return cmp.Or(cmp.Compare(score[j], score[i]), i-j) })
		suspects[id] = likeliest[:min(len(likeliest), mostSuspects)]
	}
	return suspects
}

// link notes a source, unless another stored conversation has that row.
func (m *matching) link(record, row int, s source) {
	if have := m.sources[record][row]; have == nil || have[0].of == s.of {
		m.sources[record][row] = append(have, s)
		s.of.shares[record]++
	}
}

// byPlace follows rows by their lines, into another reading of their own file. It reports whether that found them all.
func (m *matching) byPlace(old *relative) bool {
	if !m.isFile(old.Digest) || old.Reading.Format == "eaf" || old.Rows[0].FirstRow == 0 { // ELAN's numbers depend on the tiers chosen.
		return false
	}
	otherText := old.file.Options.Fields["text_column"] != m.Upload.Options.Fields["text_column"]
	if otherText && !old.named {
		return false
	}
	for i := 1; i < len(old.Rows); i++ {
		if old.Rows[i].FirstRow <= old.Rows[i-1].LastRow {
			return false
		}
	}
	var links [][3]int
	found := map[int]bool{}
	for i, r := range m.Records {
		for j := 0; j < len(r.Rows) && r.Sheet == old.Sheet; j++ {
			line := r.Rows[j].FirstRow
			row, exact := slices.BinarySearchFunc(old.Rows, line, func(row workspace.Row, line int) int { return row.FirstRow - line })
			if !exact {
				row--
			}
			// A row that an earlier version stored is a whole turn, and another conversation's lines may lie within it.
			if exact || row >= 0 && line <= old.Rows[row].LastRow && j > 0 && r.Rows[j-1].FirstRow >= old.Rows[row].FirstRow {
				links, found[row] = append(links, [3]int{i, j, row}), true
			}
		}
	}
	if len(found) < len(old.Rows) && !otherText {
		return false
	}
	for _, l := range links {
		m.link(l[0], l[1], source{of: old, row: l[2]})
	}
	return links != nil
}

// byWords follows rows by what they say.
func (m *matching) byWords(old *relative, suspects []int) {
	sure := old.named || m.isFile(old.Digest)
	if sure && len(suspects) == 0 { // It may be too short to have kept a phrase.
		suspects = []int{max(0, slices.IndexFunc(m.Records, func(r *workspace.Record) bool { return r.Name == old.Name }))}
	}
	taken, rows := map[int]bool{}, rowsOf(old.Record)
	for _, i := range suspects {
		r := m.Records[i]
		if len(taken) == len(rows) || !sure && m.sources[i][0] != nil {
			continue
		}
		found := align.Rows(rows, rowsOf(r), hidesWords(old.Record))
		// In a file of several, a conversation may have been cut in two, or joined to another.
		isPart := (len(m.Records) > 1 || len(m.Replace) > 1 || m.isFile(old.Digest)) && 2*found.Shared >= min(found.Old, found.New) && found.Shared >= wordsEnough
		switch same := sameWords(old.Record, r); {
		case sure && !same && !isPart && found.Likeness() < leastLikeness:
			continue
		case sure, old.Fingerprint == r.Fingerprint, same && !m.AsNew && isSameLesson(old.Record, r), m.IsExport && found.Likeness() >= nearCopy && mayBeSameLesson(old.Record, r):
		case (same || found.Likeness() >= nearCopy) && mayBeSameLesson(old.Record, r):
			m.near[i] = cmp.Or(m.near[i], NearCopy{old.ID, old.Name})
			continue
		default:
			continue
		}
		for _, l := range slices.DeleteFunc(found.Links, func(l align.Link) bool { return taken[l.Old] }) {
			m.link(i, l.New, source{old, l.Old, l.At})
			taken[l.Old] = true
		}
		if !sure {
			return
		}
	}
}

func rowsOf(r *workspace.Record) []align.Row {
	rows := make([]align.Row, len(r.Rows))
	for i, row := range r.Rows {
		if rows[i] = (align.Row{Speaker: voiceOf(r, row), Text: row.Text}); row.Text == "" {
			rows[i].Text = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, row.Vector)))
		}
	}
	return rows
}

// voiceOf is a row's speaker as its file has them.
func voiceOf(r *workspace.Record, row workspace.Row) string {
	return cmp.Or(row.SaidBy, r.Speakers[row.Speaker])
}

// sameWords reports whether a reading has a stored conversation's words, as they were or as they are.
func sameWords(old, r *workspace.Record) bool {
	return old.Origin == r.Origin || old.Fingerprint == r.Fingerprint || old.Conversation.ID() == r.Origin
}

func isLong(r *workspace.Record) bool {
	size := 0
	for _, row := range r.Rows {
		size += len(row.Text)
	}
	return size >= longEnough
}

// isSameLesson is for two readings with the same words.
func isSameLesson(old, r *workspace.Record) bool {
	isNew := func(name string) bool { return !slices.Contains(old.Speakers, name) }
	return isLong(r) || !slices.ContainsFunc(r.Speakers, isNew)
}

func mayBeSameLesson(old, r *workspace.Record) bool {
	speaksInBoth := func(name string) bool {
		return slices.ContainsFunc(old.Speakers, func(other string) bool { return strings.EqualFold(name, other) })
	}
	return isLong(r) || len(r.Rows) >= rowsEnough || len(r.Rows) > 1 && slices.ContainsFunc(r.Speakers, speaksInBoth)
}
