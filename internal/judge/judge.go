// Package judge says, for each turn of a conversation, whether it shows evidence of a student's reasoning, and which codes it has.
//
// A [Judge] is anything that does so. The usual one is a [Model], whose log-odds are a sum of terms that can be shown to a reader:
//
//	baseline + meaning + wording + context + surroundings
//
// Meaning comes from the turn's vector, through the DE-ELBO network and a linear term. Wording has a weight for each word and pair
// of words. Context describes the turn's length, its nearness to the phenomenon, the turn before it and its speaker's part so far.
// Those are the turn's own log-odds, and depend on no later turn. The surroundings are the own log-odds of the turns on both sides.
// Each code has a sum of its own, and nothing depends on any other conversation.
//
// The same regression judges a written [Answer]: whether it holds each [Idea] of a rubric, and its [Total].
package judge

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mechtrace/mechtrace/classifier"
	"github.com/mechtrace/mechtrace/transcript"
)

// A Judge scores turns. It is safe for concurrent use.
type Judge interface {
	// Score has a prediction for each conversation. It may note in them what Explain will need.
	Score(ctx context.Context, conversations []*Conversation) ([]Prediction, error)
	// Explain gives the reasons for a scored turn's probability of one of the codes, or of Evidence. They are nil if the judge has none.
	Explain(c *Conversation, turn, code int) (*Explanation, error)
	Close() error
}

// Evidence stands for reasoning of any kind, where a code's number is asked for.
const Evidence = -1

// Prediction has an entry for each turn of a conversation. What a judge cannot tell is nil.
type Prediction struct {
	// Class is the predicted class.
	Class []int
	// Evidence is the calibrated P(class > 0). It is also the signal that moments are ranked by:
	// its mean over a window is the share of turns there that are expected to show evidence.
	Evidence []float64
	// Feedback steers the switching model.
	Feedback Feedback
	// Network is what the DE-ELBO network says alone, without wording or context.
	Network classifier.Prediction
	// Codes has an entry for each of the model's.
	Codes []CodePrediction

	shares []float64 // turns x classes of evidence: the probability of each, given that the turn shows evidence
}

// Feedback is hard, a class, or soft, a probability. The probability leaves out the surroundings, which the switching model weighs itself.
type Feedback struct {
	Class    []int
	Evidence []float64
}

// Conversation is T turns, in order.
type Conversation struct {
	// Speakers numbers each turn's speaker from 0. Only who is the same as whom matters.
	Speakers []int
	// Texts may be nil, or hold placeholders, where only vectors are known.
	Texts []string
	// Vectors is T x D, row by row.
	Vectors []float32
	// Phenomenon is the vector of a sentence that says what is being explained, or nil.
	Phenomenon []float32
	// Members describes the speakers by their numbers. If it is nil, all are students.
	Members []Member
	// Labels holds each turn's class, or a negative number if it has none. A Model reads it only in Fit.
	Labels []int
	// Codes, if it is not nil, holds for each of Options.Codes each turn's 1, 0 or -1. Only Fit reads it.
	Codes [][]int8
	// Tuned holds, for a model with a Tuned, each turn's log-odds for each target, or nil where it does not need them.
	Tuned [][]float64
	// Causal keeps the judge from looking at later turns.
	Causal bool

	source  *transcript.Conversation
	written bool // it is an Answer
}

// Member is a speaker. An unnamed one may be another person at each turn.
type Member struct {
	Name             string
	Teacher, Unnamed bool
}

func (c *Conversation) check(dim int) error {
	turns := len(c.Speakers)
	switch {
	case len(c.Vectors) != turns*dim:
		return fmt.Errorf("%d turns with %d dimensions need %d numbers, not %d", turns, dim, turns*dim, len(c.Vectors))
	case c.Phenomenon != nil && len(c.Phenomenon) != dim:
		return fmt.Errorf("the phenomenon's vector has %d dimensions, not %d", len(c.Phenomenon), dim)
	case c.Texts != nil && len(c.Texts) != turns:
		return fmt.Errorf("%d turns have %d texts", turns, len(c.Texts))
	case turns > 0 && slices.Min(c.Speakers) < 0:
		return errors.New("a speaker's number is negative")
	case turns > 0 && c.Members != nil && slices.Max(c.Speakers) >= len(c.Members):
		return errors.New("a speaker is not among the members")
	}
	return nil
}

func (c *Conversation) text(turn int) string {
	if c.Texts == nil {
		return ""
	}
	return c.Texts[turn]
}

func (c *Conversation) vector(turn int) []float32 {
	dim := len(c.Vectors) / len(c.Speakers)
	return c.Vectors[turn*dim:][:dim]
}

func (c *Conversation) isTeacher(turn int) bool {
	return c.Members != nil && c.Members[c.Speakers[turn]].Teacher
}

func (c *Conversation) isUnnamed(turn int) bool {
	return c.Members != nil && c.Members[c.Speakers[turn]].Unnamed
}

// continues reports whether a turn after the first has the same speaker as the one before.
func (c *Conversation) continues(turn int) bool { return c.Speakers[turn] == c.Speakers[turn-1] }

// scoreEach is Score for a judge that takes one conversation at a time.
func scoreEach(ctx context.Context, conversations []*Conversation, score func(*Conversation) (Prediction, error)) (all []Prediction, err error) {
	all = make([]Prediction, len(conversations))
	for i, c := range conversations {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if all[i], err = score(c); err != nil {
			return nil, &ConversationError{i, err}
		}
	}
	return all, nil
}

// A ConversationError is a fault in one of several conversations.
type ConversationError struct {
	Number int // from 0
	Err    error
}

func (e *ConversationError) Error() string {
	return fmt.Sprintf("conversation %d: %v", e.Number+1, e.Err)
}
func (e *ConversationError) Unwrap() error { return e.Err }
