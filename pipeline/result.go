package pipeline

import (
	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/internal/judge"
	"github.com/mechtrace/mechtrace/internal/metrics"
	"github.com/mechtrace/mechtrace/transcript"
)

// Result is what a model finds in one conversation. Its slices have an entry for each turn, and are nil
// where the model cannot give them. Turns and members count from 0.
type Result struct {
	Conversation transcript.Conversation
	// Predicted is the classifier's class, and Evidence its P(class > 0).
	Predicted []int
	Evidence  []float64
	// NetworkEvidence is P(class > 0) by the classifier's network alone, without wording or context.
	NetworkEvidence []float64
	// Group is the probability that the group is reasoning, q(s_t = 1).
	Group []float64
	// Signal is what moments are ranked by.
	Signal []float64
	// Codes has an entry for each class but the first of each of the codebook's dimensions, in order.
	Codes []CodeResult

	reasoning       []float64 // turns x members
	ablated, causal bool
	params          *engine.Params
	posterior       engine.Posterior // the group's, over the turns that the engine saw
	judged          *judge.Conversation
	input           engine.Conversation
}

// Reasoning is the probability that a member is reasoning at a turn, whether talking or silent.
func (r *Result) Reasoning(turn, member int) float64 {
	return r.reasoning[turn*len(r.Conversation.Speakers)+member]
}

// States returns a member's probabilities of S0, S1, T0 and T1: S is silent, T talking and 1 reasoning.
func (r *Result) States(turn, member int) [4]float64 {
	p := r.Reasoning(turn, member)
	if r.Conversation.Turns[turn].Speaker == member {
		return [4]float64{engine.T0: 1 - p, engine.T1: p}
	}
	return [4]float64{engine.S0: 1 - p, engine.S1: p}
}

// GroupSignal is the published signal: the group's probability at the next turn, the last turn repeating its own.
// The two ablations have no group signal, and give the speaker's probability of S1 at the next turn instead.
// Under AnalyzeOptions.Causal both are those of the turn itself.
func (r *Result) GroupSignal() []float64 {
	turns := r.Conversation.Turns
	signal := make([]float64, len(turns))
	for t := range turns {
		switch next := min(t+1, len(turns)-1); {
		case r.causal && r.ablated:
			signal[t] = r.Reasoning(t, turns[t].Speaker)
		case r.causal:
			signal[t] = r.Group[t]
		case !r.ablated:
			signal[t] = r.Group[next]
		case next > t:
			signal[t] = r.States(next, turns[t].Speaker)[engine.S1]
		}
	}
	return signal
}

// The defaults of --window and --top.
const (
	DefaultWindow = 20
	DefaultTop    = 5
)

// Moment is a stretch worth reading: turns First to Last, both included, and their mean signal.
type Moment struct {
	First, Last int
	Score       float64
}

// Moments returns the result's best stretches, as the function [Moments] does for its Signal.
func (r *Result) Moments(window, top int) []Moment { return Moments(r.Signal, window, top) }

// Moments returns up to top windows of a signal, best first and without overlap.
// The earliest wins a tie, and a signal shorter than the window is one window.
func Moments(signal []float64, window, top int) []Moment {
	var moments []Moment
	for _, m := range metrics.Moments(signal, window, top) {
		moments = append(moments, Moment(m))
	}
	return moments
}
