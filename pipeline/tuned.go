package pipeline

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"

	"github.com/mechtrace/mechtrace/internal/judge"
	"github.com/mechtrace/mechtrace/internal/nn/finetune"
	"github.com/mechtrace/mechtrace/internal/nn/hub"
	"github.com/mechtrace/mechtrace/transcript"
)

// inContext is a turn as a tuned network reads it.
func inContext(c *judge.Conversation, turn int) finetune.Example {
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

func (c *modelContent) validateTuned() error {
	if joined := c.Evidence != nil && c.Evidence.Tuned != nil; joined != c.Chosen.FineTune || joined != (c.Tuned != nil) || joined && c.Reduction == nil {
		return errors.New("its tuned network does not match its settings")
	}
	if c.Tuned == nil {
		return nil
	}
	if c.Tuned.Targets != c.Evidence.Targets() {
		return errors.New("its tuned network is for other codes")
	}
	return c.Tuned.Validate()
}

// tunedNetwork applies a model's fine-tuned encoder. It is nil for a model that has none.
type tunedNetwork struct {
	Runtime
	model     *judge.Model
	base      *finetune.Base
	predictor *finetune.Predictor

	mu     sync.Mutex
	recent map[exampleKey][]float64 // up to Remember, so that a growing conversation costs only its new turns
}

type exampleKey [sha256.Size]byte

func keyOf(e finetune.Example) exampleKey {
	return sha256.Sum256(fmt.Appendf(nil, "%q %q %d %t", e.Previous, e.Text, e.After, e.Teacher))
}

// openTuned comes after openEncoder, which has checked the fingerprint.
func (a *Analyzer) openTuned(ctx context.Context, d *Device) error {
	content := &a.model.content
	if content.Tuned == nil {
		return nil
	}
	base, err := finetune.Open(ctx, cmp.Or(a.options.Encoder, content.Chosen.Encoder), hub.Options{})
	if err != nil {
		return err
	}
	predictor, err := base.NewPredictor(ctx, d, content.Tuned)
	if err != nil {
		return errors.Join(err, base.Close())
	}
	a.tuned = &tunedNetwork{Runtime: a.options.Runtime, model: content.Evidence, base: base, predictor: predictor, recent: map[exampleKey][]float64{}}
	return nil
}

func (n *tunedNetwork) close() error {
	if n == nil {
		return nil
	}
	n.predictor.Close()
	return n.base.Close()
}

// read returns each conversation's evidence.Conversation.Tuned.
func (n *tunedNetwork) read(ctx context.Context, conversations []transcript.Conversation) ([][][]float64, error) {
	all := make([][][]float64, len(conversations))
	if n == nil {
		return all, nil
	}
	var missing []finetune.Example
	waiting := map[exampleKey][]*[]float64{}
	for i, conversation := range conversations {
		c := judge.From(conversation, nil)
		all[i] = make([][]float64, len(c.Speakers))
		for turn := range all[i] {
			if !n.model.NeedsTuned(&c, turn) {
				continue
			}
			e := inContext(&c, turn)
			key := keyOf(e)
			if all[i][turn] = n.recall(key); all[i][turn] != nil {
				continue
			}
			if waiting[key] == nil {
				missing = append(missing, e)
			}
			waiting[key] = append(waiting[key], &all[i][turn])
		}
	}
	logOdds, err := n.predictor.Predict(ctx, missing, n.stage("reading turns in context"))
	if err != nil {
		return nil, err
	}
	for i, e := range missing {
		key := keyOf(e)
		n.remember(key, logOdds[i])
		for _, entry := range waiting[key] {
			*entry = logOdds[i]
		}
	}
	return all, nil
}

func (n *tunedNetwork) recall(key exampleKey) []float64 {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.recent[key]
}

func (n *tunedNetwork) remember(key exampleKey, logOdds []float64) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.recent) >= n.Remember {
		clear(n.recent)
	}
	if n.Remember > 0 {
		n.recent[key] = logOdds
	}
}

// words gives each token of a turn its share of the tuned network's term.
func (n *tunedNetwork) words(r *Result, turn int, reasons judge.Explanation) (words []Word, err error) {
	if reasons.TargetWeight == 0 {
		return nil, nil
	}
	shares, err := n.predictor.Saliency(inContext(new(r.forEvidence()), turn), reasons.Target)
	for _, s := range shares {
		words = append(words, Word{s.Start, s.End, reasons.TargetWeight * s.LogOdds})
	}
	return words, err
}

func (r *Result) forEvidence() judge.Conversation {
	c := judge.From(r.Conversation, r.input.Vectors)
	c.Tuned, c.Causal = r.tuned, r.causal
	return c
}
