package workspace

import (
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/mechtrace/mechtrace/transcript"
)

// ErrLabelsAtStake refuses a replacement that would lose labels.
var ErrLabelsAtStake = errors.New("that would change the turns of a conversation that has been labelled since it was added, and lose those labels; " +
	"export them and delete the conversation first")

// Incoming is a conversation to store. The other fields are taken from it before any names are replaced.
type Incoming struct {
	transcript.Conversation
	Fingerprint string
	HeldOut     []bool // for each turn
	Seen        bool   // a model is known to have trained on it
}

// Added is what became of a conversation given to Add.
type Added struct {
	ID   int64
	Name string
	// Existing is set if the same turns were here already. They then take only the labels that they lacked.
	Existing  bool
	NewLabels int
	// Disagreed counts the file's labels that were passed over for a different one in the workspace.
	Disagreed int
}

// Fingerprint identifies a conversation by who says what, whatever its name, times or labels.
func Fingerprint(c transcript.Conversation) string {
	hash := sha256.New()
	for t, turn := range c.Turns {
		fmt.Fprintf(hash, "%q%q", c.Speakers[turn.Speaker], turn.Text)
		if c.Vectors != nil {
			hash.Write(packed(c.Vectors[t]))
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// Replacing names the stored conversations that give way to a file's.
type Replacing struct {
	// Reread came from an earlier reading of the same file, and lose the labels that it gave them.
	Reread []int64
	// Named are copies that still have their speakers' names, and pass on every label.
	Named []int64
}

// All lists both kinds.
func (r Replacing) All() []int64 { return slices.Concat(r.Reread, r.Named) }

// Add stores conversations with their labels, and erases those that they replace, all or none. Labels pass to
// the conversation with the same fingerprint, or else the error is ErrLabelsAtStake. A taken name gets a number.
func (w *Workspace) Add(conversations []Incoming, reading Reading, old Replacing) ([]Added, error) {
	erasing := len(old.All()) > 0
	if erasing {
		if err := os.RemoveAll(w.VectorDir()); err != nil {
			return nil, err
		}
	}
	added := make([]Added, len(conversations))
	err := w.change(func(tx *sql.Tx) error {
		heirlooms, err := takeLabels(tx, old)
		if err != nil {
			return err
		}
		for i, c := range conversations {
			if added[i], err = addOne(tx, c, reading, heirlooms[c.Fingerprint]); err != nil {
				return err
			}
			delete(heirlooms, c.Fingerprint)
		}
		if len(heirlooms) > 0 {
			return ErrLabelsAtStake
		}
		return nil
	})
	if err == nil && erasing {
		_, err = w.db.Exec("VACUUM")
	}
	return added, err
}

type label struct{ turn, class int }

// takeLabels deletes the conversations, and returns the labels that must outlive them, by fingerprint.
func takeLabels(tx *sql.Tx, old Replacing) (map[string][]label, error) {
	rows, err := tx.Query(`SELECT fingerprint, turn, class FROM labels JOIN conversations ON id = conversation
		WHERE id IN (SELECT value FROM json_each(?)) AND (later OR id NOT IN (SELECT value FROM json_each(?)))`,
		jsonColumn{append([]int64{}, old.All()...)}, jsonColumn{append([]int64{}, old.Reread...)})
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	labels := map[string][]label{}
	for rows.Next() {
		var fingerprint string
		var l label
		if err := rows.Scan(&fingerprint, &l.turn, &l.class); err != nil {
			return nil, err
		}
		labels[fingerprint] = append(labels[fingerprint], l)
	}
	if err := rows.Err(); err != nil {
		return nil, err
	}
	_, err = tx.Exec("DELETE FROM conversations WHERE id IN (SELECT value FROM json_each(?))", jsonColumn{old.All()})
	return labels, err
}

func addOne(tx *sql.Tx, c Incoming, reading Reading, inherited []label) (a Added, err error) {
	err = tx.QueryRow("SELECT id, name FROM conversations WHERE fingerprint = ?", c.Fingerprint).Scan(&a.ID, &a.Name)
	if a.Existing = err == nil; errors.Is(err, sql.ErrNoRows) {
		a.ID, a.Name, err = insertConversation(tx, c, reading)
	}
	for i := 0; err == nil && i < len(inherited); i++ {
		_, err = tx.Exec("INSERT INTO labels VALUES (?, ?, ?, true)", a.ID, inherited[i].turn, inherited[i].class)
	}
	if err == nil {
		err = insertLabels(tx, c.Conversation, &a)
	}
	return a, err
}

func insertConversation(tx *sql.Tx, c Incoming, reading Reading) (id int64, name string, err error) {
	name = c.Name
	for n := 2; ; n++ {
		err = tx.QueryRow(`INSERT INTO conversations (name, fingerprint, turns, speakers, reading, seen, silence)
			VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (name) DO NOTHING RETURNING id`,
			name, c.Fingerprint, len(c.Turns), jsonColumn{c.Speakers}, jsonColumn{reading}, c.Seen, packed(c.Silence)).Scan(&id)
		if !errors.Is(err, sql.ErrNoRows) {
			break
		}
		name = fmt.Sprintf("%s (%d)", c.Name, n)
	}
	if err != nil {
		return 0, "", err
	}
	insert, err := tx.Prepare("INSERT INTO turns VALUES (?, ?, ?, ?, ?, ?, ?, ?)")
	if err != nil {
		return 0, "", err
	}
	defer insert.Close()
	for t, turn := range c.Turns {
		var vector []byte
		if c.Vectors != nil {
			vector = packed(c.Vectors[t])
		}
		// SQLite stores NaN, an unknown time, as NULL.
		if _, err := insert.Exec(id, t, turn.Speaker, turn.Start, turn.End, turn.Text, c.HeldOut[t], vector); err != nil {
			return 0, "", err
		}
	}
	return id, name, nil
}
