package pipeline

import (
	"slices"

	"github.com/mechtrace/mechtrace/internal/coders"
	"github.com/mechtrace/mechtrace/internal/words/copies"
	"github.com/mechtrace/mechtrace/transcript"
)

// TrainedOn reports whether c is, or is a near copy of, a labelled training conversation, the model's or its starter's.
// A model from a file of version 1 or 2 knows only the exact text.
func (m *Model) TrainedOn(c transcript.Conversation) bool {
	digest := textDigest(c)
	if _, found := slices.BinarySearch(m.content.TextDigests, digest); found || m.content.FromStarter && isMadeUp(digest) {
		return true
	}
	if len(m.content.Signatures) == 0 {
		return false
	}
	signature, signed := coders.Signature(&c)
	return signed && slices.ContainsFunc(m.content.Signatures, func(own copies.Signature) bool { return own.IsNear(&signature) })
}

// signaturesOf sorts them, so that a model does not depend on the order of its files.
func signaturesOf(outlines []outline) (all []copies.Signature) {
	for _, o := range outlines {
		if o.Coded && o.Signature != nil {
			all = append(all, *o.Signature)
		}
	}
	slices.SortFunc(all, func(a, b copies.Signature) int { return slices.Compare(a[:], b[:]) })
	return slices.Compact(all)
}

// IsMadeUp reports whether c is one of the built-in conversations, which are model-written and model-labelled.
func IsMadeUp(c transcript.Conversation) bool { return isMadeUp(textDigest(c)) }

// Origin says where a model's judgement comes from, for a paper's account of it.
type Origin struct {
	// Labelled counts the different training conversations that had labels, and MadeUp those of them that are built in.
	Labelled, MadeUp int
	// Rule says that it drew on a fixed rule about a turn's length and words such as "because", and MostlyRule that it is little else.
	Rule, MostlyRule bool
	// Examples says that it began from its codebook's. The rule then has only the say that labels gave it, which may be none.
	Examples bool
	// Surroundings says that a turn's probability depends on those of the turns around it.
	Surroundings bool
}

// Origin describes the model.
func (m *Model) Origin() Origin {
	c := &m.content
	o := Origin{Labelled: len(c.TextDigests)}
	for _, digest := range c.TextDigests {
		if c.FromExample && isMadeUp(digest) {
			o.MadeUp++
		}
	}
	if e := c.Evidence; e != nil && e.KnowsRoles() {
		allMadeUp := o.MadeUp == o.Labelled // or there were no labels
		o.MostlyRule, o.Examples = e.Version == 2 && allMadeUp, e.FromExamples
		o.Rule, o.Surroundings = o.MostlyRule || !allMadeUp && !c.FromStarter, e.Regression.Surroundings != nil
	}
	return o
}
