package transcript

import (
	"math/bits"
	"slices"
	"strings"
)

// Settled is the Coder of the label that a team has agreed on. It overrides every other coder's.
const Settled = "settled"

// Annotation is what one coder says of one turn, in one dimension.
type Annotation struct {
	Coder     string // empty if nobody was named
	Dimension int    // index into Codebook.AllDimensions
	Codes     uint64 // bit c is set if class c was marked; never 0
}

// Decision is what a turn's coders say together, in one dimension.
type Decision struct {
	// Codes has a bit for each class that the turn has: in a ladder only its highest, and the first only if it has no other.
	Codes uint64
	// Known has a bit for each class that the turn is known to have or to lack. It is 0 if the turn is unlabelled.
	Known uint64
}

// Label is 1 if the turn has the class, 0 if it lacks it, and otherwise Unlabelled.
func (d Decision) Label(class int) int {
	if d.Known>>class&1 == 0 {
		return Unlabelled
	}
	return int(d.Codes >> class & 1)
}

// CoderName is the form in which a coder's name is kept: trimmed, and Settled for "consensus" or "adjudicated" too.
func CoderName(name string) string {
	if name = cleanName(name); slices.Contains([]string{Settled, "consensus", "adjudicated"}, strings.ToLower(name)) {
		return Settled
	}
	return name
}

// Decide gives a turn's codes in one dimension: the settled ones if there are any, else the majority's, with ties left out.
// A turn that the dimension does not cover is unlabelled.
func (c *Codebook) Decide(conversation *Conversation, turn, dimension int) Decision {
	role, t := conversation.RoleAt(turn), &conversation.Turns[turn]
	if len(c.Dimensions) == 0 { // Label decides, since programs set it alone.
		if role != Student || t.Label < 0 {
			return Decision{}
		}
		return Decision{1 << t.Label, allClasses(len(c.Classes))}
	}
	d := c.Dimensions[dimension]
	switch votes := votesOf(t.Annotations, dimension); {
	case !d.Covers(role) || votes == nil:
		return Decision{}
	case d.Kind == Nominal:
		return voteByCode(votes, len(d.Classes))
	default:
		if codes := voteByLevel(votes); codes != 0 {
			return Decision{1 << labelOf(codes), allClasses(len(d.Classes))}
		}
		return Decision{}
	}
}

// Settle derives each turn's Label and Codes from its Annotations. Reading does it; call it after changing annotations or roles.
func (c *Codebook) Settle(conversation *Conversation) {
	ladder, isLadder := c.LabelDimension()
	for t := range conversation.Turns {
		turn := &conversation.Turns[t]
		switch {
		case !isLadder:
			turn.Codes = c.anyReasoning(conversation, t)
		case len(c.Dimensions) == 0 || c.Dimensions[ladder].Covers(conversation.RoleAt(t)):
			turn.Codes = voteByLevel(votesOf(turn.Annotations, ladder))
		default:
			turn.Codes = 0
		}
		turn.Label = labelOf(turn.Codes)
	}
}

// anyReasoning gives the codes of the two classes "No evidence" and "Evidence".
func (c *Codebook) anyReasoning(conversation *Conversation, turn int) (codes uint64) {
	const noEvidence, evidence = 1, 2
	if conversation.RoleAt(turn) != Student {
		return 0
	}
	open := false
	for i, d := range c.Dimensions {
		if reasoning := d.Reasoning(); reasoning != 0 {
			decision := c.Decide(conversation, turn, i)
			if decision.Codes&reasoning != 0 {
				return evidence
			}
			codes, open = noEvidence, open || reasoning&^decision.Known != 0
		}
	}
	if open {
		return 0
	}
	return codes
}

func allClasses(n int) uint64 { return ^uint64(0) >> (64 - n) }

// votesOf returns the annotations that count in a dimension.
func votesOf(annotations []Annotation, dimension int) (votes []Annotation) {
	for i, a := range annotations {
		switch {
		case a.Dimension != dimension:
		case a.Coder == Settled:
			return annotations[i : i+1]
		case votes == nil:
			votes = annotations[i : i+1 : i+1]
		default:
			votes = append(votes, a)
		}
	}
	return votes
}

// voteByLevel returns the codes of the coders whose highest class is the commonest, or 0 on a tie.
func voteByLevel(votes []Annotation) (codes uint64) {
	if len(votes) == 1 {
		return votes[0].Codes
	}
	most := 0
	for _, vote := range votes {
		count, theirs := 0, uint64(0)
		for _, other := range votes {
			if bits.Len64(other.Codes) == bits.Len64(vote.Codes) {
				count, theirs = count+1, theirs|other.Codes
			}
		}
		if count > most {
			most, codes = count, theirs
		} else if count == most && theirs != codes {
			codes = 0
		}
	}
	return codes
}

func voteByCode(votes []Annotation, classes int) (d Decision) {
	for class := 1; class < classes; class++ {
		marks := 0
		for _, vote := range votes {
			marks += int(vote.Codes >> class & 1)
		}
		if 2*marks != len(votes) {
			d.Known |= 1 << class
		}
		if 2*marks > len(votes) {
			d.Codes |= 1 << class
		}
	}
	if d.Codes != 0 || d.Known|1 == allClasses(classes) {
		d.Known |= 1
	}
	if d.Codes == 0 {
		d.Codes = d.Known & 1
	}
	return d
}

// joinAnnotations gives each coder the codes that they have in either list. It changes neither.
func joinAnnotations(first, second []Annotation) []Annotation {
	if first == nil || slices.Equal(first, second) {
		return second
	}
	if second == nil {
		return first
	}
	joined := slices.Clone(first)
	for _, a := range second {
		if i := slices.IndexFunc(joined, func(b Annotation) bool { return a.Coder == b.Coder && a.Dimension == b.Dimension }); i >= 0 {
			joined[i].Codes |= a.Codes
		} else {
			joined = append(joined, a)
		}
	}
	return joined
}
