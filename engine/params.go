package engine

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
)

// Structure is what is fixed about a model before it is fitted.
type Structure struct {
	Dim     int `json:"dim"`     // D, the length of an embedding
	Classes int `json:"classes"` // C, from 2 to 128; class 0 means no evidence
	// NoSystem leaves out the group's chain, and NoFeedback sets Lambda and Psi to zero.
	NoSystem   bool `json:"no_system,omitempty"`
	NoFeedback bool `json:"no_feedback,omitempty"`
	// KeepRows regresses a turn on the one before when both have one speaker.
	KeepRows bool `json:"keep_rows,omitempty"`
	// Silence is the embedding of silence; nil means zeros. Only KeepRows uses it.
	Silence []float32 `json:"silence,omitempty"`
	// SoftFeedback takes each turn's probability of reasoning in place of its class and its vector. See [SoftParams].
	SoftFeedback bool `json:"soft_feedback,omitempty"`
	// Strengths says how hard each class of feedback pushes, from 0 to 128. If it is nil, a class's number does.
	Strengths []float64 `json:"strengths,omitempty"`
}

// A Gaussian is the emission N(Mu + A u, Q) of one talking state.
type Gaussian struct {
	Mu []float64 `json:"mu"`
	A  []float64 `json:"a,omitempty"` // Dim x Dim by rows; nil without KeepRows
	Q  []float64 `json:"q"`           // Dim x Dim
}

// Params is a fitted model: plain data, which encoding/json restores exactly.
type Params struct {
	Structure
	Pi [2][2]float64 `json:"pi"` // [l][l']; zero under either ablation
	// P is indexed [l][k][k']. Its two halves are equal under either ablation.
	P  [2][4][4]float64 `json:"p"`
	T0 Gaussian         `json:"t0"`
	T1 Gaussian         `json:"t1"`
	// Soft is nil unless SoftFeedback is set, and then the fields above it are zero.
	Soft *SoftParams `json:"soft,omitempty"`
}

const (
	maxClasses = math.MaxInt8 + 1
	// maxLogit is well beyond where Adam stalls, and well short of underflow in the chains.
	maxLogit = 60
)

func (s *Structure) validate() error {
	switch {
	case s.SoftFeedback && s.NoFeedback:
		return errors.New("a model cannot have both soft feedback and none")
	case s.SoftFeedback:
	case s.Strengths != nil && (len(s.Strengths) != s.Classes || !within(s.Strengths, maxClasses) || slices.Min(s.Strengths) < 0):
		return fmt.Errorf("each of the %d classes needs a strength from 0 to %d", s.Classes, maxClasses)
	case s.Dim < 1:
		return fmt.Errorf("vectors need at least 1 dimension, not %d", s.Dim)
	case s.Classes < 2 || s.Classes > maxClasses:
		return fmt.Errorf("a codebook needs from 2 to %d classes, not %d", maxClasses, s.Classes)
	case s.Silence != nil && len(s.Silence) != s.Dim:
		return fmt.Errorf("the silence vector has %d dimensions, but the turns' have %d", len(s.Silence), s.Dim)
	case !within(s.Silence, maxNorm):
		return errors.New("the silence vector is NaN, infinite or huge; give one of about unit length")
	}
	return nil
}

func (s *Structure) coupled() bool { return !s.NoSystem && !s.NoFeedback }

func (s *Structure) frame(centre []float32) Frame {
	f := Frame{Centre: centre}
	if s.KeepRows {
		f.Silence = make([]float32, s.Dim)
		copy(f.Silence, s.Silence)
	}
	return f
}

// Validate reports why p, such as one read from a file, is not a usable model.
func (p *Params) Validate() error {
	_, _, err := p.prepare(nil)
	return err
}

func (p *Params) validateShapes() error {
	if err := p.Structure.validate(); err != nil {
		return err
	}
	if p.SoftFeedback {
		return p.Soft.validate(p.coupled())
	}
	for l := range 2 {
		if !within(slices.Concat(p.Pi[l][:], p.P[l][S0][:], p.P[l][S1][:], p.P[l][T0][:], p.P[l][T1][:]), maxLogit) {
			return fmt.Errorf("a transition weight is not between -%d and %[1]d", maxLogit)
		}
	}
	if !p.coupled() && (p.P[0] != p.P[1] || p.Pi != [2][2]float64{}) {
		return errors.New("the group states differ in a model that has no group chain or no feedback")
	}
	for k, g := range p.gaussians() {
		if err := g.validate(&p.Structure); err != nil {
			return fmt.Errorf("state T%d: %w", k, err)
		}
	}
	return nil
}

func (g *Gaussian) validate(s *Structure) error {
	d, regression := s.Dim, 0
	if s.KeepRows {
		regression = d * d
	}
	if len(g.Mu) != d || len(g.Q) != d*d || len(g.A) != regression {
		return fmt.Errorf("its mean, covariance and regression do not fit %d dimensions", d)
	}
	if !within(g.Mu, maxNorm) || !within(g.Q, math.MaxFloat64) || !within(g.A, math.MaxFloat64) {
		return errors.New("it holds a number that is NaN, infinite or huge")
	}
	for i := range d {
		for j := range i {
			if g.Q[i*d+j] != g.Q[j*d+i] {
				return errors.New("its covariance is not symmetric")
			}
		}
	}
	return nil
}

func (p *Params) gaussians() [2]*Gaussian { return [2]*Gaussian{&p.T0, &p.T1} }

// ownFrame centres on the model, so that no conversation's features depend on another's.
func (p *Params) ownFrame() Frame {
	centre := make([]float32, p.Dim)
	for i := range centre {
		centre[i] = float32((p.T0.Mu[i] + p.T1.Mu[i]) / 2)
	}
	return p.frame(centre)
}

// emissions are the two log densities: that under T0, and T1's less T0's. The
// chains need only the second; the first enters the ELBO through the total moments.
type emissions struct{ baseline, evidence Form }

func (p *Params) emissions(frame Frame) (*emissions, error) {
	var density [2]Form
	var definite [2]bool
	var both sync.WaitGroup
	for k, g := range p.gaussians() {
		both.Go(func() { density[k], definite[k] = g.logDensity(frame) })
	}
	both.Wait()
	if k := slices.Index(definite[:], false); k >= 0 {
		return nil, fmt.Errorf("the covariance of state T%d is not positive definite", k)
	}
	return &emissions{density[0], density[1].minus(density[0])}, nil
}

// within is false for NaN too.
func within[F float32 | float64](values []F, limit float64) bool {
	for _, v := range values {
		if !(math.Abs(float64(v)) <= limit) {
			return false
		}
	}
	return true
}
