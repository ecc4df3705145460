package scorer

import (
	"context"
	"math"

	"github.com/mechtrace/mechtrace/internal/nn/trainable"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/scorer/internal/tokens"
)

// network is one item's model on the device.
type network struct {
	base
	scale     Scale
	tuned     map[string][]float32
	seen      map[string]int
	topic     *topic
	predictor *trainable.Predictor
}

func newNetwork(b base, scale Scale, tokens []string, table trainable.Array, seen map[string]int, about *topic, p *trainable.Predictor) *network {
	n := &network{b, scale, make(map[string][]float32, len(tokens)), seen, about, p}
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

func (n *network) predictAnswers(ctx context.Context, answers []Answer) ([]Prediction, error) {
	texts := n.readAll(textsOf(answers))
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
	return n.scale.prediction(n.scale.fromUnit(output), text, n.topic, nil), nil
}

func (b base) readAll(answers []string) []tokens.Text {
	texts := make([]tokens.Text, len(answers))
	for i, answer := range answers {
		texts[i] = b.read(answer)
	}
	return texts
}

func (n *network) values(ctx context.Context, texts []string) ([]float64, error) {
	values, err := n.predictor.Predict(ctx, n.vectors(n.readAll(texts)))
	for i, output := range values {
		values[i] = n.scale.fromUnit(output)
	}
	return values, err
}

// weigh sums the tokens' values into their words: under Integrated with their signs, and otherwise without.
func (n *network) weigh(ctx context.Context, answers []Answer, method Method) ([]weighed, error) {
	texts := n.readAll(textsOf(answers))
	attributions, err := n.attribute(ctx, n.vectors(texts), method)
	if err != nil {
		return nil, err
	}
	all, points := make([]weighed, len(answers)), n.scale.Max-n.scale.Min
	for i, a := range attributions {
		w := weighed{value: n.scale.fromUnit(a.Value), difference: points * (a.Value - a.Baseline), words: wordsOf(texts[i], n.seen)}
		if w.Prediction, err = n.prediction(a.Value, texts[i]); err != nil {
			return nil, err
		}
		for k, token := range texts[i].Tokens {
			value := points * a.Tokens[k]
			if method != Integrated {
				value = math.Abs(value)
			}
			if token.Word >= 0 {
				w.words[token.Word].Weight += value
			}
		}
		all[i] = w
	}
	return all, nil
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
