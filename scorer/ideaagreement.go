package scorer

import (
	"github.com/mechtrace/mechtrace/internal/metrics"
	"github.com/mechtrace/mechtrace/scorer/internal/tokens"
)

// IdeaAgreement compares an idea's predictions with its labels. A figure is nil where it is undefined.
type IdeaAgreement struct {
	Name    string `json:"idea"`
	Answers int    `json:"answers"` // with a label
	Holding int    `json:"holding"` // with the label 1
	// AUC is the chance that an answer with the idea is ranked above one without. LengthAUC is that of ranking by length alone.
	AUC       *float64 `json:"auc"`
	LengthAUC *float64 `json:"length_auc"`
	Kappa     *float64 `json:"kappa"`
}

// agreeOnIdeas has an entry for each idea with a label.
func agreeOnIdeas(ideas []ItemIdea, answers []Answer, predictions []Prediction) (all []IdeaAgreement) {
	lengths := make([]float64, len(answers))
	for i := 0; i < len(answers) && ideas != nil; i++ {
		lengths[i] = float64(len(tokens.Split(answers[i].Text).Words))
	}
	for k, idea := range ideas {
		var probabilities, byLength []float64
		var labels []bool
		holding := 0
		for i, a := range answers {
			if holds, judged := a.Ideas[idea.Name]; judged {
				probabilities, byLength, labels = append(probabilities, predictions[i].Ideas[k].Probability), append(byLength, lengths[i]), append(labels, holds)
				if holds {
					holding++
				}
			}
		}
		if labels != nil {
			all = append(all, IdeaAgreement{idea.Name, len(labels), holding, metrics.AUC(probabilities, labels).Pointer(),
				metrics.AUC(byLength, labels).Pointer(), metrics.AtHalf(probabilities, labels).QuadraticKappa().Pointer()})
		}
	}
	return all
}
