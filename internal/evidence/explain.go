package evidence

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
)

// Explanation takes one turn's log-odds of evidence apart.
type Explanation struct {
	// LogOdds is Baseline plus all Terms.
	LogOdds float64
	// Baseline is the log-odds of an average training turn; 0 if the network judges alone.
	Baseline float64
	// Terms begins with "meaning". Unless the network judges alone, "wording" and the context follow.
	Terms []Term
	// Gradient is that of LogOdds with respect to the turn's vector.
	Gradient []float64
	// Words divides the wording term, before it is centred, among the turn's words and marks.
	Words []Word
}

// Term is one reason for or against, measured from an average training turn.
type Term struct {
	// Key is one of meaning, wording, length, question, speaker_talk, speaker_questions and previous_turn.
	Key string `json:"key"`
	// Name and Detail are for a reader: what the term looks at, and what it saw here.
	Name    string  `json:"name"`
	Detail  string  `json:"detail"`
	LogOdds float64 `json:"log_odds"`
}

// Word is the share of Text[Start:End] in the wording term.
type Word struct {
	Start, End int
	LogOdds    float64
}

// Explain gives the reasons for Predict's probability at one turn, counted from 0.
func (m *Model) Explain(c Conversation, turn int) (Explanation, error) {
	if err := c.check(m.Network.Dim); err != nil {
		return Explanation{}, err
	}
	if turn < 0 || turn >= len(c.Speakers) {
		return Explanation{}, fmt.Errorf("the conversation has %d turns, so there is no turn %d", len(c.Speakers), turn+1)
	}
	vector := c.vector(turn, m.Network.Dim)
	alone, gradient, err := m.Network.EvidenceGradient(vector)
	if err != nil {
		return Explanation{}, err
	}
	meaning := Term{"meaning", "What the turn is about", "compared with the labelled turns", alone}
	r := m.Regression
	if r == nil {
		return Explanation{LogOdds: alone, Terms: []Term{meaning}, Gradient: gradient}, nil
	}
	meaning.LogOdds = r.meaning(vector, sigmoid(alone))
	floats.Scale(r.Network.Weights[0]*indicator(math.Abs(alone) < networkLimit), gradient)
	floats.Add(gradient, r.Vector.Weights)

	var text reader
	text.read(c.text(turn))
	e := Explanation{LogOdds: r.Baseline, Baseline: r.Baseline, Gradient: gradient, Words: text.shareOut(r.Wording)}
	e.Terms = append([]Term{
		meaning,
		{"wording", "How it is worded", "its words and pairs of words", wording(r.Wording, text.buckets) - r.WordingMean},
	}, newSetting(c, func(int, []uint16) {}).terms(r.Context, turn)...)
	for _, term := range e.Terms {
		e.LogOdds += term.LogOdds
	}
	return e, nil
}

// terms groups the context features, since related ones mean little apart.
func (s *setting) terms(context Linear, turn int) []Term {
	features := s.features(turn)
	sum := func(group ...int) (logOdds float64) {
		for _, i := range group {
			logOdds += context.part(i, features[i])
		}
		return logOdds
	}
	own, speaker := s.surfaces[turn], s.bySpeaker[s.speakers[turn]]
	previous := "none: this is the first turn"
	if turn > 0 {
		previous = s.surfaces[turn-1].describeLength() + ", " + s.surfaces[turn-1].describeQuestion()
	}
	talk := fmt.Sprintf("%.0f%% of the words, in %.0f%% of the turns", 100*features[wordShare], 100*features[turnShare])
	questions := fmt.Sprintf("a question in %.0f of their %s; %.0f in the whole conversation",
		speaker.questions, count(int(speaker.turns), "turn"), s.total.questions)
	return []Term{
		{"length", "How long the turn is", own.describeLength(), sum(length, lengthPast6, lengthPast54)},
		{"question", "Whether it asks something", own.describeQuestion(), sum(asks)},
		{"speaker_talk", "How much this speaker talks", talk, sum(wordShare, turnShare)},
		{"speaker_questions", "How often this speaker asks", questions, sum(questionRate, questionShare, questionShareSquared)},
		{"previous_turn", "The turn before", previous, sum(previousLength, previousAsks)},
	}
}

func (s surface) describeLength() string { return count(s.words, "word") }

func (s surface) describeQuestion() string {
	if s.question {
		return "with a question"
	}
	return "no question"
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
