package scorer

import (
	"context"
	"math"

	"github.com/mechtrace/mechtrace/internal/nn/trainable"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/scorer/internal/tokens"
)

// Prediction is a model's score for one answer.
type Prediction struct {
	Value float64 `json:"prediction"` // clipped to the scale
	Score float64 `json:"rounded"`    // the nearest score of the scale
	// Empty marks an answer with no words, and Cut one whose end was too far for the model to read.
	Empty bool `json:"empty,omitempty"`
	Cut   bool `json:"cut,omitempty"`
}

// network is one item's model on the device.
type network struct {
	base
	scale     Scale
	tuned     map[string][]float32
	seen      map[string]int
	predictor *trainable.Predictor
}

func newNetwork(b base, scale Scale, tokens []string, table trainable.Array, seen map[string]int, p *trainable.Predictor) *network {
	n := &network{b, scale, make(map[string][]float32, len(tokens)), seen, p}
	for row, name := range tokens {
		n.tuned[name] = table.Row(row)
	}
	return n
}

func (n *network) vectors(texts []tokens.Text) [][]trainable.Token {
	answers := make([][]trainable.Token, len(texts))
	for i, text := range texts {
		for _, token := range text.Tokens {
			vector := n.tuned[token.Name]
			if vector == nil {
				vector = n.lexicon.Vector(token.Name)
			}
			answers[i] = append(answers[i], trainable.Token{Vector: vector, Fixed: token.Word < 0})
		}
	}
	return answers
}

func (n *network) predict(ctx context.Context, texts []tokens.Text) ([]Prediction, error) {
	values, err := n.predictor.Predict(ctx, n.vectors(texts))
	predictions := make([]Prediction, len(values))
	for i := 0; i < len(values) && err == nil; i++ {
		predictions[i], err = n.prediction(values[i], texts[i])
	}
	return predictions, err
}

func (n *network) prediction(output float64, text tokens.Text) (Prediction, error) {
	if math.IsNaN(output) || math.IsInf(output, 0) {
		return Prediction{}, setting.Errorf("the model's output is not a number, so its training diverged; train it with a lower %v", setting.Rates)
	}
	value := n.scale.clip(n.scale.fromUnit(output))
	return Prediction{Value: value, Score: n.scale.score(n.scale.level(value)), Empty: len(text.Words) == 0, Cut: text.Cut}, nil
}
