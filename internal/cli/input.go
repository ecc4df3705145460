package cli

import (
	"errors"
	"maps"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/mechtrace/mechtrace/internal/nn/ner"
	"github.com/mechtrace/mechtrace/transcript"
)

const findAnyWay = "auto"

// InputFlags say how to read transcripts.
type InputFlags struct {
	options            transcript.Options
	codebook, speakers string
	metadata, key      string
	names, nameModel   string
	roles              string
	teachers           []string
}

// AddInputFlags adds the flags of the commands that read transcripts.
func AddInputFlags(flags *pflag.FlagSet) *InputFlags {
	in := &InputFlags{roles: findAnyWay}
	o := &in.options
	flags.StringVar(&in.codebook, "codebook", "", "the classes of the labels, `russ|FILE`: the built-in Russ codebook, or a JSON file of your own (default the model's, or else russ)")
	flags.StringVar(&o.SpeakerColumn, "speaker-column", "", "the `HEADER` of the column of speakers, if it is not recognised. Each of the column flags also takes a position, from 1")
	flags.StringVar(&o.TextColumn, "text-column", "", "the `HEADER` of the column of what was said")
	flags.StringVar(&o.LabelColumn, "label-column", "", "the `HEADER` of the column of labels, or none to read no labels")
	flags.StringVar(&o.ConversationColumn, "conversation-column", "", "the `HEADER` of the column that tells a file's conversations apart, or none")
	flags.StringVar(&o.TimeColumn, "time-column", "", "the `HEADER` of the column of start times, or none")
	flags.StringVar(&o.TimeFormat, "time-format", "auto", "the `FORMAT` of a table's times: auto, seconds, milliseconds, mm:ss or hh:mm")
	flags.StringVar(&o.Sheet, "sheet", "", "the `NAME` of the one sheet of a workbook to read (default every visible sheet that holds a transcript)")
	flags.StringSliceVar(&o.Tiers, "tiers", nil, "the ELAN or Praat tiers that hold speech, as `A,B`")
	flags.StringVar(&o.Encoding, "encoding", "", "the `NAME` of the character set, such as macintosh or shift_jis, for text that is not Unicode or Windows-1252")
	flags.BoolVar(&o.NoHeader, "no-header", false, "tables have no header; give the columns by position")
	flags.BoolVar(&o.NoSpeakers, "no-speakers", false, "read a file that names no speakers, each row as a turn of one speaker")
	flags.BoolVar(&o.KeepRows, "keep-rows", false, "keep a speaker's consecutive rows as separate turns, where they would be merged into one. A model remembers this")
	flags.StringVar(&in.speakers, "speakers", "", "a CSV `FILE` whose rows are name,new name[,role]. It merges speakers or gives their roles, and an empty new name drops a speaker's rows")
	flags.StringArrayVar(&in.teachers, "teacher", nil, "the `NAME` of a teacher, or of any adult who leads; may be repeated")
	Choice(flags, &in.roles, "roles", "how teachers are found: auto goes by their names and their talk, names by their names alone, and none makes everyone a student", findAnyWay, transcript.RolesByNames, transcript.RolesNone)
	flags.StringVar(&in.metadata, "metadata", "", "a table `FILE` with a conversation column, and one for each attribute, such as condition or week")
	flags.BoolVar(&o.Anonymize, "anonymize", false, "replace names with Speaker 1, Person 2 and so on, the same in every file, and take out e-mail addresses, phone numbers and students' numbers")
	flags.StringVar(&in.key, "key", "", "keep each person's pseudonym in the `FILE`, so that later runs give the same. The file holds real names, so keep it private")
	flags.StringVar(&in.names, "names", "", "a CSV `FILE` of words to replace or to leave, as analyze --list-names prints it, with your corrections")
	flags.StringVar(&in.nameModel, "name-model", "", "the `NAME|DIR|none` of the model that finds the people who never speak (default $MECHTRACE_NAME_MODEL, or else "+ner.Default+")")
	flags.BoolVar(&o.SkipBad, "skip-bad", false, "warn of files that cannot be read, and go on without them")
	Rule(flags, Needs, map[string][]string{"key": {"anonymize"}, "names": {"anonymize"}, "name-model": {"anonymize"}})
	return in
}

// Options loads the files that the flags name. The codebook is nil unless one was named.
func (in *InputFlags) Options() (o transcript.Options, err error) {
	o = in.options
	if in.roles != findAnyWay {
		o.FindRoles = in.roles
	}
	switch err := o.Validate(); {
	case err != nil:
		return o, usageError{err}
	case in.key != "" && !o.Anonymize:
		return o, Usagef("--key needs --anonymize")
	case in.roles == transcript.RolesNone && in.teachers != nil:
		return o, Usagef("--teacher does not go with --roles none")
	}
	o.Roles = map[string]transcript.Role{}
	err = errors.Join(
		load(&o.Codebook, in.codebook, transcript.LoadCodebook), load(&o.Speakers, in.speakers, transcript.LoadSpeakers),
		load(&o.Metadata, in.metadata, transcript.LoadMetadata), load(&o.Key, in.key, transcript.OpenKey))
	if err == nil {
		err = load(&o.Roles, in.speakers, transcript.LoadRoles)
	}
	for i := 0; err == nil && i < len(in.teachers); i++ {
		maps.DeleteFunc(o.Roles, func(name string, _ transcript.Role) bool { return strings.EqualFold(name, in.teachers[i]) })
		o.Roles[in.teachers[i]] = transcript.Teacher
	}
	return o, err
}

func load[T any](into *T, path string, read func(string) (T, error)) (err error) {
	if path != "" {
		*into, err = read(path)
	}
	return err
}

// HasKey reports whether --key was given.
func (in *InputFlags) HasKey() bool { return in.key != "" }

// Anonymizes reports whether --anonymize was given.
func (in *InputFlags) Anonymizes() bool { return in.options.Anonymize }

// CheckKeyOutside refuses a key at or below any of the places of results, which are made to be shared.
func (in *InputFlags) CheckKeyOutside(results ...string) error {
	for _, place := range results {
		for _, flag := range [][2]string{{"key", in.key}, {"names", in.names}} {
			if path, err := filepath.Rel(resolved(place), resolved(flag[1])); flag[1] != "" && err == nil && filepath.IsLocal(path) {
				return Usagef("--%s %s holds the real names, and would be among the results in %s; keep it elsewhere", flag[0], flag[1], place)
			}
		}
	}
	return nil
}

// resolved follows the links in as much of a path as exists.
func resolved(path string) string {
	path, _ = filepath.Abs(path)
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolved(parent), filepath.Base(path))
	}
	return path
}
