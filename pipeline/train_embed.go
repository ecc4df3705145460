package pipeline

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/internal/cluster"
	"github.com/mechtrace/mechtrace/internal/files/bundle"
	"github.com/mechtrace/mechtrace/internal/judge/parallel"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/pipeline/internal/vectorfile"
	"github.com/mechtrace/mechtrace/transcript"
)

const (
	// embedTurns is the size of a batch: enough for the encoder to find repeats and fill its shapes.
	embedTurns = 1 << 15
	// embedSaveInterval bounds the work that a kill can lose, since embedding may outlast a cluster's time limit.
	embedSaveInterval = time.Minute
)

// embed gives every turn of this rank's share its vector, and returns the structure of the model to fit.
func (t *trainer) embed(ctx context.Context, survey *survey) (s engine.Structure, err error) {
	s = t.structure()
	if s.Dim, s.Silence = survey.Dim, survey.Silence; t.given != nil {
		s.Dim, s.Silence = t.given.Cols(), t.given.silence
	}
	if s.Dim > 0 && t.Encoder != "" && t.Encoder != encoder.Default {
		t.shared().warn("the data brings its own vectors, so encoder %s is not used", t.Encoder)
	}
	if s.Dim > 0 && t.Dimensions != 0 && t.Dimensions != s.Dim {
		return s, setting.Errorf("%v is %d, but the data brings vectors of %d, which are used as they are",
			setting.Dimensions, t.Dimensions, s.Dim)
	}
	e, batches := embedder{dim: s.Dim}, &batchProgress{}
	if t.model.Chosen.Encoder = ""; s.Dim == 0 {
		if e.encoder, err = t.openEncoder(ctx, batches); err != nil {
			return s, err
		}
		defer e.encoder.Close()
		if err := t.openForTuning(ctx); err != nil {
			return s, err
		}
		if t.Dimensions > e.encoder.Width() {
			return s, setting.Errorf("%v is %d, but the vectors of %s have only %d", setting.Dimensions, t.Dimensions, t.Encoder, e.encoder.Width())
		}
		s.Dim = cmp.Or(t.Dimensions, min(dimensions, e.encoder.Width()))
		e.dim = s.Dim
		t.model.Chosen.Encoder, t.model.Fingerprint = findableAnywhere(t.Encoder), e.encoder.Fingerprint()
		t.model.InInt8 = e.encoder.Precision() == device.Int8
	}
	if t.corpus, err = newCorpus(t.share(), s, t.Memory, t.leastMemory(s.Dim), spaceFactor(t.device)); err != nil {
		return s, err
	}
	if err := t.claimCheckpoint(); err != nil {
		return s, err
	}
	var tally embedTally
	if e.encoder != nil {
		if err := t.reduce(ctx, &e, survey.Sample); err != nil {
			return s, err
		}
		if err := t.embedSentences(ctx, e); err != nil {
			return s, err
		}
		if s.KeepRows {
			if s.Silence, err = t.embedSilence(ctx, e); err != nil {
				return s, err
			}
		}
	}
	if err := t.embedShare(ctx, e, batches, &tally); err != nil {
		return s, err
	}
	tally, err = cluster.Combine(t.peers, tally, func(parts []embedTally) (sum embedTally, _ error) {
		for _, part := range parts {
			sum.add(part)
		}
		return sum, nil
	})
	tally.warn(t.shared())
	t.report.Embedded = tally.Stats.Embedded
	return s, err
}

// openEncoder takes int8 only if every rank can.
func (t *trainer) openEncoder(ctx context.Context, batches *batchProgress) (*encoder.Encoder, error) {
	e, err := openEncoder(ctx, t.device, t.Encoder, t.encoderPrecision(), t.Runtime, batches)
	if err != nil {
		return nil, err
	}
	all, _, err := parallel.Gather(parallel.Site{Peers: t.peers}, []string{e.Precision()})
	if err == nil && (e.Precision() == device.F32 || !slices.Contains(all, device.F32)) {
		return e, nil
	}
	if err := errors.Join(err, e.Close()); err != nil {
		return nil, err
	}
	return openEncoder(ctx, t.device, t.Encoder, device.F32, t.Runtime, batches)
}

// doWithoutVectors stands in for embed.
func (t *trainer) doWithoutVectors() (s engine.Structure, err error) {
	if t.Checkpoint != "" {
		return s, setting.Errorf("%v cannot tell whether Data.Feedback has changed; leave it out", setting.Checkpoint)
	}
	s, t.model.Chosen.Encoder = t.structure(), ""
	t.corpus, err = newCorpus(t.share(), s, t.Memory, t.leastMemory(s.Dim), spaceFactor(t.device))
	return s, err
}

// findableAnywhere makes a folder's name absolute, so that the model works from any other folder.
func findableAnywhere(name string) string {
	if info, err := os.Stat(name); err == nil && info.IsDir() && name != encoder.Builtin {
		if path, err := filepath.Abs(name); err == nil {
			return path
		}
	}
	return name
}

// reduce has rank 0 fit the one reduction that serves all ranks. A model that revises a starter takes the starter's.
func (t *trainer) reduce(ctx context.Context, e *embedder, sample []sampledTurn) error {
	texts := make([]string, len(sample))
	for i, turn := range sample {
		texts[i] = turn.Text
	}
	starter, err := t.starterToRevise(e.dim, texts)
	if err != nil {
		return err
	}
	e.reduction, err = cluster.Combine(t.peers, 0, func([]int) (reduction *encoder.Reduction, err error) {
		var saved modelContent
		if found, err := t.loadPart("reduction", &saved); found || err != nil {
			return saved.Reduction, err
		}
		if starter != nil {
			reduction = starter.Reduction
		} else if reduction, err = e.encoder.FitReduction(ctx, texts, e.dim); err != nil {
			return nil, err
		}
		return reduction, t.savePart("reduction", modelContent{Reduction: reduction})
	})
	// A checkpoint of an earlier release has a reduction of its own.
	if t.model.Reduction = e.reduction; err == nil && starter != nil && slices.Equal(e.reduction.Components, starter.Reduction.Components) {
		t.start, t.model.FromStarter = starter.Evidence, true
	}
	return err
}

// embedSentences gives the phenomena and the codebook's examples their vectors.
func (t *trainer) embedSentences(ctx context.Context, e embedder) (err error) {
	texts := examplesIn(t.codebook)
	for _, o := range t.outlines {
		texts = append(texts, o.Phenomenon)
	}
	t.sentences, err = e.sentences(ctx, texts)
	return err
}

func (t *trainer) embedSilence(ctx context.Context, e embedder) ([]float32, error) {
	return cluster.Combine(t.peers, 0, func([]int) ([]float32, error) {
		vector, _, err := e.encoder.Encode(ctx, e.reduction, []string{"silence"})
		return vector, err
	})
}

// openVectors gives the corpus its file, if it needs one, with what the checkpoint already holds.
func (t *trainer) openVectors() (err error) {
	if t.saved == nil {
		if t.corpus.Shards() > 1 {
			t.corpus.disk, err = vectorfile.Temporary()
		}
		return err
	}
	var mark vectorfile.Mark
	if _, _, err := t.saved.Load("vectors", &mark); err != nil {
		return err
	}
	disk, err := vectorfile.Open(t.saved.Path("vectors.f32"), mark)
	if err != nil {
		return err
	}
	turns := min(int(mark.Values)/t.corpus.dim, t.corpus.turns())
	if turns > 0 {
		t.report.ResumedAfter = "embedding"
	}
	return t.corpus.restore(disk, turns)
}

// saveVectors completes the corpus's file so far, and records it in the checkpoint if there is one.
func (t *trainer) saveVectors() error {
	if t.corpus.disk == nil {
		return nil
	}
	if t.saved == nil {
		return t.corpus.disk.Flush()
	}
	mark, err := t.corpus.disk.Sync()
	if err != nil {
		return err
	}
	return t.saved.Save("vectors", mark, bundle.Arrays{})
}

func (t *trainer) embedShare(ctx context.Context, e embedder, batches *batchProgress, tally *embedTally) error {
	if err := t.openVectors(); err != nil {
		return err
	}
	c, share, lastSave := t.corpus, t.share(), time.Now()
	var batch []transcript.Conversation
	var buffer []float32
	err := t.reader.eachOutlined(ctx, share, func(i int, conversation transcript.Conversation) (err error) {
		c.conversations[i] = forEngine(conversation, t.codebook)
		waiting := c.firstTurn[i+1] - c.filled
		if waiting <= 0 {
			return nil
		}
		var vectors []float32
		if t.given != nil {
			if len(buffer) < waiting*c.dim {
				buffer = make([]float32, waiting*c.dim)
			}
			vectors = buffer[:waiting*c.dim]
			err = t.given.read(vectors, conversation, share[i].FirstRow)
			tally.countOddLengths(vectors, c.dim)
		} else if batch = append(batch, conversation); waiting >= embedTurns || i == len(share)-1 {
			batches.set(c.filled, waiting, c.turns())
			vectors, err = e.embed(ctx, batch, tally)
			batch = nil
		}
		if err != nil || vectors == nil {
			return err
		}
		if err := c.fill(vectors); err != nil {
			return err
		}
		t.progress("embedding", c.filled, c.turns())
		if time.Since(lastSave) < embedSaveInterval {
			return nil
		}
		lastSave = time.Now()
		return t.saveVectors()
	})
	if err == nil || ctx.Err() != nil {
		return cmp.Or(t.saveVectors(), err) // callers take a stop to mean that the work was saved
	}
	return err
}
