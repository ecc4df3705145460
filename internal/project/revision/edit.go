package revision

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/people"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/transcript"
)

// Edit changes a stored conversation without its file. Speakers go by their present names.
type Edit struct {
	Name *string `json:"name"`
	// Speakers renames them. Those who then share a name are merged, and an empty name leaves someone's turns out.
	Speakers map[string]string `json:"speakers"`
	// Separate undoes the merging or renaming of speakers, who go by the names that Merged lists.
	Separate []string                   `json:"separate"`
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
func (e Edit) Plan(records []*workspace.Record, keepRows bool) (p Plan, err error) {
	names, err := e.describe(records[0])
	if err != nil {
		return p, err
	}
	words := map[string]string{}
	for word, replacement := range e.Words {
		if words[oneLine(word)] = oneLine(replacement); oneLine(word) == "" || oneLine(replacement) == "" {
			return p, errors.New("each word to replace needs something to stand in its place, such as [name]")
		}
	}
	replaceWords, separate := Replacer(words, true), e.Separate
	for i, r := range records {
		if i > 0 {
			names, separate = slices.Clone(r.Speakers), nil
		}
		if names, err = reworded(names, replaceWords); err != nil {
			return p, err
		}
		before, renames := *r, map[string]string{}
		for s, name := range names {
			renames[r.Speakers[s]] = name
		}
		r.Apart = r.Apart || keepRows
		if err := Recast(r, renames, separate); err != nil {
			return p, err
		}
		if len(words) > 0 {
			rewrite(r, replaceWords)
			noteStandIns(r, slices.Collect(maps.Values(words))...)
		}
		if r.Keyed {
			noteStandIns(r, separate...)
		}
		if len(words) > 0 || len(r.Rows) < len(before.Rows) {
			p.Hide = replaceWords
		}
		if len(words) > 0 || !sameTurns(&before, r) {
			r.Revision++
		}
		if p.Drafts, p.Replaced = append(p.Drafts, workspace.Draft{Record: r}), append(p.Replaced, r.ID); e.Anonymize && !r.Reading.Anonymized {
			p.Exposed = append(p.Exposed, Exposed{Record: r})
		}
	}
	slices.SortFunc(p.Exposed, func(a, b Exposed) int { return int(a.ID - b.ID) })
	return p, nil
}

// reworded replaces words in speakers' names. Only a speaker's own name may merge two, since the file that could undo it is erased.
func reworded(names []string, replace func(string) string) (next []string, err error) {
	for _, old := range names {
		name := replace(old)
		same := func(other string) bool { return strings.EqualFold(name, other) }
		if i := slices.IndexFunc(next, same); i >= 0 && !strings.EqualFold(names[i], old) && (name == people.Someone || !slices.ContainsFunc(names, same)) {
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
	for _, voice := range e.Separate {
		if Merged(r)[voice] == "" {
			return nil, fmt.Errorf("nobody called %q has been merged or renamed in this conversation; it may have been changed elsewhere", voice)
		}
	}
	names = slices.Clone(r.Speakers)
	for i, name := range r.Speakers {
		if to, ok := e.Speakers[name]; ok {
			names[i] = oneLine(to)
		}
		if role, ok := e.Roles[name]; ok {
			if err := CheckRole(role); err != nil {
				return nil, err
			}
			Choose(r, i, role)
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

// CheckRole refuses what is not a speaker's role.
func CheckRole(role transcript.Role) error {
	if !role.OfSpeaker() {
		return fmt.Errorf("the role %q is not student, teacher or other", role)
	}
	return nil
}
