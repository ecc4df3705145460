package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/internal/judge"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/transcript"
)

// The signals that moments can be ranked by: the values of [AnalyzeOptions.Rank].
const (
	// RankEvidence is the classifier's probability that a turn shows evidence.
	RankEvidence = "evidence"
	// RankGroup is the published signal, [Result.GroupSignal].
	RankGroup = "group"
)

// AnalyzeOptions control an [Analyzer]. The zero value is the default.
type AnalyzeOptions struct {
	Runtime
	// Encoder finds the model's encoder under another name or in another folder. Its fingerprint must match.
	Encoder string
	// Rank chooses the signal. If empty, it is RankEvidence, or RankGroup for a model that is
	// as published or has no classifier.
	Rank string
	// Code ranks by the probability of that code instead: its name, or "dimension/name".
	Code string
	// Causal keeps every figure of a turn from depending on a later turn: the states are filtered, not smoothed,
	// and in files that are read, teachers are not recognised by how they talk.
	Causal bool
}

// An Analyzer applies a model. It is safe for concurrent use, and worth keeping: it holds the encoder and
// the compiled graphs.
type Analyzer struct {
	model    *Model
	options  AnalyzeOptions
	engine   engine.Engine
	embedder embedder
	judge    judge.Judge

	spaceFactor int64
	code        int // the number of options.Code
}

// NewAnalyzer readies a model on a device. It downloads the model's encoder if that is not on this machine.
func NewAnalyzer(ctx context.Context, d *device.Device, m *Model, options AnalyzeOptions) (_ *Analyzer, err error) {
	if d, err = device.OrFastest(d); err != nil {
		return nil, err
	}
	content := &m.content
	if options.Code != "" && options.Rank != "" {
		return nil, setting.Errorf("%v and %v both choose the signal; give one", setting.Code, setting.Rank)
	}
	switch options.Rank {
	case "":
		if options.Rank = RankEvidence; !content.Chosen.judgeKind().probabilities || content.Chosen.Published {
			options.Rank = RankGroup
		}
	case RankGroup:
	case RankEvidence:
		if !content.Chosen.judgeKind().probabilities {
			return nil, setting.Errorf("%v evidence needs a classifier, and this model was trained with %v %s; use %v group",
				setting.Rank, setting.Feedback, content.Chosen.Feedback, setting.Rank)
		}
	default:
		return nil, setting.Errorf("%v is %q; choose evidence or group", setting.Rank, options.Rank)
	}
	a := &Analyzer{model: m, options: options, spaceFactor: spaceFactor(d), embedder: embedder{reduction: content.Reduction, dim: content.Params.Dim}}
	if options.Code != "" {
		if a.code, err = content.findCode(options.Code); err != nil {
			return nil, err
		}
	}
	if err := a.openEncoder(ctx, d); err != nil {
		return nil, err
	}
	if a.judge, err = content.Chosen.judgeKind().open(ctx, d, content, options); err == nil {
		d, err = engineDevice(d, 0)
	}
	if err == nil {
		a.engine, err = newEngine(d)
	}
	if err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

func (a *Analyzer) openEncoder(ctx context.Context, d *device.Device) error {
	own, name := a.model.content.Chosen.Encoder, a.options.Encoder
	if own == "" {
		if name != "" {
			return setting.Errorf("this model was trained on given vectors, so it takes %v and no %v",
				setting.Embeddings, setting.AnalysisEncoder)
		}
		return nil
	}
	if name == "" {
		name = own
	}
	e, err := openEncoder(ctx, d, name, a.model.EncoderPrecision(), a.options.Runtime, nil)
	if err != nil {
		return a.model.adviseWithoutEncoder(ctx, err)
	}
	if e.Fingerprint() != a.model.content.Fingerprint {
		e.Close()
		return setting.Errorf("encoder %s is not the one that the model was trained with (%s): their fingerprints differ; "+
			"name a copy of that one with %v, or train again", name, own, setting.AnalysisEncoder)
	}
	a.embedder.encoder, a.embedder.fromExample = e, (a.model.content.FromExample || a.model.content.FromStarter) && own == encoder.Builtin
	return nil
}

// Close frees the encoder and the compiled graphs.
func (a *Analyzer) Close() (err error) {
	if a.embedder.encoder != nil {
		err = a.embedder.encoder.Close()
	}
	if a.engine != nil {
		err = errors.Join(err, a.engine.Close())
	}
	if a.judge != nil {
		err = errors.Join(err, a.judge.Close())
	}
	return err
}

// Analyze returns a result for each conversation. They must have been read with the model's KeepRows.
func (a *Analyzer) Analyze(ctx context.Context, conversations []transcript.Conversation) (results []*Result, err error) {
	if len(conversations) == 0 {
		return nil, nil
	}
	err = a.Each(ctx, Data{Conversations: conversations}, func(r *Result) error {
		results = append(results, r)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return results, nil
}

// batchBytes bounds a batch whatever the memory: larger ones are no faster.
const batchBytes = 256 << 20

// fileBytes is the part of setting.ProgramBytes that is for the file at hand, so any usual lesson can be analysed.
const fileBytes = 32 << 20

// Each calls f with each conversation's result, in order, holding only a batch of them at a time.
// An error can come after some calls, such as that of a bad file further on.
func (a *Analyzer) Each(ctx context.Context, data Data, f func(*Result) error) error {
	if data.Read.Codebook == nil {
		data.Read.Codebook = a.model.Codebook()
	}
	if err := data.checkFeedback(a.model.content.Chosen); err != nil {
		return err
	}
	if data.Phenomenon != "" && !a.model.ReadsPhenomenon() {
		return setting.Errorf("this model takes no account of %v; leave it out, or use the starter or a newly trained model", setting.Phenomenon)
	}
	if a.options.Causal {
		data.Read.FindRoles = cmp.Or(data.Read.FindRoles, transcript.RolesByNames)
	}
	data.Read.KeepRows = a.model.KeepRows()
	data.Read = a.options.forReading(data.Read)
	budget := int64(batchBytes)
	if a.options.Memory > 0 {
		budget = min(budget, a.options.Memory/2/a.spaceFactor) // the results take the other half
	}
	var batch []transcript.Conversation
	var used int64
	var tally embedTally
	flush := func() error {
		results, err := a.analyze(ctx, data, batch, &tally)
		for i := 0; err == nil && i < len(results); i++ {
			if err = ctx.Err(); err == nil {
				err = f(results[i])
			}
		}
		batch, used = nil, 0
		return err
	}
	err := data.each(ctx, func(c transcript.Conversation) error {
		cost := workingBytes(len(c.Turns), len(c.Speakers), a.model.content.Params.Structure)
		if a.options.Memory > 0 && cost > a.options.Memory+fileBytes {
			return tooLittleMemory(cost-fileBytes, "%s, which has %d turns and %d speakers", describe(c), len(c.Turns), len(c.Speakers))
		}
		if len(batch) > 0 && used+cost > budget {
			if err := flush(); err != nil {
				return err
			}
		}
		batch, used = append(batch, c), used+cost
		return nil
	})
	if err == nil && len(batch) > 0 {
		err = flush()
	}
	if err == nil {
		tally.warn(a.options.Runtime)
	}
	return err
}

func (a *Analyzer) analyze(ctx context.Context, data Data, conversations []transcript.Conversation, tally *embedTally) (results []*Result, err error) {
	content := &a.model.content
	for _, c := range conversations {
		r := &Result{
			Conversation: c, input: forEngine(c, content.Classes),
			params: content.Params, ablated: content.Params.NoSystem || content.Params.NoFeedback, causal: a.options.Causal,
		}
		r.input.Labels = nil // they play no part, and may be those of another codebook
		r.judged = new(judge.From(&r.Conversation, nil))
		r.judged.Labels, r.judged.Causal = roleBlindLabels(c, content.Classes), a.options.Causal
		results = append(results, r)
	}
	if content.Chosen.judgeKind().vectors {
		if err := a.embed(ctx, data, results, conversations, tally); err != nil {
			return nil, err
		}
	}
	if err := a.score(ctx, data, results); err != nil {
		return nil, nameConversation(err, conversations)
	}
	if err := a.inferStates(ctx, results); err != nil {
		return nil, err
	}
	for i, r := range results {
		if r.Signal = r.Evidence; a.options.Rank == RankGroup {
			r.Signal = r.GroupSignal()
		}
		if a.options.Code != "" {
			results[i] = r.RankedBy(a.code)
		}
	}
	return results, nil
}

// embed gives the results their vectors.
func (a *Analyzer) embed(ctx context.Context, data Data, results []*Result, conversations []transcript.Conversation, tally *embedTally) error {
	content := &a.model.content
	var phenomena []string
	for _, c := range conversations {
		if phenomena = append(phenomena, data.phenomenonOf(c)); content.Chosen.Feedback == FeedbackHuman {
			if err := checkLabels(c, content.Classes, FeedbackHuman); err != nil {
				return err
			}
		}
		if content.Params.KeepRows && c.Silence != nil && !slices.Equal(c.Silence, content.Params.Silence) {
			return fmt.Errorf("%s: its silence vector is not the one that the model was trained with; make all vectors with the same encoder", describe(c))
		}
	}
	vectors, err := a.embedder.embed(ctx, conversations, tally)
	if err != nil {
		return err
	}
	sentences, err := a.embedder.sentences(ctx, phenomena)
	for i, r := range results {
		n := len(r.Conversation.Turns) * a.embedder.dim
		r.input.Vectors, vectors = vectors[:n:n], vectors[n:]
		r.judged.Vectors, r.judged.Phenomenon = r.input.Vectors, sentences[phenomena[i]]
	}
	return err
}

// score gives the results what the judge says.
func (a *Analyzer) score(ctx context.Context, data Data, results []*Result) error {
	content, j := &a.model.content, a.judge
	if data.Feedback != nil {
		j = judge.Given{Probabilities: data.Feedback}
	}
	inputs := make([]*judge.Conversation, len(results))
	for i, r := range results {
		inputs[i] = r.judged
	}
	predictions, err := j.Score(ctx, inputs)
	for i, p := range predictions {
		r := results[i]
		r.Predicted, r.Evidence, r.NetworkEvidence = p.Class, p.Evidence, p.Network.Evidence
		r.Codes = codeResults(content.Classes, p.Codes)
		feed(&r.input, &r.Conversation, p.Feedback, content.Params.SoftFeedback)
	}
	return err
}
