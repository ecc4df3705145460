package step

import (
	"github.com/mechtrace/mechtrace/transcript/internal/roles"
	"github.com/mechtrace/mechtrace/transcript/internal/roster"
)

// Roles settles each speaker's role, and must come before any name is replaced. how is Options.FindRoles.
func Roles(d Draft, people *roster.Roster, how string) Draft {
	members := make([]roles.Member, len(d.People))
	for i, person := range d.People {
		m := people.Named(d.Speakers[i])
		for _, alias := range people.Aliases[person][1:] { // "T" is still the teacher when renamed
			if other := people.Named(alias); m.Ground == "" && !other.Unnamed && !other.Joint {
				m.Role, m.Ground = other.Role, other.Ground
			}
		}
		if role := d.Members[i].Role; role != "" {
			m.Role, m.Ground = role, roles.ByFile
		}
		if role := people.ChosenRole(person); role != "" {
			m.Role, m.Ground = role, roles.ByChoice
		}
		if how == roles.RolesNone {
			m.Role, m.Ground = roles.Student, roles.ByChoice
		}
		members[i] = m
	}
	if d.Members = roles.ByConvention(d.Speakers, members); how == "" {
		d.Members = roles.FindByTalk(d.Members, len(d.Rows), func(i int) (int, string) { return d.Speaker[i], d.Rows[i].Text })
	}
	return d
}
