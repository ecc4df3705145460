package scorer

import (
	"context"

	"github.com/mechtrace/mechtrace/scorer/internal/tokens"
)

// Prediction is a model's score for one answer.
type Prediction struct {
	Value float64 `json:"prediction"` // clipped to the scale
	Score float64 `json:"rounded"`    // the nearest score of the scale
	// Empty marks an answer with no words, and OffTopic one about something else. Both get the lowest score, and hold no idea.
	Empty    bool `json:"empty,omitempty"`
	OffTopic bool `json:"off_topic,omitempty"`
	// NoScore marks an answer off the topic of an item at which people do not give those the lowest score. Value and Score
	// then stand for none, and no figure of agreement on the score counts the answer.
	NoScore bool `json:"no_score,omitempty"`
	// WordList marks an answer that is keywords and no sentence. Its score is the model's, and may be far too high.
	WordList bool `json:"word_list,omitempty"`
	// Cut marks one whose end was too far for the model to read.
	Cut bool `json:"cut,omitempty"`
	// Ideas has an entry for each of the item's.
	Ideas []IdeaPrediction `json:"ideas,omitempty"`
}

// IdeaPrediction says whether an answer holds an idea.
type IdeaPrediction struct {
	Name        string  `json:"idea"`
	Probability float64 `json:"probability"`
	Predicted   bool    `json:"predicted"` // more likely than not
	// Text[Start:End] is the clause of the answer that says most for the idea.
	Start int `json:"start"`
	End   int `json:"end"`
	// FirstGuess marks an idea that had no label to learn from. Its probability then only ranks the answers.
	FirstGuess bool `json:"first_guess,omitempty"`
}

// unscorable reports whether the answer got the lowest score whatever the model made of it.
func (p Prediction) unscorable() bool { return p.Empty || p.OffTopic }

// A scoring is one item's model, of any kind, ready for use.
type scoring interface {
	predictAnswers(ctx context.Context, answers []Answer) ([]Prediction, error)
	// weigh gives explanations whose words have only their weights, which are normalised later unless the method is Integrated.
	weigh(ctx context.Context, answers []Answer, method Method) ([]weighed, error)
	// values are the scores before any clipping or check.
	values(ctx context.Context, texts []string) ([]float64, error)
}

// prediction is where every kind's value becomes a score. The vector may be nil.
func (s Scale) prediction(value float64, text tokens.Text, about *topic, vector []float32) Prediction {
	p := Prediction{Value: s.clip(value), Empty: len(text.Words) == 0, Cut: text.Cut}
	if p.OffTopic, p.WordList = about.judge(text.Words, vector); p.unscorable() {
		p.Value, p.NoScore = s.Min, p.OffTopic && about.NoScore
	}
	p.Score = s.score(s.level(p.Value))
	return p
}
