package transcript

import (
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/mechtrace/mechtrace/internal/files/table"
)

// Speakers maps a name as files spell it, in any case, to the name to use. An empty value drops the speaker's
// rows. Each name is looked up once, so two names can be swapped.
type Speakers map[string]string

// cleanName leaves a name on one line, with single spaces and no final colon.
func cleanName(name string) string {
	return table.Trim(strings.TrimRight(strings.Join(strings.Fields(cleanText(name)), " "), ":： "))
}

// nameKey is the form in which clean names are compared.
func nameKey(name string) string { return cases.Fold().String(norm.NFKC.String(name)) }

// A spelling is one way in which a file writes a person's name.
type spelling struct {
	shown   string // empty for no speaker
	person  int
	dropped bool
}

// A roster is everyone named in one file.
type roster struct {
	renames    map[string]string // Options.Speakers, by key
	spellings  map[string]spelling
	byKey      map[string]int
	aliases    [][]string       // each person's names, before and after renaming
	comparable []comparableName // by person, as far as they have been needed
	used       map[string]bool  // the keys of renames that were met
	dropped    int              // rows
	chosen     map[string]Role  // Options.Roles, by key
	cast       map[string]bool  // the keys of chosen that were met
}

func newRoster(opt *Options) roster {
	r := roster{
		renames: map[string]string{}, spellings: map[string]spelling{}, byKey: map[string]int{}, used: map[string]bool{},
		chosen: map[string]Role{}, cast: map[string]bool{},
	}
	for _, from := range slices.Sorted(maps.Keys(opt.Speakers)) {
		r.renames[nameKey(cleanName(from))] = cleanName(opt.Speakers[from])
	}
	for _, name := range slices.Sorted(maps.Keys(opt.Roles)) {
		r.chosen[nameKey(cleanName(name))] = opt.Roles[name]
	}
	return r
}

// addNicknames gives people the names that Options.Speakers maps to them but that never head a row: they may be in the text.
func (r *roster) addNicknames() {
	for _, from := range slices.Sorted(maps.Keys(r.renames)) {
		if person, ok := r.byKey[nameKey(r.renames[from])]; ok && !r.used[from] {
			r.aliases[person], r.used[from] = append(r.aliases[person], from), true
		}
	}
}

func (r *roster) lookUp(raw string) spelling {
	s, ok := r.spellings[raw]
	if ok {
		return s
	}
	raw = strings.Clone(raw)
	name := cleanName(raw)
	if s.shown = name; name != "" {
		if to, ok := r.renames[nameKey(name)]; ok {
			r.used[nameKey(name)] = true
			if s.dropped = to == ""; !s.dropped {
				s.shown = to
			}
		}
		if s.person, ok = r.byKey[nameKey(s.shown)]; !ok {
			s.person = len(r.aliases)
			r.byKey[nameKey(s.shown)], r.aliases = s.person, append(r.aliases, []string{s.shown})
		}
		if name != s.shown {
			r.aliases[s.person] = append(r.aliases[s.person], name)
		}
	}
	r.spellings[raw] = s
	return s
}
