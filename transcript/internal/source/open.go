package source

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/files/unzip"
	"github.com/mechtrace/mechtrace/transcript/internal/settings"
)

// Open calls read with the file's bytes.
func (s File) Open(ctx context.Context, read func(*io.SectionReader) error) error {
	if s.Err != nil {
		return s.Err
	}
	if s.piped != nil && *s.piped != nil {
		return read(InMemory(ctx, *s.piped))
	}
	f, err := os.Open(s.Path)
	if err != nil {
		return settings.WithoutPath(err)
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
		return read(io.NewSectionReader(cancellable{ctx, f}, 0, info.Size()))
	}
	defer context.AfterFunc(ctx, func() { f.Close() })()
	data, err := io.ReadAll(io.LimitReader(f, unzip.MaxUnpacked+1)) // a pipe can be read only once
	if err != nil {
		return settings.WithoutPath(err)
	}
	if len(data) > unzip.MaxUnpacked {
		return errors.New("it is over the limit of 2 GiB from a pipe; save it to a file first")
	}
	if s.piped != nil {
		*s.piped = data
	}
	return read(InMemory(ctx, data))
}

// Pipes keeps what pipes gave, by their paths, for a study that is read twice.
type Pipes map[string]*[]byte

// Keep makes the files that may be pipes give the same bytes each time. A nil Pipes keeps nothing.
func (p Pipes) Keep(files []File) {
	for i, f := range files {
		if p != nil && f.Size == 0 && p[f.Path] == nil {
			p[f.Path] = new([]byte)
		}
		files[i].piped = p[f.Path]
	}
}

// InMemory gives data as open gives a file.
func InMemory(ctx context.Context, data []byte) *io.SectionReader {
	return io.NewSectionReader(cancellable{ctx, bytes.NewReader(data)}, 0, int64(len(data)))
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

// IsPreview recognises the header of analyze --preview in any delimiter, and in the UTF-16 that PowerShell saves.
func IsPreview(s File) bool {
	if s.Size == 0 { // a pipe can be read only once
		return false
	}
	f, err := os.Open(s.Path)
	if err != nil {
		return false
	}
	defer f.Close()
	head, _ := io.ReadAll(io.LimitReader(f, 256))
	line, _, _ := strings.Cut(string(head), "\n")
	rest, found := strings.CutPrefix(table.Key(strings.ToValidUTF8(line, "")), "conversationturnspeakerstarttextlabel")
	return found && !strings.Contains(rest, "pevidence")
}
