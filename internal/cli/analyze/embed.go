package analyze

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/files/atomicfile"
	"github.com/mechtrace/mechtrace/internal/files/npy"
	"github.com/mechtrace/mechtrace/pipeline"
)

// embedBatch bounds the vectors in memory.
const embedBatch = 1 << 15

func (c *command) writeVectors(ctx context.Context, data pipeline.Data, model *pipeline.Model) error {
	name := c.options.Encoder
	if model != nil {
		name = cmp.Or(name, model.Settings().Encoder)
	}
	if name = cmp.Or(name, encoder.Default); name == encoder.Builtin {
		return cli.Usagef("--embed needs a pretrained --encoder: builtin's vectors depend on the training data")
	}
	if err := atomicfile.CheckWritable(c.embed); err != nil {
		return err
	}
	data.Read.Codebook = nil
	conversations, err := data.Load(ctx)
	if err != nil {
		return err
	}
	var texts []string
	for _, conversation := range conversations {
		for _, turn := range conversation.Turns {
			texts = append(texts, turn.Text)
		}
	}
	d, err := c.device.Open(c.console)
	if err != nil {
		return err
	}
	e, err := encoder.Open(ctx, name, encoder.Options{Device: d, NoCache: c.options.NoCache, Warn: c.console.WarnOf, Progress: c.console.Progress})
	if err != nil {
		return err
	}
	defer e.Close()
	var stats encoder.Stats
	if err := atomicfile.Write(c.embed, func(w io.Writer) error { return embedAll(ctx, w, e, texts, &stats) }); err != nil {
		return err
	}
	c.console.EndProgress()
	if stats.Cut > 0 {
		c.console.Warn(fmt.Sprintf("turns cut at the encoder's limit of %d tokens: %d", stats.Limit, stats.Cut))
	}
	c.console.Info("wrote %d vectors of %d numbers to %s (%d distinct texts embedded, %d from the cache)",
		len(texts), e.Width(), c.embed, stats.Embedded, stats.Cached)
	return nil
}

func embedAll(ctx context.Context, w io.Writer, e *encoder.Encoder, texts []string, total *encoder.Stats) error {
	matrix, err := npy.NewWriter(w, len(texts), e.Width())
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(texts, embedBatch) {
		vectors, stats, err := e.Embed(ctx, batch)
		if err != nil {
			return err
		}
		total.Add(stats)
		if err := matrix.Write(vectors); err != nil {
			return err
		}
	}
	return matrix.Close()
}
