package people

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/mechtrace/mechtrace/internal/files/atomicfile"
	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/words"
)

// keyHeader is of version 2. Version 1 has its first two columns, and writes a file into the name, as inFile matches.
var (
	keyHeader = []string{"name", "pseudonym", "class", "file"}
	inFile    = regexp.MustCompile(`(?i)^((?:speaker|spk|member)[ _-]?(?:\d+|[a-z])?) in (.+)$`)
)

var errNotKey = errors.New("it is not a key, a CSV file with just the columns name and pseudonym, and perhaps class and file, and was left alone; name another file")

// ParseKey reads a roster from what Key wrote, or a spreadsheet saved of it.
func ParseKey(data []byte) (*Roster, error) {
	r := new(Roster)
	if len(data) == 0 {
		return r, nil
	}
	tables, err := table.Open(table.Bytes(data), table.Options{})
	if err != nil {
		return nil, err
	}
	header := tables[0].Header
	isOther := func(cell string) bool { return cell != "" && !slices.Contains(keyHeader, table.Key(cell)) } // saving would lose it
	if len(table.Find(header, "name")) != 1 || len(table.Find(header, "pseudonym")) != 1 || slices.ContainsFunc(header, isOther) || tables[0].Format == "xlsx" {
		return nil, errNotKey
	}
	return r, tables[0].Each(func(row table.Row) error {
		e := Entry{cellOf(header, row, "name"), cellOf(header, row, "pseudonym"), words.Caseless(cellOf(header, row, "class")), cellOf(header, row, "file")}
		unread := false
		for i, cell := range row.Cells {
			unread = unread || cell != "" && (i >= len(header) || header[i] == "")
		}
		if match := inFile.FindStringSubmatch(e.Name); match != nil && e.File == "" {
			e.Name, e.File = match[1], match[2]
		}
		switch old := r.exactly(e); {
		case e.Name == "" || e.Pseudonym == "" || old >= 0 && r.entries[old].Pseudonym != e.Pseudonym:
			return errors.New("each name needs exactly one pseudonym")
		case unread:
			return errors.New("it has a cell outside its columns, which saving the key would lose; keep notes elsewhere")
		}
		r.Add(e)
		return nil
	})
}

// Key returns the roster as a CSV file, with only the columns that it needs.
func (r *Roster) Key() []byte {
	width := 2
	if slices.ContainsFunc(r.entries, func(e Entry) bool { return e.Class != "" || e.File != "" }) {
		width = len(keyHeader)
	}
	rows := [][]string{keyHeader[:width]}
	for _, e := range r.entries {
		rows = append(rows, []string{table.Guard(e.Name), table.Guard(e.Pseudonym), table.Guard(e.Class), table.Guard(e.File)}[:width])
	}
	var key bytes.Buffer
	csv.NewWriter(&key).WriteAll(rows) // a buffer takes anything
	return key.Bytes()
}

// ReadKey reads the key at path. If there is none yet, it checks that there could be, and the roster is empty.
func ReadKey(path string) (*Roster, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = atomicfile.CheckWritable(path)
	}
	if err != nil {
		return nil, err
	}
	return ParseKey(data)
}

// UpdateKey reads the key at path, calls change, and saves what it changed in a file that only its owner can read.
// Other runs wait meanwhile, so none loses another's people.
func UpdateKey(ctx context.Context, path string, change func(*Roster)) error {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		path = real
	}
	lock := flock.New(filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".lock"), flock.SetFlag(os.O_RDWR|os.O_CREATE)) // NFS locks only what is open for writing
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	r, err := ReadKey(path)
	if err != nil {
		return err
	}
	before := slices.Clone(r.entries)
	if change(r); slices.Equal(before, r.entries) {
		return nil
	}
	file, err := atomicfile.CreatePrivate(path)
	if err != nil {
		return err
	}
	defer file.Discard()
	if _, err := file.Write(r.Key()); err != nil {
		return err
	}
	return atomicfile.Commit(file)
}
