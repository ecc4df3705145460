package hide

import (
	"encoding/csv"
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/mechtrace/mechtrace/internal/files/atomicfile"
	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/transcript/internal/settings"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

// Key keeps each person's pseudonym the same across files and runs. It lives in a CSV file of names and pseudonyms
// that only its owner can read, and that reading brings up to date before it hands over any new pseudonym.
type Key struct {
	path string

	mu      sync.Mutex
	rows    [][]string
	byName  map[string]string
	highest int
	unsaved bool
}

var keyHeader = []string{"name", "pseudonym"}

// OpenKey reads the key at path. If there is none yet, it is written when the first name is replaced.
func OpenKey(path string) (*Key, error) {
	k := &Key{path: path, byName: map[string]string{}}
	data, err := settings.Read(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(data) == 0 {
		return k, atomicfile.CheckWritable(path)
	}
	if err == nil {
		err = k.parse(data)
	}
	if err != nil {
		return nil, setting.Errorf("%v %s: %w", setting.Key, path, err)
	}
	return k, nil
}

func (k *Key) parse(data []byte) error {
	tables, err := table.Open(table.Bytes(data), table.Options{})
	if err != nil {
		return err
	}
	header := tables[0].Header
	names, pseudonyms := table.Find(header, keyHeader[0]), table.Find(header, keyHeader[1])
	isOther := func(cell string) bool { return cell != "" && !slices.Contains(keyHeader, table.Key(cell)) } // saving would lose it
	if len(names) != 1 || len(pseudonyms) != 1 || slices.ContainsFunc(header, isOther) || tables[0].Format == "xlsx" {
		return errors.New("it is not a key, a CSV file with just the columns name and pseudonym, and was left alone; name another file")
	}
	return tables[0].Each(func(r table.Row) error {
		name, pseudonym := wording.CleanName(r.Cells[names[0]]), wording.CleanName(r.Cells[pseudonyms[0]])
		if other, ok := k.byName[wording.NameKey(name)]; name == "" || pseudonym == "" || ok && other != pseudonym {
			return errors.New("each name needs exactly one pseudonym")
		}
		if len(strings.Join(r.Cells, "")) > len(r.Cells[names[0]]+r.Cells[pseudonyms[0]]) {
			return errors.New("it has a cell beside the name and the pseudonym, which saving the key would lose; keep notes elsewhere")
		}
		k.add(name, pseudonym)
		return nil
	})
}

func (k *Key) add(name, pseudonym string) {
	k.rows, k.byName[wording.NameKey(name)] = append(k.rows, []string{name, pseudonym}), pseudonym
	if n, err := strconv.ParseInt(strings.TrimPrefix(pseudonym, wording.OnlySpeaker+" "), 10, 32); err == nil {
		k.highest = max(k.highest, int(n))
	}
}

func (k *Key) pseudonym(name, file string) string {
	k.mu.Lock()
	defer k.mu.Unlock()
	if wording.RecogniserName.MatchString(wording.NameKey(name)) {
		name += " in " + file
	}
	if k.byName[wording.NameKey(name)] == "" {
		k.add(name, numberedSpeaker(k.highest+1))
		k.unsaved = true
	}
	return k.byName[wording.NameKey(name)]
}

// SaveKey writes the key, which may be nil, if it has new names.
func SaveKey(k *Key) error {
	if k == nil {
		return nil
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if !k.unsaved {
		return nil
	}
	file, err := atomicfile.CreatePrivate(k.path)
	if err != nil {
		return err
	}
	defer file.Discard()
	out := csv.NewWriter(file)
	out.Write(keyHeader)
	for _, row := range k.rows {
		out.Write([]string{table.Guard(row[0]), table.Guard(row[1])})
	}
	if out.Flush(); out.Error() != nil {
		return out.Error()
	}
	err = atomicfile.Commit(file)
	k.unsaved = err != nil
	return err
}
