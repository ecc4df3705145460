package roles

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/setting"
)

// Summary sums up, over all files, who was taken for a teacher.
type Summary struct {
	names                  map[Ground]map[string]int
	others                 map[string]bool
	conversations, without int
}

func (c *Summary) Add(speakers []string, members []Member) {
	if c.conversations++; c.names == nil {
		c.names = map[Ground]map[string]int{ByChoice: {}, ByFile: {}, ByName: {}, ByTalk: {}}
		c.others = map[string]bool{}
	}
	none := true
	for i, m := range members {
		if m.Role == Teacher {
			c.names[m.Ground][speakers[i]]++
			none = false
		} else if m.Role == Other {
			c.others[speakers[i]] = true
		}
	}
	if none {
		c.without++
	}
}

// Message says who was taken for a teacher, and how to change that.
func (c *Summary) Message() error {
	others := ""
	if len(c.others) > 0 {
		others = "; neither student nor teacher: " + table.Quote(slices.Sorted(maps.Keys(c.others))...)
	}
	if c.without == c.conversations {
		return setting.Errorf("nobody was taken for a teacher; if someone is one, name them with %v%s", setting.Roles, others)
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
	return setting.Errorf("taken for teachers: %s (to change that, use %v or %v %s)", strings.Join(parts, "; ")+others, setting.Roles, setting.FindRoles, RolesNone)
}
