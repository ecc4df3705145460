package judge

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync"

	"github.com/mechtrace/mechtrace/internal/nn/finetune"
)

// A TunedJudge is a Model that has a Tuned, with the fine-tuned encoder that reads the turns for it.
type TunedJudge struct {
	Model *Model
	// Close closes Base and Predictor.
	Base      *finetune.Base
	Predictor *finetune.Predictor
	// Remember is how many turns' log-odds are kept, so that a growing conversation costs only its new turns.
	Remember int
	Progress func(done, total int)

	mu     sync.Mutex
	recent map[exampleKey][]float64
}

type exampleKey [sha256.Size]byte

func keyOf(e finetune.Example) exampleKey {
	return sha256.Sum256(fmt.Appendf(nil, "%q %q %d %t", e.Previous, e.Text, e.After, e.Teacher))
}

// inContext is a turn as a tuned network reads it.
func inContext(c *Conversation, turn int) finetune.Example {
	e := finetune.Example{Text: c.Texts[turn], Teacher: c.Members[c.Speakers[turn]].Teacher}
	if turn == 0 {
		return e
	}
	switch before := c.Speakers[turn-1]; {
	case before == c.Speakers[turn]:
		e.After = finetune.SameSpeaker
	case c.Members[before].Teacher:
		e.After = finetune.Teacher
	default:
		e.After = finetune.Student
	}
	e.Previous = c.Texts[turn-1]
	return e
}

// Score implements Judge.
func (j *TunedJudge) Score(ctx context.Context, conversations []*Conversation) ([]Prediction, error) {
	var missing []finetune.Example
	waiting := map[exampleKey][]*[]float64{}
	for _, c := range conversations {
		c.Tuned = make([][]float64, len(c.Speakers))
		for turn := range c.Tuned {
			if !j.Model.needsTuned(c, turn) {
				continue
			}
			e := inContext(c, turn)
			key := keyOf(e)
			if c.Tuned[turn] = j.recall(key); c.Tuned[turn] != nil {
				continue
			}
			if waiting[key] == nil {
				missing = append(missing, e)
			}
			waiting[key] = append(waiting[key], &c.Tuned[turn])
		}
	}
	logOdds, err := j.Predictor.Predict(ctx, missing, j.Progress)
	if err != nil {
		return nil, err
	}
	for i, e := range missing {
		key := keyOf(e)
		j.remember(key, logOdds[i])
		for _, entry := range waiting[key] {
			*entry = logOdds[i]
		}
	}
	return j.Model.Score(ctx, conversations)
}

// Explain implements Judge. Each token's share of the tuned term follows the other Words.
func (j *TunedJudge) Explain(c *Conversation, turn, code int) (*Explanation, error) {
	e, err := j.Model.Explain(c, turn, code)
	if err != nil || e.targetWeight == 0 {
		return e, err
	}
	shares, err := j.Predictor.Saliency(inContext(c, turn), e.target)
	for _, s := range shares {
		e.Words = append(e.Words, Word{s.Start, s.End, e.targetWeight * s.LogOdds})
	}
	return e, err
}

// Close implements Judge.
func (j *TunedJudge) Close() error {
	j.Predictor.Close()
	return j.Base.Close()
}

func (j *TunedJudge) recall(key exampleKey) []float64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.recent[key]
}

func (j *TunedJudge) remember(key exampleKey, logOdds []float64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.recent == nil || len(j.recent) >= j.Remember {
		j.recent = map[exampleKey][]float64{}
	}
	if j.Remember > 0 {
		j.recent[key] = logOdds
	}
}
