package transcript

import "github.com/mechtrace/mechtrace/transcript/internal/coding"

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

// Decide gives a turn's codes in one dimension: the settled ones if there are any, else the majority's, with ties left out.
// A turn that the dimension does not cover is unlabelled.
func (c *Codebook) Decide(conversation *Conversation, turn, dimension int) Decision {
	role, t := conversation.RoleAt(turn), &conversation.Turns[turn]
	d := c.Dimensions[dimension]
	switch votes := coding.VotesOf(t.Annotations, dimension); {
	case !d.Covers(role) || votes == nil:
		return Decision{}
	case d.Kind == Nominal:
		codes, known := coding.VoteByCode(votes, len(d.Classes))
		return Decision{codes, known}
	default:
		if codes := coding.VoteByLevel(votes); codes != 0 {
			return Decision{1 << coding.LabelOf(codes), coding.AllClasses(len(d.Classes))}
		}
		return Decision{}
	}
}

// Settle derives each turn's Codes from its Annotations. Reading does it; call it after changing annotations or roles.
func (c *Codebook) Settle(conversation *Conversation) {
	ladder, isLadder := c.LabelDimension()
	for t := range conversation.Turns {
		turn := &conversation.Turns[t]
		switch {
		case !isLadder:
			turn.Codes = c.anyReasoning(conversation, t)
		case c.Plain || c.Dimensions[ladder].Covers(conversation.RoleAt(t)):
			turn.Codes = coding.VoteByLevel(coding.VotesOf(turn.Annotations, ladder))
		default:
			turn.Codes = 0
		}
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
