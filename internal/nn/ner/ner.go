// Package ner recognises names with a pretrained BERT token classifier, on the vector kernels.
package ner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/mechtrace/mechtrace/internal/nn/bert"
	"github.com/mechtrace/mechtrace/internal/nn/hub"
	"github.com/mechtrace/mechtrace/internal/nn/kernels"
	"github.com/mechtrace/mechtrace/internal/nn/transformer"
	"github.com/mechtrace/mechtrace/internal/nn/wordpiece"
	"github.com/mechtrace/mechtrace/internal/people"
)

// Default is BERT-base, tuned on the English news of CoNLL-2003.
const Default = "dslim/bert-base-NER"

// The stages that are passed to Options.Progress.
const (
	StageDownload = "download"   // counts bytes
	StageNames    = "find names" // counts the mentions of one call
)

const (
	batchTokens = 256
	largeFile   = 2 << 20
)

// Options configure New. Both may be nil.
type Options struct {
	Warn     func(message string)
	Progress func(stage string, done, total int)
}

// A Model is a people.Model. It downloads and loads each of its parts when that is first needed, and writes no text
// or verdict to disk. It is safe for concurrent use.
type Model struct {
	name    string
	options Options

	mu         sync.Mutex
	repo       *hub.Repo
	vocabulary map[string]bool
	network    *network
}

type network struct {
	bert          *bert.Model
	packed        *bert.Packed
	labels        []string // PER, LOC and so on, without their B- or I-
	weights, bias []float32
}

// New names a folder, or a repository on the Hugging Face hub.
func New(name string, options Options) *Model {
	if options.Progress == nil {
		options.Progress = func(string, int, int) {}
	}
	return &Model{name: name, options: options}
}

// ErrUnavailable is in every error that comes of opening the model.
var ErrUnavailable = errors.New("no name was replaced, since the model that finds names could not be had")

func unavailable(err error) error { return fmt.Errorf("%w: %w", ErrUnavailable, err) }

func (m *Model) open() (err error) {
	if m.repo == nil {
		m.repo, err = hub.Open(m.name, hub.Options{Warn: m.options.Warn, Progress: func(_ string, done, total int64) {
			if total >= largeFile {
				m.options.Progress(StageDownload, int(done), int(total))
			}
		}})
	}
	return err
}

// Vocabulary returns the tokenizer's pieces.
func (m *Model) Vocabulary(ctx context.Context) (map[string]bool, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.vocabulary != nil {
		return m.vocabulary, nil
	}
	if err := m.open(); err != nil {
		return nil, unavailable(err)
	}
	tokenizer, err := wordpiece.Load(ctx, m.repo)
	if err != nil {
		return nil, unavailable(err)
	}
	if tokenizer.Spec().Lowercase {
		return nil, unavailable(fmt.Errorf("%s ignores capitals; choose a cased model, such as %s", m.name, Default))
	}
	m.vocabulary = map[string]bool{}
	for _, piece := range tokenizer.Spec().Vocabulary {
		m.vocabulary[piece] = true
	}
	return m.vocabulary, nil
}

func (m *Model) load(ctx context.Context) (n *network, err error) {
	if err := m.open(); err != nil {
		return nil, err
	}
	var config struct {
		Labels map[int]string `json:"id2label"`
	}
	if err := m.repo.JSON(ctx, "config.json", &config); err != nil {
		return nil, err
	}
	n = &network{labels: make([]string, len(config.Labels))}
	findsPeople := false
	for i := range n.labels {
		_, n.labels[i], _ = strings.Cut(config.Labels[i], "-")
		findsPeople = findsPeople || strings.HasPrefix(n.labels[i], "PER")
	}
	if !findsPeople {
		return nil, fmt.Errorf("%s has no label B-PER; choose a named-entity model, such as %s", m.name, Default)
	}
	if kernels.Best() == nil {
		return nil, errors.New("it needs a processor with AVX2 or NEON; on an Arm laptop, get the arm64 program")
	}
	if n.bert, err = bert.Open(ctx, m.repo); err != nil {
		return nil, err
	}
	if n.weights, n.bias, err = n.bert.ReadHead("classifier", len(n.labels)); err == nil {
		n.packed, err = n.bert.Pack(ctx, kernels.Best(), false)
	}
	if err != nil {
		n.bert.Close()
		return nil, err
	}
	return n, nil
}

// Recognize reads each distinct text once. A mention's verdict is that of its first piece, as the model was trained.
func (m *Model) Recognize(ctx context.Context, mentions []people.Mention) (_ []people.Verdict, err error) {
	if len(mentions) == 0 {
		return nil, nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.network == nil {
		if m.network, err = m.load(ctx); err != nil {
			return nil, cmp.Or(ctx.Err(), unavailable(err))
		}
	}
	n := m.network
	type text struct {
		ids   []int32
		asked map[int][]int // by position, the mentions
	}
	var texts []text
	var lengths []int
	place, total := map[string]int{}, 0
	for i, mention := range mentions {
		pieces, _ := n.bert.Tokenizer.Encode(mention.Text, n.bert.Config.Positions)
		if _, met := place[mention.Text]; !met {
			t := text{asked: map[int][]int{}}
			for _, p := range pieces {
				t.ids = append(t.ids, p.ID)
			}
			place[mention.Text], texts, lengths, total = len(texts), append(texts, t), append(lengths, len(pieces)), total+len(pieces)
		}
		for position, p := range pieces {
			if asked := texts[place[mention.Text]].asked; p.End > mention.Start {
				asked[position] = append(asked[position], i)
				break
			}
		}
	}
	verdicts, cores := make([]people.Verdict, len(mentions)), runtime.GOMAXPROCS(0)
	var progress sync.Mutex
	done := 0
	group, failed := errgroup.WithContext(ctx)
	group.SetLimit(cores)
	for _, batch := range transformer.Batches(lengths, min(batchTokens, total/cores+1), kernels.Best().Width()) {
		group.Go(func() error {
			ids := make([][]int32, len(batch))
			for i, t := range batch {
				ids[i] = texts[t].ids
			}
			err := n.packed.Run(failed, ids, func(i, position int, vector []float32) {
				for _, mention := range texts[batch[i]].asked[position] {
					verdicts[mention] = n.verdict(vector)
				}
			})
			progress.Lock()
			defer progress.Unlock()
			done += len(batch)
			m.options.Progress(StageNames, done, len(texts))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return verdicts, nil
}

func (n *network) verdict(vector []float32) (v people.Verdict) {
	total := 0.0
	for i, label := range n.labels {
		logit := float64(n.bias[i])
		for j, w := range n.weights[i*len(vector):][:len(vector)] {
			logit += float64(w * vector[j])
		}
		odds := math.Exp(logit)
		if total += odds; strings.HasPrefix(label, "PER") {
			v.Person += odds
		} else if label == "LOC" || label == "ORG" {
			v.Place += odds
		}
	}
	return people.Verdict{Person: v.Person / total, Place: v.Place / total}
}

// Close frees the weights. The model loads them again if it is used.
func (m *Model) Close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	n := m.network
	if m.network = nil; n == nil {
		return nil
	}
	return n.bert.Close()
}
