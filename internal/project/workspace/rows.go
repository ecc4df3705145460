package workspace

import (
	"cmp"
	"database/sql"
	"encoding/binary"
	"math"

	"github.com/mechtrace/mechtrace/internal/project/align"
	"github.com/mechtrace/mechtrace/transcript"
)

// A Row is one of a file's. Labels, memos and excerpts belong to rows, and turns are a view of them.
type Row struct {
	// ID is 0 until it is stored. Rows that share one are the parts of a stored row that has been divided.
	ID int64
	transcript.Turn
	Vector []float32
	Cells  []string // for each of the record's Extra
	Mark
	// SaidBy is the file's speaker, if they have since been renamed or merged.
	SaidBy string
	// Continues is set if the file has this and the row before as one. They are kept apart for their labels' sake.
	Continues bool

	turn int
}

// Mark is how a row, and so its turn, is used in training and testing.
type Mark struct {
	HeldOut bool
	Drawn   int // the Number of its Ticket; 0 until it is stored
}

// InTurn is the turn that the row is part of, from 0.
func (r Row) InTurn() int { return r.turn }

// NewRecord takes each turn of a conversation for a row. With apart they stay turns; otherwise each speaker's run is merged.
func NewRecord(c transcript.Conversation, apart bool) *Record {
	r := &Record{Conversation: c, Rows: make([]Row, len(c.Turns)), Edits: Edits{Apart: apart}}
	for i, turn := range c.Turns {
		if r.Rows[i].Turn = turn; c.Vectors != nil {
			r.Rows[i].Vector = c.Vectors[i]
		}
	}
	r.shareOutCells(c.Extra)
	r.MakeTurns()
	r.Fingerprint, r.Origin = Fingerprint(r.Conversation), r.Conversation.ID()
	return r
}

func (r *Record) shareOutCells(columns []transcript.Column) {
	for _, column := range columns {
		for i, cell := range column.Cells {
			r.Rows[i].Cells = append(r.Rows[i].Cells, cell)
		}
	}
}

// columns gives the extra columns with a cell for each row.
func (r *Record) columns() (columns []transcript.Column) {
	for c, column := range r.Extra {
		cells := make([]string, len(r.Rows))
		for i, row := range r.Rows {
			cells[i] = row.Cells[c]
		}
		columns = append(columns, transcript.Column{Name: column.Name, Cells: cells})
	}
	return columns
}

// MakeTurns works out the turns anew, after the rows have changed.
func (r *Record) MakeTurns() {
	turn := -1
	for i := range r.Rows {
		row := &r.Rows[i]
		if i == 0 || row.Speaker != r.Rows[i-1].Speaker || r.Apart && !row.Continues {
			turn++
		}
		row.turn = turn
	}
	r.gather()
}

// gather joins the rows of each turn. What a model may have trained on is never held out, whatever it is joined to.
func (r *Record) gather() {
	r.Turns, r.Vectors, r.Marks, r.Extra = make([]transcript.Turn, len(r.Rows)), nil, nil, r.columns()
	var speakers []int
	for i, row := range r.Rows {
		r.Turns[i] = row.Turn
		if r.Turns[i].Speaker = row.turn; row.Vector != nil { // so that merging goes by the turn
			r.Vectors = append(r.Vectors, row.Vector)
		}
		if row.turn == len(r.Marks) {
			r.Marks, speakers = append(r.Marks, row.Mark), append(speakers, row.Speaker)
		}
		r.Marks[row.turn].HeldOut = r.Marks[row.turn].HeldOut && row.HeldOut
	}
	r.MergeTurns()
	for t, speaker := range speakers {
		r.Turns[t].Speaker, r.Turns[t].Rows = speaker, nil
	}
}

// Phrases are those of the rows as they now are.
func (r *Record) Phrases() align.Phrases {
	texts := make([]string, len(r.Rows))
	for i, row := range r.Rows {
		texts[i] = row.Text
	}
	return align.PhrasesOf(texts)
}

func readRows(tx *sql.Tx, id int64) (all []Row, err error) {
	err = each(tx, func(rows *sql.Rows) error {
		var (
			r          Row
			start, end sql.NullFloat64
			vector     []byte
		)
		err := rows.Scan(&r.ID, &r.turn, &r.Speaker, &r.SaidBy, &r.Continues, &start, &end, &r.Text, &vector, &r.FirstRow, &r.LastRow, &r.HeldOut, &r.Drawn)
		r.Start, r.End, r.Vector = orNaN(start), orNaN(end), unpacked(vector)
		all = append(all, r)
		return err
	}, `SELECT id, turn, speaker, said_by, continues, start_time, end_time, text, vector, first_line, last_line, held_out, drawn
		FROM source_rows WHERE conversation = ? ORDER BY turn, place`, id)
	return all, err
}

// writeRows stores a record's rows and gives each an id of its own. It notes in parts the rows that each stored one has become.
func writeRows(tx *sql.Tx, r *Record, parts map[int64][]*Row) error {
	write, err := tx.Prepare(`INSERT INTO source_rows VALUES (nullif(?1, 0), ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16)
		ON CONFLICT DO UPDATE SET (conversation, place, turn, opens, speaker, said_by, continues, start_time, end_time, text, vector, first_line, last_line, held_out, drawn)
		= (?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16)`)
	if err != nil {
		return err
	}
	defer write.Close()
	for i := range r.Rows {
		row := &r.Rows[i]
		if was := row.ID; was != 0 {
			if parts[was] = append(parts[was], row); len(parts[was]) > 1 {
				row.ID, row.Drawn = 0, 0
			}
		}
		var vector []byte
		if row.Vector != nil {
			vector = packed(row.Vector)
		}
		// SQLite stores NaN, an unknown time, as NULL.
		result, err := write.Exec(row.ID, r.ID, i, row.turn, i == 0 || row.turn != r.Rows[i-1].turn, row.Speaker, row.SaidBy, row.Continues,
			row.Start, row.End, row.Text, vector, row.FirstRow, row.LastRow, row.HeldOut, cmp.Or(row.Drawn, newTicket()))
		if err == nil && row.ID == 0 {
			row.ID, err = result.LastInsertId()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// rowsOf lists the ids of a turn's rows.
func rowsOf(from querier, key Key) ([]int64, error) {
	ids, err := column[int64](from, "SELECT id FROM source_rows WHERE conversation = ? AND turn = ? ORDER BY place", key.Conversation, key.Turn)
	if err == nil && ids == nil {
		err = noTurn(key.Conversation, key.Turn)
	}
	return ids, err
}

func orNaN(x sql.NullFloat64) float64 {
	if !x.Valid {
		return math.NaN()
	}
	return x.Float64
}

func packed(vector []float32) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, vector) // A slice of floats always encodes.
	return data
}

func unpacked(data []byte) []float32 {
	if len(data) == 0 {
		return nil
	}
	vector := make([]float32, len(data)/4)
	binary.Decode(data, binary.LittleEndian, vector)
	return vector
}
