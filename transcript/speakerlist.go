package transcript

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/table"
)

// LoadSpeakers reads the file at path with ParseSpeakers.
func LoadSpeakers(path string) (Speakers, error) {
	list, err := loadSpeakerList(path)
	return list.speakers, err
}

// LoadRoles reads the roles in the third column of a file that LoadSpeakers reads, for Options.Roles.
func LoadRoles(path string) (map[string]Role, error) {
	list, err := loadSpeakerList(path)
	return list.roles, err
}

// ParseSpeakers reads a table of the name, the new name and perhaps the role, with or without a header; or a JSON
// object from the name to the new name. Someone who has a role and no new name keeps their own.
func ParseSpeakers(data []byte) (Speakers, error) {
	list, err := parseSpeakerList(data)
	return list.speakers, err
}

// ParseRoles reads the roles in the third column of a table that ParseSpeakers reads.
func ParseRoles(data []byte) (map[string]Role, error) {
	list, err := parseSpeakerList(data)
	return list.roles, err
}

type speakerList struct {
	speakers Speakers
	roles    map[string]Role
	byKey    map[string]string
}

func loadSpeakerList(path string) (list speakerList, err error) {
	data, err := readSettings(path)
	if err == nil {
		list, err = parseSpeakerList(data)
	}
	if err != nil {
		return list, fmt.Errorf("Options.Speakers %s: %w", path, err)
	}
	return list, nil
}

func parseSpeakerList(data []byte) (speakerList, error) {
	list := speakerList{Speakers{}, map[string]Role{}, map[string]string{}}
	read := list.readTable
	if bytes.HasPrefix(bytes.TrimLeft(data, "\xef\xbb\xbf\xff\xfe\x00 \t\r\n"), []byte{'{'}) {
		read = list.readObject
	}
	if err := read(data); err != nil {
		return speakerList{}, err
	}
	return list, nil
}

func (l speakerList) add(from, to string, role Role) error {
	from, to = cleanName(from), cleanName(to)
	if from == "" {
		return fmt.Errorf("the new name %s has no old name before it; add one", table.Quote(to))
	}
	if role != "" {
		to = cmp.Or(to, from)
		if other, ok := l.roles[from]; ok && other != role {
			return fmt.Errorf("%s is listed twice, with different roles; keep one", table.Quote(from))
		}
		l.roles[from] = role
	}
	if other, ok := l.byKey[nameKey(from)]; ok && nameKey(other) != nameKey(to) {
		return fmt.Errorf("%s is listed twice, with different new names; keep one", table.Quote(from))
	}
	l.speakers[from], l.byKey[nameKey(from)] = to, to
	return nil
}

func (l speakerList) readObject(data []byte) error {
	var names map[string]string
	if err := decodeSettings(data, &names); err != nil {
		return fmt.Errorf(`%w; write it as {"old name": "new name"}`, err)
	}
	for _, from := range slices.Sorted(maps.Keys(names)) {
		if err := l.add(from, names[from], ""); err != nil {
			return err
		}
	}
	return nil
}

var (
	oldNames = wordSet("from name speaker old oldname original originalname alias")
	newNames = wordSet("to new newname newspeaker rename renameto replacement merge mergeinto canonical pseudonym")
)

func (l speakerList) readTable(data []byte) error {
	find := func(cells []string) (from, to, role int) {
		return slices.IndexFunc(cells, func(cell string) bool { return oldNames[table.Key(cell)] }),
			slices.IndexFunc(cells, func(cell string) bool { return newNames[table.Key(cell)] }),
			slices.IndexFunc(cells, func(cell string) bool { return roleHeaders.rank(cell) != absent })
	}
	tables, err := table.Open(table.Bytes(data), table.Options{Header: func(cells []string) table.Match {
		if from, to, role := find(cells); from == absent || to == absent && role == absent {
			return table.No
		}
		return table.Yes
	}})
	if err != nil || tables[0].Match != table.Yes {
		return l.readByPosition(data)
	}
	from, to, role := find(tables[0].Header)
	if to == absent {
		to = from
	}
	return tables[0].Each(func(r table.Row) error {
		if role == absent || r.Cells[role] == "" {
			return l.add(r.Cells[from], r.Cells[to], "")
		}
		if roleInCell(r.Cells[role]) == "" {
			return fmt.Errorf("the role %s is neither student nor teacher", table.Quote(r.Cells[role]))
		}
		return l.add(r.Cells[from], r.Cells[to], roleInCell(r.Cells[role]))
	})
}

func (l speakerList) readByPosition(data []byte) error {
	tables, err := table.Open(table.Bytes(data), table.Options{NoHeader: true})
	if err != nil {
		return err
	}
	if len(tables[0].Header) < 2 {
		return errors.New(`it needs two columns, such as "Zoe,Zoë Park" to merge a name and "Teacher," to drop one`)
	}
	return tables[0].Each(func(r table.Row) error {
		third := strings.Join(r.Cells[2:], "")
		role := roleInCell(third)
		if third != "" && role == "" {
			return errors.New("it has more than two cells, and the third is neither student nor teacher; put quotation marks around a name that holds a comma")
		}
		return l.add(r.Cells[0], r.Cells[1], role)
	})
}
