package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/internal/words"
	"github.com/mechtrace/mechtrace/transcript"
)

// dimensions is the length of an encoder's vectors once they are reduced, as published.
const dimensions, maxDimensions = 128, 1024

// embedder gives turns their vectors: from an encoder, or, if that is nil, those that came with them.
type embedder struct {
	encoder   *encoder.Encoder
	reduction *encoder.Reduction
	dim       int
	// fromExample says that all the encoder knows is what the English example showed it.
	fromExample bool
}

// embedTally is what a run tells the user about its vectors. Its fields are exported to travel between ranks.
type embedTally struct {
	Stats      encoder.Stats
	OddLengths int
	// NotEnglish counts the conversations in a language that the encoder does not know, and FirstNotEnglish names one.
	NotEnglish      int
	FirstNotEnglish string
}

func (t *embedTally) add(other embedTally) {
	t.Stats.Add(other.Stats)
	t.OddLengths, t.NotEnglish = t.OddLengths+other.OddLengths, t.NotEnglish+other.NotEnglish
	t.FirstNotEnglish = cmp.Or(t.FirstNotEnglish, other.FirstNotEnglish)
}

func (t embedTally) warn(r Runtime) {
	if t.Stats.Cut > 0 {
		r.warn("turns cut at the encoder's limit of %d tokens: %d", t.Stats.Limit, t.Stats.Cut)
	}
	if t.NotEnglish > 0 {
		r.warn("conversations that seem not to be in English: %d, such as %s. This model reads only English, and will miss reasoning in them; "+
			"label some, and train with %v %s", t.NotEnglish, t.FirstNotEnglish, setting.Encoder, encoder.Multilingual)
	}
	if t.OddLengths > 0 {
		r.warn("%d of the given vectors are far from unit length, which the model expects; they are used as they are", t.OddLengths)
	}
}

// batchProgress turns the encoder's count within each batch into one count of turns for the whole run.
type batchProgress struct {
	sync.Mutex
	before, batch, total int
}

func (p *batchProgress) set(before, batch, total int) {
	p.Lock()
	defer p.Unlock()
	p.before, p.batch, p.total = before, batch, total
}

func (p *batchProgress) scale(done, total int) (int, int) {
	p.Lock()
	defer p.Unlock()
	if p.batch == 0 {
		return done, total
	}
	return p.before + p.batch*done/max(total, 1), p.total
}

// openEncoder opens an encoder whose progress counts turns through batches, or texts if batches is nil.
func openEncoder(ctx context.Context, d *device.Device, name, precision string, r Runtime, batches *batchProgress) (*encoder.Encoder, error) {
	return encoder.Open(ctx, name, encoder.Options{
		Device: d, Precision: precision, NoCache: r.NoCache, CacheDir: r.CacheDir, Remember: r.Remember, Warn: r.Warn,
		Progress: func(stage string, done, total int) {
			if stage == encoder.StageDownload {
				r.progress("downloading the encoder", done, total)
				return
			}
			if batches != nil {
				done, total = batches.scale(done, total)
			}
			r.progress("embedding", done, total)
		},
	})
}

func (e embedder) englishOnly() bool {
	return e.encoder != nil && (e.fromExample || e.encoder.EnglishOnly())
}

// EnglishOnly reports whether the model is known to misread talk in other languages than English.
func (a *Analyzer) EnglishOnly() bool { return a.embedder.englishOnly() }

// embed returns the vectors of the conversations' turns, one after another.
func (e embedder) embed(ctx context.Context, conversations []transcript.Conversation, tally *embedTally) ([]float32, error) {
	var texts []string
	turns, englishOnly := 0, e.englishOnly()
	for _, c := range conversations {
		if err := e.check(c); err != nil {
			return nil, err
		}
		if turns += len(c.Turns); e.encoder != nil {
			texts = append(texts, textsOf(c)...)
			if englishOnly && words.NotEnglish(texts[turns-len(c.Turns):]) {
				tally.add(embedTally{NotEnglish: 1, FirstNotEnglish: strconv.Quote(c.Name)})
			}
		}
	}
	if e.encoder != nil {
		vectors, stats, err := e.encoder.Encode(ctx, e.reduction, texts)
		tally.Stats.Add(stats)
		return vectors, err
	}
	vectors := make([]float32, 0, turns*e.dim)
	for _, c := range conversations {
		for _, vector := range c.Vectors {
			vectors = append(vectors, vector...)
		}
	}
	tally.countOddLengths(vectors, e.dim)
	return vectors, nil
}

// sentences returns the vector of each text that is not empty. Without an encoder there are none.
func (e embedder) sentences(ctx context.Context, texts []string) (map[string][]float32, error) {
	texts = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(texts))), func(text string) bool { return text == "" })
	if e.encoder == nil || len(texts) == 0 {
		return nil, nil
	}
	vectors, _, err := e.encoder.Encode(ctx, e.reduction, texts)
	if err != nil {
		return nil, err
	}
	byText := make(map[string][]float32, len(texts))
	for i, text := range texts {
		byText[text] = vectors[i*e.dim:][:e.dim]
	}
	return byText, nil
}

func (t *embedTally) countOddLengths(vectors []float32, dim int) {
	for ; len(vectors) > 0; vectors = vectors[dim:] {
		if math.Abs(lengthOf(vectors[:dim])-1) > 0.25 {
			t.OddLengths++
		}
	}
}

func (e embedder) check(c transcript.Conversation) error {
	switch {
	case e.encoder != nil && c.Vectors != nil:
		return fmt.Errorf("%s comes with vectors, but the model makes its own from the text, with %s; give it the text alone, or train a model on these vectors",
			describe(c), e.encoder.Name())
	case e.encoder == nil && c.Vectors == nil:
		return setting.Errorf("%s has no vectors, and the model is one for given vectors; add %v, made as they were for training",
			describe(c), setting.Embeddings)
	}
	for t, vector := range c.Vectors {
		if len(vector) != e.dim {
			return fmt.Errorf("%s, turn %d: its vector has %d numbers, and the model's have %d; make all vectors with the same encoder", describe(c), t+1, len(vector), e.dim)
		}
		if length := lengthOf(vector); math.IsNaN(length) || math.IsInf(length, 0) {
			return fmt.Errorf("%s, turn %d: its vector holds NaN or an infinity; make it again", describe(c), t+1)
		}
	}
	return nil
}
