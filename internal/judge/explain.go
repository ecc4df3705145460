package judge

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mechtrace/mechtrace/classifier"
)

// Explanation takes one turn's log-odds of evidence apart.
type Explanation struct {
	// LogOdds is Baseline plus all Terms.
	LogOdds float64
	// Baseline is the log-odds of an average training turn; 0 if the network judges alone.
	Baseline float64
	// Terms begins with "meaning". Unless the network judges alone, "wording" and the context follow.
	Terms []Term
	// Gradient is that of the meaning and phenomenon terms with respect to the turn's vector.
	Gradient []float64
	// Words divides the terms for wording and for words of explaining, before they are centred, among the turn's words and marks.
	Words []Word

	// The tuned term, if there is one, is targetWeight times the tuned network's log-odds for target, centred.
	target       int
	targetWeight float64
}

func (e *Explanation) add(term Term) {
	e.Terms, e.LogOdds = append(e.Terms, term), e.LogOdds+term.LogOdds
}

// rescale turns the log-odds z into shift + by z.
func (e *Explanation) rescale(shift, by float64) {
	for i := range e.Terms {
		e.Terms[i].LogOdds *= by
	}
	for i := range e.Words {
		e.Words[i].LogOdds *= by
	}
	floats.Scale(by, e.Gradient)
	e.Baseline, e.LogOdds = shift+by*e.Baseline, shift+by*e.LogOdds
}

// Term is one reason for or against, measured from an average training turn.
type Term struct {
	// Key is one of meaning, wording, length, question, speaker_talk, speaker_questions, previous_turn,
	// explaining, uptake, phenomenon, surroundings, tuned, level and role.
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

// Explain implements Judge.
func (m *Model) Explain(c *Conversation, turn, code int) (*Explanation, error) {
	if turn < 0 || turn >= len(c.Speakers) {
		return nil, fmt.Errorf("the conversation has %d turns, so there is no turn %d", len(c.Speakers), turn+1)
	}
	if err := m.checkInput(c); err != nil {
		return nil, err
	}
	switch s := newSetting(c, m.Version); {
	case code == Evidence && m.KnowsRoles() && c.isTeacher(turn):
		role := Term{"role", "Who speaks", "a teacher, whose turns are context and never evidence", never}
		return &Explanation{LogOdds: never, Terms: []Term{role}, Gradient: make([]float64, m.Dim())}, nil
	case code == Evidence:
		return m.explain(m.Regression, s, turn)
	case !m.Codes[code].covers(c, turn):
		return nil, fmt.Errorf("that code is not one for the speaker of turn %d", turn+1)
	case m.Codes[code].Level > 0:
		return m.explainLevel(s, turn, m.Codes[code].Level)
	case m.Codes[code].Regression == nil:
		return nil, errors.New("the model has seen no label for that code")
	default:
		return m.explain(m.Codes[code].Regression, s, turn)
	}
}

// explainLevel adds, to the reasons for evidence, what it costs that the evidence may be of another class.
func (m *Model) explainLevel(s *setting, turn, level int) (*Explanation, error) {
	e, err := m.explain(m.Regression, s, turn)
	if err != nil || m.Classes() == 2 {
		return e, err
	}
	var alone classifier.Prediction
	if m.Levels == nil {
		if alone, err = m.askNetwork(s.Vectors); err != nil {
			return nil, err
		}
	}
	shares := make([]float64, m.Classes()-1)
	m.levelShares(shares, s.Conversation, turn, s.ownLogOdds(m.levelRegressions(), nil), alone)
	logOdds := min(max(logit(sigmoid(e.LogOdds)*shares[level-1]), never), e.LogOdds)
	e.add(Term{"level", "Which kind of evidence", fmt.Sprintf("this one with a chance of %.0f%%", 100*shares[level-1]), logOdds - e.LogOdds})
	return e, nil
}

func (m *Model) explain(r *Regression, s *setting, turn int) (e *Explanation, err error) {
	v, alone, gradient := s.view(turn), 0.0, make([]float64, m.Dim())
	if m.Network != nil {
		if alone, gradient, err = m.Network.EvidenceGradient(s.vector(turn)); err != nil {
			return nil, err
		}
	}
	meaning := Term{"meaning", "What the turn is about", "compared with the labelled turns", alone}
	if r == nil {
		return &Explanation{LogOdds: alone, Terms: []Term{meaning}, Gradient: gradient}, nil
	}
	meaning.LogOdds = apply(r.Vector, v.vector) + r.Network.part(0, min(max(alone, -networkLimit), networkLimit))
	floats.Scale(r.Network.Weights[0]*indicator(math.Abs(alone) < networkLimit), gradient)
	floats.Add(gradient, r.Vector.Weights)
	for j := 0; m.Version > 2 && j < len(s.Phenomenon); j++ {
		gradient[j] += r.Context.Weights[likePhenomenon] * float64(s.Phenomenon[j])
	}

	var text reader
	text.read(s.text(turn))
	e = &Explanation{LogOdds: r.Baseline, Baseline: r.Baseline, Gradient: gradient, Words: text.shareOut(r.Wording, r.Weighing)}
	e.add(meaning)
	e.add(Term{"wording", "How it is worded", "its words and pairs of words", r.Weighing.wording(r.Wording, v.own) - r.WordingMean})
	for _, term := range s.terms(r.Context, turn, shared.wording(r.Before, v.before)-r.BeforeMean+apply(r.Previous, v.previous)) {
		e.add(term)
	}
	if m.Version > 1 {
		text.creditCues(e.Words, r.Context.Weights)
	}
	if err := m.explainSurroundings(e, r, s, turn); err != nil {
		return nil, err
	}
	m.explainTuned(e, r, s.Conversation, turn)
	return e, nil
}

// explainSurroundings does to an explanation what Surroundings.revise does to the log-odds.
func (m *Model) explainSurroundings(e *Explanation, r *Regression, s *setting, turn int) (err error) {
	if r.Surroundings == nil {
		return nil
	}
	var alone classifier.Prediction
	if r.Network.Weights[0] != 0 {
		if alone, err = m.askNetwork(s.Vectors); err != nil {
			return err
		}
	}
	own := s.ownLogOdds([]*Regression{r}, networkLogOdds(alone.Evidence))[0]
	w, n := r.Surroundings.weights(s.Causal), r.Surroundings.neighbourhoods(own)[turn]
	e.rescale(w[constant]-w[itself]*r.Surroundings.Centre, 1+w[itself])
	n[constant], n[itself] = 0, 0
	detail := "how much the turns before and after it look the same way"
	if s.Causal {
		detail = "how much the turns before it look the same way"
	}
	e.add(Term{"surroundings", "The talk around it", detail, w.weigh(&n)})
	return nil
}

// terms groups the context features, since related ones mean little apart. before is the term for what the turn before says.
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
	if len(context.Weights) == contextWidths[1] {
		return terms
	}
	uptake := fmt.Sprintf("%.0f%% of its words are in the turn before, and %.0f%% in what another student has just said",
		100*features[echoesPrevious], 100*features[echoesStudent])
	if s.echoes[turn].names {
		uptake += "; it names a student"
	}
	terms = append(terms,
		Term{"explaining", "Words of explaining", count(own.connectives, "word") + " such as because, so and if", sum(saysBecause, connectives)},
		Term{"uptake", "What it takes up", uptake,
			sum(echoesPrevious, echoesStudent, echoesContent, repeatsStudent, coversStudent, likePrevious, likeStudent, namesSomeone)})
	if len(context.Weights) == contextWidths[2] {
		return terms
	}
	likeness := "none was given"
	if s.Phenomenon != nil {
		likeness = fmt.Sprintf("a likeness of %.2f, where 1 is the same meaning", features[likePhenomenon]+usualLikeness)
	}
	return append(terms, Term{"phenomenon", "How near it is to the phenomenon", likeness, sum(likePhenomenon)})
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
