package findings

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/pipeline"
)

const madeUp = "made up: written and labelled by a language model"

// Method returns a paragraph for a paper, which states this analysis's settings and figures.
func (c *Collector) Method(version string, causal bool, comparisons []Comparison) string {
	m := c.options.Model
	sentences := slices.Concat(c.describeCorpus(version), []string{describeTraining(m)}, c.describeJudging(causal))
	if whole := c.Prevalences(); len(whole) > 0 && whole[0].Code == Evidence {
		sentences = append(sentences, whole[0].sentence())
	}
	tested := false
	for _, comparison := range comparisons {
		if comparison.Code == Evidence {
			sentences, tested = append(sentences, comparison.verdict()), tested || len(comparison.Differences) > 0
		}
	}
	if tested {
		sentences = append(sentences, "Differences have 95% cluster-robust intervals (CR2, with Satterthwaite's degrees of freedom), no narrower than "+
			"independent turns would give, with Bonferroni's correction within each attribute.")
	}
	return strings.Join(sentences, " ")
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

func (c *Collector) describeCorpus(version string) []string {
	var turns, students, invented int
	for _, lesson := range c.lessons {
		if turns, students = turns+lesson.Turns, students+lesson.StudentTurns; lesson.madeUp {
			invented++
		}
	}
	sentences := []string{fmt.Sprintf("We analysed %s (%s, %d of them students') with %s.", counted(len(c.lessons), "conversation"), counted(turns, "turn"), students, version)}
	if invented > 0 && invented == len(c.lessons) {
		sentences = append(sentences, "All of this talk is "+madeUp+".")
	} else if invented > 0 {
		sentences = append(sentences, fmt.Sprintf("The talk in %d of the conversations is %s.", invented, madeUp))
	}
	if n := c.Copies.Count; n > 0 {
		sentences = append(sentences, fmt.Sprintf("That leaves out %s that repeated or nearly repeated another.", counted(n, "conversation")))
	}
	if !c.options.Model.KeepRows() {
		sentences = append(sentences, "A speaker's consecutive rows were taken as one turn.")
	}
	return sentences
}

func describeTraining(m *pipeline.Model) string {
	s, info, origin := m.Settings(), m.Info(), m.Origin()
	vectors := "the encoder " + s.Encoder
	switch {
	case s.Encoder == "":
		vectors = "vectors made elsewhere"
	case s.Encoder == encoder.Builtin:
		vectors = "hashed n-grams"
	case filepath.IsAbs(s.Encoder):
		vectors = "the encoder " + filepath.Base(s.Encoder)
	}
	if s.FineTune {
		vectors += ", fine-tuned"
	}
	text, data := "The model represents turns by "+vectors+". ", counted(info.Conversations, "conversation")+" with "+counted(info.Labelled, "labelled turn")
	switch {
	case s.Feedback == pipeline.FeedbackGiven && s.Encoder == "":
		text = "The model was trained on " + data + "."
	case m.FromStarter():
		text += "It began as mechtrace's starter, whose training talk is all " + madeUp + ". It was then trained on " + data + "."
	case m.FromExamplesAlone():
		text += "It learned from no labelled turn, and judges turns by their likeness to the examples in the codebook."
	case origin.Examples:
		text += "It began by judging turns by their likeness to the examples in the codebook. It was then trained on " + data + "."
	default:
		text += "It was trained on " + data + "."
	}
	if origin.MadeUp > 0 && origin.MadeUp == info.Conversations {
		text += " All of that talk is " + madeUp + "."
	} else if origin.MadeUp > 0 {
		text += fmt.Sprintf(" The talk in %d of those is %s.", origin.MadeUp, madeUp)
	}
	const rule = ` a fixed rule, by which long turns and words such as "because" suggest reasoning.`
	if origin.MostlyRule {
		text += " It goes mostly by" + rule
	} else if origin.Rule && origin.Examples {
		text += " The labels decided how much weight, if any, it gives to" + rule
	} else if origin.Rule {
		text += " Its training also drew on" + rule
	}
	return text
}

func (c *Collector) describeJudging(causal bool) (sentences []string) {
	m := c.options.Model
	s, whose, inferred, source := m.Settings(), "the group and its members", "episodes", "A classifier gave each student's turn"
	if s.NoSystem {
		whose, inferred = "the members alone", "their states"
	}
	if s.Feedback == pipeline.FeedbackGiven {
		source = "Each student's turn was given, from elsewhere,"
	}
	switch {
	case m.Parameters().SoftFeedback:
		sentences = append(sentences, fmt.Sprintf("%s a probability of showing reasoning, from which a switching-state model of %s "+
			"inferred %s; teachers' turns served only as context.", source, whose, inferred))
	case s.Feedback == pipeline.FeedbackNone:
		sentences = append(sentences, fmt.Sprintf("A switching-state model of %s inferred the states, with no feedback.", whose))
	default:
		sentences = append(sentences, fmt.Sprintf("A switching-state model of %s inferred the states, with %s feedback.", whose, s.Feedback))
	}
	if causal {
		sentences = append(sentences, "Each turn was judged by the talk up to it alone.")
	} else if m.Origin().Surroundings {
		sentences = append(sentences, "A turn's probability took account of the turns both before and after it.")
	}
	told := 0
	for _, lesson := range c.lessons {
		if c.options.Phenomenon || slices.ContainsFunc(slices.Collect(maps.Keys(lesson.Attributes)), pipeline.IsPhenomenon) {
			told++
		}
	}
	if told > 0 && m.ReadsPhenomenon() {
		sentences = append(sentences, fmt.Sprintf("For %s the model was told what was being explained, and weighed each turn's likeness to that.", counted(told, "conversation")))
	}
	return sentences
}
