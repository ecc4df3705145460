package encoder

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/encoder/internal/pca"
	"github.com/mechtrace/mechtrace/encoder/internal/veccache"
	"github.com/mechtrace/mechtrace/internal/nn/hub"
	"github.com/mechtrace/mechtrace/internal/nn/kernels"
	"github.com/mechtrace/mechtrace/internal/nn/sentence"
	"github.com/mechtrace/mechtrace/internal/nn/transformer"
	"github.com/mechtrace/mechtrace/internal/setting"
)

// largeFile is the size in bytes from which a download shows its progress.
const largeFile = 2 << 20

var errClosed = errors.New("the encoder has been closed")

type pretrained struct {
	model   *sentence.Model
	id      string
	options Options
	advice  slowAdvice
	kernels *kernels.Set // nil if the device's graphs embed
	int8    bool

	open  sync.RWMutex // held for reading by every call, so that close waits for them
	store *store       // nil once closed

	loading sync.Mutex
	runner  *transformer.Runner // nil until it is needed, as is packed
	packed  *sentence.Packed
}

func openPretrained(ctx context.Context, name string, options Options) (*pretrained, error) {
	if options.Warn == nil {
		options.Warn = func(error) {}
	}
	if options.Progress == nil {
		options.Progress = func(string, int, int) {}
	}
	var err error
	if options.Device, err = device.OrFastest(options.Device); err != nil {
		return nil, err
	}
	repo, err := hub.Open(name, hub.Options{Warn: setting.Texts(options.Warn), Progress: func(_ string, done, total int64) {
		if total >= largeFile {
			options.Progress(StageDownload, int(done), int(total))
		}
	}})
	if err != nil {
		return nil, fmt.Errorf("encoder: %w", err)
	}
	model, err := sentence.Open(ctx, repo, setting.Texts(options.Warn))
	if errors.Is(err, hub.ErrOffline) {
		err = setting.Errorf("%w; run once with a connection, give %v a folder that holds the model, or train with %v builtin, which needs no download",
			err, setting.Encoder, setting.Encoder)
	}
	if err != nil {
		return nil, fmt.Errorf("encoder: %w", err)
	}
	p := &pretrained{model: model, id: model.Fingerprint(), options: options}
	if p.kernels, err = kernelsFor(options.Device, model); err != nil {
		model.Close()
		return nil, fmt.Errorf("encoder %s: %w", name, err)
	}
	shelf := p.id
	if p.int8 = p.takesInt8(); p.int8 {
		p.kernels, shelf = kernels.BestInt8(), shelf+"-int8-2" // an earlier release rounded otherwise
	} else if options.Precision == device.Int8 && options.Device.EncoderPrecision() == device.Auto {
		options.Warn(errors.New("embedding in f32: the model learned in int8, which this backend or processor lacks, so its results may differ a little"))
	}
	p.store = newStore(options, shelf, model.Network.Width)
	return p, nil
}

func (p *pretrained) fingerprint() string { return p.id }
func (p *pretrained) width() int          { return p.model.Kept }

// gives is also true of the whole vector, from which a stored model's reduction may start whatever truncate_dim says.
func (p *pretrained) gives(width int) bool {
	return width == p.width() || width == p.model.Network.Width
}

func (p *pretrained) englishOnly() bool { return p.model.EnglishOnly() }

func (p *pretrained) kind() string {
	if p.model.Matryoshka {
		return kindTruncate
	}
	return kindPCA
}

func (p *pretrained) close() error {
	p.open.Lock()
	defer p.open.Unlock()
	if p.store == nil {
		return nil
	}
	if p.runner != nil {
		p.runner.Close()
	}
	p.store, p.runner, p.packed = nil, nil, nil
	return p.model.Close()
}

func (p *pretrained) fit(ctx context.Context, texts distinctTexts, dim int) (*Reduction, error) {
	width := p.width()
	r := &Reduction{Kind: p.kind(), Width: width, Dim: dim, Prefix: p.model.Prefix}
	if r.Kind == kindTruncate {
		return r, nil
	}
	rows := make([]float32, len(texts.texts)*width)
	fitted := make(map[veccache.Key]found, len(texts.texts))
	err := p.whileOpen(func() error {
		defer p.store.setFitted(fitted)
		return p.each(ctx, prefixed(r.Prefix, texts.texts), func(i int, f found) {
			row := append(rows[i*width:i*width], truncated(f.Vector, width)...)
			if len(f.Vector) == width {
				f.Vector = row
			} else {
				f.Vector = slices.Clone(f.Vector)
			}
			fitted[f.Key] = f
		})
	})
	if err != nil {
		return nil, err
	}
	basis, err := pca.Dense(ctx, rows, texts.repeats, width, dim)
	if err != nil {
		return nil, err
	}
	r.Mean, r.Components = basis.Mean, basis.Components
	return r, nil
}

func (p *pretrained) encode(ctx context.Context, project projector, texts distinctTexts, dst []float32) (Stats, error) {
	stats := Stats{Limit: p.model.Limit}
	err := p.whileOpen(func() error {
		return p.each(ctx, prefixed(project.Prefix, texts.texts), func(i int, f found) {
			project.dense(texts.row(dst, i, project.Dim), truncated(f.Vector, project.Width))
			if f.fresh {
				stats.Embedded++
			} else {
				stats.Cached++
			}
			if f.Cut {
				stats.Cut += int(texts.repeats[i])
			}
		})
	})
	return stats, err
}

// prefixed makes the prefix a part of each text, and so of its key in the cache.
func prefixed(prefix string, texts []string) []string {
	if prefix == "" {
		return texts
	}
	whole := make([]string, len(texts))
	for i, text := range texts {
		whole[i] = prefix + text
	}
	return whole
}

// each calls use with every text's vector, in any order, one call at a time.
func (p *pretrained) each(ctx context.Context, texts []string, use func(int, found)) error {
	keys := make([]veccache.Key, len(texts))
	for i, text := range texts {
		keys[i] = veccache.KeyOf(text)
	}
	missing := p.store.get(keys, use)
	if len(missing) == 0 {
		return ctx.Err()
	}
	p.options.Progress(StageEmbed, 0, len(missing))
	runner, err := p.loadEmbedder(ctx)
	if err != nil {
		return err
	}
	ids, cut := make([][]int32, len(missing)), make([]bool, len(missing))
	inParallel(len(missing), func(first, last int) {
		for n := first; n < last && ctx.Err() == nil; n++ {
			var tokens []transformer.Token
			tokens, cut[n] = p.model.Tokenize(texts[missing[n]])
			ids[n] = idsOf(tokens)
		}
	})
	if err := ctx.Err(); err != nil {
		return err
	}
	done, watch := 0, p.advice.watch(p.options, p.kernels == nil, ids)
	return runner.Embed(ctx, ids, func(batch []int, vectors [][]float32) {
		entries := make([]veccache.Entry, len(batch))
		for k, n := range batch {
			entries[k] = veccache.Entry{Key: keys[missing[n]], Vector: vectors[k], Cut: cut[n]}
			use(missing[n], found{entries[k], true})
		}
		p.store.put(entries)
		done += len(batch)
		p.options.Progress(StageEmbed, done, len(missing))
		watch(batch)
	})
}

func (p *pretrained) saliency(ctx context.Context, project projector, text string, direction []float64, words []Word) error {
	tokens, _ := p.model.Tokenize(project.Prefix + text)
	for i := range tokens {
		tokens[i].Start, tokens[i].End = tokens[i].Start-len(project.Prefix), tokens[i].End-len(project.Prefix)
	}
	return p.whileOpen(func() error {
		runner, err := p.loadRunner(ctx)
		if err != nil {
			return err
		}
		shares, err := runner.Attribute(ctx, idsOf(tokens), func(vector []float32) []float32 {
			return beforeTruncation(project.gradient(truncated(vector, project.Width), direction), vector)
		})
		if err == nil {
			spread(tokens, shares, words)
		}
		return err
	})
}

// spread gives each token's share to the words that it overlaps, in proportion to the overlap.
func spread(tokens []transformer.Token, shares []float64, words []Word) {
	for i, t := range tokens {
		for len(words) > 0 && words[0].End <= t.Start {
			words = words[1:]
		}
		overlap := func(w Word) float64 { return float64(min(w.End, t.End) - max(w.Start, t.Start)) }
		n, total := 0, 0.0
		for ; n < len(words) && overlap(words[n]) > 0; n++ {
			total += overlap(words[n])
		}
		for k := range n {
			words[k].Weight += shares[i] * overlap(words[k]) / total
		}
	}
}

func idsOf(tokens []transformer.Token) []int32 {
	ids := make([]int32, len(tokens))
	for i, t := range tokens {
		ids[i] = t.ID
	}
	return ids
}

func (p *pretrained) whileOpen(f func() error) error {
	p.open.RLock()
	defer p.open.RUnlock()
	if p.store == nil {
		return errClosed
	}
	return f()
}
