package metrics

import (
	"encoding/json"
	"io"
)

// Version numbers the JSON forms of Report and Agreement. Adding a field does not change it.
const Version = 1

// Report is the content of metrics.json.
type Report struct {
	Version int `json:"version"`
	// Circular is set under human feedback: the labels drove the states that are compared with them.
	Circular bool `json:"circular"`
	Counts
	Bootstrap Bootstrap `json:"bootstrap"`
	// LeftOut counts the conversations that the model trained on, or near copies of those, which the figures leave out.
	// If it trained on all that have labels, they are measured and OnTrainingData is set.
	LeftOut        int  `json:"left_out,omitempty"`
	OnTrainingData bool `json:"on_training_data,omitempty"`

	H1 H1 `json:"h1"`
	// H2 is the speaker's q(S1) at the next turn.
	H2 Split `json:"h2"`
	H3 H3    `json:"h3"`
	// GroupCorrelation is Pearson's r between a turn's label and q(s = 1) at the next turn.
	GroupCorrelation Figure     `json:"group_correlation"`
	Classifier       Classifier `json:"classifier"`
	Windows          Windows    `json:"windows"`
	Episodes         Episodes   `json:"episodes"`
	// ELBOPerTurn is the mean over the turns of the labelled conversations. It compares only models of one kind.
	ELBOPerTurn Figure `json:"elbo_per_turn"`
	// Dimensions has one for each of the codebook's, unless it is a single ladder.
	Dimensions []DimensionResult `json:"dimensions,omitempty"`
}

// Counts is the size of the data.
type Counts struct {
	Conversations         int `json:"conversations"`
	LabelledConversations int `json:"labelled_conversations"`
	Turns                 int `json:"turns"`
	LabelledTurns         int `json:"labelled_turns"`
}

// H1 holds Pearson's r between a turn's label and its speaker's state at the next turn.
type H1 struct {
	// Pooled is for S1, over all members.
	Pooled  Figure               `json:"pooled"`
	Members []MemberCorrelations `json:"members"`
	// MembersOmitted counts those that a very long list had no room for.
	MembersOmitted int `json:"members_omitted"`
}

// MemberCorrelations is H(i) for one member of one conversation.
type MemberCorrelations struct {
	Conversation string `json:"conversation"`
	Member       string `json:"member"`
	Turns        int    `json:"turns"`
	S0           Figure `json:"S0"`
	S1           Figure `json:"S1"`
	T0           Figure `json:"T0"`
	T1           Figure `json:"T1"`
}

// H3 holds the states of the other members at the next turn.
type H3 struct {
	// NextSpeaker is q(T1) of whoever speaks next.
	NextSpeaker Split `json:"next_speaker"`
	// Listeners is q(S1) of each member who is silent at both turns.
	Listeners Split `json:"listeners"`
}

// Split compares a probability after turns with evidence and after turns without.
type Split struct {
	Evidence   Sample `json:"evidence"`
	NoEvidence Sample `json:"no_evidence"`
	// Gap is the first mean less the second.
	Gap Figure `json:"gap"`
}

// Sample describes some values. SD divides by Count - 1.
type Sample struct {
	Count int    `json:"count"`
	Mean  Figure `json:"mean"`
	SD    Figure `json:"sd"`
}

// Classifier compares the classifier with the labels, over all labelled turns.
type Classifier struct {
	// AUC is that of P(class > 0) for telling turns with evidence from those without.
	AUC Figure `json:"auc"`
	// StudentAUC is the same among students' turns, which is harder.
	StudentAUC Figure        `json:"student_auc"`
	Accuracy   Figure        `json:"accuracy"`
	Kappa      Figure        `json:"kappa"`
	Classes    []ClassResult `json:"classes"`
	Confusion  Confusion     `json:"confusion"`
}

// ClassResult is how well one class was found.
type ClassResult struct {
	Name      string `json:"name"`
	Labelled  int    `json:"labelled"`
	Predicted int    `json:"predicted"`
	Recall    Figure `json:"recall"`
	Precision Figure `json:"precision"`
}

// Windows says how well each signal finds the stretches with the most evidence.
type Windows struct {
	Width int `json:"width"`
	// Conversations is the number that are fully labelled, with 3 Width turns and 3 with evidence.
	Conversations int `json:"conversations"`
	// RandomYield is the expected yield of a window taken at random.
	RandomYield Figure         `json:"random_yield"`
	Signals     []SignalResult `json:"signals"`
}

// SignalResult holds a signal's means over conversations.
type SignalResult struct {
	Name  string `json:"name"`
	Yield Figure `json:"yield"`
	Rho   Figure `json:"rho"`
	// StudentAUC is over all labelled turns of students, in any conversation.
	StudentAUC Figure `json:"student_auc"`
	// YieldLead and RhoLead are the first signal's figure less this one's, paired by conversation.
	// The first signal has neither.
	YieldLead *Figure `json:"yield_lead,omitempty"`
	RhoLead   *Figure `json:"rho_lead,omitempty"`
}

// Signal returns the result of that name, whose figures are undefined if there is none.
func (w Windows) Signal(name string) SignalResult {
	for _, signal := range w.Signals {
		if signal.Name == name {
			return signal
		}
	}
	none := Undefined("the model does not give this signal")
	return SignalResult{Name: name, Yield: none, Rho: none, StudentAUC: none}
}

// WriteJSON writes metrics.json.
func (r *Report) WriteJSON(w io.Writer) error { return writeJSON(w, r) }

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
