package pipeline

import (
	"context"
	_ "embed"
	"errors"
	"slices"
	"sync"

	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/internal/nn/hub"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/internal/words"
	"github.com/mechtrace/mechtrace/transcript"
)

// `make starter` trains the two starters. The model of reasons is a stored file, and is never made again.
var (
	//go:embed models/starter.mt
	starterFile []byte
	//go:embed models/starter-builtin.mt
	builtinStarterFile []byte
	//go:embed models/reasons.mt
	reasonsFile []byte

	starter, builtinStarter, reasons = parsedOnce(starterFile), parsedOnce(builtinStarterFile), parsedOnce(reasonsFile)
)

func parsedOnce(file []byte) func() (*Model, error) {
	return sync.OnceValues(func() (*Model, error) { return ParseModel(file) })
}

// Starter returns the model that finds mechanistic reasoning, by the Russ codebook, with no labels. It reads through
// [encoder.Default], which is downloaded once. It learned from made-up conversations: show its [Model.Notice] with its results.
func Starter() (*Model, error) { return starter() }

// BuiltinStarter is [Starter] on [encoder.Builtin]. It needs no download, and is less accurate.
func BuiltinStarter() (*Model, error) { return builtinStarter() }

// Reasons returns the model that finds turns in which a student gives a reason, about anything. It goes mostly by a turn's
// length and by words such as "because", and needs no download.
func Reasons() (*Model, error) { return reasons() }

// adviseWithoutEncoder adds the choices to the error of a starter whose encoder cannot be had.
func (m *Model) adviseWithoutEncoder(ctx context.Context, err error) error {
	if own, _ := starter(); m != own || ctx.Err() != nil {
		return err
	}
	for errors.Is(errors.Unwrap(err), hub.ErrOffline) { // The encoder's own advice is for training.
		err = errors.Unwrap(err)
	}
	return setting.Errorf("the starter needs the encoder %s: %w. Try again with a network, name a folder that holds a copy with %v, "+
		"or give %v builtin for a less accurate starter that needs no download", encoder.Default, err, setting.AnalysisEncoder, setting.AnalysisEncoder)
}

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
	if s.Feedback != FeedbackClassifier || s.Published || !slices.Equal(book.Names(), transcript.Russ().Names()) {
		return nil, nil
	}
	m, err := ReadyMades()[StarterFor(s.Encoder)].Open()
	if err != nil || m.content.Fingerprint != fingerprint || m.content.Reduction.Dim != dim {
		return nil, err
	}
	return &m.content, nil
}
