package pipeline

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/mechtrace/mechtrace/classifier"
	"github.com/mechtrace/mechtrace/internal/cluster"
	"github.com/mechtrace/mechtrace/internal/files/bundle"
	"github.com/mechtrace/mechtrace/internal/judge"
	"github.com/mechtrace/mechtrace/internal/nn/finetune"
	"github.com/mechtrace/mechtrace/transcript"
)

// classifierTurns bounds the labelled conversations that the classifier sees. It is the same for every
// Runtime.Memory and number of ranks, so that they all give the same model.
const classifierTurns = 200_000

// taught is the classifier, with its feedback for the conversations that taught it, in their order.
type taught struct {
	Model    *judge.Model
	Tuned    *finetune.Model
	Feedback [][]int8
	Evidence [][]float64
}

// classify trains the one classifier on rank 0, and gives every turn of this rank's share its feedback.
func (t *trainer) classify(ctx context.Context) error {
	if done, err := t.restoreClassifier(); done || err != nil {
		return err
	}
	chosen := chooseLabelled(t.outlines, t.Seed)
	examples, err := t.examples(ctx, chosen)
	if err != nil {
		return err
	}
	result, err := cluster.Combine(t.peers, examples, func(parts [][]judge.Conversation) (taught, error) {
		return t.teach(ctx, slices.Concat(parts...))
	})
	if err != nil {
		return err
	}
	t.model.Evidence, t.model.Tuned = result.Model, result.Tuned
	err = t.reader.eachOutlined(ctx, t.share(), func(i int, c transcript.Conversation) error {
		t.progress("classifying", i+1, len(t.share()))
		if place, ok := slices.BinarySearch(chosen, t.first+i); ok {
			t.feed(i, &c, result.Feedback[place], result.Evidence[place])
			return nil
		}
		vectors, err := t.corpus.vectors(i, i+1)
		if err != nil {
			return err
		}
		prediction, err := result.Model.Untuned().WithoutCodes().Predict(judge.From(c, vectors))
		t.feed(i, &c, convert[int8](prediction.Class), prediction.Evidence)
		return err
	})
	if err != nil {
		return err
	}
	return t.saveClassifier()
}

func (t *trainer) feed(i int, c *transcript.Conversation, classes []int8, probabilities []float64) {
	if t.corpus.conversations[i].Feedback = classes; t.soft() {
		t.corpus.conversations[i].Soft = softFeedback(c, probabilities)
	}
}

// chooseLabelled returns the numbers of the labelled conversations, or of a seeded sample of them that
// has every class, if they pass classifierTurns.
func chooseLabelled(outlines []outline, seed uint64) (chosen []int) {
	var covered [2]uint64
	turns := 0
	for _, i := range rand.New(rand.NewPCG(seed, 0)).Perm(len(outlines)) {
		o := outlines[i]
		widened := [2]uint64{covered[0] | o.Classes[0], covered[1] | o.Classes[1]}
		if o.Coded && (turns+o.Turns <= classifierTurns || widened != covered) {
			chosen, covered, turns = append(chosen, i), widened, turns+o.Turns
		}
	}
	slices.Sort(chosen)
	return chosen
}

// examples collects the chosen conversations that are in this rank's share.
func (t *trainer) examples(ctx context.Context, chosen []int) (examples []judge.Conversation, err error) {
	var outlines []outline
	var places []int
	codes := judge.CodesOf(t.codebook)
	for _, i := range chosen {
		if i >= t.first && i < t.end {
			outlines, places = append(outlines, t.outlines[i]), append(places, i-t.first)
		}
	}
	err = t.reader.eachOutlined(ctx, outlines, func(i int, c transcript.Conversation) error {
		vectors, err := t.corpus.vectors(places[i], places[i]+1)
		example := judge.From(c, slices.Clone(vectors))
		example.Labels, example.Codes = roleBlindLabels(c, t.codebook), judge.LabelsOf(&c, t.codebook, codes)
		examples = append(examples, example)
		return err
	})
	return examples, err
}

func (t *trainer) teach(ctx context.Context, examples []judge.Conversation) (taught, error) {
	fitted, err := judge.Fit(ctx, t.device, examples, len(t.codebook.Classes), judge.Options{
		Network: classifier.Options{Recipe: t.ClassifierRecipe, Seed: t.Seed, Progress: t.stage("training the classifier")},
		Share:   t.ClassifierShare, Alone: t.Published, Doubt: t.doubt(),
		Codes: judge.CodesOf(t.codebook), Progress: t.stage("learning the codes"),
	})
	if err != nil {
		return taught{}, err
	}
	t.report.Classifier = fitted.Report
	t.warnOfUnlearned(fitted.Model.Codes)
	result := taught{Model: fitted.Model}
	if result.Tuned, err = t.tune(ctx, fitted, examples); err != nil {
		return taught{}, err
	}
	for _, prediction := range fitted.Predictions {
		result.Feedback, result.Evidence = append(result.Feedback, convert[int8](prediction.Class)), append(result.Evidence, prediction.Evidence)
	}
	return result, nil
}

// exampleDoubt leans a model of the made-up example on the rule, which knows real talk better. docs/accuracy.md measures it.
const exampleDoubt = 0.85

// doubt falls as the user's own labels join the example's.
func (t *trainer) doubt() float64 {
	madeUp := 0
	for _, o := range t.outlines {
		if slices.Contains(exampleDigests(), o.Text) {
			madeUp += o.Labelled
		}
	}
	return exampleDoubt * (float64(madeUp) / float64(max(t.report.Labelled, 1)))
}

func (t *trainer) warnOfUnlearned(codes []judge.Code) {
	var names []string
	for _, code := range codes {
		if d := t.codebook.AllDimensions()[code.Dimension]; code.Level == 0 && code.Regression == nil && !slices.Contains(names, d.Name) {
			names = append(names, d.Name)
		}
	}
	if names != nil {
		t.warn("no turn is labelled in the dimensions %q, so their codes will have no probabilities", names)
	}
}

func (t *trainer) saveClassifier() error {
	if t.saved == nil {
		return nil
	}
	if err := t.savePart("classifier", modelContent{Evidence: t.model.Evidence, Tuned: t.model.Tuned}); err != nil {
		return err
	}
	feedback := make([]byte, 0, t.corpus.turns())
	var soft []float64
	for _, c := range t.corpus.conversations {
		feedback, soft = append(feedback, convert[byte](c.Feedback)...), append(soft, c.Soft...)
	}
	err := t.saved.Save("feedback", feedback, bundle.Arrays{Float64: map[string][]float64{"soft": soft}})
	if err == nil {
		t.saved.Remove(tuningStep)
	}
	return err
}

// restoreClassifier takes the classifier from the checkpoint, if every rank had saved it.
func (t *trainer) restoreClassifier() (bool, error) {
	if t.saved == nil {
		return false, nil
	}
	var feedback []byte
	var saved modelContent
	arrays, found, err := t.saved.Load("feedback", &feedback)
	if found {
		found, err = t.loadPart("classifier", &saved)
	}
	if err != nil {
		return false, err
	}
	whole := 0
	if found && len(feedback) == t.corpus.turns() {
		whole = 1
	}
	if whole, err = cluster.Least(t.peers, whole); whole == 0 || err != nil {
		return false, err
	}
	t.model.Evidence, t.model.Tuned, t.report.ResumedAfter = saved.Evidence, saved.Tuned, "the classifier"
	t.model.listCodes()
	for i := range t.corpus.conversations {
		c, first, end := &t.corpus.conversations[i], t.corpus.firstTurn[i], t.corpus.firstTurn[i+1]
		if c.Feedback = convert[int8](feedback[first:end]); len(arrays.Float64["soft"]) == len(feedback) {
			c.Soft = arrays.Float64["soft"][first:end]
		}
	}
	return true, nil
}
