package pipeline

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mechtrace/mechtrace/classifier"
	"github.com/mechtrace/mechtrace/internal/cluster"
	"github.com/mechtrace/mechtrace/internal/files/bundle"
	"github.com/mechtrace/mechtrace/internal/judge"
	"github.com/mechtrace/mechtrace/internal/nn/finetune"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/transcript"
)

// The judge learns from labelled conversations in memory, at about judgeTurnBytes a turn. So Runtime.Memory
// bounds how many it sees, though never below leastJudgeTurns.
const judgeTurnBytes, leastJudgeTurns = 4 << 10, 200_000

// taught is the classifier, with its feedback for the conversations that taught it, in their order.
type taught struct {
	Model    *judge.Model
	Tuned    *finetune.Model
	Feedback []judge.Feedback
}

// classify trains the one classifier on rank 0, and gives every turn of this rank's share its feedback.
func (t *trainer) classify(ctx context.Context) error {
	if done, err := t.restoreClassifier(); done || err != nil {
		return err
	}
	most := math.MaxInt
	if t.Memory > 0 {
		most = max(int(t.Memory/judgeTurnBytes), leastJudgeTurns)
	}
	chosen, leftOut := chooseLabelled(t.outlines, t.Seed, most)
	if leftOut > 0 {
		t.shared().warn("the classifier learns from a random %d of the %d labelled conversations, which is all that %v holds", len(chosen), len(chosen)+leftOut, setting.Memory)
	}
	if chosen == nil { // the codebook's examples are all there is to learn from
		chosen = []int{0}
	}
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
			feed(&t.corpus.conversations[i], &c, result.Feedback[place], t.soft())
			return nil
		}
		input, err := t.forJudge(i, &c)
		if err != nil {
			return err
		}
		return t.steer(ctx, result.Model.ForFeedback(), i, &c, input)
	})
	if err != nil {
		return err
	}
	return t.saveClassifier()
}

// forJudge lays out conversation i of the share. Its vectors last until the next call.
func (t *trainer) forJudge(i int, c *transcript.Conversation) (judge.Conversation, error) {
	vectors, err := t.corpus.vectors(i, i+1)
	input := judge.From(c, vectors)
	input.Phenomenon = t.sentences[t.share()[i].Phenomenon]
	return input, err
}

// chooseLabelled returns the numbers of the labelled conversations, or of a seeded sample of them that
// has every class, if they have more than the most turns.
func chooseLabelled(outlines []outline, seed uint64, most int) (chosen []int, leftOut int) {
	var covered [2]uint64
	turns := 0
	for _, i := range rand.New(rand.NewPCG(seed, 0)).Perm(len(outlines)) {
		o := outlines[i]
		widened := [2]uint64{covered[0] | o.Classes[0], covered[1] | o.Classes[1]}
		if o.Coded && (turns+o.Turns <= most || widened != covered) {
			chosen, covered, turns = append(chosen, i), widened, turns+o.Turns
		} else if o.Coded {
			leftOut++
		}
	}
	slices.Sort(chosen)
	return chosen, leftOut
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
		example, err := t.forJudge(places[i], &c)
		example.Vectors = slices.Clone(example.Vectors)
		example.Labels, example.Codes = roleBlindLabels(c, t.codebook), judge.LabelsOf(&c, t.codebook, codes)
		examples = append(examples, example)
		return err
	})
	return examples, err
}

func (t *trainer) teach(ctx context.Context, examples []judge.Conversation) (taught, error) {
	fitted, err := judge.Fit(ctx, t.device, examples, len(t.codebook.Classes()), judge.Options{
		Network: classifier.Options{Recipe: t.ClassifierRecipe, Seed: t.Seed, Progress: t.stage("training the classifier")},
		Share:   t.ClassifierShare, Alone: t.Published, Start: t.start, MadeUp: t.madeUpShare(),
		Codes: judge.CodesOf(t.codebook), Examples: embeddedExamples(t.codebook, t.sentences), Progress: t.stage("learning the codes"),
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
		result.Feedback = append(result.Feedback, prediction.Feedback)
	}
	return result, nil
}

func (t *trainer) warnOfUnlearned(codes []judge.Code) {
	var names []string
	for _, code := range codes {
		if d := t.codebook.Dimensions[code.Dimension]; code.Level == 0 && code.Regression == nil && !slices.Contains(names, d.Name) {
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
