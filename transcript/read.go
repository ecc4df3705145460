package transcript

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"runtime"
	"slices"

	"github.com/mechtrace/mechtrace/internal/people"
	"github.com/mechtrace/mechtrace/transcript/internal/concern"
	"github.com/mechtrace/mechtrace/transcript/internal/format"
	"github.com/mechtrace/mechtrace/transcript/internal/source"
)

// Files are read ahead of their turn only up to these bounds.
const (
	aheadFiles = 16
	aheadBytes = 128 << 20
)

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
func Each(ctx context.Context, paths []string, opt Options, visit func(File) error) (err error) {
	var pipes source.Pipes
	if opt.Anonymize && opt.Names == nil {
		whole := paths
		if opt.PartOf != nil {
			whole = opt.PartOf
		}
		if opt.Names, err = FindNames(ctx, opt, whole); err != nil {
			return err
		}
	}
	if opt.Anonymize {
		pipes = maps.Clone(opt.Names.pipes)
	}
	return eachNamed(ctx, paths, opt, pipes, func(r *reading, b *built) error {
		if err := r.finish(ctx, b); err != nil {
			return err
		}
		return visit(b.File)
	})
}

// eachNamed visits the files with their names still in them.
func eachNamed(ctx context.Context, paths []string, opt Options, pipes source.Pipes, visit func(*reading, *built) error) error {
	if err := opt.Validate(); err != nil {
		return err
	}
	r := newReading(&opt)
	files := source.Find(paths, &r.findings)
	pipes.Keep(files)
	whole := files
	if opt.PartOf != nil {
		whole = source.Find(opt.PartOf, new(concern.Findings))
	}
	var all []string
	inFolder := map[string]bool{}
	for _, s := range whole {
		all, inFolder[s.Path] = append(all, s.Path), s.InFolder
	}
	for i, s := range files {
		files[i].InFolder = inFolder[s.Path]
	}
	repeats, err := repeatingPreviews(ctx, whole, source.Names(all), opt, &r.findings)
	if err != nil {
		return err
	}
	files = slices.DeleteFunc(files, func(s source.File) bool { return repeats[s.Path] })
	all = slices.DeleteFunc(all, func(path string) bool { return repeats[path] })
	done := 0
	err = readInOrder(ctx, files, source.Names(all), &opt, func(s source.File, b built, err error) error {
		if r.accept(s, &b, err) {
			if err := visit(r, &b); err != nil {
				return err
			}
		}
		if done++; opt.Progress != nil {
			opt.Progress(done, len(files))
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
	return one(ctx, name, opt, func() (built, error) {
		return readFile(ctx, source.File{Path: name}, source.Stem(name), source.InMemory(ctx, data), &opt)
	})
}

// one treats a single file as Each does several.
func one(ctx context.Context, path string, opt Options, read func() (built, error)) (File, error) {
	if err := opt.Validate(); err != nil {
		return File{}, err
	}
	opt.SkipBad = false
	r := newReading(&opt)
	b, err := read()
	if !r.accept(source.File{Path: path}, &b, err) || ctx.Err() != nil {
		return File{}, cmp.Or(ctx.Err(), r.conclude(nil))
	}
	if opt.Anonymize && opt.Names == nil {
		opt.Names = &Names{search: people.NewSearch(), key: opt.Key}
		opt.Names.add(&b)
		if err := opt.Names.find(ctx, opt.NameModel); err != nil {
			return File{}, err
		}
	}
	if err := r.finish(ctx, &b); err != nil {
		return File{}, err
	}
	if err := r.conclude(nil); err != nil {
		return File{}, err
	}
	return b.File, nil
}

func readFile(ctx context.Context, s source.File, name string, src *io.SectionReader, opt *Options) (built, error) {
	file, found, err := format.Read(ctx, s.Path, name, src, opt.forFormat(s.InFolder))
	if err != nil {
		return built{}, err
	}
	return build(ctx, file, found, opt)
}

// readInOrder reads files in parallel and calls done for each in turn. No goroutine outlives it.
func readInOrder(ctx context.Context, sources []source.File, names map[string]string, opt *Options, done func(source.File, built, error) error) error {
	type job struct {
		file   built
		result chan error
	}
	ctx, cancel := context.WithCancel(ctx)
	var running []*job
	defer func() {
		cancel()
		for _, j := range running {
			<-j.result
		}
	}()
	next, bytes, most := 0, int64(0), min(2*runtime.GOMAXPROCS(0), aheadFiles)
	for _, s := range sources {
		for ; next < len(sources) && (len(running) == 0 || len(running) < most && bytes+sources[next].Size <= cmp.Or(opt.ReadAhead, aheadBytes)); next++ {
			ahead := sources[next]
			j := &job{result: make(chan error, 1)}
			go func() {
				var err error
				j.file, err = readSource(ctx, ahead, cmp.Or(names[ahead.Path], source.Stem(ahead.Path)), opt)
				j.result <- err
			}()
			running, bytes = append(running, j), bytes+ahead.Size
		}
		j := running[0]
		err := <-j.result
		running, bytes = slices.Delete(running, 0, 1), bytes-s.Size
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err := done(s, j.file, err); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func readSource(ctx context.Context, s source.File, name string, opt *Options) (b built, err error) {
	defer func() { // no caller could recover a panic in this goroutine
		if cause := recover(); cause != nil {
			err = fmt.Errorf("reading it failed (%v); this is a bug in mechtrace, and saving the file as CSV may get round it", cause)
		}
	}()
	err = s.Open(ctx, func(src *io.SectionReader) (err error) {
		b, err = readFile(ctx, s, name, src, opt)
		return err
	})
	return b, err
}

// List returns the files that Read would open: the paths in the order given, each folder giving all the files
// below it in name order. Some may prove not to be transcripts. warn may be nil.
func List(paths []string, warn func(error)) ([]string, error) {
	var found concern.Findings
	var files []string
	var errs []error
	for _, s := range source.Find(paths, &found) {
		if s.Err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", s.Path, s.Err))
		}
		files = append(files, s.Path)
	}
	found.Report(warn)
	if errs != nil {
		return nil, errors.Join(errs...)
	}
	if files == nil {
		return nil, source.ErrNothing(paths)
	}
	return files, nil
}
