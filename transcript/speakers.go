package transcript

import (
	"bytes"
	"errors"
	"fmt"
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

// LoadSpeakers reads the file at path with ParseSpeakers.
func LoadSpeakers(path string) (Speakers, error) {
	data, err := readSettings(path)
	var s Speakers
	if err == nil {
		s, err = ParseSpeakers(data)
	}
	if err != nil {
		return nil, fmt.Errorf("Options.Speakers %s: %w", path, err)
	}
	return s, nil
}

// ParseSpeakers reads a table of two columns, the name and the new name, with or without a header; or a JSON
// object from the one to the other.
func ParseSpeakers(data []byte) (Speakers, error) {
	s, byKey := Speakers{}, map[string]string{}
	add := func(from, to string) error {
		from, to = cleanName(from), cleanName(to)
		if from == "" {
			return fmt.Errorf("the new name %s has no old name before it; add one", table.Quote(to))
		}
		if other, ok := byKey[nameKey(from)]; ok && nameKey(other) != nameKey(to) {
			return fmt.Errorf("%s is listed twice, with different new names; keep one", table.Quote(from))
		}
		s[from], byKey[nameKey(from)] = to, to
		return nil
	}
	read := readSpeakerTable
	if bytes.HasPrefix(bytes.TrimLeft(data, "\xef\xbb\xbf\xff\xfe\x00 \t\r\n"), []byte{'{'}) {
		read = readSpeakerObject
	}
	if err := read(data, add); err != nil {
		return nil, err
	}
	return s, nil
}

func readSpeakerObject(data []byte, add func(from, to string) error) error {
	var names map[string]string
	if err := decodeSettings(data, &names); err != nil {
		return fmt.Errorf(`%w; write it as {"old name": "new name"}`, err)
	}
	for _, from := range slices.Sorted(maps.Keys(names)) {
		if err := add(from, names[from]); err != nil {
			return err
		}
	}
	return nil
}

var (
	oldNames = wordSet("from name speaker old oldname original originalname alias")
	newNames = wordSet("to new newname newspeaker rename renameto replacement merge mergeinto canonical pseudonym")
)

func readSpeakerTable(data []byte, add func(from, to string) error) error {
	column := func(cells []string, headers map[string]bool) int {
		return slices.IndexFunc(cells, func(cell string) bool { return headers[table.Key(cell)] })
	}
	tables, err := table.Open(table.Bytes(data), table.Options{Header: func(cells []string) table.Match {
		if column(cells, oldNames) == absent || column(cells, newNames) == absent {
			return table.No
		}
		return table.Yes
	}})
	if err == nil && tables[0].Match == table.Yes {
		from, to := column(tables[0].Header, oldNames), column(tables[0].Header, newNames)
		return tables[0].Each(func(r table.Row) error { return add(r.Cells[from], r.Cells[to]) })
	}
	if tables, err = table.Open(table.Bytes(data), table.Options{NoHeader: true}); err != nil {
		return err
	}
	if len(tables[0].Header) < 2 {
		return errors.New(`it needs two columns, such as "Zoe,Zoë Park" to merge a name and "Teacher," to drop one`)
	}
	return tables[0].Each(func(r table.Row) error {
		if strings.Join(r.Cells[2:], "") != "" {
			return errors.New("it has more than two cells; put quotation marks around a name that holds a comma")
		}
		return add(r.Cells[0], r.Cells[1])
	})
}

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
}

func newRoster(speakers Speakers) roster {
	r := roster{renames: map[string]string{}, spellings: map[string]spelling{}, byKey: map[string]int{}, used: map[string]bool{}}
	for _, from := range slices.Sorted(maps.Keys(speakers)) {
		r.renames[nameKey(cleanName(from))] = cleanName(speakers[from])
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
