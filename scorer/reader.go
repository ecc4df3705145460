package scorer

import (
	"context"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/internal/judge"
	"github.com/mechtrace/mechtrace/internal/judge/parallel"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/internal/words"
)

const (
	// remembered is how many clauses' vectors are held in memory, so that the folds share them. None goes to disk.
	remembered = 1 << 16
	mostRead   = 2000 // words and marks of an answer
)

// A reader gives the clauses of answers their vectors. With the builtin encoder they have none, and only wording counts.
type reader struct {
	*encoder.Encoder
	borrowed bool
}

// OpenEncoder opens an encoder as Fit would, for Options.Opened. It writes no vector to disk.
func OpenEncoder(ctx context.Context, name string, o Options) (*encoder.Encoder, error) {
	return openEncoder(ctx, name, device.Auto, o)
}

func openEncoder(ctx context.Context, name, precision string, o Options) (*encoder.Encoder, error) {
	return encoder.Open(ctx, name, encoder.Options{Device: o.Device, Precision: precision, NoCache: true, Remember: remembered, Warn: o.Warn,
		Progress: func(stage string, done, total int) {
			if stage == encoder.StageDownload {
				o.progress("downloading the encoder (MB)", done>>20, total>>20)
			}
		}})
}

func openReader(ctx context.Context, precision string, o Options) (*reader, error) {
	if o.Opened != nil {
		return &reader{o.Opened, true}, nil
	}
	e, err := openEncoder(ctx, o.Encoder, precision, o)
	if err != nil {
		return nil, err
	}
	return &reader{Encoder: e}, nil
}

// openReader chooses the encoder for the answers' language, unless one is named.
func (s *session) openReader(ctx context.Context, answers []Answer) (err error) {
	foreign := words.NotEnglish(textsOf(answers))
	switch {
	case s.Opened != nil:
		s.Encoder = s.Opened.Name()
	case s.Encoder == "" && foreign:
		s.Encoder = encoder.Multilingual
	case s.Encoder == "":
		s.Encoder = encoder.Default
	}
	if s.reader, err = openReader(ctx, device.Auto, s.Options); err != nil {
		return err
	}
	if foreign && s.reader.dim() > 0 && s.reader.EnglishOnly() {
		s.warn("the answers do not seem to be in English, which is all that %s reads; try %v %s", s.Encoder, setting.Encoder, encoder.Multilingual)
	}
	s.Checkpoint = "" // a fold takes less time than storing it
	return nil
}

func (r *reader) close() error {
	if r == nil || r.borrowed {
		return nil
	}
	return r.Close()
}

func (r *reader) dim() int {
	if r.Name() == encoder.Builtin {
		return 0
	}
	return r.Width()
}

// read keeps of each text what can be read.
func (r *reader) read(ctx context.Context, texts []string) (answers []*judge.Answer, err error) {
	kept, clauses := make([]string, len(texts)), make([][]judge.Clause, len(texts))
	var parts []string
	for i, text := range texts {
		if spans, more := words.Append(nil, text, mostRead); more {
			text = text[:spans[mostRead-1].End]
		}
		kept[i] = text
		for _, span := range words.Clauses(text) {
			clauses[i], parts = append(clauses[i], judge.Clause{Span: span}), append(parts, text[span.Start:span.End])
		}
	}
	var vectors []float32
	dim := r.dim()
	if dim > 0 && parts != nil {
		if vectors, _, err = r.Embed(ctx, parts); err != nil {
			return nil, err
		}
	}
	for i := range kept {
		for k := range clauses[i] {
			clauses[i][k].Vector, vectors = vectors[:dim], vectors[dim:]
		}
	}
	answers = make([]*judge.Answer, len(kept))
	parallel.Each(len(kept), func(i int) { answers[i] = judge.NewAnswer(kept[i], clauses[i], dim) })
	return answers, ctx.Err()
}
