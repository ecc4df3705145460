package bert

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/mechtrace/mechtrace/internal/nn/kernels"
	"github.com/mechtrace/mechtrace/internal/nn/weights"
)

// Packed is a model's forward pass over vector kernels, with no graph. It is safe for concurrent use,
// while its Model is open.
type Packed struct {
	config Config

	words      weights.Stored
	wordsRead  []atomic.Pointer[[]float32] // by id. A corpus uses little of the table
	positions  []float32
	tokenType  []float32
	firstNorm  packedNorm
	layers     []packedLayer
	workspaces sync.Pool
}

type packedLayer struct {
	queryKeyValue, attentionOut, up, down *kernels.Linear
	attentionNorm, outputNorm             packedNorm
	distances                             [][]float32 // nil but for MPNet
}

type packedNorm struct{ gain, shift []float32 }

type workspace struct{ x, queryKeyValue, mixed, wide *kernels.Tokens }

// Pack reads the weights. With int8, the linear layers multiply bytes.
func (m *Model) Pack(ctx context.Context, set *kernels.Set, int8 bool) (*Packed, error) {
	embeddings, err := readFinite(m.Groups[0]...)
	if err != nil {
		return nil, err
	}
	p, err := Pack(ctx, m.Config, set, int8, embeddings, func(layer int) ([][]float32, error) { return readFinite(m.Groups[1+layer]...) })
	if err != nil {
		return nil, err
	}
	p.words, p.wordsRead = m.Words, make([]atomic.Pointer[[]float32], m.Config.Vocabulary)
	return p, nil
}

// Pack packs weights from anywhere, with matrices as [out, in]. The embeddings are the first group.
// The result has no table of words, so only RunOn works.
func Pack(ctx context.Context, c Config, set *kernels.Set, int8 bool, embeddings [][]float32, read func(layer int) ([][]float32, error)) (*Packed, error) {
	p := &Packed{
		config: c, positions: embeddings[Positions], tokenType: embeddings[TokenType], firstNorm: packedNorm{embeddings[EmbeddingGain], embeddings[EmbeddingShift]},
		layers: make([]packedLayer, c.Layers),
	}
	p.workspaces.New = func() any {
		return &workspace{set.NewTokens(c.Hidden), set.NewTokens(3 * c.Hidden), set.NewTokens(c.Hidden), set.NewTokens(c.Intermediate)}
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range c.Layers {
		group.Go(func() error {
			w, err := read(i)
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			p.layers[i] = packedLayer{
				queryKeyValue: set.NewLinear(slices.Concat(w[Query], w[Key], w[Value]), slices.Concat(w[QueryBias], w[KeyBias], w[ValueBias]), int8),
				attentionOut:  set.NewLinear(w[AttentionOut], w[AttentionOutBias], int8),
				attentionNorm: packedNorm{w[AttentionGain], w[AttentionShift]},
				up:            set.NewLinear(w[Up], w[UpBias], int8),
				down:          set.NewLinear(w[Down], w[DownBias], int8),
				outputNorm:    packedNorm{w[OutputGain], w[OutputShift]},
			}
			if len(w) > Distances {
				p.layers[i].distances = biasByDistance(w[Distances], c.Heads)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return p, nil
}

func readFinite(stored ...weights.Stored) (all [][]float32, err error) {
	all = make([][]float32, len(stored))
	for i, s := range stored {
		if all[i], err = s.ReadFinite(); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// Run takes one batch of texts through the network, on one core. It calls use with each token of the
// last layer, in order. The vector is only lent.
func (p *Packed) Run(ctx context.Context, texts [][]int32, use func(text, position int, vector []float32)) error {
	lengths := make([]int, len(texts))
	for i, ids := range texts {
		lengths[i] = len(ids)
	}
	return p.RunOn(ctx, lengths, func(text, position int) ([]float32, error) { return p.word(texts[text][position]) }, use)
}

// wordSource lends the vector of a text's word.
type wordSource func(text, position int) ([]float32, error)

// RunOn is Run for texts of the given lengths, whose words' vectors the caller has.
func (p *Packed) RunOn(ctx context.Context, lengths []int, word wordSource, use func(text, position int, vector []float32)) error {
	c, total := p.config, 0
	w := p.workspaces.Get().(*workspace)
	defer p.workspaces.Put(w)
	for _, n := range lengths {
		total += n
	}
	w.x.Reset(total)
	if err := p.embed(w.x, lengths, word); err != nil {
		return err
	}
	norm := func(n packedNorm) { w.x.Norm(n.gain, n.shift, float32(c.Epsilon)) }
	norm(p.firstNorm)
	for _, layer := range p.layers {
		if err := ctx.Err(); err != nil {
			return err
		}
		layer.queryKeyValue.Apply(w.queryKeyValue, w.x)
		w.mixed.Attend(w.queryKeyValue, c.Heads, lengths, layer.distances)
		layer.attentionOut.Add(w.x, w.mixed)
		norm(layer.attentionNorm)
		layer.up.ApplyGELU(w.wide, w.x)
		layer.down.Add(w.x, w.wide)
		norm(layer.outputNorm)
	}
	vector, token := make([]float32, c.Hidden), 0
	for text, n := range lengths {
		for position := range n {
			w.x.Get(token, vector)
			use(text, position, vector)
			token++
		}
	}
	return nil
}

func (p *Packed) embed(x *kernels.Tokens, lengths []int, wordAt wordSource) error {
	hidden := p.config.Hidden
	sum, token := make([]float32, hidden), 0
	for text, n := range lengths {
		for position := range n {
			word, err := wordAt(text, position)
			if err != nil {
				return err
			}
			place := p.positions[position*hidden:][:hidden]
			for i := range sum {
				sum[i] = word[i] + p.tokenType[i] + place[i]
			}
			x.Put(token, sum)
			token++
		}
	}
	return nil
}

func (p *Packed) word(id int32) ([]float32, error) {
	if known := p.wordsRead[id].Load(); known != nil {
		return *known, nil
	}
	word := make([]float32, p.config.Hidden)
	if err := p.words.ReadFiniteAt(word, int(id)*len(word)); err != nil {
		return nil, err
	}
	p.wordsRead[id].Store(&word)
	return word, nil
}
