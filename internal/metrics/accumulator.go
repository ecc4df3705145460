package metrics

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
)

// Options describes the model whose results an Accumulator is given.
type Options struct {
	// Classes names the codebook's classes. Class 0 is "no evidence".
	Classes []string
	// Circular is set under human feedback, where the labels drive the states.
	Circular bool
	// StudentsOnly takes teachers' turns as context: they have no evidence, and the classifier gets no credit for them.
	StudentsOnly bool
	// Codes names those of Conversation.Codes.
	Codes []CodeName
	// Window is the width W of the windows, 20 if 0.
	Window int
	// Seed deals conversations to blocks, if there are very many.
	Seed uint64
}

// Conversation is the labels and the results of T turns among J members. A result that the model
// cannot give is nil, in every conversation alike.
type Conversation struct {
	Name     string
	Members  []string // J
	Speakers []int    // T indices into Members
	Labels   []int    // T classes, negative for an unlabelled turn
	Teachers []bool   // T, or nil if all are students' turns
	Others   []bool   // J, or nil: members such as a video, who are counted nowhere

	Reasoning []float64 // T x J: q(T1) for the speaker and q(S1) for the others
	Group     []float64 // T: q(s_t = 1)
	Predicted []int     // T: the classifier's class
	Evidence  []float64 // T: the classifier's P(class > 0)
	// ELBO has each turn's share. It is read only if a turn is labelled.
	ELBO []float64
	// Signals are ways to rank windows. The first is the one in use, and the others are compared with it.
	Signals []Signal
	// Codes has an entry for each of Options.Codes.
	Codes []CodeTurns
}

func (c *Conversation) isTeacher(turn int) bool { return c.Teachers != nil && c.Teachers[turn] }

func (c *Conversation) isOther(member int) bool { return c.Others != nil && c.Others[member] }

// labelsWithOthersAs gives the turns of Others one label.
func (c *Conversation) labelsWithOthersAs(label int) []int {
	labels := slices.Clone(c.Labels)
	for t := range labels {
		if c.isOther(c.Speakers[t]) {
			labels[t] = label
		}
	}
	return labels
}

// labelsOfStudents gives teachers' turns no evidence if every student's turn is labelled, and otherwise no label.
func (c *Conversation) labelsOfStudents() []int {
	labels, teachers := slices.Clone(c.Labels), 0
	for t, label := range labels {
		if label < 0 && !c.isTeacher(t) {
			teachers = -1
		}
	}
	for t := range labels {
		if c.isTeacher(t) {
			labels[t] = teachers
		}
	}
	return labels
}

// The names of the baselines among the signals.
const (
	TurnLength        = "turn length"
	StudentTurnLength = "student's turn length"
	Rule              = "rule"
)

// Signal is a named value for each turn.
type Signal struct {
	Name   string
	Values []float64
}

// maxListedMembers bounds the only part of a report that grows with the data.
const maxListedMembers = 10_000

// Accumulator takes conversations one at a time and keeps summaries of bounded size. It is not safe
// for concurrent use, and its intervals depend on the order of the conversations.
type Accumulator struct {
	options Options
	given   *contents // by the first conversation
	counts  Counts
	blocks  blocks[*summary]
	scores  scoreLogs

	members        []MemberCorrelations
	membersOmitted int
}

// contents says which results a conversation has.
type contents struct {
	reasoning, group, predicted, evidence bool
	signals                               []string
}

// NewAccumulator returns an Accumulator that has seen nothing.
func NewAccumulator(o Options) *Accumulator {
	o.Window = cmp.Or(max(o.Window, 0), 20)
	return &Accumulator{options: o, blocks: blocks[*summary]{seed: o.Seed}}
}

// Labelled is the number of labelled turns so far.
func (a *Accumulator) Labelled() int { return a.counts.LabelledTurns }

// Add takes in a conversation and keeps none of its slices. After an error, which means that c is
// malformed, the Accumulator is as it was.
func (a *Accumulator) Add(c Conversation) error {
	if len(c.Speakers) == 0 {
		return nil
	}
	if err := a.check(c); err != nil {
		return fmt.Errorf("measuring conversation %q: %w", c.Name, err)
	}
	labelled := 0
	for t, label := range c.Labels {
		if label >= 0 && !c.isOther(c.Speakers[t]) {
			labelled++
		}
	}
	a.counts.Conversations++
	a.counts.Turns += len(c.Speakers)
	if labelled == 0 && !slices.ContainsFunc(c.Codes, CodeTurns.isLabelled) {
		return nil
	}
	a.counts.LabelledConversations++
	a.counts.LabelledTurns += labelled
	if c.Signals = slices.DeleteFunc(slices.Clone(c.Signals), func(s Signal) bool { return s.Values == nil }); a.options.StudentsOnly {
		c.Labels = c.labelsOfStudents()
	}
	c.Labels = c.labelsWithOthersAs(-1)

	block := a.blocks.next(a.emptySummary)
	s := a.blocks.summaries[block]
	for t, label := range c.Labels {
		if label >= 0 && c.Predicted != nil && !(a.options.StudentsOnly && c.isTeacher(t)) {
			s.confusion[label][c.Predicted[t]]++
		}
		if label >= 0 {
			a.scores.add(&c, t, block)
		}
		if label >= 0 && c.Group != nil && t+1 < len(c.Labels) {
			s.group.add(float64(label), c.Group[t+1])
		}
	}
	if c.Reasoning != nil {
		a.listMembers(c, s.addStates(c))
	}
	for k, code := range c.Codes {
		code.addTo(s.codes[k])
	}
	for _, term := range c.ELBO {
		s.elbo.add(term)
	}
	if c.Labels = c.labelsWithOthersAs(0); slices.Min(c.Labels) >= 0 { // Their turns still take up room in a window.
		s.episodes.add(c)
		s.addWindows(c, a.options.Window)
	}
	return nil
}

func (a *Accumulator) listMembers(c Conversation, byMember [][memberStates]pairs) {
	for j, states := range byMember {
		switch {
		case states[0].x.n == 0:
		case len(a.members) == maxListedMembers:
			a.membersOmitted++
		default:
			a.members = append(a.members, MemberCorrelations{
				Conversation: c.Name, Member: c.Members[j], Turns: int(states[0].x.n),
				S0: withLabels(states[s0]), S1: withLabels(states[s1]), T0: withLabels(states[t0]), T1: withLabels(states[t1]),
			})
		}
	}
}

func (a *Accumulator) check(c Conversation) error {
	turns, classes := len(c.Speakers), len(a.options.Classes)
	failures := []error{
		checkIndices("speakers", c.Speakers, turns, 0, len(c.Members)),
		checkIndices("labels", c.Labels, turns, math.MinInt, classes),
		checkIndices("predicted classes", c.Predicted, turns, 0, classes),
		checkValues("member probabilities", c.Reasoning, turns*len(c.Members)),
		checkValues("group probabilities", c.Group, turns),
		checkValues("probabilities of evidence", c.Evidence, turns),
	}
	given := contents{reasoning: c.Reasoning != nil, group: c.Group != nil, predicted: c.Predicted != nil, evidence: c.Evidence != nil}
	for _, signal := range c.Signals {
		if signal.Values != nil {
			given.signals = append(given.signals, signal.Name)
			failures = append(failures, checkValues("values of "+signal.Name, signal.Values, turns))
		}
	}
	if err := cmp.Or(failures...); err != nil {
		return err
	}
	if a.given == nil {
		a.given, a.scores.signals = &given, make([]scoreLog, len(given.signals))
	}
	if !reflect.DeepEqual(*a.given, given) {
		return errors.New("it does not have the same kinds of result as the conversations before it")
	}
	return nil
}

func checkIndices(what string, values []int, length, lowest, limit int) error {
	if values != nil && len(values) != length {
		return fmt.Errorf("there are %d %s, not %d", len(values), what, length)
	}
	if t := slices.IndexFunc(values, func(v int) bool { return v < lowest || v >= limit }); t >= 0 {
		return fmt.Errorf("the %s hold %d at turn %d, which is out of range", what, values[t], t+1)
	}
	return nil
}

func checkValues(what string, values []float64, length int) error {
	if values != nil && len(values) != length {
		return fmt.Errorf("there are %d %s, not %d", len(values), what, length)
	}
	if slices.ContainsFunc(values, func(v float64) bool { return !finite(v) }) {
		return fmt.Errorf("the %s hold NaN or infinity", what)
	}
	return nil
}
