package workspace

import (
	"database/sql"
	"embed"
	"fmt"
	"io/fs"
)

// The migrations whose names begin with the number n, in name order, take the schema from version n-1 to n. Never edit a released one.
//
//go:embed migrations/*.sql
var migrations embed.FS

const presentVersion = 3

func migrate(tx *sql.Tx) error {
	var version, application, tables int
	err := tx.QueryRow(`SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_user_version, pragma_application_id`).Scan(&version, &application, &tables)
	if err != nil {
		return err
	}
	steps, err := fs.Glob(migrations, "migrations/*.sql")
	switch {
	case err != nil:
		return err
	case tables > 0 && application != applicationID:
		return fmt.Errorf("%s belongs to another program; choose another --workspace", databaseName)
	case version > presentVersion:
		return fmt.Errorf("a newer mechtrace made it (version %d, and this one reads up to %d); update mechtrace", version, presentVersion)
	}
	var verdict string
	if err := tx.QueryRow("PRAGMA quick_check(1)").Scan(&verdict); err != nil {
		return err
	} else if verdict != "ok" {
		return errDamaged
	}
	for _, name := range steps {
		if name < fmt.Sprintf("migrations/%03d", version+1) {
			continue
		}
		step, err := migrations.ReadFile(name)
		if err != nil {
			return err
		}
		if _, err := tx.Exec(string(step)); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	if version < presentVersion {
		if err := complete(tx, version); err != nil {
			return err
		}
	}
	_, err = tx.Exec(fmt.Sprintf("PRAGMA user_version = %d; PRAGMA application_id = %d", presentVersion, applicationID))
	return err
}

// complete works out what an earlier version did not store, and SQL cannot.
func complete(tx *sql.Tx, version int) error {
	ids, err := column[int64](tx, "SELECT id FROM conversations")
	if err != nil {
		return err
	}
	for _, id := range ids {
		r, err := readRecord(tx, id)
		if err != nil {
			return err
		}
		if version == 1 {
			if r.FindRoles(); !r.Reading.Anonymized {
				r.Source = r.File
			}
			r.Origin = r.Conversation.ID()
		}
		for t := 1; t < len(r.Turns); t++ {
			r.Apart = r.Apart || r.Turns[t].Speaker == r.Turns[t-1].Speaker
		}
		_, err = tx.Exec("UPDATE conversations SET origin = ?, words = ?, details = ?, sketch = ? WHERE id = ?",
			r.Origin, r.Conversation.ID(), r.details(), jsonColumn{r.Phrases().Sketch()}, id)
		if err != nil {
			return err
		}
	}
	return nil
}
