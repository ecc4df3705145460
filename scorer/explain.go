package scorer

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/metrics"
	"github.com/mechtrace/mechtrace/internal/nn/trainable"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/scorer/internal/tokens"
)

// Method is a way of weighing an answer's words. The zero value is Gradient.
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

func (n *network) explain(ctx context.Context, answers []Answer, o ExplainOptions) ([]Explanation, error) {
	texts := n.readAll(answers)
	attributions, err := n.attribute(ctx, n.vectors(texts), o.Method)
	if err != nil {
		return nil, err
	}
	explanations := make([]Explanation, len(answers))
	for i, a := range attributions {
		e := &explanations[i]
		if e.Prediction, err = n.prediction(a.Value, texts[i]); err != nil {
			return nil, err
		}
		factor := n.scale.Max - n.scale.Min
		if o.Method == LossGradient {
			if answers[i].Score == nil {
				return nil, setting.Errorf("%s: the gradient of the loss needs a human score; add one, or use %v gradient",
					answers[i].place(), setting.Method)
			}
			factor = 2 * (a.Value - n.scale.toUnit(*answers[i].Score))
		}
		var sum float64
		e.Words, sum = n.weighWords(texts[i], a.Tokens, factor, o.Method == Integrated)
		if o.Method == Integrated {
			difference := factor * (a.Value - a.Baseline)
			e.Completeness = &Completeness{difference, sum - difference}
		}
		markSalient(e.Words)
	}
	if o.Faithfulness {
		err = n.measureFaithfulness(ctx, answers, attributions, explanations)
	}
	return explanations, err
}

func (b base) readAll(answers []Answer) []tokens.Text {
	texts := make([]tokens.Text, len(answers))
	for i, answer := range answers {
		texts[i] = b.read(answer.Text)
	}
	return texts
}

func (n *network) attribute(ctx context.Context, answers [][]trainable.Token, method Method) (all []trainable.Attribution, err error) {
	if method != Integrated {
		return n.predictor.Gradients(ctx, answers)
	}
	all = make([]trainable.Attribution, len(answers))
	for i := 0; i < len(answers) && err == nil; i++ {
		all[i], err = n.predictor.Integrate(ctx, answers[i])
	}
	return all, err
}

// weighWords sums the tokens' values into their words, and returns the total too.
// Unless signed, it sums magnitudes and scales the weights to a total of 1.
func (n *network) weighWords(text tokens.Text, values []float64, factor float64, signed bool) (words []Word, sum float64) {
	words = make([]Word, len(text.Words))
	for i, span := range text.Spans {
		words[i] = Word{Start: span.Start, End: span.End, Seen: n.seen[text.Words[i]]}
	}
	for i, token := range text.Tokens {
		value := factor * values[i]
		if !signed {
			value = math.Abs(value)
		}
		if token.Word >= 0 {
			words[token.Word].Weight += value
			sum += value
		}
	}
	for i := 0; !signed && sum > 0 && i < len(words); i++ {
		words[i].Weight /= sum
	}
	return words, sum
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

func (n *network) measureFaithfulness(ctx context.Context, answers []Answer, whole []trainable.Attribution, explanations []Explanation) error {
	var measured []int
	var texts []tokens.Text
	for i, e := range explanations {
		salient := slices.DeleteFunc(slices.Clone(e.Words), func(w Word) bool { return !w.Salient })
		if len(salient) == 0 {
			continue
		}
		text := answers[i].Text
		measured, texts = append(measured, i), append(texts, n.read(without(text, salient)))
		pool := slices.DeleteFunc(slices.Clone(e.Words), func(w Word) bool { return e.Cut && w.Weight == 0 })
		random := metrics.Random(0, text)
		for range randomDraws {
			random.Shuffle(len(pool), func(a, b int) { pool[a], pool[b] = pool[b], pool[a] })
			texts = append(texts, n.read(without(text, pool[:len(salient)])))
		}
	}
	values, err := n.predictor.Predict(ctx, n.vectors(texts))
	if err != nil {
		return err
	}
	for k, i := range measured {
		move := func(draw int) float64 {
			return math.Abs(values[k*(1+randomDraws)+draw]-whole[i].Value) * (n.scale.Max - n.scale.Min)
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
