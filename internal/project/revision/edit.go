package revision

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/transcript"
)

// Edit changes a stored conversation without its file. Speakers go by their present names.
type Edit struct {
	Name *string `json:"name"`
	// Speakers renames them. Those who then share a name are merged, and an empty name leaves someone's turns out.
	Speakers map[string]string          `json:"speakers"`
	Roles    map[string]transcript.Role `json:"roles"`
	// Attributes sets values. An empty one removes its attribute.
	Attributes map[string]string `json:"attributes"`

	// Words and Anonymize, in that order, also change the conversations that came in the same file.
	Words     map[string]string `json:"replace_words"`
	Anonymize bool              `json:"anonymize"`
}

// Hides reports whether the edit replaces anything in the text.
func (e Edit) Hides() bool { return e.Anonymize || len(e.Words) > 0 }

func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r <= ' ' || r == '\u00a0' }), " ")
}

// Plan returns the change to the first record and, if the edit Hides, to its siblings. It alters the records.
func (e Edit) Plan(ctx context.Context, records []*workspace.Record, keepRows bool) (c workspace.Change, err error) {
	names, err := e.describe(records[0])
	if err != nil {
		return c, err
	}
	words := map[string]string{}
	for word, replacement := range e.Words {
		if words[oneLine(word)] = oneLine(replacement); oneLine(word) == "" || oneLine(replacement) == "" {
			return c, errors.New("each word to replace needs something to stand in its place, such as [name]")
		}
	}
	replaceWords := replacer(words, true)
	c.Moves = map[int64][]workspace.Place{}
	for i, r := range records {
		if i > 0 {
			names = slices.Clone(r.Speakers)
		}
		if names, err = reworded(names, replaceWords); err != nil {
			return c, err
		}
		for t := range r.Turns {
			r.Turns[t].Annotations = nil // They move with their turns.
		}
		turns := len(r.Turns)
		traced, err := recast(r, names, keepRows)
		if err != nil {
			return c, err
		}
		if len(words) > 0 {
			rewrite(r, replaceWords)
			r.Reworded = true
		}
		if len(r.Turns) != turns {
			r.Revision++
		}
		c.Drafts, c.Moves[r.ID] = append(c.Drafts, workspace.Draft{Record: r}), traced.into(i)
	}
	if len(words) > 0 || slices.Contains(c.Moves[records[0].ID], workspace.Nowhere) {
		c.Hide = replaceWords
	}
	if e.Anonymize && !records[0].Reading.Anonymized {
		inOrder := slices.SortedFunc(slices.Values(records), func(a, b *workspace.Record) int { return int(a.ID - b.ID) })
		replaceNames, err := anonymize(ctx, inOrder)
		c.Hide = func(text string) string { return replaceNames(replaceWords(text)) }
		return c, err
	}
	return c, nil
}

// reworded replaces words in speakers' names. Only a speaker's own name may merge two, since the file that could undo it is erased.
func reworded(names []string, replace func(string) string) (next []string, err error) {
	for _, old := range names {
		name := replace(old)
		same := func(other string) bool { return strings.EqualFold(name, other) }
		if i := slices.IndexFunc(next, same); i >= 0 && !strings.EqualFold(names[i], old) && (name == someone || !slices.ContainsFunc(names, same)) {
			return nil, fmt.Errorf("that would merge the speakers %q and %q, by calling both %q; leave speakers' own names off the list, or put something different in the place of each", names[i], old, name)
		}
		next = append(next, name)
	}
	return next, nil
}

// describe sets the name, roles and attributes, and returns the speakers' new names.
func (e Edit) describe(r *workspace.Record) (names []string, err error) {
	if e.Name != nil {
		if r.Name = oneLine(*e.Name); r.Name == "" {
			return nil, errors.New("a conversation needs a name")
		}
	}
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(e.Speakers)), maps.Keys(e.Roles)) {
		if !slices.Contains(r.Speakers, name) {
			return nil, fmt.Errorf("nobody in this conversation is called %q; it may have been changed elsewhere", name)
		}
	}
	names = slices.Clone(r.Speakers)
	for i, name := range r.Speakers {
		if to, ok := e.Speakers[name]; ok {
			names[i] = oneLine(to)
		}
		if role, ok := e.Roles[name]; ok && role != transcript.Student && role != transcript.Teacher {
			return nil, fmt.Errorf("the role %q is neither student nor teacher", role)
		} else if ok {
			r.Members[i].Role, r.Members[i].Ground = role, transcript.ByChoice
		}
	}
	for name, value := range e.Attributes {
		if name = oneLine(name); name == "" {
			return nil, errors.New("an attribute needs a name")
		}
		r.Type(name, oneLine(value))
	}
	return names, nil
}

// into gives the places of a trace that leads to one draft.
func (t trace) into(draft int) []workspace.Place {
	places := make([]workspace.Place, len(t))
	for i, turn := range t {
		if places[i] = (workspace.Place{Draft: draft, Turn: turn}); turn == lost {
			places[i] = workspace.Nowhere
		}
	}
	return places
}
