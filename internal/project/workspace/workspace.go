// Package workspace keeps the app's transcripts, labels and models in one SQLite file.
//
// A call that has returned is on the disk. What is deleted is overwritten, and no journal outlives a call.
package workspace

import (
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// ErrNotFound is wrapped by the error for something that the workspace does not hold.
var ErrNotFound = errors.New("is not in this workspace; it may have been deleted")

const (
	databaseName  = "workspace.db"
	applicationID = 0x4d545243 // "MTRC"
)

// A rollback journal that is emptied at each commit leaves no old pages behind, as a write-ahead log would.
// The exclusive lock keeps a second server, whose memory would go stale, out of the workspace.
var pragmas = []string{
	"locking_mode(exclusive)", "journal_mode(truncate)", "synchronous(full)", "fullfsync(on)",
	"secure_delete(on)", "temp_store(memory)", "foreign_keys(on)",
}

// Workspace is an open workspace. It is safe for concurrent use.
type Workspace struct {
	dir    string
	db     *sql.DB
	memory memory

	tidying sync.Mutex
}

// Open opens the workspace in dir, making it or bringing it up to date as needed.
func Open(dir string) (*Workspace, error) {
	w, err := open(dir)
	if err != nil {
		return nil, fmt.Errorf("workspace %s: %w", dir, Explain(err))
	}
	return w, nil
}

var errDamaged = errors.New(databaseName + " is damaged; restore it from a backup, or choose another --workspace")

// Explain gives a cause and a remedy in place of SQLite's own words, where there are any. Other errors pass.
func Explain(err error) error {
	if cause, ok := errors.AsType[*sqlite.Error](err); ok {
		switch cause.Code() & 0xff {
		case sqlite3.SQLITE_BUSY:
			return errors.New("another serve is using it; stop that one, or choose another --workspace")
		case sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT:
			return errDamaged
		case sqlite3.SQLITE_FULL:
			return errors.New("the disk that holds the workspace is full; free some space, and try again")
		}
	}
	return err
}

func open(dir string) (*Workspace, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	// SQLite would make the file readable by all; its journal takes the same mode.
	path := filepath.Join(dir, databaseName)
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600); err == nil {
		file.Close()
	} else if !errors.Is(err, fs.ErrExist) {
		return nil, err
	} else if info, err := os.Stat(path); err == nil && info.Size() == 0 {
		return nil, fmt.Errorf("%s is empty, as after a copy that failed; restore it from a backup, or delete it to start a new workspace", databaseName)
	}
	address := url.URL{
		Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: url.Values{"_pragma": pragmas, "_txlock": {"exclusive"}}.Encode(),
	}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	w := &Workspace{dir: dir, db: db}
	if err := w.change(migrate); err != nil {
		db.Close()
		return nil, err
	}
	w.Tidy() // It is asked again, by whoever can tell the user.
	return w, nil
}

// Close releases the workspace.
func (w *Workspace) Close() error { return w.db.Close() }

// Dir is the workspace's folder.
func (w *Workspace) Dir() string { return w.dir }

// VectorDir is where an encoder may cache vectors. Deleting any conversation removes the folder.
func (w *Workspace) VectorDir() string { return filepath.Join(w.dir, "vector-cache") }

// change runs f as one transaction, which may alter anything.
func (w *Workspace) change(f func(*sql.Tx) error) error {
	return w.transact(func(tx *sql.Tx) error {
		w.memory = memory{}
		return f(tx)
	})
}

// transact runs f as one transaction. If f alters a conversation's rows or labels, it must have the memory forget them.
func (w *Workspace) transact(f func(*sql.Tx) error) error {
	tx, err := w.db.Begin()
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if err := f(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// forAll runs a statement n times.
func forAll(tx *sql.Tx, statement string, n int, args func(i int) []any) error {
	prepared, err := tx.Prepare(statement)
	if err != nil {
		return err
	}
	defer prepared.Close()
	for i := 0; i < n && err == nil; i++ {
		_, err = prepared.Exec(args(i)...)
	}
	return err
}

// A querier is the database or a transaction.
type querier interface {
	Query(query string, args ...any) (*sql.Rows, error)
}

// column returns the one column of a query.
func column[T any](from querier, query string, args ...any) (values []T, err error) {
	err = each(from, func(rows *sql.Rows) error {
		values = append(values, *new(T))
		return rows.Scan(&values[len(values)-1])
	}, query, args...)
	return values, err
}

// each calls scan for every row of a query.
func each(from querier, scan func(*sql.Rows) error, query string, args ...any) error {
	rows, err := from.Query(query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// Setting reads a setting into value, which it leaves alone if the setting was never made.
func (w *Workspace) Setting(name string, value any) error {
	err := w.db.QueryRow("SELECT value FROM settings WHERE name = ?", name).Scan(jsonColumn{value})
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	return err
}

const setSetting = "INSERT OR REPLACE INTO settings VALUES (?, ?)"

// SetSetting stores a setting.
func (w *Workspace) SetSetting(name string, value any) error {
	_, err := w.db.Exec(setSetting, name, jsonColumn{value})
	return err
}

// jsonColumn stores a value as JSON text.
type jsonColumn struct{ value any }

func (c jsonColumn) Scan(text any) error { return json.Unmarshal(fmt.Append(nil, text), c.value) }

func (c jsonColumn) Value() (driver.Value, error) {
	data, err := json.Marshal(c.value)
	return string(data), err
}
