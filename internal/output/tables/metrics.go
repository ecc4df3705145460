package tables

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/coders"
	"github.com/mechtrace/mechtrace/internal/judge"
	"github.com/mechtrace/mechtrace/internal/metrics"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// Metrics measures results against their labels.
type Metrics struct {
	// trained has the conversations that the model trained on, and unseen the rest.
	unseen, trained *metrics.Accumulator
	// otherClasses is set when the labels are of another codebook than the model's. All that the two
	// then share is class 0, so every other predicted class counts as the labels' class 1.
	otherClasses bool
	model        *pipeline.Model
	labels       *transcript.Codebook
	codes        []LabelledCode // those that Label does not already hold
	seen         int
	repeats      coders.Repeats // among the labelled conversations
}

// NewMetrics measures a model against labels of its own codebook, in windows of the default width.
func NewMetrics(model *pipeline.Model) *Metrics {
	return NewMetricsFor(model, nil, pipeline.DefaultWindow)
}

// NewMetricsFor measures a model against labels of the given codebook, or of its own if that is nil.
func NewMetricsFor(model *pipeline.Model, labels *transcript.Codebook, window int) *Metrics {
	own := model.Codebook()
	if labels == nil {
		labels = own
	}
	m := &Metrics{model: model, labels: labels, otherClasses: !slices.Equal(labels.Names(), own.Names())}
	options := metrics.Options{
		Classes: labels.Names(), Window: window, Circular: model.Settings().Feedback == pipeline.FeedbackHuman,
		StudentsOnly: model.KnowsRoles() || !labels.Plain,
	}
	if _, isLadder := own.LabelDimension(); !isLadder || len(own.Dimensions) > 1 {
		m.codes = MatchCodes(own, labels)
	}
	for _, code := range m.codes {
		options.Codes = append(options.Codes, metrics.CodeName{Dimension: code.Name, Code: code.Code})
	}
	m.unseen, m.trained = metrics.NewAccumulator(options), metrics.NewAccumulator(options)
	return m
}

// Add takes in a result, and keeps nothing of it but summaries. It passes over a copy of an earlier one.
func (m *Metrics) Add(r *pipeline.Result) error {
	if slices.ContainsFunc(r.Conversation.Turns, func(turn transcript.Turn) bool { return turn.Label() >= 0 || turn.Annotations != nil }) {
		if _, repeats := m.repeats.Add(&r.Conversation); repeats {
			return nil
		}
		if m.model.TrainedOn(r.Conversation) {
			m.seen++
			return m.add(r, m.trained)
		}
	}
	return m.AddHeldOut(r)
}

// AddHeldOut is Add for the result of a model like this one, such as another fold's.
func (m *Metrics) AddHeldOut(r *pipeline.Result) error { return m.add(r, m.unseen) }

// Labelled is the number of labelled turns so far.
func (m *Metrics) Labelled() int { return m.unseen.Labelled() + m.trained.Labelled() }

// Report leaves out the model's training data, unless there is nothing else.
func (m *Metrics) Report() *metrics.Report { return m.report((*metrics.Accumulator).Report) }

// Estimates is Report without the intervals.
func (m *Metrics) Estimates() *metrics.Report { return m.report((*metrics.Accumulator).Estimates) }

func (m *Metrics) onlySeen() bool { return m.unseen.Labelled() == 0 && m.trained.Labelled() > 0 }

func (m *Metrics) report(of func(*metrics.Accumulator) *metrics.Report) (r *metrics.Report) {
	if m.onlySeen() {
		r = of(m.trained)
		r.OnTrainingData = true
		return r
	}
	r = of(m.unseen)
	r.LeftOut = m.seen
	return r
}

func (m *Metrics) add(r *pipeline.Result, into *metrics.Accumulator) (err error) {
	c := forMetrics(r)
	if slices.Max(c.Labels) >= 0 {
		if c.ELBO, err = r.ELBO(); err != nil {
			return err
		}
	}
	if m.otherClasses {
		c.Predicted = slices.Clone(c.Predicted)
		for t, class := range c.Predicted {
			c.Predicted[t] = min(class, 1)
		}
	}
	for k := 0; k < len(m.codes) && r.Codes != nil; k++ {
		turns := metrics.CodeTurns{Predicted: r.Codes[k].Predicted}
		for t := range r.Conversation.Turns {
			turns.Labels = append(turns.Labels, m.codes[k].Label(m.labels, &r.Conversation, t))
		}
		c.Codes = append(c.Codes, turns)
	}
	return into.Add(c)
}

// WarnOfSeen says what became of the model's own training data.
func (m *Metrics) WarnOfSeen(warn func(string)) {
	if m.onlySeen() {
		warn(fmt.Sprintf("the model was trained on %d of these conversations, or on near copies, and no other has labels, so the metrics flatter it; judge it on others", m.seen))
	} else if m.seen > 0 && m.Labelled() > 0 {
		warn(fmt.Sprintf("the model was trained on %d of these conversations, or on near copies, so the metrics leave them out", m.seen))
	}
}

// WarnOfRepeats says that copies were passed over.
func (m *Metrics) WarnOfRepeats(warn func(string)) { m.repeats.Warn(warn, "metrics") }

// forMetrics lays a result out for measuring, with the baselines beside its own signal.
func forMetrics(r *pipeline.Result) metrics.Conversation {
	turns, members := r.Conversation.Turns, r.Conversation.Speakers
	c := metrics.Conversation{
		Name: r.Conversation.Name, Members: members, Group: r.Group, Predicted: r.Predicted, Evidence: r.Evidence,
		Reasoning: make([]float64, 0, len(turns)*len(members)),
	}
	for _, member := range r.Conversation.Members {
		c.Others = append(c.Others, member.Role == transcript.Other)
	}
	for t, turn := range turns {
		c.Speakers, c.Labels = append(c.Speakers, turn.Speaker), append(c.Labels, turn.Label())
		c.Teachers = append(c.Teachers, r.Conversation.RoleAt(t) != transcript.Student)
		for member := range members {
			c.Reasoning = append(c.Reasoning, r.Reasoning(t, member))
		}
	}
	c.Signals = []metrics.Signal{{Name: "signal", Values: r.Signal}, {Name: "group", Values: r.GroupSignal()}, {Name: "classifier", Values: r.NetworkEvidence}}
	c.Signals = append(c.Signals, Baselines(&r.Conversation)...)
	return c
}

// Baselines returns the signals that need no model.
func Baselines(c *transcript.Conversation) []metrics.Signal {
	texts, lengths := make([]string, len(c.Turns)), make([]float64, len(c.Turns))
	for t, turn := range c.Turns {
		texts[t] = turn.Text
		for range strings.FieldsSeq(turn.Text) {
			lengths[t]++
		}
	}
	ofStudents, rule := slices.Clone(lengths), judge.ByRule(texts)
	for t := range c.Turns {
		if c.RoleAt(t) != transcript.Student {
			ofStudents[t], rule[t] = 0, 0
		}
	}
	return []metrics.Signal{{Name: metrics.TurnLength, Values: lengths}, {Name: metrics.StudentTurnLength, Values: ofStudents}, {Name: metrics.Rule, Values: rule}}
}
