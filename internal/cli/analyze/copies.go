package analyze

import (
	"crypto/sha256"
	"io"

	"github.com/mechtrace/mechtrace/transcript"
)

// copies finds the conversations that repeat one in another file, as they do when each coder has a file of their own.
type copies struct {
	fileOf  map[textDigest]string
	repeats int
	first   [2]string // the files of the first repeat
}

func (c *copies) add(conversation *transcript.Conversation) {
	if conversation.Vectors != nil { // whose texts may be placeholders
		return
	}
	text := digestText(conversation)
	if file, seen := c.fileOf[text]; !seen {
		c.fileOf[text] = conversation.File
	} else if file != conversation.File {
		if c.repeats++; c.repeats == 1 {
			c.first = [2]string{file, conversation.File}
		}
	}
}

type textDigest [sha256.Size]byte

func digestText(conversation *transcript.Conversation) textDigest {
	digest := sha256.New()
	for _, turn := range conversation.Turns {
		io.WriteString(digest, turn.Text+"\x00")
	}
	return textDigest(digest.Sum(nil))
}
