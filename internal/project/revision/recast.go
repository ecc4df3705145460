package revision

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/transcript"
)

var errNobodyLeft = errors.New("that would leave out everyone who speaks; keep someone, or delete the conversation")

// recast gives each speaker the name at their index. Those who then share one are merged, and those with none are left out.
func recast(r *workspace.Record, names []string, keepRows bool) (trace, error) {
	if slices.Equal(names, r.Speakers) {
		return identity(len(r.Turns)), nil
	}
	if !slices.ContainsFunc(names, func(name string) bool { return name != "" }) {
		return nil, errNobodyLeft
	}
	noteAliases(r, names)
	old, numbers := *r, make([]int, len(names))
	r.Speakers, r.Members, r.Recast, r.LeftOut = nil, nil, true, r.LeftOut || slices.Contains(names, "")
	for i, name := range names {
		if numbers[i] = slices.IndexFunc(r.Speakers, func(other string) bool { return strings.EqualFold(name, other) }); numbers[i] < 0 && name != "" {
			numbers[i], r.Speakers, r.Members = len(r.Speakers), append(r.Speakers, name), append(r.Members, old.Members[i])
		} else if name == old.Speakers[i] { // the one into whom others were merged
			r.Members[numbers[i]] = old.Members[i]
		}
	}
	var kept []int
	r.Turns = nil
	for t, turn := range old.Turns {
		if turn.Speaker, turn.Rows = numbers[turn.Speaker], []int{t}; turn.Speaker >= 0 {
			kept, r.Turns = append(kept, t), append(r.Turns, turn)
		}
	}
	r.Vectors, r.Extra = pick(old.Vectors, kept), nil
	for _, column := range old.Extra {
		r.Extra = append(r.Extra, transcript.Column{Name: column.Name, Cells: pick(column.Cells, kept)})
	}
	if len(r.Speakers) < len(names) && !keepRows {
		r.MergeTurns()
	}
	traced := slices.Repeat(trace{lost}, len(old.Turns))
	r.Marks = make([]workspace.Mark, len(r.Turns))
	for u, turn := range r.Turns {
		r.Marks[u].HeldOut, r.Turns[u].Rows = true, nil
		for _, t := range turn.Rows {
			traced[t], r.Marks[u].Size = u, r.Marks[u].Size+old.Marks[t].Size
			inherit(&r.Marks[u], old.Marks[t])
		}
	}
	return traced, nil
}

// inherit takes in a turn that has become part of another. What a model may have trained on is never held out again.
func inherit(mark *workspace.Mark, part workspace.Mark) {
	if mark.HeldOut = mark.HeldOut && part.HeldOut; mark.Drawn == 0 {
		mark.Drawn = part.Drawn
	}
}

func pick[T any](all []T, indexes []int) (picked []T) {
	for i := 0; all != nil && i < len(indexes); i++ {
		picked = append(picked, all[indexes[i]])
	}
	return picked
}

// noteAliases remembers the names that go, since the text may hold them. Pseudonyms in the text simply follow their speakers.
func noteAliases(r *workspace.Record, names []string) {
	changes := map[string]string{}
	for i, name := range r.Speakers {
		if names[i] != name {
			changes[name] = names[i]
		}
	}
	if r.Reading.Anonymized {
		maps.DeleteFunc(changes, func(_, to string) bool { return to == "" })
		follow := replacer(changes, false)
		r.Turns = slices.Clone(r.Turns)
		for t := range r.Turns {
			r.Turns[t].Text = follow(r.Turns[t].Text)
		}
		return
	}
	aliases := maps.Clone(changes)
	for alias, speaker := range r.Aliases {
		if to, ok := changes[speaker]; ok {
			speaker = to
		}
		aliases[alias] = speaker
	}
	r.Aliases = aliases
}
