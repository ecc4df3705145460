package setting

// The settings.
var (
	AnalysisEncoder      = Name{"AnalyzeOptions.Encoder", "--encoder"}
	Anonymize            = Name{"Options.Anonymize", "--anonymize"}
	AnswerEncoding       = Name{"ReadOptions.Encoding", "--encoding"}
	AnswerGroupColumn    = Name{"ReadOptions.GroupColumn", "--group"}
	AnswerIDColumn       = Name{"ReadOptions.IDColumn", "--id-column"}
	AnswerItemColumn     = Name{"ReadOptions.ItemColumn", "--item-column"}
	AnswerItems          = Name{"ReadOptions.Items", "--item"}
	AnswerScore2Column   = Name{"ReadOptions.Score2Column", "--score2-column"}
	AnswerScoreColumn    = Name{"ReadOptions.ScoreColumn", "--score-column"}
	AnswerSheet          = Name{"ReadOptions.Sheet", "--sheet"}
	AnswerSubgroupColumn = Name{"ReadOptions.SubgroupColumn", "--subgroup"}
	AnswerTextColumn     = Name{"ReadOptions.TextColumn", "--text-column"}
	Backend              = Name{"Options.Backend", "--backend"}
	BatchSize            = Name{"Settings.BatchSize", "--batch-size"}
	Checkpoint           = Name{"TrainOptions.Checkpoint", "--checkpoint"}
	ClassifierRecipe     = Name{"Settings.ClassifierRecipe", "--classifier-recipe"}
	ClassifierShare      = Name{"Settings.ClassifierShare", "--classifier-share"}
	Code                 = Name{"AnalyzeOptions.Code", "--code"}
	Codebook             = Name{"Options.Codebook", "--codebook"}
	ConversationColumn   = Name{"Options.ConversationColumn", "--conversation-column"}
	Dimensions           = Name{"Settings.Dimensions", "--dimensions"}
	Embeddings           = Name{"Data.Embeddings", "--embeddings"}
	Encoder              = Name{"Settings.Encoder", "--encoder"}
	EncoderPrecision     = Name{"Options.EncoderPrecision", "--encoder-precision"}
	Encoding             = Name{"Options.Encoding", "--encoding"}
	Epochs               = Name{"Settings.Epochs", "--epochs"}
	Feedback             = Name{"Settings.Feedback", "--feedback"}
	FeedbackStrength     = Name{"Settings.FeedbackStrength", "--feedback-strength"}
	FindEncoder          = Name{"Model.FindEncoder", "--encoder"}
	FindRoles            = Name{"Options.FindRoles", "--roles"}
	FineTune             = Name{"Settings.FineTune", "--fine-tune"}
	FineTuneEpochs       = Name{"Settings.FineTuneEpochs", "--fine-tune-epochs"}
	Folds                = Name{"Settings.Folds", "--folds"}
	Init                 = Name{"Settings.Init", "--init"}
	Keep                 = Name{"Settings.Keep", "--keep"}
	KeepRows             = Name{"Options.KeepRows", "--keep-rows"}
	Key                  = Name{"Options.Key", "--key"}
	Kind                 = Name{"Settings.Kind", "--kind"}
	LabelColumn          = Name{"Options.LabelColumn", "--label-column"}
	Memory               = Name{"Runtime.Memory", "--memory"}
	Metadata             = Name{"Options.Metadata", "--metadata"}
	Method               = Name{"Options.Method", "--method"}
	NameModel            = Name{"Options.NameModel", "--name-model"}
	NoCache              = Name{"Runtime.NoCache", "--no-cache"}
	NoHeader             = Name{"Options.NoHeader", "--no-header"}
	NoSpeakers           = Name{"Options.NoSpeakers", "--no-speakers"}
	NoSystem             = Name{"Settings.NoSystem", "--no-system"}
	NoTuning             = Name{"Settings.NoTuning", "--no-tuning"}
	Phenomenon           = Name{"Data.Phenomenon", "--about"}
	Plugin               = Name{"Options.Plugin", "--plugin"}
	Published            = Name{"Settings.Published", "--published"}
	Rank                 = Name{"AnalyzeOptions.Rank", "--rank"}
	Rates                = Name{"Settings.Rates", "--rate"}
	Roles                = Name{"Options.Roles", "--teacher"}
	Rounds               = Name{"Settings.Rounds", "--rounds"}
	Rubric               = Name{"Options.Rubric", "--rubric"}
	Scale                = Name{"Settings.Scale", "--range"}
	ScaleStep            = Name{"Scale.Step", "--step"}
	Seed                 = Name{"Settings.Seed", "--seed"}
	Sheet                = Name{"Options.Sheet", "--sheet"}
	Silence              = Name{"Data.Silence", "--silence"}
	SkipBad              = Name{"Options.SkipBad", "--skip-bad"}
	SpeakerColumn        = Name{"Options.SpeakerColumn", "--speaker-column"}
	Speakers             = Name{"Options.Speakers", "--speakers"}
	Stickiness           = Name{"Settings.Stickiness", "--stickiness"}
	TextColumn           = Name{"Options.TextColumn", "--text-column"}
	Tiers                = Name{"Options.Tiers", "--tiers"}
	TimeColumn           = Name{"Options.TimeColumn", "--time-column"}
	TimeFormat           = Name{"Options.TimeFormat", "--time-format"}
	Units                = Name{"Settings.Units", "--units"}
	Vectors              = Name{"Settings.Vectors", "--vectors"}
)

// What a user can do, where that is not one setting.
var (
	SpeakersFile = Name{"a file of Options.Speakers", "--speakers FILE"}
	CheckTurns   = Name{"check the turns as they were read", "check with mechtrace analyze --preview"}
	UseStarter   = Name{"analyze with pipeline.Starter", "run `mechtrace analyze` with no --model to use the starter"}
	SaveScorer   = Name{"Model.Save", "`mechtrace score fit`"}
)

// Install is getting the plugin of a backend.
func Install(backend string) Name {
	return Name{"install the " + backend + " plugin", "run `mechtrace train --install-backend " + backend + "`"}
}

// OfFlag returns the setting that a checkpoint knows by its flag. Any other name stands for itself.
func OfFlag(flag string) Name {
	for _, name := range []Name{
		KeepRows, Feedback, NoSystem, Init, Rounds, Keep, ClassifierRecipe, ClassifierShare, Seed, Published, Dimensions,
		FeedbackStrength, Stickiness, FineTune, FineTuneEpochs, Embeddings, Silence,
	} {
		if name.inCommand == flag {
			return name
		}
	}
	return Name{flag, flag}
}
