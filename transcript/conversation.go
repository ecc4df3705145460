package transcript

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/mechtrace/mechtrace/transcript/internal/coding"
	"github.com/mechtrace/mechtrace/transcript/internal/roles"
)

// Unlabelled is the Label of a turn that nobody has labelled.
const Unlabelled = -1

// Turn is what one member said before another spoke, or one row under Options.KeepRows.
type Turn struct {
	Speaker    int     // index into Conversation.Speakers
	Text       string  // empty only if the file holds vectors and no text
	Codes      uint64  // bit c is set if class c of Codebook.Classes() was marked; Codebook.Settle derives it from Annotations
	Start, End float64 // seconds; NaN if unknown
	Rows       []int   // the file's data rows that make this turn, from 0; skipped rows are counted too

	// Annotations has at most one for each coder and dimension. Turns may share it: replace it, never change it.
	Annotations []Annotation
	// FirstRow and LastRow are the file's own numbers, from 1, of the first and last row, line or annotation.
	FirstRow, LastRow int
}

// Label is the highest of the turn's Codes, or Unlabelled.
func (t Turn) Label() int { return coding.LabelOf(t.Codes) }

// Conversation is a run of at least one turn.
type Conversation struct {
	Name     string
	File     string   // the File's Path
	Speakers []string // in the order in which they first speak
	Turns    []Turn

	// Vectors (one for each turn) and Silence are nil unless the file brought them.
	Vectors [][]float32
	Silence []float32

	// Members describes each of Speakers.
	Members []Member
	// Attributes, such as a condition or a week, come from Options.Metadata and from columns that are constant.
	Attributes map[string]string
	Extra      []Column // a merged turn lists its rows' values
	// Source is File as results may show it, and Sheet the workbook's sheet if it has several. Options.Anonymize replaces names in both.
	Source, Sheet string
	// ManyBlanks says that over a tenth of its labels are only empty cells, which the codebook takes for a class.
	ManyBlanks bool
}

// RoleAt returns the role of a turn's speaker.
func (c *Conversation) RoleAt(turn int) Role { return c.Members[c.Turns[turn].Speaker].Role }

// FindRoles sets Members from the speakers' names and talk, as reading does. It is for a conversation that was made another way.
func (c *Conversation) FindRoles() {
	c.Members = make([]Member, len(c.Speakers))
	for i, name := range c.Speakers {
		c.Members[i] = roles.Named(name)
	}
	c.Members = roles.FindByTalk(c.Members, len(c.Turns), func(t int) (int, string) { return c.Turns[t].Speaker, c.Turns[t].Text })
}

// ID identifies a conversation by its words, whatever its name, speakers, times and labels, and however its rows are
// merged. One that brings vectors may have no words, so it is known by its turns' speakers, texts and vectors.
// Workspaces store it, so it never changes.
func (c *Conversation) ID() string {
	hash := sha256.New()
	var said []byte
	for t, turn := range c.Turns {
		if said = said[:0]; c.Vectors != nil {
			said = fmt.Appendf(said, "%q%q", c.Speakers[turn.Speaker], turn.Text)
			said, _ = binary.Append(said, binary.LittleEndian, c.Vectors[t])
		} else {
			for word := range strings.FieldsSeq(turn.Text) {
				said = append(said, word...)
			}
		}
		hash.Write(said)
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}
