package tables

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/metrics"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// Metrics measures results against their labels.
type Metrics struct {
	*metrics.Accumulator
	// otherClasses is set when the labels are of another codebook than the model's. All that the two
	// then share is class 0, so every other predicted class counts as the labels' class 1.
	otherClasses bool
	model        *pipeline.Model
	seen         int
}

// NewMetrics measures a model against labels of its own codebook, in windows of the default width.
func NewMetrics(model *pipeline.Model) *Metrics {
	return NewMetricsFor(model, nil, pipeline.DefaultWindow)
}

// NewMetricsFor measures a model against labels of the given codebook, or of its own if that is nil.
func NewMetricsFor(model *pipeline.Model, labels *transcript.Codebook, window int) *Metrics {
	classes := model.Codebook().Names()
	m := &Metrics{model: model}
	if labels != nil {
		m.otherClasses, classes = !slices.Equal(labels.Names(), classes), labels.Names()
	}
	settings := model.Settings()
	m.Accumulator = metrics.NewAccumulator(metrics.Options{Classes: classes, Window: window, Circular: settings.Feedback == pipeline.FeedbackHuman})
	return m
}

// Add takes in a result, and keeps nothing of it but summaries.
func (m *Metrics) Add(r *pipeline.Result) error {
	if m.model.TrainedOn(r.Conversation) {
		m.seen++
	}
	c := ForMetrics(r)
	if m.otherClasses {
		c.Predicted = slices.Clone(c.Predicted)
		for t, class := range c.Predicted {
			c.Predicted[t] = min(class, 1)
		}
	}
	return m.Accumulator.Add(c)
}

// WarnOfSeen warns if the figures come partly from the model's own training data.
func (m *Metrics) WarnOfSeen(warn func(string)) {
	if m.seen > 0 && m.Labelled() > 0 {
		warn(fmt.Sprintf("the model was trained on %d of these conversations, so the metrics flatter it; judge it on others", m.seen))
	}
}

// ForMetrics lays a result out for measuring, with the baselines beside its own signal.
func ForMetrics(r *pipeline.Result) metrics.Conversation {
	turns, members := r.Conversation.Turns, r.Conversation.Speakers
	c := metrics.Conversation{
		Name: r.Conversation.Name, Members: members, Group: r.Group, Predicted: r.Predicted, Evidence: r.Evidence,
		Reasoning: make([]float64, 0, len(turns)*len(members)),
	}
	lengths := make([]float64, len(turns))
	for t, turn := range turns {
		c.Speakers, c.Labels = append(c.Speakers, turn.Speaker), append(c.Labels, turn.Label)
		for member := range members {
			c.Reasoning = append(c.Reasoning, r.Reasoning(t, member))
		}
		for range strings.FieldsSeq(turn.Text) {
			lengths[t]++
		}
	}
	c.Signals = []metrics.Signal{{Name: "signal", Values: r.Signal}, {Name: "group", Values: r.GroupSignal()}}
	if r.NetworkEvidence != nil {
		c.Signals = append(c.Signals, metrics.Signal{Name: "classifier", Values: r.NetworkEvidence})
	}
	c.Signals = append(c.Signals, metrics.Signal{Name: "turn length", Values: lengths})
	return c
}
