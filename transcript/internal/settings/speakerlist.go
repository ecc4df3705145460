package settings

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/transcript/internal/headers"
	"github.com/mechtrace/mechtrace/transcript/internal/roles"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

// A SpeakerList is the new names and the roles that a file gives.
type SpeakerList struct {
	Speakers map[string]string
	Roles    map[string]roles.Role
	byKey    map[string]string
}

func LoadSpeakerList(path string) (list SpeakerList, err error) {
	data, err := Read(path)
	if err == nil {
		list, err = ParseSpeakerList(data)
	}
	if err != nil {
		return list, setting.Errorf("%v %s: %w", setting.Speakers, path, err)
	}
	return list, nil
}

func ParseSpeakerList(data []byte) (SpeakerList, error) {
	list := SpeakerList{map[string]string{}, map[string]roles.Role{}, map[string]string{}}
	read := list.readTable
	if bytes.HasPrefix(bytes.TrimLeft(data, "\xef\xbb\xbf\xff\xfe\x00 \t\r\n"), []byte{'{'}) {
		read = list.readObject
	}
	if err := read(data); err != nil {
		return SpeakerList{}, err
	}
	return list, nil
}

func (l SpeakerList) add(from, to string, role roles.Role) error {
	from, to = wording.CleanName(from), wording.CleanName(to)
	if from == "" {
		return fmt.Errorf("the new name %s has no old name before it; add one", table.Quote(to))
	}
	if role != "" {
		to = cmp.Or(to, from)
		if other, ok := l.Roles[from]; ok && other != role {
			return fmt.Errorf("%s is listed twice, with different roles; keep one", table.Quote(from))
		}
		l.Roles[from] = role
	}
	if other, ok := l.byKey[wording.NameKey(from)]; ok && wording.NameKey(other) != wording.NameKey(to) {
		return fmt.Errorf("%s is listed twice, with different new names; keep one", table.Quote(from))
	}
	l.Speakers[from], l.byKey[wording.NameKey(from)] = to, to
	return nil
}

func (l SpeakerList) readObject(data []byte) error {
	var names map[string]string
	if err := Decode(data, &names); err != nil {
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
	oldNames = wording.Set("from name speaker old oldname original originalname alias")
	newNames = wording.Set("to new newname newspeaker rename renameto replacement merge mergeinto canonical pseudonym")
)

func (l SpeakerList) readTable(data []byte) error {
	find := func(cells []string) (from, to, role int) {
		return slices.IndexFunc(cells, func(cell string) bool { return oldNames[table.Key(cell)] }),
			slices.IndexFunc(cells, func(cell string) bool { return newNames[table.Key(cell)] }),
			slices.IndexFunc(cells, func(cell string) bool { return headers.Role.Has(cell) })
	}
	tables, err := table.Open(table.Bytes(data), table.Options{Header: func(cells []string) table.Match {
		if from, to, role := find(cells); from < 0 || to < 0 && role < 0 {
			return table.No
		}
		return table.Yes
	}})
	if err != nil || tables[0].Match != table.Yes {
		return l.readByPosition(data)
	}
	from, to, role := find(tables[0].Header)
	if to < 0 {
		to = from
	}
	return tables[0].Each(func(r table.Row) error {
		if role < 0 || r.Cells[role] == "" {
			return l.add(r.Cells[from], r.Cells[to], "")
		}
		if roles.InCell(r.Cells[role]) == "" {
			return fmt.Errorf("the role %s is not student, teacher or other", table.Quote(r.Cells[role]))
		}
		return l.add(r.Cells[from], r.Cells[to], roles.InCell(r.Cells[role]))
	})
}

func (l SpeakerList) readByPosition(data []byte) error {
	tables, err := table.Open(table.Bytes(data), table.Options{NoHeader: true})
	if err != nil {
		return err
	}
	if len(tables[0].Header) < 2 {
		return errors.New(`it needs two columns, such as "Zoe,Zoë Park" to merge a name and "Teacher," to drop one`)
	}
	return tables[0].Each(func(r table.Row) error {
		third := strings.Join(r.Cells[2:], "")
		role := roles.InCell(third)
		if third != "" && role == "" {
			return errors.New("it has more than two cells, and the third is not student, teacher or other; put quotation marks around a name that holds a comma")
		}
		return l.add(r.Cells[0], r.Cells[1], role)
	})
}
