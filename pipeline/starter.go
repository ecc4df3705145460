package pipeline

import (
	"context"
	_ "embed"
	"errors"
	"sync"

	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/internal/nn/hub"
	"github.com/mechtrace/mechtrace/internal/setting"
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
