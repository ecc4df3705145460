package findings

import (
	"math"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/output/tables"
	"github.com/mechtrace/mechtrace/internal/stats"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// Evidence is the name of the code that stands for reasoning of any kind.
const Evidence = "evidence"

type code struct {
	tables.LabelledCode // zero for Evidence
	title               string
	result              int  // its place in Result.Codes, or -1
	reasoning           bool // a turn that has it has evidence
}

var evidence = code{title: Evidence, result: -1}

// listCodes gives Evidence, the codes that the labels' codebook has, and then any others of the model's.
func listCodes(model, labels *transcript.Codebook) []code {
	var own, foreign []code
	add := func(book *transcript.Codebook, labelled tables.LabelledCode, result int) {
		class := slices.IndexFunc(labelled.Classes, func(c transcript.Class) bool { return c.Name == labelled.Code })
		k := code{labelled, labelled.Code, result, labelled.Role == transcript.Student && labelled.Reasoning()>>class&1 == 1}
		switch {
		case book.Plain && len(book.Classes()) == 2: // Its one code is the evidence over again.
		case labelled.LabelDimension() < 0:
			foreign = append(foreign, k)
		case !slices.ContainsFunc(own, func(known code) bool { return known.SameLabels(labelled) }):
			own = append(own, k)
		}
	}
	for result, labelled := range tables.MatchCodes(model, labels) {
		add(model, labelled, result)
	}
	for _, labelled := range tables.MatchCodes(labels, labels) {
		add(labels, labelled, -1)
	}
	codes := slices.Concat([]code{evidence}, own, foreign)
	for i, k := range codes[1:] {
		if strings.EqualFold(k.Code, Evidence) || slices.ContainsFunc(codes, func(other code) bool { return other.Code == k.Code && other.Name != k.Name }) {
			codes[i+1].title = k.Name + "/" + k.Code
		}
	}
	return codes
}

// dimension is the code's in the labels' codebook, or -1.
func (k code) dimension() int {
	if k.title == Evidence {
		return -1
	}
	return k.LabelDimension()
}

// A reading is what is known of one turn for one code.
type reading struct {
	covered, modelled, predicted bool
	label                        int // as stats.Tally takes it
	f                            float64
}

// value is the label if there is one, and else the probability.
func (r reading) value() float64 {
	if r.label >= 0 {
		return float64(r.label)
	}
	return r.f
}

func (r reading) has() bool { return r.label == 1 || r.label < 0 && r.predicted }

func (k code) read(r *pipeline.Result, labels *transcript.Codebook) []reading {
	c, isEvidence := &r.Conversation, k.title == Evidence
	readings := make([]reading, len(c.Turns))
	var covered, labelled float64
	for t := range c.Turns {
		own, role := &readings[t], c.RoleAt(t)
		own.label, own.covered = stats.Unlabelled, isEvidence && role == transcript.Student || !isEvidence && k.Covers(role)
		if !own.covered {
			continue
		}
		if isEvidence {
			own.f, own.modelled, own.label = evidenceAt(r, t), true, min(c.Turns[t].Label(), 1)
			own.predicted = own.f > 0.5
		} else if c.Turns[t].Annotations != nil {
			own.label = k.Label(labels, c, t)
		}
		if k.result >= 0 && r.Codes != nil && !math.IsNaN(r.Codes[k.result].Probability[t]) {
			if own.f, own.modelled, own.predicted = r.Codes[k.result].Probability[t], true, r.Codes[k.result].Predicted[t]; k.reasoning {
				own.f = min(own.f, evidenceAt(r, t))
			}
		}
		if covered++; own.label >= 0 {
			labelled++
		}
	}
	// Where coders went through the whole conversation, a label on one row of a turn stands for the turn.
	if labelled == 0 || stats.NearlyAll(labelled, covered) {
		return readings
	}
	decides := func(a transcript.Annotation) bool {
		return a.Partial && (a.Dimension == k.dimension() || isEvidence && labels.Dimensions[a.Dimension].Reasoning() != 0)
	}
	for t := range readings {
		if readings[t].label == 0 && slices.ContainsFunc(c.Turns[t].Annotations, decides) {
			readings[t].label = stats.PartlyLabelled
		}
	}
	return readings
}

// evidenceAt falls to the speaker's state where the model has no classifier.
func evidenceAt(r *pipeline.Result, turn int) float64 {
	if r.Evidence == nil {
		return r.Reasoning(turn, r.Conversation.Turns[turn].Speaker)
	}
	return r.Evidence[turn]
}
