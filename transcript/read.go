package transcript

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/files/unzip"
)

// Files are read ahead of their turn only up to these bounds.
const (
	aheadFiles = 16
	aheadBytes = 128 << 20
)

// notTranscript marks a file that is passed over when it is found in a folder.
type notTranscript struct{ error }

func (e notTranscript) Unwrap() error { return e.error }

// Read reads files and folders in the order of List. Its error has a line for each bad file. No two conversations
// share a name.
func Read(ctx context.Context, paths []string, opt Options) ([]File, error) {
	var files []File
	err := Each(ctx, paths, opt, func(f File) error {
		files = append(files, f)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return files, nil
}

// Each is Read with only a few files in memory at once. It calls visit in order, from the caller's goroutine, and
// stops at visit's first error. After a bad file it calls visit no more, unless opt.SkipBad is set, but reads on to
// report the others.
func Each(ctx context.Context, paths []string, opt Options, visit func(File) error) error {
	if err := opt.Validate(); err != nil {
		return err
	}
	r := newReading(&opt)
	sources := findSources(paths, &r.findings)
	whole := sources
	if opt.PartOf != nil {
		whole = findSources(opt.PartOf, new(findings))
	}
	var all []string
	inFolder := map[string]bool{}
	for _, s := range whole {
		all, inFolder[s.path] = append(all, s.path), s.inFolder
	}
	for i, s := range sources {
		sources[i].inFolder = inFolder[s.path]
	}
	repeats, err := repeatingPreviews(ctx, whole, fileNames(all), opt, &r.findings)
	if err != nil {
		return err
	}
	sources = slices.DeleteFunc(sources, func(s source) bool { return repeats[s.path] })
	all = slices.DeleteFunc(all, func(path string) bool { return repeats[path] })
	done := 0
	err = readInOrder(ctx, sources, fileNames(all), &opt, func(s source, b *builder, err error) error {
		if r.accept(s, b, err) {
			if err := opt.Key.save(); err != nil {
				return err
			}
			if err := visit(b.file); err != nil {
				return err
			}
		}
		if done++; opt.Progress != nil {
			opt.Progress(done, len(sources))
		}
		return nil
	})
	if err != nil {
		return err
	}
	return r.conclude(paths)
}

// Parse reads one file from memory. The name is used for messages and to name a conversation, never as a path.
func Parse(ctx context.Context, name string, data []byte, opt Options) (File, error) {
	if err := opt.Validate(); err != nil {
		return File{}, err
	}
	opt.SkipBad = false
	r := newReading(&opt)
	b := newBuilder(ctx, name, stem(name), &opt)
	r.accept(source{path: name}, b, b.read(io.NewSectionReader(cancellable{ctx, bytes.NewReader(data)}, 0, int64(len(data)))))
	if ctx.Err() != nil {
		return File{}, ctx.Err()
	}
	if err := cmp.Or(r.conclude(nil), opt.Key.save()); err != nil {
		return File{}, err
	}
	return b.file, nil
}

// reading is what is gathered over all the files of one call.
type reading struct {
	opt      *Options
	findings findings
	taken    takenNames
	renames  map[string]bool // the keys of opt.Speakers that were met
	cast     map[string]bool // and those of opt.Roles
	casting  casting
	metadata describing
	hidden   hiddenValues
	errs     []error
	good     int
}

func newReading(opt *Options) *reading {
	return &reading{opt: opt, taken: takenNames{}, renames: map[string]bool{}, cast: map[string]bool{}, metadata: newDescribing(opt.Metadata), hidden: newHiddenValues()}
}

// accept records the outcome of one file, and reports whether to hand it over.
func (r *reading) accept(s source, b *builder, err error) bool {
	_, isOther := errors.AsType[notTranscript](err)
	switch {
	case isOther && s.inFolder:
		r.findings.add(passedOver, 1, at(fmt.Sprintf("%s: %v", s.path, firstClause(err))))
	case err != nil && r.opt.SkipBad:
		r.opt.warn(fmt.Sprintf("skipped %s: %v", s.path, err))
	case err != nil:
		r.errs = append(r.errs, fmt.Errorf("%s: %w", s.path, err))
	default:
		r.good++
		r.findings.include(s.path, b.findings)
		r.taken.claim(&b.file, b.name, &r.findings)
		maps.Copy(r.renames, b.people.used)
		maps.Copy(r.cast, b.people.cast)
		r.describe(b)
		for i := range b.file.Conversations {
			if r.casting.add(&b.file.Conversations[i]); b.hide != nil {
				r.hidden.add(b.file.Conversations[i].Attributes, b.hide.written[i])
			}
		}
	}
	return err == nil && r.errs == nil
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
			r.errs[last] = fmt.Errorf("%w (Options.SkipBad goes on without bad files)", r.errs[last])
		}
		return errors.Join(r.errs...)
	}
	r.findings.report(r.opt.Warn)
	if r.opt.PartOf != nil && r.good == 0 {
		return nil
	}
	if r.good == 0 {
		return errNothing(paths)
	}
	r.warnOfUnused("Options.Speakers lists names that no file has", maps.Keys(r.opt.Speakers), func(name string) bool { return r.renames[nameKey(cleanName(name))] })
	r.warnOfUnused("Options.Roles names people who speak in no file", maps.Keys(r.opt.Roles), func(name string) bool {
		_, listed := r.opt.Speakers[name]
		return listed || r.cast[nameKey(cleanName(name))]
	})
	r.warnOfUnused("Options.Metadata lists conversations that no file has", maps.Keys(r.opt.Metadata), func(name string) bool { return r.metadata.used[name] })
	if r.opt.Anonymize {
		r.hidden.report(r.opt)
		r.opt.warn(anonymizeCaveat)
	}
	if r.opt.Inform != nil && r.opt.FindRoles != RolesNone {
		r.opt.Inform(r.casting.String())
	}
	return nil
}

func (r *reading) warnOfUnused(message string, names iter.Seq[string], used func(string) bool) {
	switch unused := slices.DeleteFunc(slices.Sorted(names), used); {
	case len(unused) == 0 || r.opt.PartOf != nil:
	case r.opt.Anonymize:
		r.opt.warn(fmt.Sprintf("%s (%d of them)", message, len(unused)))
	default:
		r.opt.warn(message + ": " + table.Quote(unused...))
	}
}

// readInOrder reads files in parallel and calls done for each in turn. No goroutine outlives it.
func readInOrder(ctx context.Context, sources []source, names map[string]string, opt *Options, done func(source, *builder, error) error) error {
	type job struct {
		builder *builder
		result  chan error
	}
	ctx, cancel := context.WithCancel(ctx)
	var running []job
	defer func() {
		cancel()
		for _, j := range running {
			<-j.result
		}
	}()
	next, bytes, most := 0, int64(0), min(2*runtime.GOMAXPROCS(0), aheadFiles)
	if opt.Key != nil {
		most = 1 // so that new people are numbered in the files' order
	}
	for _, s := range sources {
		for ; next < len(sources) && (len(running) == 0 || len(running) < most && bytes+sources[next].size <= aheadBytes); next++ {
			ahead := sources[next]
			j := job{newBuilder(ctx, ahead.path, cmp.Or(names[ahead.path], stem(ahead.path)), opt), make(chan error, 1)}
			go func() { j.result <- j.builder.readSource(ahead) }()
			running, bytes = append(running, j), bytes+ahead.size
		}
		j := running[0]
		err := <-j.result
		running, bytes = slices.Delete(running, 0, 1), bytes-s.size
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err := done(s, j.builder, err); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (b *builder) readSource(s source) (err error) {
	defer func() { // no caller could recover a panic in this goroutine
		if cause := recover(); cause != nil {
			err = fmt.Errorf("reading it failed (%v); this is a bug in mechtrace, and saving the file as CSV may get round it", cause)
		}
	}()
	if b.inFolder = s.inFolder; s.err != nil {
		return s.err
	}
	f, err := os.Open(s.path)
	if err != nil {
		return withoutPath(err)
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
		return b.read(io.NewSectionReader(cancellable{b.ctx, f}, 0, info.Size()))
	}
	defer context.AfterFunc(b.ctx, func() { f.Close() })()
	data, err := io.ReadAll(io.LimitReader(f, unzip.MaxUnpacked+1)) // a pipe can be read only once
	if err != nil {
		return withoutPath(err)
	}
	if len(data) > unzip.MaxUnpacked {
		return errors.New("it is over the limit of 2 GiB from a pipe; save it to a file first")
	}
	return b.read(table.Bytes(data))
}

// cancellable stops every pass over a file when its context ends.
type cancellable struct {
	ctx context.Context
	io.ReaderAt
}

func (c cancellable) ReadAt(p []byte, offset int64) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.ReaderAt.ReadAt(p, offset)
}
