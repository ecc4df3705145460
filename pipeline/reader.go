package pipeline

import (
	"context"
	"fmt"
	"slices"

	"github.com/mechtrace/mechtrace/internal/coders"
	"github.com/mechtrace/mechtrace/transcript"
)

// reader makes training's passes over the transcripts. Under Runtime.Memory each pass reads the files again,
// so that no text is held, or written anywhere.
type reader struct {
	data  Data
	files []string
	kept  map[int]transcript.File // nil under Runtime.Memory
	// joined has the annotations of all coders' copies, by the first copy's file and place.
	joined map[[2]int][][]transcript.Annotation
	quiet  bool // the first pass has given the warnings
}

func newReader(data Data, keep bool) (*reader, error) {
	r := &reader{data: data, files: []string{""}}
	if keep {
		r.kept = map[int]transcript.File{}
	}
	if len(data.Paths) == 0 {
		return r, nil
	}
	var err error
	r.files, err = transcript.List(data.Paths, data.Read.Warn)
	return r, err
}

// each calls f with the files of the given numbers, which ascend, that are transcripts.
func (r *reader) each(ctx context.Context, numbers []int, f func(number int, file transcript.File) error) error {
	data, quiet := r.data, r.quiet
	r.quiet = true
	if !slices.ContainsFunc(numbers, func(number int) bool { _, ok := r.kept[number]; return !ok }) {
		for _, number := range numbers {
			if err := f(number, r.kept[number]); err != nil {
				return err
			}
		}
		return nil
	}
	if quiet {
		data.Read.Warn, data.Read.Progress, data.Read.Inform = nil, nil, nil
	}
	paths := data.Paths
	if len(numbers) < len(r.files) || quiet {
		paths, data.Read.PartOf = nil, data.Paths
		for _, number := range numbers {
			paths = append(paths, r.files[number])
		}
	}
	return data.eachFile(ctx, paths, func(file transcript.File) error {
		for len(numbers) > 0 && r.files[numbers[0]] != file.Path {
			numbers = numbers[1:]
		}
		if len(numbers) == 0 {
			return changed(file.Path)
		}
		if r.kept != nil {
			r.kept[numbers[0]] = file
		}
		return f(numbers[0], file)
	})
}

// eachOutlined calls f with the conversations that the outlines stand for, and their places among them.
func (r *reader) eachOutlined(ctx context.Context, outlines []outline, f func(i int, c transcript.Conversation) error) error {
	var numbers []int
	for _, o := range outlines {
		numbers = append(numbers, o.File)
	}
	i := 0
	err := r.each(ctx, slices.Compact(numbers), func(number int, file transcript.File) error {
		for ; i < len(outlines) && outlines[i].File == number; i++ {
			o := outlines[i]
			if o.Place >= len(file.Conversations) || outlineOf(file.Conversations[o.Place]).Content != o.Content {
				return changed(file.Path)
			}
			if err := ctx.Err(); err != nil {
				return err
			}
			c := file.Conversations[o.Place]
			if annotations, ok := r.joined[[2]int{o.File, o.Place}]; ok {
				c = coders.With(c, r.data.Read.Codebook, annotations)
			}
			if err := f(i, c); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil && i < len(outlines) {
		return changed(r.files[outlines[i].File])
	}
	return err
}

func changed(path string) error {
	return fmt.Errorf("%s changed while training was reading it; run the command again", path)
}
