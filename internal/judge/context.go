package judge

import "math"

// The context features of a turn. None looks at a later turn, but for version 1's shares, which are of the whole conversation.
const (
	length       = iota // log(1 + words)
	lengthPast6         // how far length exceeds 2, which is about 6 words
	lengthPast54        // how far it exceeds 4
	asks
	wordShare // the speaker's share of the words
	turnShare
	questionRate  // the share of the speaker's turns that ask something
	questionShare // the speaker's share of the questions
	questionShareSquared
	previousLength
	previousAsks

	// Version 1 has only those above.
	saysBecause
	connectives // log(1 + their count)
	byTeacher
	afterOwn // the turn before is the same person's
	afterTeacher
	afterStudent
	echoesPrevious // the share of its words that the turn before has
	echoesStudent  // the share that are in what another student has just said
	echoesContent  // the same, of its longer words and numbers
	repeatsStudent // 1 if all of them are
	coversStudent  // the share of that student's words that it repeats
	likePrevious   // the cosine of their vectors
	likeStudent
	namesSomeone

	// Version 2 has only those above.
	likePhenomenon // how far the turn's cosine with it exceeds the usual; 0 if none is given
	contextWidth
)

var contextWidths = [...]int{1: saysBecause, 2: likePhenomenon, 3: contextWidth}

// contextSpread is the prior standard deviation of each feature's weight. It is fixed, since a
// feature that hardly varies in a small corpus would get a huge weight if it were standardised.
var contextSpread = [contextWidth]float64{
	length: 0.5, lengthPast6: 0.7, lengthPast54: 1, asks: 1,
	wordShare: 1, turnShare: 1, questionRate: 1, questionShare: 1, questionShareSquared: 1,
	previousLength: 0.5, previousAsks: 1,
	saysBecause: 1, connectives: 0.5, byTeacher: 2, afterOwn: 1, afterTeacher: 1, afterStudent: 1,
	echoesPrevious: 1.5, echoesStudent: 1.5, echoesContent: 1.5, repeatsStudent: 1, coversStudent: 1.5,
	likePrevious: 1.5, likeStudent: 1.5, namesSomeone: 1, likePhenomenon: 3,
}

const (
	// A speaker's rate of questions starts from two imagined turns at a usual rate.
	usualQuestionRate = 0.3
	imaginedTurns     = 2
	// usualLength stands in for the turn before the first.
	usualLength = 2
	// usualLikeness is about the cosine of a student's turn with its lesson's phenomenon.
	usualLikeness = 0.05
)

type tally struct{ turns, words, questions float64 }

func (t tally) plus(s surface) tally {
	return tally{t.turns + 1, t.words + float64(s.words), t.questions + indicator(s.question)}
}

// standing is a speaker's part in the conversation.
type standing struct {
	own, total tally
	speakers   int
}

// setting is one conversation, counted up.
type setting struct {
	sheet
	surfaces  []surface
	standings []standing
	echoes    []echo
}

// newSetting reads every text of c once.
func newSetting(c *Conversation, version int) *setting {
	turns := len(c.Speakers)
	s := &setting{
		sheet:    sheet{Conversation: c, ends: make([]int32, turns+2), context: make([]float64, turns*contextWidth)},
		surfaces: make([]surface, turns), standings: make([]standing, turns), echoes: make([]echo, turns),
	}
	var (
		r         = reader{written: c.written}
		heard     hearing
		total     tally
		bySpeaker = map[int]tally{}
	)
	for turn, speaker := range c.Speakers {
		s.surfaces[turn] = r.read(c.text(turn))
		bySpeaker[speaker], total = bySpeaker[speaker].plus(s.surfaces[turn]), total.plus(s.surfaces[turn])
		s.standings[turn] = standing{bySpeaker[speaker], total, len(bySpeaker)}
		s.echoes[turn] = heard.next(c, turn, r.said)
		s.buckets = append(s.buckets, r.buckets...)
		s.ends[turn+2] = int32(len(s.buckets))
	}
	for turn, speaker := range c.Speakers {
		if version == 1 && !c.Causal {
			s.standings[turn] = standing{bySpeaker[speaker], total, len(bySpeaker)}
		}
		s.describe(turn)
	}
	return s
}

// describe fills in a turn's features.
func (s *setting) describe(turn int) {
	f, own, st, e := s.features(turn), s.surfaces[turn], s.standings[turn], s.echoes[turn]
	f[length] = math.Log1p(float64(own.words))
	f[lengthPast6] = max(f[length]-2, 0)
	f[lengthPast54] = max(f[length]-4, 0)
	f[asks] = indicator(own.question)
	f[saysBecause], f[connectives] = indicator(own.because), math.Log1p(float64(own.connectives))

	f[wordShare] = st.own.words / max(st.total.words, 1)
	f[turnShare] = st.own.turns / st.total.turns
	f[questionRate] = (st.own.questions + imaginedTurns*usualQuestionRate) / (st.own.turns + imaginedTurns)
	// One imagined question is shared by all, so that a conversation with none has equal shares.
	f[questionShare] = (st.own.questions + 1/float64(st.speakers)) / (st.total.questions + 1)
	f[questionShareSquared] = f[questionShare] * f[questionShare]
	f[byTeacher] = indicator(s.isTeacher(turn))

	f[previousLength] = usualLength
	if turn > 0 {
		f[previousLength] = math.Log1p(float64(s.surfaces[turn-1].words))
		f[previousAsks] = indicator(s.surfaces[turn-1].question)
		f[s.follows(turn)] = 1
		f[likePrevious] = cosine(s.vector(turn), s.vector(turn-1))
	}
	f[echoesPrevious], f[namesSomeone] = e.previous, indicator(e.names)
	if e.studentTurn >= 0 {
		f[echoesStudent], f[echoesContent], f[coversStudent] = e.student, e.content, e.covers
		f[repeatsStudent], f[likeStudent] = indicator(e.student == 1), cosine(s.vector(turn), s.vector(e.studentTurn))
	}
	if s.Phenomenon != nil {
		f[likePhenomenon] = cosine(s.vector(turn), s.Phenomenon) - usualLikeness
	}
}

// follows is the feature for whose turn came before.
func (s *setting) follows(turn int) int {
	switch {
	case s.continues(turn):
		return afterOwn
	case s.isTeacher(turn - 1):
		return afterTeacher
	}
	return afterStudent
}

// cosine takes vectors to be of unit length, as the encoders' are.
func cosine(a, b []float32) (sum float64) {
	for i, v := range a {
		sum += float64(v) * float64(b[i])
	}
	return sum
}

func indicator(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
