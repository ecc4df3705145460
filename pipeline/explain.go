package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/internal/judge"
)

// Explanation says why a turn was judged as it was. Every number is in log-odds, and positive for reasoning.
type Explanation struct {
	// Baseline is the classifier's evidence for an average turn, and adding Terms gives that of this turn.
	// Without a classifier, Terms and Words are nil.
	Baseline float64
	Terms    []Term
	// Words divide the evidence that lies in the turn's own text among its words, in order.
	Words []Word

	// Emission is how much better the turn fits talk with reasoning than talk without: by its vector,
	// or by its probability under soft feedback, where the pushes follow from it (see [engine.Explanation]).
	Emission float64
	// FeedbackClass is the class that steered the next turn, or -1 under no feedback.
	FeedbackClass int
	// GroupPush is that class's push on the group's next state.
	GroupPush float64
	// SpeakerPush is its push on the speaker's next state, if silent then: [0] when the group
	// is not reasoning, and [1] when it is.
	SpeakerPush [2]float64
	// SoftFeedback says that the turn's probability moved the states, and FeedbackClass did not.
	SoftFeedback bool
}

// Term is one of the classifier's reasons. Key is for programs; Name and Detail are for people.
type Term struct {
	Key, Name, Detail string
	LogOdds           float64
}

// Word is Text[Start:End] of a turn, with its share of the evidence.
type Word struct {
	Start, End int
	LogOdds    float64
}

// Explain gives the reasons for one turn, counted from 0, of a result that this Analyzer's model gave.
func (a *Analyzer) Explain(ctx context.Context, r *Result, turn int) (*Explanation, error) {
	if turn < 0 || turn >= len(r.input.Speakers) {
		return nil, fmt.Errorf("%s has no turn %d", describe(r.Conversation), turn+1)
	}
	states, err := r.explainStates(turn)
	if err != nil {
		return nil, err
	}
	x := &Explanation{Emission: states.Emission, GroupPush: states.Group, SpeakerPush: states.Member, FeedbackClass: -1, SoftFeedback: r.params.SoftFeedback}
	if r.input.Feedback != nil {
		x.FeedbackClass = int(r.input.Feedback[turn])
	}
	return a.addReasons(ctx, x, r, turn, judge.Evidence)
}

func (r *Result) explainStates(turn int) (engine.Explanation, error) {
	switch {
	case !r.params.SoftFeedback:
		return engine.Explain(r.params, r.input, turn)
	case r.input.Soft[turn] == teachersTurn:
		return engine.Explanation{}, nil
	}
	return engine.Explain(r.params, r.forEngine(), latestStudents(r.input.Soft)[turn])
}

// ExplainCode gives the reasons for a turn's probability of one of the result's Codes. It sets only Baseline, Terms and Words.
func (a *Analyzer) ExplainCode(ctx context.Context, r *Result, turn, code int) (*Explanation, error) {
	if code < 0 || code >= len(r.Codes) {
		return nil, fmt.Errorf("the model has %d codes, so there is no code %d", len(r.Codes), code)
	}
	return a.addReasons(ctx, &Explanation{FeedbackClass: -1}, r, turn, code)
}

func (a *Analyzer) addReasons(ctx context.Context, x *Explanation, r *Result, turn, code int) (*Explanation, error) {
	reasons, err := a.judge.Explain(r.judged, turn, code)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", describe(r.Conversation), err)
	}
	if reasons == nil {
		return x, nil
	}
	x.Baseline = reasons.Baseline
	for _, term := range reasons.Terms {
		x.Terms = append(x.Terms, Term(term))
	}
	for _, word := range reasons.Words {
		x.Words = append(x.Words, Word(word))
	}
	if e := a.embedder; e.encoder != nil {
		words, err := e.encoder.Saliency(ctx, e.reduction, r.Conversation.Turns[turn].Text, reasons.Gradient)
		if err != nil {
			return nil, err
		}
		for _, word := range words {
			x.Words = append(x.Words, Word{word.Start, word.End, word.Weight})
		}
	}
	x.Words = mergeWords(x.Words)
	return x, nil
}

// mergeWords adds up the shares of words that overlap.
func mergeWords(words []Word) (merged []Word) {
	slices.SortStableFunc(words, func(a, b Word) int { return cmp.Compare(a.Start, b.Start) })
	for _, word := range words {
		if n := len(merged); n > 0 && word.Start < merged[n-1].End {
			merged[n-1].End = max(merged[n-1].End, word.End)
			merged[n-1].LogOdds += word.LogOdds
		} else {
			merged = append(merged, word)
		}
	}
	return merged
}
