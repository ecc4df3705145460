// Package encoder turns texts into unit-length vectors, with hashed n-grams that need
// no download or with a pretrained transformer.
//
// Fit a [Reduction] on the training texts, keep it and the [Encoder.Fingerprint] with
// the model, and pass it to [Encoder.Encode] from then on.
package encoder

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/internal/words"
)

const (
	// Builtin names the encoder that needs no download.
	Builtin = "builtin"
	// Default names the pretrained encoder to use when the user has no preference.
	Default = "sentence-transformers/all-MiniLM-L6-v2"
	// Multilingual names a pretrained encoder for talk in other languages than English.
	Multilingual = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
)

// The stages that are passed to Options.Progress.
const (
	StageDownload = "download" // counts the bytes of one large file
	StageEmbed    = "embed"    // counts the distinct texts of one call
)

// Options configure Open. Builtin needs none of them.
type Options struct {
	// Device runs a pretrained encoder; nil means the fastest backend that works.
	Device *device.Device
	// Precision is the one to prefer if the Device's EncoderPrecision leaves that open: "f32" (or ""), "int8", or "auto" for
	// int8 if that is known to cost this encoder no accuracy. Where int8 cannot run, [Encoder.Precision] says that f32 does.
	Precision string
	// NoCache stops vectors being read from or written to disk.
	NoCache bool
	// CacheDir holds the vectors. The default is $MECHTRACE_CACHE/vectors, or else
	// mechtrace/vectors in the user's cache folder.
	CacheDir string
	// Remember is how many of the latest texts' vectors to hold in memory until Close. With
	// NoCache, it makes a server's repeated requests fast and leaves nothing on disk.
	Remember int
	// Warn and Progress may be nil.
	Warn     func(warning error)
	Progress func(stage string, done, total int)
}

// Stats say what became of the texts of one call.
type Stats struct {
	Cut      int // texts, repeats included, that were read only as far as Limit
	Limit    int // in tokens, or words for Builtin
	Cached   int // distinct texts that were found in the cache
	Embedded int // distinct texts that were computed
}

// Add adds the counts of another call to s.
func (s *Stats) Add(other Stats) {
	*s = Stats{s.Cut + other.Cut, max(s.Limit, other.Limit), s.Cached + other.Cached, s.Embedded + other.Embedded}
}

// A Word is text[Start:End], a word or a symbol, with its signed contribution to a score.
type Word struct {
	Start, End int
	Weight     float64
}

// An Encoder is safe for concurrent use.
type Encoder struct {
	name   string
	method method
}

// method is what differs between builtin and the pretrained encoders. Its arguments have been checked.
type method interface {
	fingerprint() string
	precision() string
	width() int
	// gives reports whether a reduction may start from vectors of that width.
	gives(width int) bool
	kind() string
	englishOnly() bool
	fit(ctx context.Context, texts distinctTexts, dim int) (*Reduction, error)
	// encode fills the row of each text's first occurrence.
	encode(ctx context.Context, p projector, texts distinctTexts, dst []float32) (Stats, error)
	// saliency fills in the words' weights.
	saliency(ctx context.Context, p projector, text string, direction []float64, words []Word) error
	close() error
}

// Open returns the encoder with the given name: Builtin, a folder, or a
// repository on the Hugging Face hub, which is downloaded if it is not cached.
func Open(ctx context.Context, name string, options Options) (*Encoder, error) {
	if err := (device.Options{EncoderPrecision: options.Precision}).Validate(); err != nil {
		return nil, err
	}
	if name == Builtin {
		if demandsInt8(options.Device) && options.Warn != nil {
			options.Warn(setting.Errorf("%v int8 does nothing for the builtin encoder", setting.EncoderPrecision))
		}
		return &Encoder{name, builtin{}}, nil
	}
	p, err := openPretrained(ctx, name, options)
	if err != nil {
		return nil, err
	}
	return &Encoder{name, p}, nil
}

// Name returns the name that was passed to Open.
func (e *Encoder) Name() string { return e.name }

// Fingerprint identifies the weights, tokenizer, pooling and length limit, wherever their
// files are and whichever device runs them, in whichever precision. A Reduction is only good for one fingerprint.
func (e *Encoder) Fingerprint() string { return e.method.fingerprint() }

// Precision is that in which it embeds: "f32" or "int8". Keep it with a model, and pass it to Open from then on.
func (e *Encoder) Precision() string { return e.method.precision() }

// Width returns the length of a vector before any reduction, which is the model's truncate_dim if it sets one.
func (e *Encoder) Width() int { return e.method.width() }

// EnglishOnly reports whether the encoder's vocabulary is that of English alone, so that it misreads other languages.
func (e *Encoder) EnglishOnly() bool { return e.method.englishOnly() }

// Close frees the encoder's memory and files. It leaves the device open.
func (e *Encoder) Close() error { return e.method.close() }

// Embed returns a pretrained encoder's unit-length vectors, len(texts) x Width, before any reduction and with no prefix.
func (e *Encoder) Embed(ctx context.Context, texts []string) ([]float32, Stats, error) {
	if e.name == Builtin {
		return nil, Stats{}, setting.Errorf("the builtin encoder has no vectors until it is fitted to a model's data; name a pretrained one, such as %v %s",
			setting.Encoder, Default)
	}
	return e.encode(ctx, &Reduction{Kind: kindTruncate, Width: e.Width(), Dim: e.Width()}, texts)
}

// FitReduction learns to reduce vectors to dim numbers: by keeping the first dim if the
// encoder was trained for that, and otherwise by the principal components of the texts.
// Dimensions in which the texts do not vary are always zero. The vectors that it
// computes are held for the calls to Encode that follow, even with NoCache.
func (e *Encoder) FitReduction(ctx context.Context, texts []string, dim int) (*Reduction, error) {
	if dim < 1 || dim > e.Width() {
		return nil, fmt.Errorf("encoder %s cannot give %d dimensions; choose from 1 to %d", e.name, dim, e.Width())
	}
	if len(texts) == 0 {
		return nil, errors.New("there is no text to fit the encoder's reduction to")
	}
	return e.method.fit(ctx, distinct(texts), dim)
}

// Encode returns reduced vectors of unit length, len(texts) x r.Dim.
func (e *Encoder) Encode(ctx context.Context, r *Reduction, texts []string) ([]float32, Stats, error) {
	if err := e.check(r); err != nil {
		return nil, Stats{}, err
	}
	return e.encode(ctx, r, texts)
}

func (e *Encoder) encode(ctx context.Context, r *Reduction, texts []string) ([]float32, Stats, error) {
	d := distinct(texts)
	vectors := make([]float32, len(texts)*r.Dim)
	stats, err := e.method.encode(ctx, r.projector(), d, vectors)
	if err != nil {
		return nil, Stats{}, err
	}
	d.fillRepeats(vectors, r.Dim)
	return vectors, stats, nil
}

// Saliency returns, in order, each word's contribution to the score direction . Encode(text).
// For a pretrained encoder that is gradient times input, summed over the word's tokens; for
// Builtin, how far the score falls without the word. Words past the length limit weigh 0.
func (e *Encoder) Saliency(ctx context.Context, r *Reduction, text string, direction []float64) ([]Word, error) {
	if err := e.check(r); err != nil {
		return nil, err
	}
	if len(direction) != r.Dim {
		return nil, fmt.Errorf("the direction has %d dimensions, but the reduction gives %d", len(direction), r.Dim)
	}
	for _, v := range direction {
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return nil, fmt.Errorf("the direction holds %g", v)
		}
	}
	spans, _ := words.Append(nil, text, -1)
	out := make([]Word, len(spans))
	for i, s := range spans {
		out[i] = Word{Start: s.Start, End: s.End}
	}
	if err := e.method.saliency(ctx, r.projector(), text, direction, out); err != nil {
		return nil, err
	}
	return out, nil
}

func (e *Encoder) check(r *Reduction) error {
	if err := r.Validate(); err != nil {
		return err
	}
	if r.Kind != e.method.kind() || !e.method.gives(r.Width) {
		return fmt.Errorf("the reduction (%s, from %d dimensions) was not made for encoder %s", r.Kind, r.Width, e.name)
	}
	return nil
}
