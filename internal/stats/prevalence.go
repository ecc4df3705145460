package stats

import (
	"math"
	"slices"
)

// How an Estimate was made.
const (
	ByLabels = "labels" // every turn is labelled
	ByPPI    = "ppi"    // the model's mean, corrected by a random sample of labels
	ByBounds = "bounds" // nearly every turn is labelled, and the rest could be anything
	ByModel  = "model"  // the model's probability stands in for each missing label
)

const (
	// LeastSample is the fewest random labels that are given an interval.
	LeastSample = 20
	// LeastClusters is the fewest from which anything is said of others like them.
	LeastClusters = 3
)

// An Estimate is the share of some turns that have a code.
type Estimate struct {
	Turns int `json:"turns"`
	// Labelled counts the labels that the estimate uses.
	Labelled int     `json:"labelled"`
	Share    float64 `json:"estimate"`
	// Interval holds the share among these very turns: with 95% confidence under ByPPI, and else for certain. It is nil under ByModel.
	Interval *[2]float64 `json:"interval"`
	Method   string      `json:"method"`
	// Worth is how many labels alone, of single turns, would give as narrow an interval, under ByPPI.
	Worth float64 `json:"worth,omitempty"`
	// Drawn counts the conversations with labels, if the sample was of conversations.
	Drawn int `json:"conversations_drawn,omitempty"`
}

// method says what some conversations' labels allow.
func (d Design) method(parts []Tally, all Tally) string {
	switch drawn := countDrawn(parts); {
	case all.Labelled == all.Turns:
		return ByLabels
	case all.sample.n >= LeastSample && (d == OfTurns || d == OfConversations && drawn >= min(LeastClusters, len(parts))):
		return ByPPI
	case NearlyAll(all.Labelled, all.Turns):
		return ByBounds
	}
	return ByModel
}

func countDrawn(parts []Tally) (n int) {
	for i := range parts {
		n += min(parts[i].Sampled(), 1)
	}
	return n
}

// Prevalence estimates the share in some conversations, each of which has turns, of a corpus with that design.
func (d Design) Prevalence(parts []Tally) Estimate {
	all := Total(parts)
	e, bounds := Estimate{Turns: int(all.Turns), Labelled: int(all.Labelled), Share: all.Share(), Method: d.method(parts, all)}, all.bounds()
	switch e.Method {
	case ByLabels, ByBounds:
		e.Interval = &bounds
	case ByPPI:
		share, variance, _ := all.predictionPowered()
		freedom := math.Inf(1)
		if d == OfConversations {
			share, variance, freedom = twoStage(parts, all)
			e.Drawn = countDrawn(parts)
		}
		// A few labels of a rare code can miss every case that the model misses, so one such case is always allowed for.
		n := all.sample.n
		e.Labelled, e.Share = int(n), within(share, bounds)
		e.Worth = n * (n*e.Share*(1-e.Share) + 1) / (n*n*variance + 1) * math.Pow(z95/quantile(0.975, freedom), 2)
		ends := wilson(e.Share, e.Worth)
		e.Interval = &[2]float64{within(ends[0], bounds), within(ends[1], bounds)}
	}
	return e
}

// predictionPowered is the estimate of Angelopoulos et al. (2023) with power tuning, and its variance, for n sampled turns and N others:
//
//	estimate = mean_n(y) + lambda (mean_N(f) - mean_n(f))    lambda = cov_n(y, f) / ((1 + n/N) var(f)), held to 0..1
//	variance = var_n(y - lambda f) / n + lambda^2 var_N(f) / N
//
// It also equals mean_n(y) + slope (mean_all(f) - mean_n(f)).
func (t Tally) predictionPowered() (estimate, variance, slope float64) {
	s := t.sample
	others, meanY, meanF := t.Turns-s.n, s.y/s.n, s.f/s.n
	varianceF := (t.modelSquares - t.Model*t.Model/t.Turns) / (t.Turns - 1)
	const rounding = 1e-12
	if others == 0 || varianceF < rounding {
		return meanY, s.residualVariance(0) / s.n, 0
	}
	covariance, othersMean := s.yf/s.n-meanY*meanF, (t.Model-s.f)/others
	lambda := min(max(covariance/((1+s.n/others)*varianceF), 0), 1)
	imputed := lambda * lambda * ((t.modelSquares-s.ff)/others - othersMean*othersMean)
	return meanY + lambda*(othersMean-meanF), max(0, s.residualVariance(lambda)/s.n+imputed/others), lambda * t.Turns / others
}

// residualVariance is var_n(y - slope f).
func (s sample) residualVariance(slope float64) float64 {
	meanY, meanF := s.y/s.n, s.f/s.n
	return meanY*(1-meanY) - 2*slope*(s.yf/s.n-meanY*meanF) + slope*slope*(s.ff/s.n-meanF*meanF)
}

// twoStage corrects the model's mean by its mean error in the conversations drawn, each weighted by all its turns.
// The variance has a part from which conversations were drawn, and a part from which of their turns.
func twoStage(parts []Tally, all Tally) (estimate, variance, freedom float64) {
	_, _, slope := all.predictionPowered()
	var errors []Unit
	var turns, sum, inside float64
	for i, p := range parts {
		if s := p.sample; s.n > 0 {
			miss := (s.y - slope*s.f) / s.n
			errors = append(errors, Unit{Cluster: i, Weight: p.Turns, Y: miss})
			turns, sum, inside = turns+p.Turns, sum+p.Turns*miss, inside+p.Turns*(p.Turns/s.n-1)
		}
	}
	drawn := float64(len(errors)) / float64(len(parts))
	estimate, variance, freedom = slope*all.Model/all.Turns+sum/turns, drawn*inside*all.sample.residualVariance(slope)/(turns*turns), all.sample.n
	if fit, ok := Mean(errors); ok && drawn < 1 {
		// Long conversations that were left out leave more in doubt than their number suggests.
		var spread, missed float64
		for _, u := range errors {
			spread += u.Weight * math.Pow(u.Y-fit.Value, 2) / turns
		}
		for _, p := range parts {
			if p.sample.n == 0 {
				missed += math.Pow(p.Turns/all.Turns, 2)
			}
		}
		between := max((1-drawn)*fit.Variance, math.Pow(1-turns/all.Turns, 2)*fit.Variance+missed*spread)
		if variance += between; between > 0 {
			freedom = min(freedom, fit.Freedom*variance*variance/(between*between))
		}
	}
	return estimate, variance, freedom
}

// Corrected gives each conversation's share, for a regression. Under ByPPI it is free of the model's bias but noisy,
// and can lie outside 0..1. It is NaN for a conversation that a sample of conversations left out.
func (d Design) Corrected(parts []Tally) []float64 {
	all, shares := Total(parts), make([]float64, len(parts))
	sampled := d.method(parts, all) == ByPPI
	_, _, slope := all.predictionPowered()
	miss := (all.sample.y - slope*all.sample.f) / all.sample.n
	for i, p := range parts {
		switch s := p.sample; {
		case !sampled:
			shares[i] = p.Share()
		case d == OfTurns:
			shares[i] = miss + (slope*p.Model+(s.y-slope*s.f-miss*s.n)*all.Turns/all.sample.n)/p.Turns
		default:
			shares[i] = (s.y-slope*s.f)/s.n + slope*p.Model/p.Turns
		}
	}
	return shares
}

// units is empty under ByModel.
func (d Design) units(g Group) []Unit {
	e := d.Prevalence(g.Parts)
	if e.Method == ByModel {
		return nil
	}
	// Clusters can agree by chance, as when none of their labels has the code, so the labels' own noise is a floor.
	labels, perTurn := float64(e.Labelled), 1.0
	if e.Method == ByPPI && d == OfTurns {
		labels, perTurn = e.Worth, float64(e.Turns)/e.Worth
	}
	share, units := (e.Share*labels+1)/(labels+2), make([]Unit, len(g.Parts))
	for i, y := range d.Corrected(g.Parts) {
		p := &g.Parts[i]
		units[i] = Unit{Cluster: g.Clusters[i], X: g.Position, Weight: p.Turns, Y: y, Noise: share * (1 - share) * perTurn / p.Turns}
		if bounds := p.bounds(); e.Method == ByBounds {
			units[i].Below, units[i].Above = y-bounds[0], bounds[1]-y
		}
	}
	return slices.DeleteFunc(units, func(u Unit) bool { return math.IsNaN(u.Y) })
}

// General is the 95% interval of the share in clusters like the group's. It is nil if they are too few, and under ByModel.
func (d Design) General(g Group) *[2]float64 {
	fit, ok := Mean(d.units(g))
	if !ok {
		return nil
	}
	e := d.Prevalence(g.Parts)
	fit.Value = e.Share
	ends := fit.ShareInterval()
	return &[2]float64{min(ends[0], e.Interval[0]), max(ends[1], e.Interval[1])}
}

// MoreLabels is about how many more random labels would bring the interval within a margin either side, such as 0.02.
// With none yet, it gives the model no credit.
func (e Estimate) MoreLabels(margin float64) int {
	if e.Interval != nil && e.Method != ByPPI && e.Interval[1]-e.Interval[0] <= 2*margin {
		return 0
	}
	share, all, have := min(max(e.Share, margin), 1-margin), float64(e.Turns), 0
	needed := z95 * z95 * share * (1 - share) / (margin * margin)
	if e.Method == ByPPI {
		if have = e.Labelled; needed <= e.Worth {
			return 0
		} else if needed < all {
			// The model helps less as the other turns run out: 1/worth is linear in 1/labels, and the two meet when all are labelled.
			needed = 1 / (1/all + (1/needed-1/all)*(1/float64(e.Labelled)-1/all)/(1/e.Worth-1/all))
		}
	}
	return max(0, int(min(max(math.Ceil(needed), LeastSample), all))-have)
}
