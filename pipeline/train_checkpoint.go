package pipeline

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/cluster"
	"github.com/mechtrace/mechtrace/internal/files/digest"
	"github.com/mechtrace/mechtrace/pipeline/internal/checkpoint"
)

// claimCheckpoint opens the checkpoint, and refuses one whose run would not give this run's model.
func (t *trainer) claimCheckpoint() (err error) {
	if t.Checkpoint == "" {
		return nil
	}
	// Rank 0 goes first, so that a refused run adds no folders for its other ranks.
	facts, err := cluster.Combine(t.peers, 0, func([]int) (map[string]string, error) {
		facts, err := t.facts()
		if err == nil {
			err = t.claim(facts)
		}
		return facts, err
	})
	if err != nil || t.peers.Rank() == 0 {
		return err
	}
	return t.claim(facts)
}

func (t *trainer) claim(facts map[string]string) (err error) {
	if t.saved, err = checkpoint.Open(t.Checkpoint, t.peers.Rank()); err != nil {
		return err
	}
	facts[backendFact] = t.device.Name() + " in " + t.device.Precision()
	if t.model.InInt8 || t.device.EncoderPrecision() == device.Int8 {
		facts[backendFact] += inInt8
	}
	return t.saved.Claim(facts)
}

const backendFact, inInt8 = "the backend", ", embedding in int8"

// encoderPrecision is the one to prefer. A checkpoint goes on in that with which it began. Only the default
// model keeps its figures in int8: Gaussians magnify the rounding, and fine-tuning has not been measured.
func (t *trainer) encoderPrecision() string {
	switch facts, _ := checkpoint.Begun(t.Checkpoint); {
	case strings.HasSuffix(facts[backendFact], inInt8):
		return device.Int8
	case facts == nil && t.soft() && !t.FineTune:
		return device.Auto
	}
	return device.F32
}

// facts are what a checkpoint's run must share with this one. Their names and forms are stored: add, never change.
func (t *trainer) facts() (map[string]string, error) {
	transcripts, coding := sha256.New(), sha256.New()
	sentences := sha256.New()
	fmt.Fprintf(sentences, "%q", examplesIn(t.codebook))
	dimensions := t.codebook.Dimensions
	if t.codebook.Plain {
		dimensions = nil
	}
	json.NewEncoder(coding).Encode(dimensions)
	for _, o := range t.outlines {
		fmt.Fprintf(transcripts, "%d %x\n", o.FirstRow, o.Content)
		fmt.Fprintf(coding, "%x %x\n", o.Coding, o.Roles)
		fmt.Fprintf(sentences, "%q", o.Phenomenon)
	}
	var codes []string
	for _, class := range t.codebook.Classes() {
		codes = append(codes, class.Name)
	}
	classes, _ := json.Marshal(codes)
	facts := map[string]string{
		"the data":                             fmt.Sprintf("%d turns (digest %.6x)", t.report.Turns, transcripts.Sum(nil)),
		"the codebook":                         string(classes),
		"the digest of roles and codes":        fmt.Sprintf("%.6x", coding.Sum(nil)),
		"the digest of phenomena and examples": fmt.Sprintf("%.6x", sentences.Sum(nil)),
		"the encoder":                          "given vectors",
		"the number of ranks":                  strconv.Itoa(t.peers.Size()),
		"--keep-rows":                          strconv.FormatBool(t.data.Read.KeepRows),
		"--feedback":                           t.Feedback,
		"--no-system":                          strconv.FormatBool(t.NoSystem),
		"--init":                               t.Init,
		"--rounds":                             strconv.Itoa(t.Rounds),
		"--keep":                               t.Keep,
		"--classifier-recipe":                  t.ClassifierRecipe,
		"--classifier-share":                   fmt.Sprint(t.ClassifierShare),
		"--seed":                               fmt.Sprint(t.Seed),
		"--published":                          strconv.FormatBool(t.Published),
		"--dimensions":                         strconv.Itoa(t.Dimensions),
		"--feedback-strength":                  fmt.Sprint(t.FeedbackStrength),
		"--stickiness":                         fmt.Sprint(t.Stickiness),
		"the classes' strengths":               fmt.Sprint(t.codebook.Strengths()),
		"--fine-tune":                          strconv.FormatBool(t.FineTune),
		"--fine-tune-epochs":                   strconv.Itoa(t.FineTuneEpochs),
	}
	if t.model.Fingerprint != "" {
		facts["the encoder"] = t.model.Fingerprint
	}
	var err error
	if facts["--embeddings"], err = fileDigest(t.data.Embeddings); err != nil {
		return nil, err
	}
	facts["--silence"], err = fileDigest(t.data.Silence)
	return facts, err
}

func fileDigest(path string) (string, error) {
	if path == "" {
		return "not given", nil
	}
	sum, err := digest.File(path)
	return fmt.Sprintf("a file with digest %.6x", sum), err
}

// savePart saves the part of the model that one step has made, in the form that the model file gives it.
func (t *trainer) savePart(step string, part modelContent) error {
	content, arrays := part.split()
	return t.saved.Save(step, content, arrays)
}

func (t *trainer) loadPart(step string, part *modelContent) (found bool, err error) {
	arrays, found, err := t.saved.Load(step, part)
	part.join(arrays)
	return found, err
}
