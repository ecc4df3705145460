package workspace

import (
	"cmp"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"math"
	"strings"

	"github.com/mechtrace/mechtrace/transcript"
)

// Record is all that the workspace holds of a conversation. Its turns have their Annotations, and no Label until a codebook settles them.
type Record struct {
	transcript.Conversation
	ID       int64
	Revision int
	// Fingerprint and Origin are the Fingerprint and the ID of its last reading, before any names were replaced.
	Fingerprint, Origin string
	Marks               []Mark // for each turn
	Seen                bool   // a model is known to have trained on it under other words
	Reading             Reading
	Upload              int64  // 0 if there was none, or format 1 did not note it
	Digest              string // of that upload
	Edits
}

// Edits are what the user has changed since the file was read.
type Edits struct {
	// Typed overrides the file's attributes. An empty value removes one.
	Typed map[string]string `json:"typed,omitempty"`
	// Aliases maps names that the text may hold, but that head no turn, to their speakers; or to "" for someone left out.
	Aliases map[string]string `json:"aliases,omitempty"`
	// Recast is set once speakers have been renamed or merged, and LeftOut once someone's turns have been dropped.
	Recast  bool `json:"recast,omitempty"`
	LeftOut bool `json:"left_out,omitempty"`
	// Retimed is set if the times' column or format was chosen.
	Retimed bool `json:"retimed,omitempty"`
	// Reworded is set once words other than the speakers' names have been replaced.
	Reworded bool `json:"reworded,omitempty"`
}

// Mark is what stays with a turn when its conversation is revised.
type Mark struct {
	HeldOut bool
	Size    int // the Size of its text before any word was replaced
	Drawn   int // the Number of its Ticket; 0 until it is stored
}

// Reading says how a conversation's file was read.
type Reading struct {
	File   string   `json:"file"`
	Format string   `json:"format"`
	Notes  []string `json:"notes"`
	// Anonymized is set if the names were replaced.
	Anonymized bool `json:"anonymized,omitempty"`
}

// details is the column of that name.
type details struct {
	Members    []transcript.Member `json:"members"`
	Attributes map[string]string   `json:"attributes,omitempty"`
	Extra      []transcript.Column `json:"extra,omitempty"`
	Source     string              `json:"source,omitempty"`
	Sheet      string              `json:"sheet,omitempty"`
	Edits
}

func (r *Record) details() jsonColumn {
	return jsonColumn{details{r.Members, r.Attributes, r.Extra, r.Source, r.Sheet, r.Edits}}
}

// Shown returns the conversation with its typed attributes in force.
func (r *Record) Shown() transcript.Conversation {
	c := r.Conversation
	if len(r.Typed) > 0 {
		c.Attributes = map[string]string{}
		maps.Copy(c.Attributes, r.Attributes)
		maps.Copy(c.Attributes, r.Typed)
		maps.DeleteFunc(c.Attributes, func(_, value string) bool { return value == "" })
	}
	return c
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

// Size is the number of bytes that a text adds to its conversation's ID.
func Size(text string) (size int) {
	for word := range strings.FieldsSeq(text) {
		size += len(word)
	}
	return size
}

// Record returns a stored conversation.
func (w *Workspace) Record(id int64) (r *Record, err error) {
	err = w.change(func(tx *sql.Tx) error {
		r, err = readRecord(tx, id)
		return err
	})
	return r, err
}

func readRecord(tx *sql.Tx, id int64) (*Record, error) {
	var (
		r       = &Record{ID: id}
		d       details
		silence []byte
	)
	err := tx.QueryRow(`SELECT name, speakers, reading, silence, revision, fingerprint, origin, seen, details, coalesce(upload, 0), coalesce(digest, '')
		FROM conversations LEFT JOIN uploads ON uploads.id = upload WHERE conversations.id = ?`, id).
		Scan(&r.Name, jsonColumn{&r.Speakers}, jsonColumn{&r.Reading}, &silence, &r.Revision, &r.Fingerprint, &r.Origin, &r.Seen, jsonColumn{&d}, &r.Upload, &r.Digest)
	if errors.Is(err, sql.ErrNoRows) {
		err = noConversation(id)
	}
	if err != nil {
		return nil, err
	}
	r.File, r.Silence = r.Reading.File, unpacked(silence)
	r.Members, r.Attributes, r.Extra, r.Source, r.Sheet, r.Edits = d.Members, d.Attributes, d.Extra, d.Source, d.Sheet, d.Edits
	err = each(tx, r.scanTurn, `SELECT speaker, start_time, end_time, text, vector, first_row, last_row, held_out, size, drawn
		FROM turns WHERE conversation = ? ORDER BY turn`, id)
	if err != nil {
		return nil, err
	}
	labels, err := readLabels(tx, "conversation = ? AND codes != 0", id)
	for _, l := range labels {
		r.Turns[l.Turn].Annotations = append(r.Turns[l.Turn].Annotations, l.Annotation)
	}
	return r, err
}

func (r *Record) scanTurn(rows *sql.Rows) error {
	var (
		turn       = transcript.Turn{}
		mark       Mark
		start, end sql.NullFloat64
		vector     []byte
	)
	err := rows.Scan(&turn.Speaker, &start, &end, &turn.Text, &vector, &turn.FirstRow, &turn.LastRow, &mark.HeldOut, &mark.Size, &mark.Drawn)
	turn.Start, turn.End = orNaN(start), orNaN(end)
	r.Turns, r.Marks = append(r.Turns, turn), append(r.Marks, mark)
	if len(vector) > 0 {
		r.Vectors = append(r.Vectors, unpacked(vector))
	}
	return err
}

// writeRecord stores a conversation without its labels. One that has an ID is replaced, and loses those that it had.
func writeRecord(tx *sql.Tx, r *Record) (err error) {
	if r.Name, err = freeName(r.Name, takenIn(tx, "SELECT EXISTS (SELECT 1 FROM conversations WHERE name = ?2 AND id != ?1)", r.ID)); err != nil {
		return err
	}
	err = tx.QueryRow(`INSERT INTO conversations (id, name, fingerprint, turns, speakers, reading, seen, silence, upload, revision, origin, words, details)
		VALUES (nullif(?1, 0), ?2, ?3, ?4, ?5, ?6, ?7, ?8, nullif(?9, 0), max(?10, 1), ?11, ?12, ?13)
		ON CONFLICT (id) DO UPDATE SET name = ?2, fingerprint = ?3, turns = ?4, speakers = ?5, reading = ?6, seen = ?7, silence = ?8,
			upload = nullif(?9, 0), revision = ?10, origin = ?11, words = ?12, details = ?13 RETURNING id`,
		r.ID, r.Name, r.Fingerprint, len(r.Turns), jsonColumn{r.Speakers}, jsonColumn{r.Reading}, r.Seen, packed(r.Silence),
		r.Upload, r.Revision, r.Origin, r.Conversation.ID(), r.details()).Scan(&r.ID)
	if err != nil {
		return err
	}
	if _, err := tx.Exec("DELETE FROM turns WHERE conversation = ?", r.ID); err != nil {
		return err
	}
	return forAll(tx, "INSERT INTO turns VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", len(r.Turns), func(t int) []any {
		var vector []byte
		if r.Vectors != nil {
			vector = packed(r.Vectors[t])
		}
		turn, mark := r.Turns[t], r.Marks[t] // SQLite stores NaN, an unknown time, as NULL.
		return []any{r.ID, t, turn.Speaker, turn.Start, turn.End, turn.Text, mark.HeldOut, vector, turn.FirstRow, turn.LastRow, mark.Size, cmp.Or(mark.Drawn, newTicket())}
	})
}

// takenIn asks a query, of a scope and a name, whether the name is taken.
func takenIn(tx *sql.Tx, query string, scope any) func(string) (bool, error) {
	return func(name string) (taken bool, err error) {
		err = tx.QueryRow(query, scope, name).Scan(&taken)
		return taken, err
	}
}

// freeName numbers a name that is taken. It searches by halves, since thousands of files may share one.
func freeName(name string, isTaken func(string) (bool, error)) (free string, err error) {
	numbered := func(n int) string {
		if n == 1 {
			return name
		}
		return fmt.Sprintf("%s (%d)", name, n)
	}
	taken := func(n int) bool {
		yes, failure := isTaken(numbered(n))
		err = errors.Join(err, failure)
		return yes
	}
	low, high := 0, 1
	for taken(high) {
		low, high = high, 2*high
	}
	for high-low > 1 {
		if middle := (low + high) / 2; taken(middle) {
			low = middle
		} else {
			high = middle
		}
	}
	return numbered(high), err
}

func noConversation(id int64) error { return fmt.Errorf("conversation %d %w", id, ErrNotFound) }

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
