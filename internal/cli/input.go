package cli

import (
	"github.com/spf13/pflag"

	"github.com/mechtrace/mechtrace/transcript"
)

// InputFlags say how to read transcripts.
type InputFlags struct {
	options            transcript.Options
	codebook, speakers string
}

// AddInputFlags adds the flags of the commands that read transcripts.
func AddInputFlags(flags *pflag.FlagSet) *InputFlags {
	in := new(InputFlags)
	o := &in.options
	flags.StringVar(&in.codebook, "codebook", "", "the classes of the labels, `russ|FILE` (default russ, or the model's own)")
	flags.StringVar(&o.SpeakerColumn, "speaker-column", "", "the `HEADER`, or position from 1, of the speakers, where it is not recognised")
	flags.StringVar(&o.TextColumn, "text-column", "", "the `HEADER` of what was said")
	flags.StringVar(&o.LabelColumn, "label-column", "", "the `HEADER` of the labels, or none")
	flags.StringVar(&o.ConversationColumn, "conversation-column", "", "the `HEADER` that tells a file's conversations apart, or none")
	flags.StringVar(&o.TimeColumn, "time-column", "", "the `HEADER` of the start times, or none")
	flags.StringVar(&o.TimeFormat, "time-format", "auto", "the `FORMAT` of a table's times: auto, seconds, milliseconds, mm:ss or hh:mm")
	flags.StringVar(&o.Sheet, "sheet", "", "the `NAME` of the one sheet of a workbook to read")
	flags.StringSliceVar(&o.Tiers, "tiers", nil, "the ELAN tiers that hold speech, as `A,B`")
	flags.StringVar(&o.Encoding, "encoding", "", "the `NAME` of the character set, for text that is not Unicode or Windows-1252")
	flags.BoolVar(&o.NoHeader, "no-header", false, "tables have no header; give the columns by position")
	flags.BoolVar(&o.NoSpeakers, "no-speakers", false, "read a file that names no speakers, each row as a turn of one speaker")
	flags.BoolVar(&o.KeepRows, "keep-rows", false, "keep a speaker's consecutive rows as separate turns; a model remembers this")
	flags.StringVar(&in.speakers, "speakers", "", "a CSV `FILE` of name,new name that merges speakers; an empty new name drops one")
	flags.BoolVar(&o.Anonymize, "anonymize", false, "replace the speakers' names, in the text too")
	flags.BoolVar(&o.SkipBad, "skip-bad", false, "go on without files that cannot be read")
	return in
}

// Options loads the files that the flags name. The codebook is nil unless one was named.
func (in *InputFlags) Options() (o transcript.Options, err error) {
	o = in.options
	if err := o.Validate(); err != nil {
		return o, usageError{err}
	}
	if in.codebook != "" {
		if o.Codebook, err = transcript.LoadCodebook(in.codebook); err != nil {
			return o, err
		}
	}
	if in.speakers != "" {
		o.Speakers, err = transcript.LoadSpeakers(in.speakers)
	}
	return o, err
}
