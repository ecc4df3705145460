package judge

import (
	"errors"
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
	// Gradient is that of the meaning term with respect to the turn's vector.
	Gradient []float64
	// Words divides the terms for wording and for words of explaining, before they are centred, among the turn's words and marks.
	Words []Word
	// The tuned term, if there is one, is TargetWeight times the tuned network's log-odds for Target, centred.
	Target       int
	TargetWeight float64
}

// Term is one reason for or against, measured from an average training turn.
type Term struct {
	// Key is one of meaning, wording, length, question, speaker_talk, speaker_questions, previous_turn,
	// explaining, uptake, tuned, level and role.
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

// never stands in for log-odds of minus infinity.
const never = -20

// Explain gives the reasons for Predict's probability of evidence at one turn, counted from 0.
func (m *Model) Explain(c Conversation, turn int) (Explanation, error) {
	if err := m.checkTurn(c, turn); err != nil {
		return Explanation{}, err
	}
	if m.KnowsRoles() && c.isTeacher(turn) {
		role := Term{"role", "Who speaks", "a teacher, whose turns are context and never evidence", never}
		return Explanation{LogOdds: never, Terms: []Term{role}, Gradient: make([]float64, m.Network.Dim)}, nil
	}
	return m.explain(m.Regression, c, turn)
}

// ExplainCode is Explain for the probability of one of the model's codes.
func (m *Model) ExplainCode(c Conversation, turn, number int) (Explanation, error) {
	if err := m.checkTurn(c, turn); err != nil {
		return Explanation{}, err
	}
	switch code := m.Codes[number]; {
	case !code.covers(&c, turn):
		return Explanation{}, fmt.Errorf("that code is not one for the speaker of turn %d", turn+1)
	case code.Level > 0:
		return m.explainLevel(c, turn, code.Level)
	case code.Regression == nil:
		return Explanation{}, errors.New("the model has seen no label for that code")
	default:
		return m.explain(code.Regression, c, turn)
	}
}

func (m *Model) checkTurn(c Conversation, turn int) error {
	if turn < 0 || turn >= len(c.Speakers) {
		return fmt.Errorf("the conversation has %d turns, so there is no turn %d", len(c.Speakers), turn+1)
	}
	return m.checkInput(&c)
}

// explainLevel adds, to the reasons for evidence, what it costs that the evidence may be of another class.
func (m *Model) explainLevel(c Conversation, turn, level int) (Explanation, error) {
	e, err := m.Explain(c, turn)
	if err != nil || len(m.Network.Counts) == 2 {
		return e, err
	}
	alone, err := m.Network.Predict(c.vector(turn, m.Network.Dim))
	if err != nil {
		return e, err
	}
	m.tuneLevels(&c, turn, alone.Probability)
	share := m.levelShare(alone, 0, level)
	logOdds := min(max(logit(sigmoid(e.LogOdds)*share), never), e.LogOdds)
	e.Terms = append(e.Terms, Term{"level", "Which kind of evidence", fmt.Sprintf("this one with a chance of %.0f%%", 100*share), logOdds - e.LogOdds})
	e.LogOdds = logOdds
	return e, nil
}

func (m *Model) explain(r *Regression, c Conversation, turn int) (Explanation, error) {
	dim := m.Network.Dim
	alone, gradient, err := m.Network.EvidenceGradient(c.vector(turn, dim))
	if err != nil {
		return Explanation{}, err
	}
	meaning := Term{"meaning", "What the turn is about", "compared with the labelled turns", alone}
	if r == nil {
		return Explanation{LogOdds: alone, Terms: []Term{meaning}, Gradient: gradient}, nil
	}
	meaning.LogOdds = r.meaning(c.vector(turn, dim), sigmoid(alone))
	floats.Scale(r.Network.Weights[0]*indicator(math.Abs(alone) < networkLimit), gradient)
	floats.Add(gradient, r.Vector.Weights)

	var text reader
	var before float64
	text.read(c.text(turn))
	s := newSetting(c, m.Version, func(t int, _, buckets []uint16) {
		if t == turn {
			before = r.wordingBefore(buckets)
		}
	})
	e := Explanation{LogOdds: r.Baseline, Baseline: r.Baseline, Gradient: gradient, Words: text.shareOut(r.Wording, r.Weighing)}
	e.Terms = append([]Term{
		meaning,
		{"wording", "How it is worded", "its words and pairs of words", r.Weighing.wording(r.Wording, text.buckets) - r.WordingMean},
	}, s.terms(r.Context, turn, before)...)
	for _, term := range e.Terms {
		e.LogOdds += term.LogOdds
	}
	if m.Version > 1 {
		text.creditCues(e.Words, r.Context.Weights)
	}
	return m.explainTuned(e, r, &c, turn), nil
}

// terms groups the context features, since related ones mean little apart. before is the term for the wording of the turn before.
func (s *setting) terms(context Linear, turn int, before float64) []Term {
	features := s.features(turn)
	sum := func(group ...int) (logOdds float64) {
		for _, i := range group {
			if i < len(context.Weights) {
				logOdds += context.part(i, features[i])
			}
		}
		return logOdds
	}
	own, speaker := s.surfaces[turn], s.standings[turn]
	previous := "none: this is the first turn"
	if turn > 0 {
		previous = s.surfaces[turn-1].describeLength() + ", " + s.surfaces[turn-1].describeQuestion()
	}
	extent := "so far"
	if int(speaker.total.turns) > turn+1 {
		extent = "in the whole conversation"
	}
	talk := fmt.Sprintf("%.0f%% of the words, in %.0f%% of the turns %s", 100*features[wordShare], 100*features[turnShare], extent)
	questions := fmt.Sprintf("a question in %.0f of their %s; %.0f %s", speaker.own.questions, count(int(speaker.own.turns), "turn"), speaker.total.questions, extent)
	terms := []Term{
		{"length", "How long the turn is", own.describeLength(), sum(length, lengthPast6, lengthPast54)},
		{"question", "Whether it asks something", own.describeQuestion(), sum(asks)},
		{"speaker_talk", "How much this speaker talks", talk, sum(wordShare, turnShare, byTeacher)},
		{"speaker_questions", "How often this speaker asks", questions, sum(questionRate, questionShare, questionShareSquared)},
		{"previous_turn", "The turn before", previous, before + sum(previousLength, previousAsks, afterOwn, afterTeacher, afterStudent)},
	}
	if len(context.Weights) == contextWidth1 {
		return terms
	}
	uptake := fmt.Sprintf("%.0f%% of its words are in the turn before, and %.0f%% in what another student has just said",
		100*features[echoesPrevious], 100*features[echoesStudent])
	if s.echoes[turn].names {
		uptake += "; it names a student"
	}
	return append(terms,
		Term{"explaining", "Words of explaining", count(own.connectives, "word") + " such as because, so and if", sum(saysBecause, connectives)},
		Term{"uptake", "What it takes up", uptake,
			sum(echoesPrevious, echoesStudent, echoesContent, repeatsStudent, coversStudent, likePrevious, likeStudent, namesSomeone)})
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
