package project

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mechtrace/mechtrace/internal/coders"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/internal/search"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

const (
	// rememberedVectors keeps repeated calls of Analyze fast without writing anything down.
	rememberedVectors = 50_000
	// recentBytes bounds the full results that are kept for the conversations being read.
	recentBytes = 128 << 20
)

// A use says whether an analysis may leave its vectors in the workspace's cache.
type use int

const (
	stored use = iota
	passing
)

// A runner applies one model to a workspace whose labels follow one scheme.
type runner struct {
	*applier
	scheme scheme
}

// An applier holds a model's analyzers, and remembers what it found in the workspace's conversations.
type applier struct {
	workspace.Saved
	model   *pipeline.Model // under the present names of its classes
	trained *pipeline.Model
	project *Project

	preparing *preparing // nil unless it was put in use
	caveats   caveats
	opening   sync.Mutex
	analyzers [2]*pipeline.Analyzer // by use; opened when first needed
	users     int
	retired   bool

	mu       sync.Mutex
	digests  map[int64]*digest
	meanings map[int64][]search.Meaning // of the conversations that a search by likeness has reached
	recent   []recentResult             // the latest last
}

// A digest is what the pages about the whole workspace need of a result. It has no vectors and no lanes.
type digest struct {
	conversation     transcript.Conversation // its labels may be out of date
	signal, evidence []float64
	codes            []pipeline.CodeResult
	marks            []workspace.Mark
	revision         int
	problem          error
}

type recentResult struct {
	id     int64
	result *pipeline.Result
}

func (p *Project) newRunner(saved workspace.Saved, model *pipeline.Model, labels scheme) *runner {
	return &runner{&applier{Saved: saved, model: labels.naming(model), trained: model, project: p, digests: map[int64]*digest{}, meanings: map[int64][]search.Meaning{}}, labels}
}

// under returns the runner with another scheme, and all that it remembers.
func (m *runner) under(labels scheme) *runner { return &runner{m.applier, labels} }

// with lends out an analyzer. They are kept, with their compiled graphs, until the runner is retired.
func (m *runner) with(ctx context.Context, u use, f func(*pipeline.Analyzer) error) error {
	if err := m.preparing.wait(ctx); err != nil {
		return err
	}
	analyzer, err := m.borrow(ctx, u, nil)
	if err != nil {
		return err
	}
	defer m.settle(func() { m.users-- })
	return f(analyzer)
}

func (m *runner) borrow(ctx context.Context, u use, progress func(string, int, int)) (_ *pipeline.Analyzer, err error) {
	m.opening.Lock()
	defer m.opening.Unlock()
	if m.analyzers[u] == nil {
		options := pipeline.AnalyzeOptions{Encoder: m.project.encoders[m.model.Settings().Encoder]}
		if options.Progress, options.CacheDir = progress, m.project.store.VectorDir(); u == passing {
			options.NoCache, options.Remember = true, rememberedVectors
		}
		var opened atomic.Bool // Later warnings are about one request's talk.
		defer opened.Store(true)
		options.Warn = func(warning error) {
			if !opened.Load() {
				m.caveats.add(warning)
			}
		}
		if m.analyzers[u], err = pipeline.NewAnalyzer(ctx, m.project.config.Device, m.model, options); err != nil {
			return nil, unusable(err)
		}
	}
	m.users++
	return m.analyzers[u], nil
}

// retire frees the analyzers as soon as no call is using them.
func (m *runner) retire() {
	m.preparing.stop()
	m.settle(func() { m.retired = true })
}

func (m *runner) settle(change func()) {
	m.opening.Lock()
	defer m.opening.Unlock()
	if change(); m.retired && m.users == 0 {
		for u, analyzer := range m.analyzers {
			if analyzer != nil {
				analyzer.Close()
				m.analyzers[u] = nil
			}
		}
	}
}

func (m *runner) analyze(ctx context.Context, u use, data pipeline.Data) (results []*pipeline.Result, err error) {
	err = m.with(ctx, u, func(a *pipeline.Analyzer) error {
		return unusable(a.Each(ctx, data, func(r *pipeline.Result) error {
			results = append(results, r)
			return nil
		}))
	})
	for _, r := range results {
		if analyzed := m.project.config.Analyzed; analyzed != nil {
			analyzed(len(r.Signal))
		}
	}
	return results, err
}

func (m *runner) result(ctx context.Context, id int64) (*pipeline.Result, error) {
	result, _, err := m.resultOf(ctx, id)
	return result, err
}

// resultOf returns a stored conversation and its result, which has its present labels and is the caller's own copy.
func (m *runner) resultOf(ctx context.Context, id int64) (*pipeline.Result, *workspace.Record, error) {
	m.project.erasing.RLock()
	defer m.project.erasing.RUnlock()
	record, err := m.project.load(id, m.scheme.Codebook)
	if err != nil {
		return nil, nil, err
	}
	known := m.recall(id)
	if known == nil {
		results, err := m.analyze(ctx, stored, pipeline.Data{Conversations: []transcript.Conversation{m.forModel(record.Conversation)}})
		if err != nil {
			return nil, nil, err
		}
		known = results[0]
		m.remember(record, known)
	}
	relabelled := *known
	relabelled.Conversation = record.Conversation
	return &relabelled, record, nil
}

// forModel takes away labels that the model's codebook would misread.
func (m *runner) forModel(c transcript.Conversation) transcript.Conversation {
	if book := m.model.Codebook(); !sameClasses(book, m.scheme.Codebook) {
		return coders.With(c, book, make([][]transcript.Annotation, len(c.Turns)))
	}
	return c
}

func (m *runner) recall(id int64) *pipeline.Result {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, known := range m.recent {
		if known.id == id {
			return known.result
		}
	}
	return nil
}

func (m *runner) remember(record *workspace.Record, r *pipeline.Result) {
	m.mu.Lock()
	defer m.mu.Unlock()
	id, c := record.ID, r.Conversation
	c.Vectors, c.Extra = nil, nil
	m.digests[id] = &digest{conversation: c, signal: r.Signal, evidence: r.Evidence, codes: r.Codes, marks: record.Marks, revision: record.Revision}
	m.recent = append(m.recent, recentResult{id, r})
	keep, used := len(m.recent)-1, resultBytes(r)
	for ; keep > 0; keep-- {
		if used += resultBytes(m.recent[keep-1].result); used > recentBytes {
			break
		}
	}
	m.recent = slices.Delete(m.recent, 0, keep)
}

func resultBytes(r *pipeline.Result) int {
	const vectorAndText = 1 << 10
	return len(r.Signal) * (vectorAndText + 8*len(r.Conversation.Speakers))
}

// forget drops what is known of the conversations that match.
func (m *runner) forget(match func(id int64) bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.DeleteFunc(m.digests, func(id int64, _ *digest) bool { return match(id) })
	maps.DeleteFunc(m.meanings, func(id int64, _ []search.Meaning) bool { return match(id) })
	m.recent = slices.DeleteFunc(m.recent, func(known recentResult) bool { return match(known.id) })
}

// relabelled is called when a conversation's labels change, which only a model with human feedback notices.
func (m *runner) relabelled(id int64) {
	if m.model.Settings().Feedback == pipeline.FeedbackHuman {
		m.project.erasing.Lock() // An analysis of the old labels may be under way.
		defer m.project.erasing.Unlock()
		m.forget(func(other int64) bool { return other == id })
	}
}

// catchUp returns the entries' digests. It analyses for a short time only, leaving nil for those that it did not
// reach, so that a large workspace fills in while its page is already in use.
func (m *runner) catchUp(ctx context.Context, entries []workspace.Entry) (map[int64]*digest, error) {
	digests, deadline := map[int64]*digest{}, time.Now().Add(m.project.config.CatchUp)
	for _, e := range entries {
		if m.digest(e.ID) == nil && time.Now().Before(deadline) {
			if _, err := m.result(ctx, e.ID); ctx.Err() != nil {
				return nil, ctx.Err()
			} else if err != nil && !errors.Is(err, errRecoded) {
				m.mu.Lock()
				m.digests[e.ID] = &digest{problem: err}
				m.mu.Unlock()
			}
		}
		digests[e.ID] = m.digest(e.ID)
	}
	return digests, nil
}

func (m *runner) digest(id int64) *digest {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.digests[id]
}
