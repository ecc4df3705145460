package revision

import (
	"context"
	"maps"
	"slices"

	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/transcript"
)

// succeed gives the record at i the identity of its family's first, and adds to the words that must stay hidden.
func (a *Arrival) succeed(ctx context.Context, i int, family []*relative, hidden map[string]string) error {
	r, first := a.Records[i], family[0]
	r.ID, r.Revision, r.Typed = first.ID, first.Revision, first.Typed
	if !slices.Equal(first.places, identity(len(r.Turns)).into(i)) {
		r.Revision++
	}
	whole := !slices.ContainsFunc(first.places, func(p workspace.Place) bool { return p.Draft != i && p != workspace.Nowhere })
	restoresNames := first.Reading.Anonymized && a.ReplaceNames == nil
	if whole && !restoresNames && !slices.ContainsFunc(family[1:], func(old *relative) bool { return old.Origin != first.Origin }) {
		r.Name = first.Name
	}
	if a.ReplaceNames != nil {
		r.Name = a.ReplaceNames(r.Name)
		r.Typed = maps.Clone(r.Typed)
		for name, value := range r.Typed {
			r.Typed[name] = a.ReplaceNames(value)
		}
	}
	for _, old := range family {
		r.Seen = r.Seen || old.Seen
		if hidesWords(old.Record) && !restoresNames {
			maps.Copy(hidden, keepHidden(old.Record, r, a.Originals[i], a.back(i, old)))
			r.Reworded = r.Reworded || old.Reworded
		}
		if old.Reworded && a.ReplaceNames == nil { // These may hold a word that no turn does.
			r.Attributes, r.Source, r.Sheet, r.Reading.File, r.Reading.Notes, r.Extra = old.Attributes, old.Source, old.Sheet, old.Reading.File, []string{}, nil
		}
		if a.ReplaceNames != nil && !old.Reading.Anonymized {
			names, err := namesOnlyIn(ctx, old.Record, a.ReplaceNames)
			if err != nil {
				return err
			}
			maps.Copy(hidden, names)
		}
	}
	return nil
}

// carryEdits gives the record at i the marks, the roles and the speakers that a stored conversation had been given.
func (a *Arrival) carryEdits(i int, old *relative, moves map[int64][]workspace.Place) error {
	r, back := a.Records[i], a.back(i, old)
	for u, t := range back {
		if t != lost {
			r.Marks[u].HeldOut = old.Marks[t].HeldOut
		}
	}
	for t, place := range old.places {
		if place.Draft == i {
			inherit(&r.Marks[place.Turn], old.Marks[t])
		}
	}
	const several = -2
	was := slices.Repeat([]int{lost}, len(r.Speakers))
	for u, t := range back {
		if speaker := r.Turns[u].Speaker; t != lost && was[speaker] == lost {
			was[speaker] = old.Turns[t].Speaker
		} else if t != lost && was[speaker] != old.Turns[t].Speaker {
			was[speaker] = several
		}
	}
	names := slices.Clone(r.Speakers)
	for speaker, earlier := range was {
		if earlier >= 0 && old.Members[earlier].Ground == transcript.ByChoice && r.Members[speaker].Ground != transcript.ByChoice {
			r.Members[speaker] = old.Members[earlier]
		}
		switch {
		case !old.Recast || a.SetsSpeakers || earlier == several || back.found() == 0:
		case earlier == lost && old.LeftOut:
			names[speaker] = ""
		case earlier == lost:
		case old.Reading.Anonymized == r.Reading.Anonymized:
			names[speaker] = old.Speakers[earlier]
		default: // Only the merges carry over.
			names[speaker] = r.Speakers[slices.Index(was, earlier)]
		}
	}
	if !r.Reading.Anonymized && !old.Reading.Anonymized && !a.SetsSpeakers {
		r.Aliases = old.Aliases
	}
	turns := len(r.Turns)
	traced, err := recast(r, names, a.KeepRows)
	if err != nil || len(r.Turns) == turns {
		return err
	}
	for _, places := range moves {
		for t, place := range places {
			if place.Draft == i {
				places[t] = traced[place.Turn : place.Turn+1].into(i)[0]
			}
		}
	}
	return nil
}
