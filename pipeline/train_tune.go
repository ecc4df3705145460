package pipeline

import (
	"context"
	"fmt"
	"time"

	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/internal/files/bundle"
	"github.com/mechtrace/mechtrace/internal/judge"
	"github.com/mechtrace/mechtrace/internal/nn/finetune"
	"github.com/mechtrace/mechtrace/internal/nn/hub"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/pipeline/internal/checkpoint"
)

// tuningStep holds the optimiser's state in a checkpoint, until the classifier is saved.
const tuningStep = "fine-tuning"

// fewToTune is the number of labelled turns below which fine-tuning is not worth its time.
const fewToTune = 1000

func (s Settings) validateTuning() error {
	switch {
	case s.FineTuneEpochs < 0 || s.FineTuneEpochs > 100:
		return setting.Errorf("%v is %d; it must be from 1 to 100, or 0 for the default", setting.FineTuneEpochs, s.FineTuneEpochs)
	case !s.FineTune:
		return nil
	case s.Published:
		return setting.Errorf("%v is not a part of the published method; give it or %v, not both",
			setting.FineTune, setting.Published)
	case !s.judgeKind().learned:
		return setting.Errorf("%v trains a part of the classifier, and %v %s has none; leave one of them out",
			setting.FineTune, setting.Feedback, s.Feedback)
	case s.Encoder == encoder.Builtin:
		return setting.Errorf("%v needs a pretrained encoder, and builtin is none; give %v %s",
			setting.FineTune, setting.Encoder, encoder.Default)
	}
	return nil
}

// checkTunable finds what would stop fine-tuning before any turn is embedded.
func (t *trainer) checkTunable(s *survey) error {
	switch {
	case !t.FineTune:
		return nil
	case s.Dim > 0 || t.given != nil:
		return setting.Errorf("%v trains the encoder on the text, so it takes no vectors made elsewhere; give the text alone", setting.FineTune)
	case !finetune.IsPractical(t.device):
		return setting.Errorf("%v on a processor without AVX2 or NEON needs the xla or the cuda backend, and this run is on cpu, where it would take many hours; "+
			"%v, and leave %v at auto", setting.FineTune, setting.Install("xla"), setting.Backend)
	case checkpoint.Version(t.Checkpoint) == 1:
		return setting.Errorf("checkpoint %s is from a run without %v; name a new %v folder",
			t.Checkpoint, setting.FineTune, setting.Checkpoint)
	}
	return nil
}

// openForTuning comes after openEncoder, which has downloaded the files.
func (t *trainer) openForTuning(ctx context.Context) (err error) {
	if t.FineTune {
		t.base, err = finetune.Open(ctx, t.Encoder, hub.Options{})
	}
	return err
}

// tune trains a network and joins it to the fitted model. The fit's predictions, which steer the switching model, owe nothing to it.
func (t *trainer) tune(ctx context.Context, fitted *judge.Fitted, conversations []judge.Conversation) (*finetune.Model, error) {
	if !t.FineTune {
		return nil, nil
	}
	tuning := fitted.Tuning(conversations, t.Seed)
	if labelled := len(tuning.Train) + len(tuning.HeldOut); labelled < fewToTune {
		t.shared().warn("%v has only %d labelled turns to learn from; expect little gain below some thousands", setting.FineTune, labelled)
	}
	options, err := t.tuningOptions(len(tuning.Train), len(tuning.HeldOut))
	if err != nil {
		return nil, err
	}
	network, err := t.base.Train(ctx, t.device, tuning.Examples(tuning.Train), options)
	if err != nil {
		return nil, err
	}
	predictor, err := t.base.NewPredictor(ctx, t.device, network)
	if err != nil {
		return nil, err
	}
	defer predictor.Close()
	logOdds, err := predictor.Predict(ctx, tuning.Examples(tuning.HeldOut), t.stage("weighing the tuned encoder"))
	if err != nil {
		return nil, err
	}
	return network, tuning.Join(ctx, logOdds)
}

func (t *trainer) tuningOptions(train, heldOut int) (finetune.Options, error) {
	o := finetune.Options{Seed: t.Seed, Epochs: t.FineTuneEpochs, Peers: t.peers, Progress: t.stage("fine-tuning")}
	o.Estimate = func(left time.Duration, d finetune.Division) {
		estimate := fmt.Sprintf("fine-tuning on %d turns, with %d held out, will take %s on %s", train, heldOut, roughly(left), o.Where(t.device))
		if d.Ranks < t.peers.Size() {
			estimate += fmt.Sprintf("; it uses %d of the %d ranks, since more would leave each too few steps", d.Ranks, t.peers.Size())
		}
		if t.saved == nil && left > 10*time.Minute {
			t.shared().inform("%s; with %v, a stopped run goes on where it was", estimate, setting.Checkpoint)
		} else {
			t.shared().inform("%s", estimate)
		}
	}
	if t.saved == nil {
		return o, nil
	}
	o.Save = func(s *finetune.Snapshot) error { return t.saved.Save(tuningStep, s, bundle.Arrays{Float32: s.Arrays}) }
	snapshot := new(finetune.Snapshot)
	arrays, found, err := t.saved.Load(tuningStep, snapshot)
	if found {
		o.Resume, snapshot.Arrays = snapshot, arrays.Float32
		t.report.ResumedAfter = fmt.Sprintf("step %d of fine-tuning", snapshot.Done)
	}
	return o, err
}

func roughly(d time.Duration) string {
	switch {
	case d < 90*time.Second:
		return "about a minute or less"
	case d < 90*time.Minute:
		return fmt.Sprintf("about %.0f minutes", d.Minutes())
	}
	return fmt.Sprintf("about %.1f hours", d.Hours())
}
