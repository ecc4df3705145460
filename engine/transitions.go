package engine

import (
	"context"

	"gonum.org/v1/gonum/floats"
)

func (s *Structure) strength(class int) float64 {
	if s.Strengths == nil || class == 0 {
		return float64(class)
	}
	return s.Strengths[class]
}

// lambda returns Lambda[., c].
func (s *Structure) lambda(c int) [2]float64 {
	switch {
	case !s.coupled():
		return [2]float64{}
	case c == 0:
		return [2]float64{2, 0}
	}
	return [2]float64{0, s.strength(c) + 1}
}

// psi returns Psi_l[., c].
func (s *Structure) psi(l, c int) (push [4]float64) {
	if s.NoFeedback {
		return push
	}
	if l == 1 || s.NoSystem {
		push[S1] = s.strength(c) + 2
		if c == 0 {
			push[T1] = 2
		}
	} else if c == 0 {
		push[S0], push[T0] = 2, 2
	}
	return push
}

func (p *Params) transitions() *Transitions {
	if p.SoftFeedback {
		return p.Soft.transitions(p.coupled())
	}
	logG, logF := make([][2][2]float64, p.Classes), make([][2][4][4]float64, p.Classes)
	for c := range p.Classes {
		for l := range 2 {
			lambda, psi := p.lambda(c), p.psi(l, c)
			logSoftmax(logG[c][l][:], p.Pi[l][:], lambda[:])
			for k := range 4 {
				logSoftmax(logF[c][l][k][:], p.P[l][k][:], psi[:])
			}
		}
	}
	return &Transitions{LogG: logG, LogF: logF, Coupled: p.coupled()}
}

func logSoftmax(dst, logits, bias []float64) {
	floats.AddTo(dst, logits, bias)
	floats.AddConst(-floats.LogSumExp(dst), dst)
}

const (
	firstAdamSteps = 5
	laterAdamSteps = 50
	// One ascent serves both: P takes rows 0-7, and Pi rows 8-9 with its last two columns barred.
	piRow, ascentRows = 8, 10
	barred            = -1e4
)

// ascend is the M-step for Pi and P.
func (p *Params) ascend(ctx context.Context, e Engine, n *Counts, round int, anchor float64) error {
	a := &Ascent{Logits: make([][4]float64, ascentRows), Decay: anchor, Steps: laterAdamSteps,
		Rate: 0.01, Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8}
	if round == 0 {
		a.Steps = firstAdamSteps
	}
	for l := range 2 {
		copy(a.Logits[4*l:], p.P[l][:])
		copy(a.Logits[piRow+l][:], p.Pi[l][:])
	}
	for c := range p.Classes {
		bias, counts := make([][4]float64, ascentRows), make([][4]float64, ascentRows)
		for l := range 2 {
			lambda := p.lambda(c)
			bias[piRow+l] = [4]float64{lambda[0], lambda[1], barred, barred}
			copy(counts[piRow+l][:], n.NG[c][l][:])
			for k := range 4 {
				bias[4*l+k], counts[4*l+k] = p.psi(l, c), n.NF[c][l][k]
			}
		}
		a.Bias, a.Counts = append(a.Bias, bias), append(a.Counts, counts)
	}
	p.normalise(a)
	logits, err := e.Ascend(ctx, a)
	if err != nil {
		return err
	}
	for l := range 2 {
		copy(p.P[l][:], logits[4*l:])
		copy(p.Pi[l][:], logits[piRow+l][:])
	}
	if !p.coupled() {
		// Adam would grow any rounding between the alike group states into a signal.
		p.Pi, p.P[1] = [2][2]float64{}, p.P[0]
	}
	return nil
}

// normalise divides the counts by their table's total or, under an anchor, by
// their own row's, so that the prior pulls equally on common and rare rows.
func (s *Structure) normalise(a *Ascent) {
	var rowTotals [ascentRows]float64
	for _, counts := range a.Counts {
		for r := range counts {
			rowTotals[r] += floats.Sum(counts[r][:])
		}
	}
	copies := 1.0
	if s.NoSystem {
		copies = 2 // a sweep splits the counts of its one group state in two
	}
	for r, rowTotal := range rowTotals {
		total := floats.Sum(rowTotals[:piRow]) / copies
		if a.Decay > 0 {
			total = rowTotal + 1/copies
		} else if r >= piRow {
			total = floats.Sum(rowTotals[piRow:])
		}
		if total > 0 {
			for _, counts := range a.Counts {
				floats.Scale(1/total, counts[r][:])
			}
		}
	}
}
