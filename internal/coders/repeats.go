package coders

import (
	"crypto/sha256"
	"fmt"
	"io"

	"github.com/mechtrace/mechtrace/transcript"
)

// Repeats counts the conversations that repeat one in another file, as they do when each coder has a file of their own.
type Repeats struct {
	Count  int
	fileOf map[TextDigest]string
	first  [2]string // the files of the first repeat
}

// Add takes in the next conversation.
func (r *Repeats) Add(c *transcript.Conversation) {
	if c.Vectors != nil { // whose texts may be placeholders
		return
	}
	if r.fileOf == nil {
		r.fileOf = map[TextDigest]string{}
	}
	text := DigestText(c)
	if file, seen := r.fileOf[text]; !seen {
		r.fileOf[text] = c.File
	} else if file != c.File {
		if r.Count++; r.Count == 1 {
			r.first = [2]string{file, c.File}
		}
	}
}

// Warn says, if there are any, that the named figures count them all.
func (r *Repeats) Warn(warn func(string), figures string) {
	if r.Count > 0 {
		warn(fmt.Sprintf("conversations that repeat one in another file: %d (first: %s and %s). The %s count every copy, which makes "+
			"their intervals too narrow; name one copy of each, or put coders' labels in one table with a coder column", r.Count, r.first[0], r.first[1], figures))
	}
}

// A TextDigest is the same for copies of a conversation, whatever their speakers and labels.
type TextDigest [sha256.Size]byte

// DigestText digests the text of c's turns.
func DigestText(c *transcript.Conversation) TextDigest {
	digest := sha256.New()
	for _, turn := range c.Turns {
		io.WriteString(digest, turn.Text+"\x00")
	}
	return TextDigest(digest.Sum(nil))
}
