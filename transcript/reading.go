package transcript

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/transcript/internal/concern"
	"github.com/mechtrace/mechtrace/transcript/internal/format/input"
	"github.com/mechtrace/mechtrace/transcript/internal/roles"
	"github.com/mechtrace/mechtrace/transcript/internal/rows"
	"github.com/mechtrace/mechtrace/transcript/internal/source"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

// reading is what is gathered over all the files of one call.
type reading struct {
	opt      *Options
	findings concern.Findings
	taken    takenNames
	renames  map[string]bool // the keys of opt.Speakers that were met
	cast     map[string]bool // and those of opt.Roles
	casting  roles.Summary
	metadata describing
	hidden   hiding
	errs     []error
	good     int
}

func newReading(opt *Options) *reading {
	return &reading{opt: opt, taken: takenNames{}, renames: map[string]bool{}, cast: map[string]bool{}, metadata: newDescribing(opt.Metadata), hidden: newHiding()}
}

// accept records the outcome of one file, and reports whether to hand it over.
func (r *reading) accept(s source.File, b *built, err error) bool {
	_, isOther := errors.AsType[input.NotTranscript](err)
	switch {
	case isOther && s.InFolder:
		r.findings.Add(concern.PassedOver, 1, concern.At(fmt.Sprintf("%s: %v", s.Path, firstClause(err))))
	case err != nil && r.opt.SkipBad:
		r.opt.warn(fmt.Errorf("skipped %s: %w", s.Path, err))
	case err != nil:
		r.errs = append(r.errs, fmt.Errorf("%s: %w", s.Path, err))
	default:
		r.good++
		r.findings.Include(s.Path, b.findings)
		if r.opt.Anonymize { // whose warnings show no name
			r.taken.claim(&b.File, b.name, new(concern.Findings))
		} else {
			r.taken.claim(&b.File, b.name, &r.findings)
		}
		maps.Copy(r.renames, b.people.Used)
		maps.Copy(r.cast, b.people.Cast)
		r.describe(b)
	}
	return err == nil && r.errs == nil
}

// finish takes a file that has been accepted to the form in which it is handed over.
func (r *reading) finish(ctx context.Context, b *built) error {
	if r.opt.Anonymize {
		if err := r.hide(ctx, b, r.opt.Names); err != nil {
			return err
		}
	}
	for _, c := range b.Conversations {
		r.casting.Add(c.Speakers, c.Members)
	}
	return nil
}

// firstClause is an error's cause without its details and remedy.
func firstClause(err error) string {
	message := err.Error()
	for _, rest := range []string{" among ", "; "} {
		message, _, _ = strings.Cut(message, rest)
	}
	return message
}

func (r *reading) conclude(paths []string) error {
	if r.errs != nil {
		if r.good > 0 {
			last := len(r.errs) - 1
			r.errs[last] = setting.Errorf("%w (%v goes on without bad files)", r.errs[last], setting.SkipBad)
		}
		return errors.Join(r.errs...)
	}
	r.findings.Report(r.opt.Warn)
	if r.opt.PartOf != nil && r.good == 0 {
		return nil
	}
	if r.good == 0 {
		return source.ErrNothing(paths)
	}
	r.warnOfUnused(setting.Speakers, "lists names that no file has", maps.Keys(r.opt.Speakers), func(name string) bool { return r.renames[wording.NameKey(wording.CleanName(name))] })
	r.warnOfUnused(setting.Roles, "names people who speak in no file", maps.Keys(r.opt.Roles), func(name string) bool {
		_, listed := r.opt.Speakers[name]
		return listed || r.cast[wording.NameKey(wording.CleanName(name))]
	})
	r.warnOfUnused(setting.Metadata, "lists conversations that no file has", maps.Keys(r.opt.Metadata), func(name string) bool { return r.metadata.used[name] })
	if r.opt.Anonymize {
		r.hidden.report(r.opt)
	}
	if r.opt.Inform != nil && r.opt.FindRoles != RolesNone {
		r.opt.Inform(r.casting.Message())
	}
	return nil
}

func (r *reading) warnOfUnused(option setting.Name, message string, names iter.Seq[string], used func(string) bool) {
	switch unused := slices.DeleteFunc(slices.Sorted(names), used); {
	case len(unused) == 0 || r.opt.PartOf != nil:
	case r.opt.Anonymize:
		r.opt.warn(setting.Errorf("%v %s (%d of them)", option, message, len(unused)))
	default:
		r.opt.warn(setting.Errorf("%v %s: %s", option, message, table.Quote(unused...)))
	}
}

// takenNames keeps conversations' names unique. Its values are the last number tried after each name.
type takenNames map[string]int

// claim renames any of a file's conversations whose name is taken, after the file or else by a number.
func (taken takenNames) claim(file *File, fileName string, found *concern.Findings) {
	for i := range file.Conversations {
		c := &file.Conversations[i]
		if original := c.Name; taken[original] > 0 {
			if c.Name = original + " (" + fileName + ")"; original == fileName {
				c.Name = original
			}
			for taken[c.Name] > 0 {
				taken[original]++
				c.Name = original + " (" + strconv.Itoa(taken[original]) + ")"
			}
			found.Add(concern.Renamed, 1, concern.At(strconv.Quote(c.Name)))
		}
		taken[c.Name] = 1
	}
}

// describing applies Options.Metadata over one reading.
type describing struct {
	rows map[string]string // names in the metadata, by key
	used map[string]bool
}

func newDescribing(m Metadata) describing {
	d := describing{map[string]string{}, map[string]bool{}}
	for name := range m {
		d.rows[wording.NameKey(wording.CleanName(name))] = name
	}
	return d
}

// describe gives a file's conversations their attributes. One is found by its name as the results show it,
// as it was before names were replaced or told apart, or by its file's name if it is alone there.
func (r *reading) describe(b *built) {
	for i := 0; r.opt.Metadata != nil && i < len(b.Conversations); i++ {
		c := &b.Conversations[i]
		names := []string{c.Name, b.written[i].name}
		if len(b.Conversations) == 1 {
			names = append(names, source.BaseName(b.Path), source.Stem(b.Path))
		}
		if b.written[i].described = r.metadataRow(names) != ""; b.written[i].described || !r.opt.Anonymize {
			r.describeAs(c, func(_, value string) string { return value }, names...)
		}
	}
}

func (r *reading) metadataRow(names []string) string {
	for _, name := range names {
		if row := r.metadata.rows[wording.NameKey(name)]; row != "" {
			return row
		}
	}
	return ""
}

func (r *reading) describeAs(c *Conversation, show func(name, value string) string, names ...string) {
	row := r.metadataRow(names)
	if row == "" && r.opt.Metadata != nil {
		r.findings.Add(concern.NoMetadata, 1, concern.At(table.Quote(c.Name)))
	}
	r.metadata.used[row] = true
	for name, value := range r.opt.Metadata[row] {
		c.Attributes = rows.WithAttribute(c.Attributes, name, show(name, value))
	}
}
