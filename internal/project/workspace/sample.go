package workspace

import (
	"database/sql"
	"math"
	"math/rand/v2"

	"github.com/mechtrace/mechtrace/transcript"
)

// A Ticket is a turn's place in one random order of all turns: its first row's. Each is drawn alone when its row is first stored,
// so the first n of any set of turns are a uniform sample of it, whatever has been added or removed.
type Ticket struct {
	Key
	Number int
}

func newTicket() int { return 1 + rand.IntN(math.MaxInt32) }

const sampleSetting = "sample_size"

// SetSampleSize says how many turns the random sample has.
func (w *Workspace) SetSampleSize(turns int) error { return w.SetSetting(sampleSetting, turns) }

// Sample returns the random sample of some conversations' students' turns, in the order drawn.
func (w *Workspace) Sample(conversations []int64) (sample []Ticket, err error) {
	var size int
	if err := w.Setting(sampleSetting, &size); err != nil || size == 0 {
		return nil, err
	}
	err = w.transact(func(tx *sql.Tx) error {
		roles := map[int64]*transcript.Conversation{}
		err := each(tx, func(rows *sql.Rows) error {
			id, c := int64(0), new(transcript.Conversation)
			err := rows.Scan(&id, jsonColumn{&c.Speakers}, jsonColumn{&c.Members})
			roles[id] = c
			return err
		}, "SELECT id, speakers, details -> 'members' FROM conversations WHERE id"+amongIDs, jsonColumn{conversations})
		if err != nil {
			return err
		}
		rows, err := tx.Query("SELECT conversation, turn, drawn, speaker FROM source_rows WHERE opens ORDER BY drawn")
		if err != nil {
			return err
		}
		defer rows.Close()
		for len(sample) < size && rows.Next() {
			var (
				t       Ticket
				speaker int
			)
			if err := rows.Scan(&t.Conversation, &t.Turn, &t.Number, &speaker); err != nil {
				return err
			}
			if c := roles[t.Conversation]; c != nil && c.Members[speaker].Role == transcript.Student {
				sample = append(sample, t)
			}
		}
		return rows.Err()
	})
	return sample, err
}
