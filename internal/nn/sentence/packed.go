package sentence

import (
	"cmp"
	"context"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/mechtrace/mechtrace/internal/nn/bert"
	"github.com/mechtrace/mechtrace/internal/nn/kernels"
	"github.com/mechtrace/mechtrace/internal/nn/transformer"
)

// batchTokens keeps a batch in a core's second cache, and still spreads the cost of fetching the weights.
const batchTokens = 256

// Packed runs a model on vector kernels, with a batch for each core. It is safe for concurrent use.
type Packed struct {
	network *bert.Packed
	head    plainHead
	panel   int // tokens
}

// Packable reports whether the model is of a kind that the kernels run.
func (m *Model) Packable() bool { return m.BERT != nil }

// suitedToInt8 has the SHA-256 of weights that keep their accuracy in int8, or whose vectors move less than theirs: see docs/figures.md.
var suitedToInt8 = map[string]bool{
	"53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db": true, // all-MiniLM-L6-v2
	"eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b": true, // paraphrase-multilingual-MiniLM-L12-v2
	"78c0197b6159d92658e319bc1d72e4c73a9a03dd03815e70e555c5ef05615658": true, // all-mpnet-base-v2
}

// SuitsInt8 reports whether int8 is known to do the model no harm.
func (m *Model) SuitsInt8() bool { return m.Packable() && suitedToInt8[m.BERT.SHA256] }

// Pack reads the weights of a model that is Packable.
func (m *Model) Pack(ctx context.Context, set *kernels.Set, int8 bool) (*Packed, error) {
	head, err := m.plainHead.load()
	if err != nil {
		return nil, err
	}
	network, err := m.BERT.Pack(ctx, set, int8)
	if err != nil {
		return nil, err
	}
	return &Packed{network, head, set.Width()}, nil
}

// Embed is [transformer.Runner.Embed].
func (p *Packed) Embed(ctx context.Context, texts [][]int32, use func(batch []int, vectors [][]float32)) error {
	lengths, total, cores := make([]int, len(texts)), 0, runtime.GOMAXPROCS(0)
	for i, ids := range texts {
		lengths[i], total = len(ids), total+len(ids)
	}
	var mu sync.Mutex
	group, failed := errgroup.WithContext(ctx)
	group.SetLimit(cores)
	for _, batch := range transformer.Batches(lengths, min(batchTokens, total/cores+1), p.panel) {
		if failed.Err() != nil {
			break
		}
		group.Go(func() error {
			vectors, err := p.embed(failed, texts, batch)
			if err == nil {
				mu.Lock()
				defer mu.Unlock()
				use(batch, vectors)
			}
			return err
		})
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

func (p *Packed) embed(ctx context.Context, texts [][]int32, batch []int) ([][]float32, error) {
	ids, vectors := make([][]int32, len(batch)), make([][]float32, len(batch))
	for i, text := range batch {
		ids[i] = texts[text]
	}
	err := p.network.Run(ctx, ids, func(i, position int, token []float32) {
		if vectors[i] = p.head.pool(vectors[i], token); position == len(ids[i])-1 {
			vectors[i] = p.head.finish(vectors[i], len(ids[i]))
		}
	})
	for _, v := range vectors {
		err = cmp.Or(err, transformer.CheckFinite(v))
	}
	return vectors, err
}
