package workspace

import (
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/mechtrace/mechtrace/transcript"
)

// Record is all that the workspace holds of a conversation. Its Turns are a view of its Rows, with their Annotations, and no Codes until a codebook settles them.
type Record struct {
	transcript.Conversation
	Rows     []Row
	Marks    []Mark // for each turn
	ID       int64
	Revision int
	// Fingerprint and Origin are the Fingerprint and the ID of its last reading, before any names were replaced.
	Fingerprint, Origin string
	Seen                bool // a model is known to have trained on it under other words
	Reading             Reading
	Upload              int64  // 0 if there was none, or format 1 did not note it
	Digest              string // of that upload
	// Reword is applied, in order, to its memos and notes when it is next stored.
	Reword []func(string) string
	Edits
}

// Edits are what has been decided about a conversation, beyond what its file says.
type Edits struct {
	// Apart is set if each row is a turn, even where one speaker has several in a row.
	Apart bool `json:"apart,omitempty"`
	// Typed overrides the file's attributes. An empty value removes one.
	Typed map[string]string `json:"typed,omitempty"`
	// Aliases maps names that the file or its text may hold, but that head no turn, to their speakers; or to "" for someone left out.
	Aliases map[string]string `json:"aliases,omitempty"`
	// Own has this conversation's own word on the roles of those who were merged away, or whose role is now their person's.
	Own map[string]transcript.Member `json:"own,omitempty"`
	// Ties say, of some speakers, who they are in other conversations.
	Ties map[string]Tie `json:"ties,omitempty"`
	// Recast is set once speakers have been renamed or merged, and LeftOut once someone's turns have been dropped.
	Recast  bool `json:"recast,omitempty"`
	LeftOut bool `json:"left_out,omitempty"`
	// Retimed is set if the times' column or format was chosen.
	Retimed bool `json:"retimed,omitempty"`
	// Reworded is set once words other than the speakers' names have been replaced.
	Reworded bool `json:"reworded,omitempty"`
	// Keyed is set if its pseudonyms are the study's. Before version 3 they began again in each file.
	Keyed bool `json:"keyed,omitempty"`
	// StandIns are what has been put in the place of names. The names themselves are kept nowhere.
	StandIns []string `json:"stand_ins,omitempty"`
}

// A Tie overrules what a speaker's name says of who they are. Speakers with one Split are a person of their own, and people with one Join are one.
type Tie struct {
	Split string `json:"split,omitempty"`
	Join  string `json:"join,omitempty"`
}

// OwnMember is what this conversation alone says of a speaker.
func (r *Record) OwnMember(speaker int) transcript.Member {
	if own, ok := r.Own[r.Speakers[speaker]]; ok {
		return own
	}
	return r.Members[speaker]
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
	Source     string              `json:"source,omitempty"`
	Sheet      string              `json:"sheet,omitempty"`
	Edits
}

func (r *Record) details() jsonColumn {
	return jsonColumn{details{r.Members, r.Attributes, r.Source, r.Sheet, r.Edits}}
}

func (r *Record) take(d details) {
	r.File, r.Members, r.Attributes, r.Source, r.Sheet, r.Edits = r.Reading.File, d.Members, d.Attributes, d.Source, d.Sheet, d.Edits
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

// Record returns a stored conversation.
func (w *Workspace) Record(id int64) (r *Record, err error) {
	err = w.transact(func(tx *sql.Tx) error {
		r, err = w.memory.record(tx, id)
		return err
	})
	return r, err
}

// readRecord is for a transaction that makes changes, and so remembers nothing.
func readRecord(tx *sql.Tx, id int64) (*Record, error) { return new(memory).record(tx, id) }

func (m *memory) record(tx *sql.Tx, id int64) (*Record, error) {
	var (
		r       = &Record{ID: id}
		d       details
		silence []byte
	)
	err := tx.QueryRow(`SELECT name, speakers, reading, silence, revision, fingerprint, origin, seen, details, extra, coalesce(upload, 0), coalesce(digest, '')
		FROM conversations LEFT JOIN uploads ON uploads.id = upload WHERE conversations.id = ?`, id).
		Scan(&r.Name, jsonColumn{&r.Speakers}, jsonColumn{&r.Reading}, &silence, &r.Revision, &r.Fingerprint, &r.Origin, &r.Seen, jsonColumn{&d}, jsonColumn{&r.Extra}, &r.Upload, &r.Digest)
	if errors.Is(err, sql.ErrNoRows) {
		err = noConversation(id)
	}
	if err == nil {
		r.Rows, err = m.rowsOf(tx, id)
	}
	if err != nil {
		return nil, err
	}
	r.take(d)
	r.Silence = unpacked(silence)
	r.shareOutCells(r.Extra)
	r.gather()
	parts, err := m.labelsOf(tx, id)
	parts = slices.DeleteFunc(slices.Clone(parts), func(l rowLabel) bool { return l.Codes == 0 })
	seen, labelledRows := map[[2]int64]bool{}, map[[2]int]int{} // by row, and by turn, in each dimension
	allRows := make([]int, len(r.Turns))
	for _, row := range r.Rows {
		allRows[row.turn]++
	}
	for _, l := range parts {
		if at := [2]int64{l.row, int64(l.Dimension)}; !seen[at] {
			seen[at] = true
			labelledRows[[2]int{l.Turn, l.Dimension}]++
		}
	}
	for _, l := range joinRows(parts) {
		l.Partial = labelledRows[[2]int{l.Turn, l.Dimension}] < allRows[l.Turn]
		r.Turns[l.Turn].Annotations = append(r.Turns[l.Turn].Annotations, l.Annotation)
	}
	return r, err
}

// writeRecord stores a conversation and its rows, in place of the one with its ID if it has one.
func writeRecord(tx *sql.Tx, r *Record, parts map[int64][]*Row) (err error) {
	if r.Name, err = freeName(r.Name, takenIn(tx, "SELECT EXISTS (SELECT 1 FROM conversations WHERE name = ?2 AND id != ?1)", r.ID)); err != nil {
		return err
	}
	err = tx.QueryRow(`INSERT INTO conversations (id, name, fingerprint, turns, speakers, reading, seen, silence, upload, revision, origin, words, details, sketch, extra)
		VALUES (nullif(?1, 0), ?2, ?3, ?4, ?5, ?6, ?7, ?8, nullif(?9, 0), max(?10, 1), ?11, ?12, ?13, ?14, ?15)
		ON CONFLICT (id) DO UPDATE SET name = ?2, fingerprint = ?3, turns = ?4, speakers = ?5, reading = ?6, seen = ?7, silence = ?8,
			upload = nullif(?9, 0), revision = ?10, origin = ?11, words = ?12, details = ?13, sketch = ?14, extra = ?15 RETURNING id`,
		r.ID, r.Name, r.Fingerprint, len(r.Turns), jsonColumn{r.Speakers}, jsonColumn{r.Reading}, r.Seen, packed(r.Silence),
		r.Upload, r.Revision, r.Origin, r.Conversation.ID(), r.details(), jsonColumn{r.Phrases().Sketch()}, jsonColumn{r.columns()}).Scan(&r.ID)
	if err != nil {
		return err
	}
	return writeRows(tx, r, parts)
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
