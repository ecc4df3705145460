package output

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/mechtrace/mechtrace/internal/files/atomicfile"
	"github.com/mechtrace/mechtrace/internal/output/csvout"
)

// A Destination is where outputs go: a [Folder] or a [Stream].
type Destination interface {
	// create takes a name with forward slashes.
	create(name string) (file, error)
	// path is how a message refers to a file.
	path(name string) string
}

type file interface {
	io.Writer
	Finish() error
	Rewrite(func(w io.Writer, written io.Reader) error) error
}

// Stream is the destination of one output that is one file.
func Stream(w io.Writer) Destination { return stream{w} }

type stream struct{ io.Writer }

func (s stream) create(string) (file, error) { return s, nil }
func (stream) path(name string) string       { return name }
func (stream) Finish() error                 { return nil }

func (stream) Rewrite(func(io.Writer, io.Reader) error) error {
	return errors.New("the conversations' columns changed while they were being sent; try again")
}

// A Folder's files are written as conversations come, and put in place together by Commit.
type Folder struct {
	root    string
	files   []*atomicfile.File
	written map[string]bool
	made    []string // the folders that were not there before, outermost first
}

// NewFolder makes nothing yet. Defer its Discard.
func NewFolder(root string) *Folder { return &Folder{root: root, written: map[string]bool{}} }

func (f *Folder) path(name string) string { return filepath.Join(f.root, filepath.FromSlash(name)) }

func (f *Folder) create(name string) (file, error) {
	for folder, at := filepath.Dir(f.path(name)), len(f.made); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Stat(folder); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		f.made = slices.Insert(f.made, at, folder)
	}
	created, err := atomicfile.Create(f.path(name))
	if err != nil {
		return nil, err
	}
	f.files, f.written[name] = append(f.files, created), true
	return created, nil
}

// Commit puts the files in place.
func (f *Folder) Commit() error { return atomicfile.Commit(f.files...) }

// Discard drops what was not committed, and the folders that were made for it.
func (f *Folder) Discard() {
	for _, file := range f.files {
		file.Discard()
	}
	for _, folder := range slices.Backward(f.made) {
		os.Remove(folder) // fails, rightly, on one that holds results
	}
}

// Older names the files of an earlier analysis that this one has not replaced.
func (f *Folder) Older() (names []string) {
	for _, o := range List {
		if o.Analyze != Never && o.Analyze != OnAgreement {
			names = append(names, slices.DeleteFunc(o.Existing(f.root), func(name string) bool { return f.written[name] })...)
		}
	}
	return names
}

// Existing names the output's files in a folder.
func (o *Output) Existing(folder string) (names []string) {
	patterns := o.Patterns
	if patterns == nil {
		patterns = []string{o.Name}
	}
	for _, pattern := range patterns {
		found, _ := fs.Glob(os.DirFS(folder), pattern) // It fails only for a malformed pattern.
		names = append(names, found...)
	}
	return names
}

func (a *Analysis) create(to Destination, name string) (file, error) {
	f, err := to.create(name)
	if err == nil && path.Ext(name) == ".csv" {
		err = a.markForExcel(f)
	}
	return f, err
}

func (a *Analysis) markForExcel(w io.Writer) (err error) {
	if a.Excel {
		_, err = io.WriteString(w, csvout.ExcelMark)
	}
	return err
}

// write makes a whole file at once.
func (a *Analysis) write(to Destination, name string, content func(io.Writer) error) error {
	f, err := a.create(to, name)
	if err != nil {
		return err
	}
	return cmp.Or(content(f), f.Finish())
}

// numbered names the file of the item that is being added.
func (a *Analysis) numbered(item Item, extension string) string {
	return fmt.Sprintf("%03d-%s.%s", a.added, a.FileName(item.Conversation.Name), extension)
}

// safeFileName keeps a conversation's name, which is the user's text, from acting as a path.
func safeFileName(name string) string {
	words := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	runes := []rune(strings.Join(words, "-"))
	return string(runes[:min(len(runes), 50)])
}
