package pipeline

import (
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/classifier"
	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/engine"
	"github.com/mechtrace/mechtrace/internal/judge"
	"github.com/mechtrace/mechtrace/internal/setting"
)

// What steers the switching model: the values of [Settings.Feedback].
const (
	FeedbackClassifier = "classifier"
	FeedbackHuman      = "human"
	FeedbackNone       = "none"
	// FeedbackGiven takes each turn's probability from Data.Feedback, and needs no labels, encoder or classifier.
	FeedbackGiven = "given"
)

// The values of [Settings.Init] and [Settings.Keep].
const (
	InitInformed = "informed"
	InitKMeans   = "kmeans"
	KeepBest     = "best"
	KeepLast     = "last"
)

// Settings are the choices that decide what model the data gives. Each means what train's flag of that name
// means. Start from [DefaultSettings], so that a setting added later gets its default.
type Settings struct {
	// Encoder is "builtin", a name on huggingface.co or a folder. Data that brings vectors needs none.
	Encoder          string  `json:"encoder"`
	Feedback         string  `json:"feedback"`
	NoSystem         bool    `json:"no_system"`
	Init             string  `json:"init"`
	Rounds           int     `json:"rounds"`
	Keep             string  `json:"keep"`
	ClassifierRecipe string  `json:"classifier_recipe"`
	ClassifierShare  float64 `json:"classifier_share"`
	Seed             uint64  `json:"seed"`
	// Published leaves out mechtrace's additions to the method. Human feedback and none never have them.
	Published bool `json:"published"`
	// FineTune also trains the encoder, for FineTuneEpochs. With 0 that is two, or more if labels are few.
	FineTune       bool `json:"fine_tune,omitempty"`
	FineTuneEpochs int  `json:"fine_tune_epochs,omitempty"`
	// Dimensions is the length to which an encoder's vectors are reduced; 0 means 128, as published.
	Dimensions int `json:"dimensions,omitempty"`
	// FeedbackStrength and Stickiness are [engine.Options]' Strength and Stickiness, for soft feedback.
	FeedbackStrength float64 `json:"feedback_strength,omitempty"`
	Stickiness       float64 `json:"stickiness,omitempty"`
}

// DefaultSettings returns train's defaults.
func DefaultSettings() Settings {
	return Settings{
		Encoder: encoder.Default, Feedback: FeedbackClassifier, Init: InitInformed, Rounds: engine.DefaultRounds,
		Keep: KeepBest, ClassifierRecipe: classifier.Balanced, ClassifierShare: judge.DefaultShare,
	}
}

// Validate reports the first setting that is out of range.
func (s Settings) Validate() error {
	for _, c := range []struct {
		name    setting.Name
		value   string
		choices []string
	}{
		{setting.Feedback, s.Feedback, Feedbacks()},
		{setting.Init, s.Init, []string{InitInformed, InitKMeans}},
		{setting.Keep, s.Keep, []string{KeepBest, KeepLast}},
		{setting.ClassifierRecipe, s.ClassifierRecipe, []string{classifier.Balanced, classifier.Published}},
	} {
		if !slices.Contains(c.choices, c.value) {
			return setting.Errorf("%v is %q; choose one of %s", c.name, c.value, strings.Join(c.choices, ", "))
		}
	}
	if s.Rounds < 0 {
		return setting.Errorf("%v is %d; it cannot be negative", setting.Rounds, s.Rounds)
	}
	if !(s.ClassifierShare > 0 && s.ClassifierShare <= 1) {
		return setting.Errorf("%v is %v; it must be above 0 and at most 1", setting.ClassifierShare, s.ClassifierShare)
	}
	switch {
	case s.Dimensions < 0 || s.Dimensions > maxDimensions:
		return setting.Errorf("%v is %d; it must be from 1 to %d", setting.Dimensions, s.Dimensions, maxDimensions)
	case !(s.FeedbackStrength >= 0 && s.FeedbackStrength <= 10):
		return setting.Errorf("%v is %v; it must be above 0 and at most 10", setting.FeedbackStrength, s.FeedbackStrength)
	case !(s.Stickiness >= 0 && s.Stickiness <= 100):
		return setting.Errorf("%v is %v; it must be above 0 and at most 100", setting.Stickiness, s.Stickiness)
	case !s.soft() && (s.FeedbackStrength != 0 || s.Stickiness != 0 || s.Feedback == FeedbackGiven):
		return setting.Errorf("%v, %v and given feedback are for the default model, not for %v, a k-means start, human feedback or none",
			setting.FeedbackStrength, setting.Stickiness, setting.Published)
	}
	return s.validateTuning()
}

// soft reports whether the switching model takes each turn's probability.
func (s Settings) soft() bool {
	return s.judgeKind().probabilities && !s.Published && s.Init == InitInformed
}

// engineOptions translates the settings. The three additions serve a k-means start, and checkpoints of version 1.
func (s Settings) engineOptions() engine.Options {
	o := engine.Options{Rounds: s.Rounds, KeepLast: s.Keep == KeepLast, KMeans: s.Init == InitKMeans, Seed: s.Seed, Strength: s.FeedbackStrength, Stickiness: s.Stickiness}
	if s.learnsInContext() {
		o.Anchor, o.Shrink, o.Hold = 0.1, 1, true
	}
	return o
}

// Runtime holds the options that change how a run goes, but not its results.
type Runtime struct {
	// Memory bounds, in bytes, the turns that are worked on at once, on the host and on the device. Work that cannot keep to it
	// is refused. Allow 320MiB more for the process. With 0, training holds the whole corpus.
	Memory int64
	// NoCache keeps a pretrained encoder's vectors off the disk. CacheDir replaces the usual folder for them.
	NoCache  bool
	CacheDir string
	// Remember is how many of the latest texts' vectors a pretrained encoder holds in memory, as a server wants.
	Remember int

	Warn func(message error)
	// Inform is told what is no cause for worry, such as how long fine-tuning will take.
	Inform func(message error)
	// Progress is told that done of total steps of a stage are finished. A total of 0 is unknown.
	Progress func(stage string, done, total int)
}

func (r Runtime) warn(format string, args ...any) {
	if r.Warn != nil {
		r.Warn(setting.Errorf(format, args...))
	}
}

func (r Runtime) inform(format string, args ...any) {
	if r.Inform != nil {
		r.Inform(setting.Errorf(format, args...))
	}
}

func (r Runtime) progress(stage string, done, total int) {
	if r.Progress != nil {
		r.Progress(stage, done, total)
	}
}

func (r Runtime) stage(name string) func(done, total int) {
	return func(done, total int) { r.progress(name, done, total) }
}

// TrainOptions control [Train].
type TrainOptions struct {
	Settings
	Runtime
	// Checkpoint is a folder in which each finished step is saved, and from which the same run goes on.
	Checkpoint string
	// Peers share the work of a run, each given the same data and options. It is nil for a lone process.
	Peers Peers
}

// DefaultTrainOptions returns train's defaults.
func DefaultTrainOptions() TrainOptions { return TrainOptions{Settings: DefaultSettings()} }

// Peers are processes that train one model together, such as the ranks of an MPI job. When Train fails on one,
// the caller must end the others, which may be waiting for it.
type Peers interface {
	// Rank is this process's number, from 0, and Size the number of processes.
	Rank() int
	Size() int
	// Gather gives rank 0 every rank's data, in rank order, and the others nil.
	Gather(data []byte) ([][]byte, error)
	// Broadcast gives every rank the data of rank 0.
	Broadcast(data []byte) ([]byte, error)
}
