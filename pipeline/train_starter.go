package pipeline

import (
	"slices"

	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/internal/words"
	"github.com/mechtrace/mechtrace/transcript"
)

// starterToRevise returns the starter that this run's labels build on, or nil if none suits its codebook, encoder and language.
func (t *trainer) starterToRevise(dim int, sample []string) (*modelContent, error) {
	if t.madeUpShare() == 1 || words.NotEnglish(sample) {
		return nil, nil
	}
	return starterSuiting(t.Settings, t.codebook, t.model.Fingerprint, dim)
}

// RetrainsFromStarter reports whether a model with this one's settings would build on a starter, given labels of English talk under a codebook.
func (m *Model) RetrainsFromStarter(book *transcript.Codebook) bool {
	start, _ := starterSuiting(m.content.Chosen, book, m.content.Fingerprint, m.content.Params.Dim)
	return start != nil
}

func starterSuiting(s Settings, book *transcript.Codebook, fingerprint string, dim int) (*modelContent, error) {
	if !s.learnsInContext() || !slices.Equal(book.Names(), transcript.Russ().Names()) {
		return nil, nil
	}
	open := starter
	if s.Encoder == encoder.Builtin {
		open = builtinStarter
	}
	m, err := open()
	if err != nil || m.content.Fingerprint != fingerprint || m.content.Reduction.Dim != dim {
		return nil, err
	}
	return &m.content, nil
}
