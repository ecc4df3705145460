package judge

import (
	"encoding/json"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mechtrace/mechtrace/internal/words"
)

// A written answer is judged as a conversation of one turn, whose codes are a rubric's ideas.

// answerPriors are wider than a turn's, since all of an item's answers are about one thing.
var answerPriors = priors{vector: 2, wording: 5, leastTurns: 2}

// A Clause is Text[Start:End] of an answer, with its vector of unit length. The vectors may all be empty.
type Clause struct {
	words.Span
	Vector []float32
}

// An Answer is a written text, read for judging.
type Answer struct {
	Text    string
	Clauses []Clause
	// Vector is the direction of the sum of the clauses'.
	Vector []float32

	setting *setting
	view    *view
	stems   []uint64
}

// NewAnswer reads a text whose clauses have vectors of dim numbers.
func NewAnswer(text string, clauses []Clause, dim int) *Answer {
	a := &Answer{Text: text, Clauses: clauses, Vector: make([]float32, dim), stems: stems(text)}
	for _, clause := range clauses {
		for j, v := range clause.Vector {
			a.Vector[j] += v
		}
	}
	norm := float32(max(math.Sqrt(cosine(a.Vector, a.Vector)), 1e-6))
	for j := range a.Vector {
		a.Vector[j] /= norm
	}
	a.setting = newSetting(&Conversation{Speakers: []int{0}, Texts: []string{text}, Vectors: a.Vector, written: true}, Version)
	a.view = a.setting.view(0)
	return a
}

// only is one of the answer's clauses, as if nothing else were written.
func (a *Answer) only(clause Clause) *Answer {
	return NewAnswer(a.Text[clause.Start:clause.End], []Clause{{words.Span{End: clause.End - clause.Start}, clause.Vector}}, len(a.Vector))
}

var negations = hashes("not no never neither nor without cannot isn't aren't wasn't weren't don't doesn't didn't won't wouldn't can't couldn't hasn't haven't")

// signedStems has a hash of each token's stem, which differs if its clause holds a negation: "is not connected" is no weaker "is connected".
func signedStems(text string, tokens []words.Span) (signed []uint64) {
	for _, clause := range words.Clauses(text) {
		count, sign := 0, uint64(1)
		for ; count < len(tokens) && tokens[count].Start < clause.End; count++ {
			if slices.Contains(negations, hashToken(text[tokens[count].Start:tokens[count].End])) {
				sign = 2
			}
		}
		for _, token := range tokens[:count] {
			signed = append(signed, (hashToken(words.Stem(text[token.Start:token.End]))^sign)*hashPrime)
		}
		tokens = tokens[count:]
	}
	return signed
}

// newAnswerCorpus has a conversation for each answer. It is anchored if a belief will set its level.
func newAnswerCorpus(answers []*Answer, anchored bool) *Corpus {
	p := &part{sheets: make([]sheet, len(answers))}
	for i, a := range answers {
		p.sheets[i] = a.setting.sheet
		p.sheets[i].number = i
	}
	return &Corpus{dim: len(answers[0].Vector), freedom: 1, priors: answerPriors, anchored: anchored, parts: []*part{p}}
}

// questionOf takes a target from 0 to 1 for each answer of a corpus.
func questionOf(targets []float64, beliefs []belief) *question {
	return &question{answer: func(s *sheet, _ int) float32 { return float32(targets[s.number]) }, beliefs: beliefs}
}

// answerRegression is stored with only the weights of wording that are not 0, which are few.
type answerRegression struct{ *Regression }

type storedRegression struct {
	Regression
	Buckets map[uint16]float32 `json:"buckets"`
}

func (r answerRegression) MarshalJSON() ([]byte, error) {
	stored := storedRegression{*r.Regression, map[uint16]float32{}}
	for b, w := range r.Wording {
		if w != 0 {
			stored.Buckets[uint16(b)] = w
		}
	}
	stored.Wording, stored.Before = nil, nil
	return json.Marshal(stored)
}

func (r *answerRegression) UnmarshalJSON(data []byte) error {
	var stored storedRegression
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	stored.Wording, stored.Before = make([]float32, wordingBuckets), make([]float32, wordingBuckets)
	for b, w := range stored.Buckets {
		if b >= wordingBuckets {
			return errors.New("a weight for wording is out of range")
		}
		stored.Wording[b] = w
	}
	r.Regression = &stored.Regression
	return nil
}

func (r answerRegression) validate(dim int) error {
	if r.Regression == nil || r.Weighing != flat {
		return errors.New("a regression is missing")
	}
	return (&Model{Version: Version, Regression: blank(dim)}).validateRegression(r.Regression)
}

func (q *question) forAnswers() answerRegression {
	return answerRegression{q.assemble(q.fits[0], blend{regression: 1}, 0)}
}

func (r answerRegression) logOdds(a *Answer) float64 { return r.weigher().own(a.view, 0) }

// shareOut divides the terms for wording and meaning among an answer's words. The words of a clause share its meaning equally.
func (r answerRegression) shareOut(a *Answer) []Word {
	text := reader{written: true}
	text.read(a.Text)
	shares := text.shareOut(r.Wording, r.Weighing)
	parts := make([]float64, len(a.Clauses))
	for i, clause := range a.Clauses {
		parts[i] = apply(r.Vector, clause.Vector) / float64(len(parts))
	}
	floats.AddConst((apply(r.Vector, a.Vector)-floats.Sum(parts))/float64(len(parts)), parts)
	for i, clause := range a.Clauses {
		credit(within(shares, clause), parts[i])
	}
	return shares
}

func within(shares []Word, clause Clause) []Word {
	at := func(offset int) int {
		i, _ := slices.BinarySearchFunc(shares, offset, func(w Word, offset int) int { return w.Start - offset })
		return i
	}
	return shares[at(clause.Start):at(clause.End)]
}

func credit(shares []Word, logOdds float64) {
	for i := range shares {
		shares[i].LogOdds += logOdds / float64(len(shares))
	}
}

// addRise adds to the words their parts of how far they raise sigmoid(logOdds), times by: integrated gradients, which here are exact.
func addRise(to, shares []Word, logOdds, by float64) []Word {
	sum := 0.0
	for _, share := range shares {
		sum += share.LogOdds
	}
	slope := sigmoid(logOdds) * sigmoid(-logOdds)
	if math.Abs(sum) > 1e-6 {
		slope = (sigmoid(logOdds) - sigmoid(logOdds-sum)) / sum
	}
	for i, share := range shares {
		if i == len(to) {
			to = append(to, Word{Start: share.Start, End: share.End})
		}
		to[i].LogOdds += by * slope * share.LogOdds
	}
	return to
}
