package transcript

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/table"
)

// cast settles a draft's roles, before any name is replaced.
func (b *builder) cast(d *draft) {
	d.Members = make([]Member, len(d.members))
	for i, person := range d.members {
		m := memberNamed(d.Speakers[i])
		for _, alias := range b.people.aliases[person][1:] { // "T" is still the teacher when renamed
			if other := memberNamed(alias); m.Ground == "" && !other.Unnamed && !other.Joint {
				m.Role, m.Ground = other.Role, other.Ground
			}
		}
		if role := d.stated[i]; role != "" {
			m.Role, m.Ground = role, ByFile
		}
		if role := b.people.chosenRole(person); role != "" {
			m.Role, m.Ground = role, ByChoice
		}
		if b.opt.FindRoles == RolesNone {
			m.Role, m.Ground = Student, ByChoice
		}
		d.Members[i] = m
	}
	if b.opt.FindRoles == "" {
		findTeachersByTalk(&d.Conversation)
	}
}

// chosenRole is the one that Options.Roles gives any of a person's names. Joint speakers are teachers if each of them is.
func (r *roster) chosenRole(person int) (role Role) {
	for _, alias := range r.aliases[person] {
		if chosen, ok := r.chosen[nameKey(alias)]; ok {
			role, r.cast[nameKey(alias)] = chosen, true
		}
	}
	if role != "" || len(r.chosen) == 0 {
		return role
	}
	parts := jointParts(r.aliases[person][0])
	if parts != nil && !slices.ContainsFunc(parts, func(part string) bool { return r.chosen[nameKey(part)] != Teacher }) {
		return Teacher
	}
	return ""
}

// casting sums up, over all files, who was taken for a teacher.
type casting struct {
	names                  map[Ground]map[string]int
	conversations, without int
}

func (c *casting) add(conversation *Conversation) {
	if c.conversations++; c.names == nil {
		c.names = map[Ground]map[string]int{ByChoice: {}, ByFile: {}, ByName: {}, ByTalk: {}}
	}
	none := true
	for i, m := range conversation.Members {
		if m.Role == Teacher {
			c.names[m.Ground][conversation.Speakers[i]]++
			none = false
		}
	}
	if none {
		c.without++
	}
}

func (c *casting) String() string {
	const remedy = "to change that, use Options.Roles or Options.FindRoles " + RolesNone
	if c.without == c.conversations {
		return "nobody was taken for a teacher; if someone is one, name them with Options.Roles"
	}
	var parts []string
	for _, g := range []struct {
		Ground
		how string
	}{{ByChoice, "as you said"}, {ByFile, "as the file says"}, {ByName, "by name"}, {ByTalk, "by how they talk"}} {
		counts := c.names[g.Ground]
		names := slices.Sorted(maps.Keys(counts))
		slices.SortStableFunc(names, func(a, b string) int { return counts[b] - counts[a] })
		if names != nil {
			parts = append(parts, table.Quote(names...)+" "+g.how)
		}
	}
	if c.without > 0 {
		parts = append(parts, fmt.Sprintf("nobody in %d of %d conversations", c.without, c.conversations))
	}
	return fmt.Sprintf("taken for teachers: %s (%s)", strings.Join(parts, "; "), remedy)
}
