package findings

import "math"

// How an Estimate was made.
const (
	ByLabels = "labels" // every turn is labelled
	ByPPI    = "ppi"    // the model's mean, corrected by a random sample of labels
	ByModel  = "model"  // the model's mean alone
)

const (
	// LeastSample is the fewest random labels that are given an interval.
	LeastSample = 20
	z95         = 1.959963984540054
)

// A tally holds, for some turns and one code, the sums that its prevalence needs. y is a label and f the model's probability.
type tally [tallySize]float64

const (
	turns = iota
	sumF
	sumFF
	labelled
	positives
	// The rest are over the labelled turns of the random sample.
	sampled
	sampleY
	sampleF
	sampleFF
	sampleYF
	tallySize
)

// observe takes a negative label for none.
func (t *tally) observe(f float64, label int, inSample bool) {
	t[turns], t[sumF], t[sumFF] = t[turns]+1, t[sumF]+f, t[sumFF]+f*f
	if label < 0 {
		return
	}
	y := float64(label)
	if t[labelled], t[positives] = t[labelled]+1, t[positives]+y; inSample {
		*t = t.plus(tally{sampled: 1, sampleY: y, sampleF: f, sampleFF: f * f, sampleYF: y * f}, 1)
	}
}

func (t tally) plus(other tally, times float64) tally {
	for i, v := range other {
		t[i] += times * v
	}
	return t
}

func (t tally) method() string {
	switch {
	case t[labelled] == t[turns]:
		return ByLabels
	case t[sampled] >= LeastSample:
		return ByPPI
	}
	return ByModel
}

// share is the estimate by a method, before it is held to 0..1.
func (t tally) share(method string) float64 {
	switch method {
	case ByLabels:
		return t[positives] / t[turns]
	case ByModel:
		return t[sumF] / t[turns]
	}
	share, _ := t.predictionPowered()
	return share
}

// predictionPowered is the estimate of Angelopoulos et al. (2023) with power tuning, and its variance, for n sampled turns and N others:
//
//	estimate = mean_n(y) + lambda (mean_N(f) - mean_n(f))    lambda = cov_n(y, f) / ((1 + n/N) var(f)), held to 0..1
//	variance = var_n(y - lambda f) / n + lambda^2 var_N(f) / N
func (t tally) predictionPowered() (estimate, variance float64) {
	n, others := t[sampled], t[turns]-t[sampled]
	meanY, meanF := t[sampleY]/n, t[sampleF]/n
	varianceY, varianceF := meanY*(1-meanY), (t[sumFF]-t[sumF]*t[sumF]/t[turns])/(t[turns]-1)
	const rounding = 1e-12
	if others == 0 || varianceF < rounding {
		return meanY, varianceY / n
	}
	covariance, othersMean := t[sampleYF]/n-meanY*meanF, (t[sumF]-t[sampleF])/others
	lambda := min(max(covariance/((1+n/others)*varianceF), 0), 1)
	residual := varianceY - 2*lambda*covariance + lambda*lambda*(t[sampleFF]/n-meanF*meanF)
	imputed := lambda * lambda * ((t[sumFF]-t[sampleFF])/others - othersMean*othersMean)
	return meanY + lambda*(othersMean-meanF), max(0, residual/n+imputed/others)
}

// An Estimate is the share of some turns that have a code.
type Estimate struct {
	Turns int `json:"turns"`
	// Labelled counts the labels that the estimate uses.
	Labelled int     `json:"labelled"`
	Share    float64 `json:"estimate"`
	// Interval holds the share among these very turns, with 95% confidence. It is nil under ByModel.
	Interval *[2]float64 `json:"interval"`
	Method   string      `json:"method"`
	// Worth is how many labels alone would give as narrow an interval, under ByPPI.
	Worth float64 `json:"worth,omitempty"`
}

func (t tally) estimate() Estimate {
	e := Estimate{Turns: int(t[turns]), Method: t.method()}
	e.Share = withinUnit(t.share(e.Method))
	switch e.Method {
	case ByLabels:
		e.Labelled, e.Interval = e.Turns, &[2]float64{e.Share, e.Share}
	case ByPPI:
		// A few labels of a rare code can miss every case that the model misses, so one such case is always allowed for.
		n := t[sampled]
		_, variance := t.predictionPowered()
		e.Labelled, e.Worth = int(n), n*(n*e.Share*(1-e.Share)+1)/(n*n*variance+1)
		e.Interval = wilson(e.Share, e.Worth)
	}
	return e
}

func withinUnit(share float64) float64 { return min(max(share, 0), 1) }

// wilson is the score interval of a share of n trials, which stays honest near 0.
func wilson(share, n float64) *[2]float64 {
	pull := z95 * z95 / n
	centre, reach := (share+pull/2)/(1+pull), math.Sqrt(pull*share*(1-share)+pull*pull/4)/(1+pull)
	return &[2]float64{min(share, withinUnit(centre-reach)), max(share, withinUnit(centre+reach))}
}

// MoreLabels is about how many more random labels would bring the interval within a margin either side, such as 0.02.
// With none yet, it gives the model no credit.
func (e Estimate) MoreLabels(margin float64) int {
	if e.Method == ByLabels {
		return 0
	}
	share, all := min(max(e.Share, margin), 1-margin), float64(e.Turns)
	needed := z95 * z95 * share * (1 - share) / (margin * margin)
	if e.Method == ByPPI && needed <= e.Worth {
		return 0
	} else if e.Method == ByPPI && needed < all {
		// The model helps less as the other turns run out: 1/worth is linear in 1/labels, and the two meet when all are labelled.
		needed = 1 / (1/all + (1/needed-1/all)*(1/float64(e.Labelled)-1/all)/(1/e.Worth-1/all))
	}
	return max(0, int(min(max(math.Ceil(needed), LeastSample), all))-e.Labelled)
}
