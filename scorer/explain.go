package scorer

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/metrics"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/scorer/internal/tokens"
)

// Method is a way of weighing an answer's words. The zero value is Gradient. Under the kind Meaning a word weighs
// its part in the wording and an equal share of its clause's meaning: signed under Integrated, and otherwise as a share of 1.
type Method string

const (
	// Gradient weighs a token by |gradient of the prediction . its vector|. The weights sum to 1.
	Gradient Method = "gradient"
	// LossGradient is the published method: the same with the gradient of the squared error. It needs
	// a human score, and gives Gradient's weights unless the prediction is exact, when it gives zeros.
	LossGradient Method = "loss"
	// Integrated gives signed weights, in score points, that sum to the prediction less the baseline's.
	Integrated Method = "integrated"
)

func (m Method) validate() error {
	if !slices.Contains([]Method{"", Gradient, LossGradient, Integrated}, m) {
		return fmt.Errorf("the method %q is unknown; choose gradient, loss or integrated", m)
	}
	return nil
}

// ExplainOptions configure Model.Explain.
type ExplainOptions struct {
	Method       Method
	Faithfulness bool // also measure the effect of removing words, at six more predictions an answer
	Progress     func(done, total int)
}

// Word is a word or punctuation mark as the student wrote it.
type Word struct {
	Start  int     `json:"start"` // byte offsets in the answer's text
	End    int     `json:"end"`
	Weight float64 `json:"weight"`
	Seen   int     `json:"seen"` // times it occurs in the training answers
	// Salient marks the fifth of the answer's words with the largest weights, of either sign.
	Salient bool `json:"salient,omitempty"`
	// Rare marks a salient word that training saw only once or twice, and so may be a shortcut.
	Rare bool `json:"rare,omitempty"`
}

// Explanation is a prediction and the words that it rests on.
type Explanation struct {
	Prediction
	Words        []Word        `json:"words"`
	Completeness *Completeness `json:"completeness,omitempty"` // with Integrated
	Faithfulness *Faithfulness `json:"faithfulness,omitempty"` // if asked for, and some word is salient
}

// Completeness checks integrated gradients, in score points before clipping.
type Completeness struct {
	Difference float64 `json:"difference"` // the prediction less that for zero word vectors
	Gap        float64 `json:"gap"`        // the sum of the weights less Difference
}

// Faithfulness is how far the unclipped prediction moves, in score points, when words are removed.
type Faithfulness struct {
	Salient float64 `json:"salient"` // without the salient words
	Random  float64 `json:"random"`  // without as many random words: the mean of five draws
}

const (
	salientShare = 0.2
	rareUpTo     = 2
	randomDraws  = 5
)

// weighed is an explanation as a kind of model gives it.
type weighed struct {
	Prediction
	words             []Word
	value, difference float64 // in score points: the prediction before clipping, and that less the baseline's
}

func wordsOf(text tokens.Text, seen map[string]int) []Word {
	words := make([]Word, len(text.Words))
	for i, span := range text.Spans {
		words[i] = Word{Start: span.Start, End: span.End, Seen: seen[text.Words[i]]}
	}
	return words
}

func explain(ctx context.Context, model scoring, answers []Answer, o ExplainOptions) ([]Explanation, error) {
	all, err := model.weigh(ctx, answers, o.Method)
	if err != nil {
		return nil, err
	}
	explanations := make([]Explanation, len(answers))
	for i, w := range all {
		if o.Method == LossGradient && answers[i].Score == nil {
			return nil, setting.Errorf("%s: the gradient of the loss needs a human score; add one, or use %v gradient",
				answers[i].place(), setting.Method)
		}
		e, sum, factor := Explanation{Prediction: w.Prediction, Words: w.words}, 0.0, 1.0
		for _, word := range e.Words {
			sum += word.Weight
		}
		switch {
		case w.OffTopic, o.Method == LossGradient && w.value == *answers[i].Score:
			factor = 0
		case o.Method == Integrated:
			e.Completeness = &Completeness{w.difference, sum - w.difference}
		case sum > 0:
			factor = 1 / sum
		}
		for k := range e.Words {
			e.Words[k].Weight *= factor
		}
		markSalient(e.Words)
		explanations[i] = e
	}
	if o.Faithfulness {
		err = measureFaithfulness(ctx, model, answers, all, explanations)
	}
	return explanations, err
}

func markSalient(words []Word) {
	var ranked []*Word
	for i := range words {
		if words[i].Weight != 0 {
			ranked = append(ranked, &words[i])
		}
	}
	slices.SortStableFunc(ranked, func(a, b *Word) int { return cmp.Compare(math.Abs(b.Weight), math.Abs(a.Weight)) })
	for _, word := range ranked[:int(math.Ceil(salientShare*float64(len(ranked))-1e-9))] {
		word.Salient, word.Rare = true, 1 <= word.Seen && word.Seen <= rareUpTo
	}
}

func measureFaithfulness(ctx context.Context, model scoring, answers []Answer, whole []weighed, explanations []Explanation) error {
	var measured []int
	var texts []string
	for i, e := range explanations {
		salient := slices.DeleteFunc(slices.Clone(e.Words), func(w Word) bool { return !w.Salient })
		if len(salient) == 0 {
			continue
		}
		text := answers[i].Text
		measured, texts = append(measured, i), append(texts, without(text, salient))
		pool := slices.DeleteFunc(slices.Clone(e.Words), func(w Word) bool { return e.Cut && w.Weight == 0 })
		random := metrics.Random(0, text)
		for range randomDraws {
			random.Shuffle(len(pool), func(a, b int) { pool[a], pool[b] = pool[b], pool[a] })
			texts = append(texts, without(text, pool[:len(salient)]))
		}
	}
	values, err := model.values(ctx, texts)
	if err != nil {
		return err
	}
	for k, i := range measured {
		move := func(draw int) float64 {
			return math.Abs(values[k*(1+randomDraws)+draw] - whole[i].value)
		}
		f := &Faithfulness{Salient: move(0)}
		for draw := range randomDraws {
			f.Random += move(1+draw) / randomDraws
		}
		explanations[i].Faithfulness = f
	}
	return nil
}

// without blanks out words, so that their neighbours stay apart.
func without(text string, words []Word) string {
	blanked := []byte(text)
	for _, word := range words {
		copy(blanked[word.Start:], strings.Repeat(" ", word.End-word.Start))
	}
	return string(blanked)
}
