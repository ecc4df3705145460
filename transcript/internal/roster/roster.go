// Package roster says which of the names in one file are one person.
package roster

import (
	"maps"
	"slices"

	"github.com/mechtrace/mechtrace/internal/people"
	"github.com/mechtrace/mechtrace/transcript/internal/roles"
	"github.com/mechtrace/mechtrace/transcript/internal/rows"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

// A Spelling is one way in which a file writes a person's name.
type Spelling struct {
	Shown   string // empty for no speaker
	Person  int
	Dropped bool
}

// A Roster is everyone named in one file.
type Roster struct {
	renames    map[string]string // Options.Speakers, by key
	spellings  map[string]Spelling
	byKey      map[string]int
	Aliases    [][]string            // each person's names, before and after renaming
	comparable []comparableName      // by person, as far as they have been needed
	Used       map[string]bool       // the keys of renames that were met
	chosen     map[string]roles.Role // Options.Roles, by key
	Cast       map[string]bool       // the keys of chosen that were met
	named      map[string]roles.Member
}

// New lists a file's names. renames and chosen are Options.Speakers and Options.Roles.
func New(names []rows.Name, renames map[string]string, chosen map[string]roles.Role) *Roster {
	r := &Roster{
		renames: RenamesByKey(renames), spellings: map[string]Spelling{}, byKey: map[string]int{}, Used: map[string]bool{},
		named: map[string]roles.Member{}, chosen: map[string]roles.Role{}, Cast: map[string]bool{},
	}
	for _, name := range slices.Sorted(maps.Keys(chosen)) {
		r.chosen[wording.NameKey(wording.CleanName(name))] = chosen[name]
	}
	for _, name := range names {
		if who := r.LookUp(name.Speaker); who.Shown != "" && name.Called != "" {
			r.Aliases[who.Person] = append(r.Aliases[who.Person], name.Called)
		}
	}
	return r
}

// RenamesByKey gives Options.Speakers in the form in which names are compared.
func RenamesByKey(renames map[string]string) map[string]string {
	byKey := map[string]string{}
	for _, from := range slices.Sorted(maps.Keys(renames)) {
		byKey[wording.NameKey(wording.CleanName(from))] = wording.CleanName(renames[from])
	}
	return byKey
}

// AddNicknames gives people the names that Options.Speakers maps to them but that never head a row: they may be in the text.
func (r *Roster) AddNicknames() {
	for _, from := range slices.Sorted(maps.Keys(r.renames)) {
		if person, ok := r.byKey[wording.NameKey(r.renames[from])]; ok && !r.Used[from] {
			r.Aliases[person], r.Used[from] = append(r.Aliases[person], from), true
		}
	}
}

// Named is roles.Named, worked out once for all of a file's conversations.
func (r *Roster) Named(name string) roles.Member {
	m, ok := r.named[name]
	if !ok {
		m = roles.Named(name)
		r.named[name] = m
	}
	return m
}

// LookUp returns whom a file means by a name, and adds them if they are new.
func (r *Roster) LookUp(raw string) Spelling {
	s, ok := r.spellings[raw]
	if ok {
		return s
	}
	name := wording.CleanName(raw)
	if s.Shown = name; name != "" {
		if to, ok := r.renames[wording.NameKey(name)]; ok {
			r.Used[wording.NameKey(name)] = true
			if s.Dropped = to == ""; !s.Dropped {
				s.Shown = to
			}
		}
		if s.Person, ok = r.byKey[wording.NameKey(s.Shown)]; !ok {
			s.Person = len(r.Aliases)
			r.byKey[wording.NameKey(s.Shown)], r.Aliases = s.Person, append(r.Aliases, []string{s.Shown})
		}
		if name != s.Shown {
			r.Aliases[s.Person] = append(r.Aliases[s.Person], name)
		}
	}
	r.spellings[raw] = s
	return s
}

// ChosenRole is the one that Options.Roles gives any of a person's names. Joint speakers are teachers if each of them is.
func (r *Roster) ChosenRole(person int) (role roles.Role) {
	for _, alias := range r.Aliases[person] {
		if chosen, ok := r.chosen[wording.NameKey(alias)]; ok {
			role, r.Cast[wording.NameKey(alias)] = chosen, true
		}
	}
	if role != "" || len(r.chosen) == 0 {
		return role
	}
	parts := people.JointParts(r.Aliases[person][0])
	if parts != nil && !slices.ContainsFunc(parts, func(part string) bool { return r.chosen[wording.NameKey(part)] != roles.Teacher }) {
		return roles.Teacher
	}
	return ""
}
