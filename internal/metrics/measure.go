package metrics

import (
	"fmt"
	"math"
	"slices"
)

// Report returns the figures so far, with their intervals. More conversations may be added later.
func (a *Accumulator) Report() *Report {
	r, binned := a.Estimates(), a.scores.binned()
	r.Bootstrap = a.blocks.addIntervals(r.figures(), func(times []int) []*Figure { return a.measure(times, &binned).figures() })
	shares, signed, _ := r.figuresByRange()
	holdWithin(0, 1, shares...)
	holdWithin(-1, 1, signed...)
	holdWithin(1, math.Inf(1), &r.Episodes.Length)
	return r
}

// Estimates is Report without the intervals, which is much quicker.
func (a *Accumulator) Estimates() *Report {
	r := a.measure(a.blocks.once(), &a.scores)
	r.H1.Members, r.H1.MembersOmitted = append([]MemberCorrelations{}, a.members...), a.membersOmitted
	return r
}

const (
	noStates     = "no member states were given"
	noGroup      = "the model has no group signal"
	noClassifier = "the model has no classifier"
)

func (a *Accumulator) measure(times []int, scores *scoreLogs) *Report {
	s := a.emptySummary()
	for i, block := range a.blocks.summaries {
		if times[i] > 0 {
			s.merge(block, times[i])
		}
	}
	r := &Report{
		Version: Version, Circular: a.options.Circular, Counts: a.counts,
		H1: H1{Pooled: withLabels(s.h1)},
		H2: s.speaker.split("no labelled turn %s has a next turn"),
		H3: H3{
			NextSpeaker: s.nextSpeaker.split("no labelled turn %s has a next turn"),
			Listeners:   s.listeners.split("nobody is silent both at a turn %s and at the next"),
		},
		GroupCorrelation: withLabels(s.group),
		Classifier:       a.classifier(s.confusion, scores.all.area(times), scores.students.area(times)),
		Dimensions:       dimensionResults(a.options.Codes, s.codes),
		Episodes:         s.episodes.measure(),
		ELBOPerTurn:      s.elbo.average("no ELBO was given"),
		Windows:          a.windows(s),
	}
	for i := range r.Windows.Signals {
		r.Windows.Signals[i].StudentAUC = scores.signals[i].area(times)
	}
	if !a.contents().reasoning {
		undefine(r.stateFigures(), noStates)
	}
	if !a.contents().group {
		r.GroupCorrelation = Undefined(noGroup)
	}
	return r
}

// withLabels is the correlation of labels, as x, with a probability.
func withLabels(p pairs) Figure {
	return p.correlation("fewer than two labelled turns have a next turn", "the labels are all the same", "the probability never changes")
}

// split words an empty side by whyEmpty, which takes "with evidence" or "without evidence".
func (b byEvidence) split(whyEmpty string) Split {
	sample := func(s series, which string) Sample {
		if s.n == 0 {
			none := Undefined(fmt.Sprintf(whyEmpty, which))
			return Sample{Mean: none, SD: none}
		}
		if s.n == 1 {
			return Sample{1, Of(s.mean), Undefined("there is only one value")}
		}
		return Sample{int(s.n), Of(s.mean), Of(math.Sqrt(s.spread / (s.n - 1)))}
	}
	split := Split{sample(b[1], "with evidence"), sample(b[0], "without evidence"), Of(b[1].mean - b[0].mean)}
	for _, mean := range []Figure{split.NoEvidence.Mean, split.Evidence.Mean} {
		if !mean.Defined() {
			split.Gap = mean
		}
	}
	return split
}

func (a *Accumulator) classifier(confusion Confusion, auc, studentAUC Figure) Classifier {
	c := Classifier{AUC: auc, StudentAUC: studentAUC, Accuracy: confusion.Accuracy(), Kappa: confusion.Kappa(), Classes: []ClassResult{}, Confusion: confusion}
	if !a.contents().evidence {
		c.AUC, c.StudentAUC = Undefined(noClassifier), Undefined(noClassifier)
	}
	if !a.contents().predicted {
		c.Accuracy, c.Kappa, c.Confusion = Undefined(noClassifier), Undefined(noClassifier), Confusion{}
	}
	for k := range c.Confusion {
		c.Classes = append(c.Classes, ClassResult{a.options.Classes[k], confusion.Row(k), confusion.Column(k), confusion.Recall(k), confusion.Precision(k)})
	}
	return c
}

func (a *Accumulator) windows(s *summary) Windows {
	whyNot := fmt.Sprintf("no fully labelled conversation has %d turns, 3 of them with evidence", 3*a.options.Window)
	whyNoRho := whyNot
	if s.randomYield.n > 0 {
		whyNoRho = "every window of a conversation holds the same amount of evidence"
	}
	w := Windows{a.options.Window, int(s.randomYield.n), s.randomYield.average(whyNot), []SignalResult{}}
	for i, signal := range s.signals {
		result := SignalResult{Name: a.given.signals[i], Yield: signal.yield.average(whyNot), Rho: signal.rho.average(whyNoRho)}
		if i > 0 {
			result.YieldLead, result.RhoLead = new(signal.yieldLead.average(whyNot)), new(signal.rhoLead.average(whyNoRho))
		}
		w.Signals = append(w.Signals, result)
	}
	return w
}

func undefine(figures []*Figure, reason string) {
	for _, f := range figures {
		*f = Undefined(reason)
	}
}

func (r *Report) stateFigures() []*Figure {
	figures := []*Figure{&r.H1.Pooled}
	for _, s := range []*Split{&r.H2, &r.H3.NextSpeaker, &r.H3.Listeners} {
		figures = append(figures, &s.Gap, &s.Evidence.Mean, &s.Evidence.SD, &s.NoEvidence.Mean, &s.NoEvidence.SD)
	}
	return figures
}

// figures lists those that are pooled over conversations, and so get an interval.
func (r *Report) figures() []*Figure {
	shares, signed, others := r.figuresByRange()
	return slices.Concat(shares, signed, others)
}

// figuresByRange parts them into those from 0 to 1, those from -1 to 1, and the rest.
func (r *Report) figuresByRange() (shares, signed, others []*Figure) {
	c := &r.Classifier
	shares = []*Figure{&c.AUC, &c.StudentAUC, &c.Accuracy, &r.Windows.RandomYield, &r.Episodes.Turns, &r.Episodes.Evidence}
	signed, others = []*Figure{&r.H1.Pooled, &r.GroupCorrelation, &c.Kappa}, []*Figure{&r.ELBOPerTurn, &r.Episodes.Length}
	for _, s := range []*Split{&r.H2, &r.H3.NextSpeaker, &r.H3.Listeners} {
		shares, signed = append(shares, &s.Evidence.Mean, &s.Evidence.SD, &s.NoEvidence.Mean, &s.NoEvidence.SD), append(signed, &s.Gap)
	}
	for k := range c.Classes {
		shares = append(shares, &c.Classes[k].Recall, &c.Classes[k].Precision)
	}
	for i := range r.Dimensions {
		shares = append(shares, r.Dimensions[i].figures()...)
	}
	for i := range r.Windows.Signals {
		signal := &r.Windows.Signals[i]
		if shares, signed = append(shares, &signal.Yield, &signal.StudentAUC), append(signed, &signal.Rho); i > 0 {
			signed, others = append(signed, signal.YieldLead), append(others, signal.RhoLead)
		}
	}
	return shares, signed, others
}
