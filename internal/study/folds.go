package study

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"unicode"

	"github.com/mechtrace/mechtrace/internal/coders"
	"github.com/mechtrace/mechtrace/internal/metrics"
	"github.com/mechtrace/mechtrace/internal/output/tables"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// CrossValidation measures every labelled conversation with a model that did not train on it.
type CrossValidation struct {
	Folds []Fold `json:"folds"`
	// Pooled is over the held-out conversations of all folds together.
	Pooled *metrics.Report `json:"pooled"`
}

// Fold is one model's main figures on the conversations that were held out from it.
type Fold struct {
	HeldOut       []string       `json:"held_out"`
	LabelledTurns int            `json:"labelled_turns"`
	KeptRound     int            `json:"kept_round"`
	Yield         metrics.Figure `json:"yield"`
	Rho           metrics.Figure `json:"rho"`
	H2Gap         metrics.Figure `json:"h2_gap"`
	AUC           metrics.Figure `json:"auc"`
}

// CrossValidate deals the labelled conversations into folds and holds out each fold in turn.
// Everything, the built-in encoder included, is trained anew for each. Conversations with no label
// are always trained on.
func (s *Study) CrossValidate(ctx context.Context, data pipeline.Data, folds int) (*CrossValidation, error) {
	data, err := s.load(ctx, data)
	if err != nil {
		return nil, err
	}
	data.Conversations = coders.JoinAll(data.Read.Codebook, data.Conversations) // or one coder's copy would be tested after training on another's
	data.Conversations = s.withoutCopies(data.Conversations)
	foldOf, err := deal(data.Conversations, folds, s.Train.Seed)
	if err != nil {
		return nil, err
	}
	var pooled *tables.Metrics
	pool := func(model *pipeline.Model, r *pipeline.Result) error {
		if pooled == nil {
			pooled = tables.NewMetrics(model)
		}
		return pooled.AddHeldOut(r)
	}
	cv := &CrossValidation{}
	for fold := range folds {
		train, test := pipeline.Data{Read: data.Read, Feedback: data.Feedback, Phenomenon: data.Phenomenon}, pipeline.Data{Read: data.Read, Feedback: data.Feedback, Phenomenon: data.Phenomenon}
		var names []string
		for i, c := range data.Conversations {
			if foldOf[i] == fold {
				test.Conversations, names = append(test.Conversations, c), append(names, c.Name)
			} else {
				train.Conversations = append(train.Conversations, c)
			}
		}
		t, err := s.try(ctx, fmt.Sprintf("fold %d of %d", fold+1, folds), s.Train.Settings, train, test, pool)
		if err != nil {
			return nil, err
		}
		r := t.heldOut.Estimates()
		signal := r.Windows.Signals[0]
		cv.Folds = append(cv.Folds, Fold{names, r.LabelledTurns, t.training.KeptRound, signal.Yield, signal.Rho, r.H2.Gap, r.Classifier.AUC})
	}
	cv.Pooled = pooled.Report()
	return cv, nil
}

// withoutCopies keeps, of each set of copies and near copies, the one with the most labels. Any other would be
// counted twice, or teach a fold's model the conversation that tests it.
func (s *Study) withoutCopies(conversations []transcript.Conversation) (kept []transcript.Conversation) {
	var repeats coders.Repeats
	var places []int // in kept, by the number that repeats gives
	byContent := map[string]int{}
	for _, c := range conversations {
		content := digestContent(c)
		place, isCopy := byContent[content]
		if !isCopy {
			var original int
			if original, isCopy = repeats.Add(&c); !isCopy {
				places, kept = append(places, len(kept)), append(kept, c)
			}
			place, byContent[content] = places[original], places[original]
		}
		_, own, _ := countLabels(c)
		if _, other, _ := countLabels(kept[place]); own > other {
			kept[place] = c
		}
	}
	if n := len(conversations) - len(kept); n > 0 && s.Train.Warn != nil {
		s.Train.Warn(fmt.Errorf("conversations that repeat or nearly repeat another: %d. The folds hold one copy of each", n))
	}
	return kept
}

// noFold marks a conversation that is never held out.
const noFold = -1

// deal returns each conversation's fold. Conversations with like amounts of evidence go to different
// folds, so that no fold holds all of what little there may be.
func deal(conversations []transcript.Conversation, folds int, seed uint64) ([]int, error) {
	random := rand.New(rand.NewPCG(seed, 0))
	evidence := make([]int, len(conversations))
	var labelled []int
	for _, i := range random.Perm(len(conversations)) {
		var labels int
		if _, labels, evidence[i] = countLabels(conversations[i]); labels > 0 {
			labelled = append(labelled, i)
		}
	}
	switch {
	case folds < 2:
		return nil, fmt.Errorf("cross-validation needs at least 2 folds, not %d", folds)
	case len(labelled) < folds:
		return nil, fmt.Errorf("%d folds need as many different labelled conversations, since each is held out whole, but the data has %d; "+
			"ask for fewer --folds or label more conversations", folds, len(labelled))
	}
	slices.SortStableFunc(labelled, func(a, b int) int { return cmp.Compare(evidence[b], evidence[a]) })
	foldOf := slices.Repeat([]int{noFold}, len(conversations))
	for alike := range slices.Chunk(labelled, folds) {
		for place, fold := range random.Perm(folds)[:len(alike)] {
			foldOf[alike[place]] = fold
		}
	}
	return foldOf, nil
}

// digestContent is the same for copies that differ in case, spacing or punctuation. Given vectors count, since their texts may be placeholders.
func digestContent(c transcript.Conversation) string {
	digest := sha256.New()
	for _, turn := range c.Turns {
		for word := range strings.FieldsFuncSeq(turn.Text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			io.WriteString(digest, strings.ToLower(word))
		}
	}
	for _, vector := range c.Vectors {
		binary.Write(digest, binary.LittleEndian, vector)
	}
	return string(digest.Sum(nil))
}

// WriteText writes a row for each fold, and then the pooled tables.
func (cv *CrossValidation) WriteText(w io.Writer) error {
	table := metrics.Table{Title: fmt.Sprintf("Cross-validation in %d folds, each measured by a model trained on the others", len(cv.Folds))}
	table.Add("fold", "conversations", "labelled turns", "kept round", "yield", "rho", "H(ii) gap", "AUC")
	for i, f := range cv.Folds {
		table.Add(i+1, len(f.HeldOut), f.LabelledTurns, f.KeptRound, f.Yield, f.Rho, f.H2Gap, f.AUC)
	}
	if _, err := fmt.Fprintln(w, table); err != nil {
		return err
	}
	return cv.Pooled.WriteText(w)
}
