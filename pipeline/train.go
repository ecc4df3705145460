package pipeline

import (
	"cmp"
	"context"
	"errors"
	"runtime/debug"
	"slices"
	"time"

	"github.com/mechtrace/mechtrace/classifier"
	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/internal/cluster"
	"github.com/mechtrace/mechtrace/internal/judge"
	"github.com/mechtrace/mechtrace/internal/nn/finetune"
	"github.com/mechtrace/mechtrace/pipeline/internal/checkpoint"
	"github.com/mechtrace/mechtrace/transcript"
)

// TrainReport says how a run went. As JSON, it is what `train --json` prints.
type TrainReport struct {
	Backend       string `json:"backend"` // of the fit
	Conversations int    `json:"conversations"`
	Turns         int    `json:"turns"`
	Labelled      int    `json:"labelled"`
	// ELBO has a value for each round, from 0.
	ELBO      []float64 `json:"elbo"`
	KeptRound int       `json:"kept_round"`
	Seconds   Seconds   `json:"seconds"`
	// Device is what the fit asked of the backend. Under Peers it is this rank's.
	Device device.Usage `json:"device"`
	// Embedded is the number of distinct texts that a pretrained encoder had to compute, not finding them cached.
	Embedded int `json:"embedded"`
	// ResumedAfter names the last step that was taken from the checkpoint, if any was.
	ResumedAfter string `json:"resumed_after,omitempty"`
	// Classifier describes the classifier's training, if this run did it.
	Classifier *classifier.Report `json:"-"`
}

// Seconds is the time that each stage took. Fit includes compiling and moving data to the device.
type Seconds struct {
	Read       float64 `json:"read"`
	Encode     float64 `json:"encode"`
	Classifier float64 `json:"classifier"`
	Fit        float64 `json:"fit"`
}

// trainer is one rank's run, which goes: survey, embed, learn the judge, fit.
type trainer struct {
	TrainOptions
	device   *device.Device
	data     Data
	peers    cluster.Peers
	codebook *transcript.Codebook
	reader   *reader
	given    *embeddings
	saved    *checkpoint.Folder
	base     *finetune.Base // the encoder, if it is to be tuned
	start    *judge.Model   // the starter's judge, if the labels are to revise that
	// comparing says that backends are compared, so that the judge is fitted thoroughly, and more than once.
	comparing bool
	// sentences has the vector of each phenomenon and of each of the codebook's examples.
	sentences map[string][]float32

	outlines   []outline // of all conversations
	first, end int       // this rank's share of them
	corpus     *corpus

	model  modelContent
	report TrainReport
}

// Train fits a model to the data. The same data, settings and device give the same model.
func Train(ctx context.Context, d *device.Device, data Data, options TrainOptions) (*Model, *TrainReport, error) {
	t := &trainer{TrainOptions: options, device: d, data: data}
	defer t.close()
	structure, err := t.prepare(ctx)
	if err != nil {
		return nil, nil, err
	}
	started := time.Now()
	if d, err = t.fittingDevice(); err != nil {
		return nil, nil, err
	}
	t.report.Backend = d.Name()
	fitted, err := t.fit(ctx, d, structure)
	if err != nil {
		return nil, nil, err
	}
	t.report.Seconds.Fit = time.Since(started).Seconds()
	t.report.ELBO, t.report.KeptRound = fitted.ELBO, fitted.KeptRound
	t.model.Params, t.model.Summary.KeptRound = fitted.Params, fitted.KeptRound
	report := t.report
	return &Model{t.model}, &report, nil
}

// prepare does all that comes before the fit.
func (t *trainer) prepare(ctx context.Context) (s engine.Structure, err error) {
	started := time.Now()
	lap := func(seconds *float64) {
		*seconds, started = time.Since(started).Seconds(), time.Now()
	}
	if err := t.open(ctx); err != nil {
		return s, err
	}
	survey, err := t.survey(ctx)
	if err != nil {
		return s, err
	}
	if err := t.checkTunable(survey); err != nil {
		return s, err
	}
	if err := t.joinCopies(ctx, survey); err != nil {
		return s, err
	}
	t.plan(survey.Outlines)
	lap(&t.report.Seconds.Read)

	kind := t.judgeKind()
	if kind.vectors {
		s, err = t.embed(ctx, survey)
	} else {
		s, err = t.doWithoutVectors()
	}
	if err != nil {
		return s, err
	}
	lap(&t.report.Seconds.Encode)

	if err := kind.learn(t, ctx); err != nil {
		return s, err
	}
	if m := t.model.Evidence; m != nil {
		s.SoftFeedback = s.SoftFeedback && m.KnowsRoles() // a checkpoint of version 1 goes on as it began
		lap(&t.report.Seconds.Classifier)
	}
	if !t.comparing {
		t.reader = nil // lets go of the text
	}
	if t.Memory > 0 {
		debug.FreeOSMemory() // XLA allocates outside Go's heap, so it cannot reuse what reading left there
	}
	return s, nil
}

func (t *trainer) open(ctx context.Context) (err error) {
	if err := t.Settings.Validate(); err != nil {
		return err
	}
	if err := cmp.Or(t.data.validate(), t.data.checkFeedback(t.Settings)); err != nil {
		return err
	}
	if t.device, err = device.OrFastest(t.device); err != nil {
		return err
	}
	if t.peers = t.Peers; t.peers == nil {
		t.peers = cluster.Alone{}
	}
	if t.data.Read.Codebook == nil {
		t.data.Read.Codebook = transcript.Russ()
	}
	t.codebook = t.data.Read.Codebook
	if err := t.codebook.Validate(); err != nil {
		return err
	}
	if !slices.ContainsFunc(t.codebook.Dimensions, func(d transcript.Dimension) bool { return d.Reasoning() != 0 }) {
		return errors.New(`no class of the codebook counts as a student's reasoning, which is what a model finds; add "reasoning": true to at least one`)
	}
	t.data.Read = t.Runtime.forReading(t.data.Read)
	if t.data.Embed != nil { // which must be called once for each turn, not in each pass
		conversations, err := t.data.Load(ctx)
		if err != nil {
			return err
		}
		t.data = Data{Read: t.data.Read, Conversations: conversations, Feedback: t.data.Feedback, Phenomenon: t.data.Phenomenon}
	}
	if t.given, err = t.data.openEmbeddings(); err != nil {
		return err
	}
	t.reader, err = newReader(t.data, t.Memory == 0)
	return err
}

// forReading gives the reader this runtime's warnings, progress and memory, unless it has its own.
func (r Runtime) forReading(o transcript.Options) transcript.Options {
	if o.Warn == nil {
		o.Warn = r.Warn
	}
	if o.Progress == nil {
		o.Progress = r.stage("reading")
	}
	if o.ReadAhead == 0 && r.Memory > 0 {
		o.ReadAhead = 1 + r.Memory/64 // a file takes many times its size once it is read
	}
	return o
}

// plan takes this rank's share, and starts the model and the report.
func (t *trainer) plan(outlines []outline) {
	t.outlines = outlines
	t.first, t.end = shareOf(outlines, t.peers.Rank(), t.peers.Size())
	turns, labelled := totals(outlines)
	t.report = TrainReport{Backend: t.device.Name(), Conversations: len(outlines), Turns: turns, Labelled: labelled}
	t.model = modelContent{
		Chosen: t.Settings, Classes: withoutExamples(t.codebook), TextDigests: labelledDigests(outlines), Signatures: signaturesOf(outlines),
		Summary: Info{Conversations: len(outlines), Turns: turns, Labelled: labelled},
	}
	t.model.FromExample = slices.ContainsFunc(t.model.TextDigests, isMadeUp)
}

// structure is that of the model to fit, but for its vectors.
func (t *trainer) structure() engine.Structure {
	return engine.Structure{
		Classes: len(t.codebook.Classes()), Strengths: t.codebook.Strengths(), KeepRows: t.data.Read.KeepRows,
		NoSystem: t.NoSystem, NoFeedback: t.Feedback == FeedbackNone, SoftFeedback: t.soft(),
	}
}

func (t *trainer) share() []outline { return t.outlines[t.first:t.end] }

// shared is the runtime for what is the same on every rank, and so is said by rank 0 alone.
func (t *trainer) shared() Runtime {
	if t.peers.Rank() > 0 {
		return Runtime{}
	}
	return t.Runtime
}

func (t *trainer) close() {
	t.given.close()
	t.corpus.close()
	t.saved.Close()
	if t.base != nil {
		t.base.Close()
	}
}
