package analyze

import (
	"crypto/sha256"
	"fmt"
	"io"
	"slices"

	"github.com/mechtrace/mechtrace/internal/coders"
	"github.com/mechtrace/mechtrace/internal/results/findings"
	"github.com/mechtrace/mechtrace/transcript"
)

// copies finds the conversations that are in several files, as they are when each coder has a file of their own.
type copies struct {
	all    []coders.Copy
	ids    []int64
	labels []int
}

func (c *copies) add(id int64, conversation *transcript.Conversation) {
	if conversation.Vectors != nil { // whose texts may be placeholders
		return
	}
	text, coding, labels := sha256.New(), []byte{}, 0
	for _, turn := range conversation.Turns {
		io.WriteString(text, turn.Text+"\x00")
		if coding = coders.AppendCoding(coding, turn); turn.Annotations != nil {
			labels++
		}
	}
	codingSum := sha256.Sum256(coding)
	c.all = append(c.all, coders.Copy{Text: string(text.Sum(nil)), File: conversation.File, Coding: string(codingSum[:])})
	c.ids, c.labels = append(c.ids, id), append(c.labels, labels)
}

// countOnce keeps the most labelled of coders' copies in the findings. As in training, copies are coders' only if some are labelled differently.
func (c *copies) countOnce(found *findings.Collector, warn func(string)) {
	areCoders := coders.Groups(c.all) != nil
	for i := range c.all {
		c.all[i].Coding = c.all[i].File // so that a lesson on which they fully agree is found too
	}
	groups := coders.Groups(c.all)
	if groups == nil {
		return
	}
	several := fmt.Sprintf("conversations that are in several files: %d. ", len(groups))
	if !areCoders {
		warn(several + "Each copy counts in the findings as a conversation of its own; leave out all but one")
		return
	}
	others := map[int64]bool{}
	for _, group := range groups {
		kept := slices.MaxFunc(group, func(i, j int) int { return c.labels[i] - c.labels[j] })
		for _, i := range group {
			others[c.ids[i]] = i != kept
		}
	}
	found.LeaveOut(others)
	warn(several + "Prevalence and comparisons use the copy with the most labels, or else the first; " +
		"to use settled labels, name only their files, and for the majority's, put the coders in one table with a coder column")
}
