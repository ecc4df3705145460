package revision

import (
	"errors"
	"slices"

	"github.com/mechtrace/mechtrace/internal/project/workspace"
)

// A relative is a stored conversation that the file holds too.
type relative struct {
	*workspace.Record
	places []workspace.Place
	heir   int // the draft that has most of its turns, or -1
	named  bool
}

func (a *Arrival) relatives(store *workspace.Workspace) (relatives []*relative, err error) {
	ids, suspects := slices.Clone(a.Replace), map[int64][]int{}
	for i, r := range a.Records {
		found, err := store.Resembling(r)
		if err != nil {
			return nil, err
		}
		for _, id := range found {
			ids, suspects[id] = append(ids, id), append(suspects[id], i)
		}
	}
	if a.Corrects {
		found, err := store.FromFile(a.digest())
		if err != nil {
			return nil, err
		}
		ids = append(ids, found...)
	}
	seen := map[int64]bool{}
	for _, id := range ids {
		if seen[id] {
			continue
		}
		seen[id] = true
		r, err := store.Record(id)
		if errors.Is(err, workspace.ErrNotFound) { // A replace that names something deleted still adds the file.
			continue
		} else if err != nil {
			return nil, err
		}
		old := &relative{Record: r, named: slices.Contains(a.Replace, id)}
		if a.follow(old, suspects[id]); old.named || old.heir >= 0 {
			relatives = append(relatives, old)
		}
	}
	return relatives, nil
}

// follow finds a stored conversation's turns in the file. suspects are the records that may have just its words.
func (a *Arrival) follow(old *relative, suspects []int) {
	// Two pupils may well give one short answer, and are not one conversation for that.
	const longEnough = 200
	likeness := func(i int) int {
		r, size := a.Records[i], 0
		for _, mark := range r.Marks {
			size += mark.Size
		}
		return slices.Index([]bool{
			r.Fingerprint == old.Fingerprint, workspace.Fingerprint(r.Conversation) == workspace.Fingerprint(old.Conversation),
			old.named || old.Digest == a.digest() && old.Upload != 0, size >= longEnough || isPart(a.Originals[i].Speakers, old.Speakers), true,
		}, true)
	}
	slices.SortStableFunc(suspects, func(i, j int) int { return likeness(i) - likeness(j) })
	if len(suspects) > 0 && likeness(suspects[0]) < 4 {
		if traced := exactly(old.Record, a.Records[suspects[0]]); traced != nil {
			old.places, old.heir = traced.into(suspects[0]), suspects[0]
			return
		}
	}
	old.places, old.heir = slices.Repeat([]workspace.Place{workspace.Nowhere}, len(old.Turns)), -1
	most, all := 0, 0
	namesake := slices.IndexFunc(a.Records, func(r *workspace.Record) bool { return r.Name == old.Name })
	for i, r := range a.Records {
		isSuspect := slices.Contains(suspects, i) && likeness(i) < 4
		switch last := func(r *workspace.Record) int { return r.Turns[len(r.Turns)-1].LastRow }; {
		case !old.named && !isSuspect && (old.Upload == 0 || old.Digest != a.digest()):
			continue
		case a.sharesRows(old, i) && (last(r) < old.Turns[0].FirstRow || last(old.Record) < r.Turns[0].FirstRow):
			continue
		case !a.sharesRows(old, i) && namesake >= 0 && namesake != i:
			continue
		}
		traced := a.loosely(old, old.Record, r, i)
		for t, place := range traced.into(i) {
			if place != workspace.Nowhere && old.places[t] == workspace.Nowhere {
				old.places[t], all = place, all+1
			}
		}
		if traced.found() > most {
			most, old.heir = traced.found(), i
		}
	}
	if !old.named && 4*all < len(old.Turns) {
		old.heir = -1
	}
	if old.heir < 0 && len(suspects) > 0 && likeness(suspects[0]) == 0 {
		old.heir = suspects[0]
	}
}

// sharesRows reports whether a row's number means the same in a stored conversation and in the record at i.
// In ELAN's files it depends on the tiers that were chosen.
func (a *Arrival) sharesRows(old *relative, i int) bool {
	sameSheet := old.Sheet == a.Records[i].Sheet || old.Sheet == a.Originals[i].Sheet
	return old.Upload != 0 && old.Digest == a.digest() && sameSheet && old.Turns[0].FirstRow > 0 && old.Reading.Format != "eaf"
}

// loosely traces, in either direction, between a stored conversation and the record at i, whose words differ.
func (a *Arrival) loosely(old *relative, from, to *workspace.Record, i int) trace {
	if a.sharesRows(old, i) {
		return byRows(from, to, a.OwnPage)
	}
	return byTexts(from, to)
}

// back traces from the record at i to a stored conversation.
func (a *Arrival) back(i int, old *relative) trace {
	if traced := exactly(a.Records[i], old.Record); traced != nil {
		return traced
	}
	return a.loosely(old, a.Records[i], old.Record, i)
}

// isPart reports whether all the names are among the others, as after a merge.
func isPart(names, others []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(others, name) })
}
