package evidence

import "math"

// The context features of a turn.
const (
	length       = iota // log(1 + words)
	lengthPast6         // how far length exceeds 2, which is about 6 words
	lengthPast54        // how far it exceeds 4
	asks
	wordShare // the speaker's share of the conversation's words
	turnShare
	questionRate  // the share of the speaker's turns that ask something
	questionShare // the speaker's share of the conversation's questions
	questionShareSquared
	previousLength
	previousAsks
	contextWidth
)

// contextSpread is the prior standard deviation of each feature's weight. It is fixed, since a
// feature that hardly varies in a small corpus would get a huge weight if it were standardised.
var contextSpread = [contextWidth]float64{
	length: 0.5, lengthPast6: 0.7, lengthPast54: 1, asks: 1,
	wordShare: 2, turnShare: 2, questionRate: 2, questionShare: 2, questionShareSquared: 2,
	previousLength: 0.5, previousAsks: 1,
}

const (
	// A speaker's rate of questions starts from two imagined turns at a usual rate.
	usualQuestionRate = 0.3
	imaginedTurns     = 2
	// usualLength stands in for the turn before the first.
	usualLength = 2
)

type tally struct{ turns, words, questions float64 }

func (t tally) plus(s surface) tally {
	return tally{t.turns + 1, t.words + float64(s.words), t.questions + indicator(s.question)}
}

// setting is one conversation, counted up.
type setting struct {
	speakers  []int
	surfaces  []surface
	bySpeaker map[int]tally
	total     tally
}

// newSetting reads every text of c once, and shows each turn's buckets to visit, which must not keep them.
func newSetting(c Conversation, visit func(turn int, buckets []uint16)) *setting {
	s := &setting{speakers: c.Speakers, surfaces: make([]surface, len(c.Speakers)), bySpeaker: map[int]tally{}}
	var r reader
	for turn, speaker := range c.Speakers {
		s.surfaces[turn] = r.read(c.text(turn))
		s.bySpeaker[speaker] = s.bySpeaker[speaker].plus(s.surfaces[turn])
		s.total = s.total.plus(s.surfaces[turn])
		visit(turn, r.buckets)
	}
	return s
}

func (s *setting) features(turn int) (f [contextWidth]float64) {
	own, speaker := s.surfaces[turn], s.bySpeaker[s.speakers[turn]]
	f[length] = math.Log1p(float64(own.words))
	f[lengthPast6] = max(f[length]-2, 0)
	f[lengthPast54] = max(f[length]-4, 0)
	f[asks] = indicator(own.question)

	f[wordShare] = speaker.words / max(s.total.words, 1)
	f[turnShare] = speaker.turns / s.total.turns
	f[questionRate] = (speaker.questions + imaginedTurns*usualQuestionRate) / (speaker.turns + imaginedTurns)
	// One imagined question is shared by all, so that a conversation with none has equal shares.
	f[questionShare] = (speaker.questions + 1/float64(len(s.bySpeaker))) / (s.total.questions + 1)
	f[questionShareSquared] = f[questionShare] * f[questionShare]

	f[previousLength] = usualLength
	if turn > 0 {
		f[previousLength] = math.Log1p(float64(s.surfaces[turn-1].words))
		f[previousAsks] = indicator(s.surfaces[turn-1].question)
	}
	return f
}

func indicator(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
