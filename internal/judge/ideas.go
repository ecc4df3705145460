package judge

import (
	"context"
	"errors"
	"math"
	"slices"
	"unicode"
	"unicode/utf8"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mechtrace/mechtrace/internal/words"
)

// An Idea tells whether an answer holds one idea of a rubric. Its log-odds are a guess from the description, plus what labels taught.
type Idea struct {
	// Description is the vector of the idea's description, and Stems weighs its words, the more the fewer ideas have them.
	Description []float32 `json:"description"`
	Stems       []uint64  `json:"stems"`
	StemWeights []float64 `json:"stem_weights"`
	// Guess weighs the clues.
	Guess Linear `json:"guess"`
	// Learned is nil if no idea of the rubric has a label.
	Learned *answerRegression `json:"learned,omitempty"`
}

// The clues are what is known of an idea before any label.
const (
	likenessClue = iota // the cosine of the description with the nearest clause, or with the whole
	stemsClue
	lengthClue
	clueCount
)

// oneKindAnchor holds an idea's level to its guess's while its labels are all of one kind, since those would push it without end.
// It was chosen on sets of 12 real answers.
const oneKindAnchor = 0.4

// sharedWeight is how far each idea follows the regression for all the rubric's ideas together.
const sharedWeight = 0.5

func (idea *Idea) clues(a *Answer) []float64 {
	clues := []float64{likenessClue: cosine(a.Vector, idea.Description), lengthClue: math.Log1p(float64(a.setting.surfaces[0].words))}
	for _, clause := range a.Clauses {
		clues[likenessClue] = max(clues[likenessClue], cosine(clause.Vector, idea.Description))
	}
	for i, stem := range idea.Stems {
		if _, found := slices.BinarySearch(a.stems, stem); found {
			clues[stemsClue] += idea.StemWeights[i]
		}
	}
	return clues
}

// stems are the signed stems of a text's words, sorted.
func stems(text string) (all []uint64) {
	spans, _ := words.Append(nil, text, maxTokens)
	for i, stem := range signedStems(text, spans) {
		if first, _ := utf8.DecodeRuneInString(text[spans[i].Start:]); unicode.IsLetter(first) || unicode.IsNumber(first) {
			all = append(all, stem)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// guessFrom gives the clues equal says, and their sum a mean of 0 and a standard deviation of 1 over the answers.
func guessFrom(description *Answer, rubric, answers []*Answer) *Idea {
	idea := &Idea{Description: description.Vector, Stems: description.stems, Guess: Linear{make([]float64, clueCount), make([]float64, clueCount)}}
	for _, stem := range idea.Stems {
		having := 0.0
		for _, other := range rubric {
			having += indicator(slices.Contains(other.stems, stem))
		}
		idea.StemWeights = append(idea.StemWeights, math.Log(float64(len(rubric)+1)/having))
	}
	var columns [clueCount][]float64
	for _, a := range answers {
		for j, clue := range idea.clues(a) {
			columns[j] = append(columns[j], clue)
		}
	}
	sums := make([]float64, len(answers))
	for j, column := range columns {
		idea.Guess.Means[j], idea.Guess.Weights[j] = stat.Mean(column, nil), perSpread(column)
		floats.AddScaled(sums, idea.Guess.Weights[j], column)
	}
	floats.Scale(perSpread(sums), idea.Guess.Weights)
	return idea
}

// perSpread is 1 over the standard deviation, or 0 if there is none.
func perSpread(values []float64) float64 {
	if spread := stat.PopStdDev(values, nil); spread > 1e-6 {
		return 1 / spread
	}
	return 0
}

// FitIdeas learns the ideas that a rubric describes. Labels has, for each answer, a 1, a 0 or a -1 for each idea.
// There must be an answer, but there need be no label.
func FitIdeas(ctx context.Context, rubric, answers []*Answer, labels [][]int8) ([]*Idea, error) {
	together, err := fitTogether(ctx, answers, labels)
	if err != nil {
		return nil, err
	}
	ideas := make([]*Idea, len(rubric))
	for k, description := range rubric {
		var labelled []*Answer
		var targets []float64
		for i, a := range answers {
			if labels[i][k] >= 0 {
				labelled, targets = append(labelled, a), append(targets, float64(labels[i][k]))
			}
		}
		ideas[k] = guessFrom(description, rubric, answers)
		if labelled != nil {
			err = ideas[k].learn(ctx, labelled, targets, together)
		} else if together != nil {
			ideas[k].Learned = &answerRegression{together}
		}
		if err != nil {
			return nil, err
		}
	}
	return ideas, nil
}

// fitTogether learns what share of its ideas an answer holds, apart from the usual share. It is nil if there is nothing to share.
func fitTogether(ctx context.Context, answers []*Answer, labels [][]int8) (*Regression, error) {
	var labelled []*Answer
	var shares []float64
	for i, a := range answers {
		var held, judged float64
		for _, label := range labels[i] {
			held, judged = held+indicator(label > 0), judged+indicator(label >= 0)
		}
		if judged > 0 {
			labelled, shares = append(labelled, a), append(shares, held/judged)
		}
	}
	if labelled == nil || len(labels[0]) == 1 {
		return nil, nil
	}
	q := questionOf(shares, nil)
	if _, err := newAnswerCorpus(labelled, false).ask(ctx, nil, flat, 0, q); err != nil {
		return nil, err
	}
	r := q.forAnswers()
	r.Baseline = 0
	r.scale(sharedWeight)
	return r.Regression, nil
}

func (idea *Idea) learn(ctx context.Context, answers []*Answer, targets []float64, together *Regression) error {
	guesses := make([]float64, len(answers))
	for i, a := range answers {
		guesses[i] = apply(idea.Guess, idea.clues(a))
	}
	beliefs := []belief{{Regression: blank(len(idea.Description)), weight: 1, spread: 0.5, apart: guesses}}
	if !slices.Contains(targets, 0) || !slices.Contains(targets, 1) {
		beliefs[0].anchor = oneKindAnchor
	}
	if together != nil {
		beliefs = append(beliefs, belief{Regression: together, weight: 1})
	}
	q := questionOf(targets, beliefs)
	if _, err := newAnswerCorpus(answers, beliefs[0].anchor > 0).ask(ctx, nil, flat, 0, q); err != nil {
		return err
	}
	r := q.forAnswers()
	floats.Scale(q.beliefs[0].weight, idea.Guess.Weights)
	r.Baseline -= q.beliefs[0].weight * stat.Mean(guesses, nil)
	idea.Learned = &r
	return nil
}

func (idea *Idea) logOdds(a *Answer) float64 {
	logOdds := apply(idea.Guess, idea.clues(a))
	if idea.Learned != nil {
		logOdds += idea.Learned.logOdds(a)
	}
	return logOdds
}

// Probability is that of the answer's holding the idea.
func (idea *Idea) Probability(a *Answer) float64 { return sigmoid(idea.logOdds(a)) }

// Carriers gives, for each idea, the clause that by itself says most for it, however long it is. The answer must have a clause.
func Carriers(ideas []*Idea, a *Answer) []words.Span {
	spans, best := make([]words.Span, len(ideas)), slices.Repeat([]float64{math.Inf(-1)}, len(ideas))
	for _, clause := range a.Clauses {
		alone := a.only(clause)
		alone.setting.surfaces[0] = a.setting.surfaces[0]
		alone.setting.describe(0)
		for k, idea := range ideas {
			if logOdds := idea.logOdds(alone); logOdds > best[k] {
				spans[k], best[k] = clause.Span, logOdds
			}
		}
	}
	return spans
}

// SumWeights divides among an answer's words how far they raise the sum of the ideas' probabilities.
func SumWeights(ideas []*Idea, a *Answer) (weights []Word) {
	for k, carrier := range Carriers(ideas, a) {
		idea := ideas[k]
		r := answerRegression{blank(len(a.Vector))}
		if idea.Learned != nil {
			r = *idea.Learned
		}
		shares, clues := r.shareOut(a), idea.clues(a)
		credit(within(shares, Clause{Span: carrier}), idea.Guess.part(likenessClue, clues[likenessClue])+idea.Guess.part(stemsClue, clues[stemsClue]))
		weights = addRise(weights, shares, idea.logOdds(a), 1)
	}
	return weights
}

// Validate reports whether an idea that was read from a file is whole.
func (idea *Idea) Validate(dim int) error {
	if idea == nil || len(idea.Description) != dim || len(idea.Stems) != len(idea.StemWeights) || len(idea.Guess.Weights) != clueCount ||
		len(idea.Guess.Means) != clueCount || !allInRange(slices.Concat(idea.StemWeights, idea.Guess.Weights, idea.Guess.Means)) {
		return errors.New("an idea is incomplete")
	}
	if idea.Learned == nil {
		return nil
	}
	return idea.Learned.validate(dim)
}
