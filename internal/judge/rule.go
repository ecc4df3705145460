package judge

import (
	"math"
	"strings"
)

// The rule is what is believed before any label: a student's turn is likelier to hold reasoning if it is long, and
// if it has the words with which English joins a claim to its grounds. Under a codebook of one's own, regressions for reasoning start from it.
var ruleWeights = [contextWidth]float64{length: 1.6, saysBecause: 2, connectives: 0.5}

// ruleIntercept puts a turn of 24 words and no such word at even odds.
const ruleIntercept = -1.6 * 3.2

var (
	becauseWords    = hashes("because cause cuz")
	connectiveWords = hashes("because cause cuz since so if then therefore mean means would")
	thats, why      = hashToken("that's"), hashToken("why")
)

func hashes(words string) (all []uint64) {
	for word := range strings.FieldsSeq(words) {
		all = append(all, hashToken(word))
	}
	return all
}

func ruleLogOdds(s surface) float64 {
	return ruleIntercept + ruleWeights[length]*math.Log1p(float64(s.words)) +
		ruleWeights[saysBecause]*indicator(s.because) + ruleWeights[connectives]*math.Log1p(float64(s.connectives))
}

// ByRule returns the rule's probability of reasoning for each text, as if a student had said it.
func ByRule(texts []string) []float64 {
	var r reader
	probabilities := make([]float64, len(texts))
	for i, text := range texts {
		probabilities[i] = sigmoid(ruleLogOdds(r.read(text)))
	}
	return probabilities
}

// creditCues adds, to the words of the text last read, what the context's weights give its connectives.
func (r *reader) creditCues(words []Word, weights []float64) {
	n := float64(len(r.connectives))
	for _, i := range r.connectives {
		words[i].LogOdds += weights[connectives] * math.Log1p(n) / n
	}
	for _, i := range r.becauses {
		words[i].LogOdds += weights[saysBecause] / float64(len(r.becauses))
	}
}

func rule(dim int) *Regression {
	r := blank(dim)
	r.Baseline, r.Threshold = ruleIntercept, -1
	copy(r.Context.Weights, ruleWeights[:])
	return r
}
