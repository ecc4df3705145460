package coders

import (
	"crypto/sha256"
	"fmt"
	"io"

	"github.com/mechtrace/mechtrace/internal/words/copies"
	"github.com/mechtrace/mechtrace/transcript"
)

// fewestPhrases keeps two short conversations from being taken for one because their students gave the same few answers.
const fewestPhrases = 40

// Signature is that of the students' words, since a script or a chatbot may give different conversations the same teacher's turns.
// It is false if those words are too few, or may be placeholders for vectors.
func Signature(c *transcript.Conversation) (copies.Signature, bool) {
	var texts []string
	for t, turn := range c.Turns {
		if c.Vectors == nil && c.RoleAt(t) == transcript.Student {
			texts = append(texts, turn.Text)
		}
	}
	s := copies.Sign(texts...)
	return s, s.Phrases() >= fewestPhrases
}

// Repeats finds the conversations that repeat an earlier one: nearly, or, in another file, word for word.
type Repeats struct {
	Count int

	near      copies.Index
	exact     map[TextDigest]int
	originals []named
	first     [2]named
}

type named struct{ name, file string }

// Add takes in the next conversation. It returns the number of its original among those that are no repeats, which may be itself.
func (r *Repeats) Add(c *transcript.Conversation) (original int, repeats bool) {
	if r.exact == nil {
		r.exact = map[TextDigest]int{}
	}
	text, own := DigestText(c), named{c.Name, c.File}
	signature, signed := Signature(c)
	original, repeats = r.exact[text]
	if repeats = repeats && c.Vectors == nil && r.originals[original].file != c.File; !repeats && signed {
		original, repeats = r.near.Find(signature)
	}
	if repeats {
		if r.Count++; r.Count == 1 {
			r.first = [2]named{r.originals[original], own}
		}
		return original, true
	}
	original, r.originals = len(r.originals), append(r.originals, own)
	if r.exact[text] = original; signed {
		r.near.Add(signature, original)
	}
	return original, false
}

// Warn says, if there are any, that the named figures count each once.
func (r *Repeats) Warn(warn func(string), figures string) {
	if r.Count == 0 {
		return
	}
	a, b := r.first[0].file, r.first[1].file
	if a == b {
		a, b = r.first[0].name, r.first[1].name
	}
	warn(fmt.Sprintf("conversations that repeat or nearly repeat another: %d (first: %s and %s). The %s count one copy of each; "+
		"to use several coders' labels, put them in one table with a coder column", r.Count, a, b, figures))
}

// A TextDigest is the same for copies of a conversation, whatever their speakers and labels.
type TextDigest [sha256.Size]byte

// DigestText digests the text of c's turns. Models store it, so it never changes.
func DigestText(c *transcript.Conversation) TextDigest {
	digest := sha256.New()
	for _, turn := range c.Turns {
		io.WriteString(digest, turn.Text+"\x00")
	}
	return TextDigest(digest.Sum(nil))
}
