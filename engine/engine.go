// Package engine fits and applies the hierarchical switching-state model of a
// conversation: one two-state chain for the group, one chain for each member,
// and for what a speaker says, a classifier's probability or a Gaussian in each state. docs/method.md gives
// the mathematics and the symbols used here.
//
// Callers need [Fit], [Apply] and [Explain], and an [Engine] from engine/cpu or engine/xla.
// [Infer] gives paths, samples and the ELBO, and a [Filter] follows a conversation turn by turn. [Engine], [Batch] and the types that they take
// are the contract between the fitting loop and an engine; engine/enginetest checks it.
package engine

import "context"

// The member states, in the order in which P and Psi index them.
const (
	S0 = iota // silent, not reasoning
	S1        // silent, reasoning
	T0        // talking, not reasoning
	T1        // talking, reasoning
)

// An Engine does the arithmetic that grows with the data, and the Adam ascent.
// It is safe for concurrent use.
type Engine interface {
	// Load readies valid conversations for repeated passes. They must stay
	// unchanged until the batch is closed. Their Vectors may be nil if the
	// batch will only be swept.
	Load(ctx context.Context, frame Frame, conversations []Conversation) (Batch, error)
	// Ascend returns the logits after the ascent's steps.
	Ascend(ctx context.Context, a *Ascent) ([][4]float64, error)
	// Close frees what the engine has compiled.
	Close() error
}

// A Frame defines a turn's features z_t: x_t - Centre, followed by u_t when
// Silence is not nil. Centring keeps float32 products accurate.
type Frame struct {
	Centre  []float32
	Silence []float32
}

// Width returns the length of z_t.
func (f Frame) Width() int { return len(f.Centre) + len(f.Silence) }

// A Form is the function z' Square z + Linear' z + Constant.
type Form struct {
	Square   []float64 // symmetric, Width x Width
	Linear   []float64
	Constant float64
}

// Transitions are the transition probabilities as a sweep uses them.
type Transitions struct {
	LogG [][2][2]float64    // [c][l][l']
	LogF [][2][4][4]float64 // [c][l][k][k']
	// Coupled is false when the two group states are alike. A sweep then skips
	// the group's chain: q(s) stays as it is and NG stays zero.
	Coupled bool
}

// Counts are a sweep's expected transitions. They add across conversations.
type Counts struct {
	NG [][2][2]float64    // [c][l][l']
	NF [][2][4][4]float64 // [c][l][k][k']
	// Bound is the ELBO without the terms that no state affects: the log
	// density of the first turns, and that of every later turn under T0.
	Bound float64
}

// Moments are weighted sums of features. They add across conversations.
type Moments struct {
	Weight float64   // sum of w
	Sum    []float64 // sum of w z
	Square []float64 // sum of w z z', Width x Width
}

// An Ascent asks for Steps steps of bias-corrected Adam, from zero moments, up
//
//	sum over c, r, k of Counts[c][r][k] log softmax_k(Logits[r] + Bias[c][r])
//	- Decay |Logits|^2 / 2.
type Ascent struct {
	Logits       [][4]float64
	Bias, Counts [][][4]float64
	Decay        float64
	Steps        int

	Rate, Beta1, Beta2, Epsilon float64
}
