// Package flagnames rewords the library's messages, which name Go fields, for those who use the commands and the app.
package flagnames

import (
	"cmp"
	"regexp"
	"strings"
)

var flags = map[string]string{
	"AnalyzeOptions.Encoder":     "--encoder",
	"AnalyzeOptions.Code":        "--code",
	"AnalyzeOptions.Rank":        "--rank",
	"Data.Embeddings":            "--embeddings",
	"Data.Silence":               "--silence",
	"Options.Anonymize":          "--anonymize",
	"Options.Backend":            "--backend",
	"Options.Codebook":           "--codebook",
	"Options.ConversationColumn": "--conversation-column",
	"Options.EncoderPrecision":   "--encoder-precision",
	"Options.Encoding":           "--encoding",
	"Options.FindRoles":          "--roles",
	"Options.Key":                "--key",
	"Options.Metadata":           "--metadata",
	"Options.Roles":              "--teacher",
	"Options.KeepRows":           "--keep-rows",
	"Options.LabelColumn":        "--label-column",
	"Options.Method":             "--method",
	"Options.NoHeader":           "--no-header",
	"Options.NoSpeakers":         "--no-speakers",
	"Options.Plugin":             "--plugin",
	"Options.Sheet":              "--sheet",
	"Options.SkipBad":            "--skip-bad",
	"Options.SpeakerColumn":      "--speaker-column",
	"Options.Speakers":           "--speakers",
	"Options.TextColumn":         "--text-column",
	"Options.Tiers":              "--tiers",
	"Options.TimeColumn":         "--time-column",
	"Options.TimeFormat":         "--time-format",
	"ReadOptions.Encoding":       "--encoding",
	"ReadOptions.GroupColumn":    "--group",
	"ReadOptions.IDColumn":       "--id-column",
	"ReadOptions.ItemColumn":     "--item-column",
	"ReadOptions.Items":          "--item",
	"ReadOptions.Score2Column":   "--score2-column",
	"ReadOptions.ScoreColumn":    "--score-column",
	"ReadOptions.Sheet":          "--sheet",
	"ReadOptions.SubgroupColumn": "--subgroup",
	"ReadOptions.TextColumn":     "--text-column",
	"Runtime.Memory":             "--memory",
	"Runtime.NoCache":            "--no-cache",
	"Scale.Step":                 "--step",
	"Settings.BatchSize":         "--batch-size",
	"Settings.ClassifierRecipe":  "--classifier-recipe",
	"Settings.ClassifierShare":   "--classifier-share",
	"Settings.Dimensions":        "--dimensions",
	"Settings.FeedbackStrength":  "--feedback-strength",
	"Settings.Stickiness":        "--stickiness",
	"Settings.Encoder":           "--encoder",
	"Settings.Epochs":            "--epochs",
	"Settings.Feedback":          "--feedback",
	"Settings.FineTune":          "--fine-tune",
	"Settings.FineTuneEpochs":    "--fine-tune-epochs",
	"Settings.Folds":             "--folds",
	"Settings.GroupIdentical":    "--group-identical",
	"Settings.Init":              "--init",
	"Settings.Keep":              "--keep",
	"Settings.Kind":              "--kind",
	"Settings.NoSystem":          "--no-system",
	"Settings.NoTuning":          "--no-tuning",
	"Settings.Published":         "--published",
	"Settings.Rates":             "--rate",
	"Settings.Rounds":            "--rounds",
	"Settings.Scale":             "--range",
	"Settings.Seed":              "--seed",
	"Settings.Units":             "--units",
	"Settings.Vectors":           "--vectors",
	"TrainOptions.Checkpoint":    "--checkpoint",
}

var remedies = strings.NewReplacer(
	"a file of Options.Speakers", "--speakers FILE",
	"check the turns as they were read", "check with analyze --preview",
	"analyze with pipeline.Starter", "run `analyze` with no --model to use the starter",
	"Model.Save wrote", "`score fit` wrote",
	"install the xla plugin", "run `train --install-backend xla`",
	"install the cuda plugin", "run `train --install-backend cuda`",
)

var field = regexp.MustCompile(`\b[A-Z]\w+\.[A-Z]\w+`)

// Reword names flags and commands in place of fields and functions.
func Reword(message string) string {
	return field.ReplaceAllStringFunc(remedies.Replace(message), func(name string) string { return cmp.Or(flags[name], name) })
}

// Field is the field that a flag of train stands for, or else the name itself. Checkpoints know settings by their flags.
func Field(flag string) string {
	for field, own := range flags {
		if own == flag {
			return field
		}
	}
	return flag
}
