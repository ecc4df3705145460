// Package stats holds the numerical methods behind published figures: prevalence, comparisons between clusters,
// agreement and intervals. It takes numbers and returns numbers. docs/method.md describes the methods.
package stats

// What Observe takes for a label, besides 0 and 1.
const (
	Unlabelled = -1
	// PartlyLabelled is a turn of several rows, some with no label and none known to have the code.
	PartlyLabelled = -2
)

// A Tally holds, for one code in one conversation, the sums that its prevalence needs. y is a label and f the model's probability.
type Tally struct {
	Turns, Labelled, Positives float64
	// Model is the sum of f, and Guessed that over the turns with no label.
	Model, Guessed float64

	modelSquares float64
	sample       sample
	afterSampled bool
}

// sample sums over the labelled turns that were drawn at random. adjacent counts those that follow another.
type sample struct{ n, y, f, ff, yf, adjacent, partial float64 }

// Observe takes in the conversation's next turn. drawn says that a label on it is of the random sample.
func (t *Tally) Observe(f float64, label int, drawn bool) {
	t.Turns, t.Model, t.modelSquares = t.Turns+1, t.Model+f, t.modelSquares+f*f
	y, s := float64(label), &t.sample
	if label < 0 {
		t.Guessed += f
	} else {
		t.Labelled, t.Positives = t.Labelled+1, t.Positives+y
	}
	if drawn && label == PartlyLabelled {
		s.partial++
	}
	if drawn = drawn && label >= 0; drawn {
		if s.n, s.y, s.f, s.ff, s.yf = s.n+1, s.y+y, s.f+f, s.ff+f*f, s.yf+y*f; t.afterSampled {
			s.adjacent++
		}
	}
	t.afterSampled = drawn
}

// ForgetSample takes every label for one that was not drawn at random.
func (t *Tally) ForgetSample() { t.sample = sample{} }

// Sampled counts the labels of the random sample.
func (t Tally) Sampled() int { return int(t.sample.n) }

// Share goes by the labels where there are some, and elsewhere by the model.
func (t Tally) Share() float64 { return (t.Positives + t.Guessed) / t.Turns }

// nearlyAll is the share of labelled turns from which they count as coded throughout.
const nearlyAll = 0.9

// NearlyAll reports whether so many labels among so many turns count as coding them throughout.
func NearlyAll(labelled, turns float64) bool { return labelled >= nearlyAll*turns }

// bounds are the shares if none of the unlabelled turns had the code, and if all did.
func (t Tally) bounds() [2]float64 {
	return [2]float64{t.Positives / t.Turns, (t.Positives + t.Turns - t.Labelled) / t.Turns}
}

// Total adds conversations up.
func Total(parts []Tally) (t Tally) {
	for i := range parts {
		p, s := &parts[i], &t.sample
		t.Turns, t.Labelled, t.Positives = t.Turns+p.Turns, t.Labelled+p.Labelled, t.Positives+p.Positives
		t.Model, t.Guessed, t.modelSquares = t.Model+p.Model, t.Guessed+p.Guessed, t.modelSquares+p.modelSquares
		s.n, s.y, s.f, s.ff, s.yf = s.n+p.sample.n, s.y+p.sample.y, s.f+p.sample.f, s.ff+p.sample.ff, s.yf+p.sample.yf
		s.adjacent, s.partial = s.adjacent+p.sample.adjacent, s.partial+p.sample.partial
	}
	return t
}
