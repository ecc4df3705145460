// Package unzip opens the zip archives behind xlsx, docx and npz files, within the limit on their unpacked size.
package unzip

import (
	"archive/zip"
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mechtrace/mechtrace/internal/files/xmlscan"
)

// MaxUnpacked is the most that an archive may unpack to.
const MaxUnpacked = 2 << 30

// The XML of a real document packs about 30 times at best; deflate allows about 1,000.
const (
	bombSize  = 64 << 20
	bombRatio = 250
)

// ErrTooLarge reports an archive past MaxUnpacked.
var ErrTooLarge = errors.New("it unpacks to more than the limit of 2 GiB; split it into smaller files")

// Archive is an open zip file. Names of parts match in any case.
type Archive struct{ parts map[string]*zip.File }

// Is reports whether src begins as a zip file does.
func Is(src io.ReaderAt) bool {
	var magic [4]byte
	n, _ := src.ReadAt(magic[:], 0)
	return string(magic[:n]) == "PK\x03\x04" || string(magic[:n]) == "PK\x05\x06"
}

// Open reads the directory of an archive.
func Open(src *io.SectionReader) (*Archive, error) {
	r, err := zip.NewReader(src, src.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // no name is ever used as a path
		return nil, damaged(err)
	}
	a := &Archive{parts: make(map[string]*zip.File, len(r.File))}
	for _, f := range r.File {
		a.parts[partKey(f.Name)] = f
	}
	return a, nil
}

func partKey(name string) string {
	return strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "/"))
}

func damaged(err error) error {
	return fmt.Errorf("it is damaged or cut short (%w); copy or export it again", err)
}

// Has reports whether the archive has a part of that name.
func (a *Archive) Has(name string) bool { return a.parts[partKey(name)] != nil }

// WithExtension returns the first name of a part at the top that has the extension, or "".
func (a *Archive) WithExtension(extension string) (first string) {
	for name := range a.parts {
		if strings.HasSuffix(name, extension) && !strings.Contains(name, "/") && (first == "" || name < first) {
			first = name
		}
	}
	return first
}

// ReadAll returns a whole part.
func (a *Archive) ReadAll(name string) ([]byte, error) {
	r, size, err := a.Part(name)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	if err := a.checkRatio(name, size); err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}

func (a *Archive) checkRatio(name string, size int64) error {
	if size > bombSize && uint64(size)/bombRatio > a.parts[partKey(name)].CompressedSize64 {
		return fmt.Errorf("it unpacks past the limit of %d times its size, as no real document does; export it again", bombRatio)
	}
	return nil
}

// Part opens a part and gives its size. It trusts the sizes that the archive declares, because archive/zip
// stops a part that outgrows its own.
func (a *Archive) Part(name string) (io.ReadCloser, int64, error) {
	f := a.parts[partKey(name)]
	if f == nil {
		return nil, 0, damaged(fmt.Errorf("%q is missing", name))
	}
	r, err := f.Open()
	if err != nil {
		return nil, 0, damaged(err)
	}
	return part{r}, int64(f.UncompressedSize64), nil
}

// CheckSize refuses an archive that declares more than MaxUnpacked.
func (a *Archive) CheckSize() error {
	var total uint64
	for _, f := range a.parts {
		if total += min(f.UncompressedSize64, MaxUnpacked+1); total > MaxUnpacked {
			return ErrTooLarge
		}
	}
	return nil
}

// Scan calls visit at each token of an XML part, until it returns an error.
func (a *Archive) Scan(name string, visit func(*xmlscan.Scanner) error) error {
	r, size, err := a.Part(name)
	if err != nil {
		return err
	}
	defer r.Close()
	if err := a.checkRatio(name, size); err != nil {
		return err
	}
	buffered := bufio.NewReaderSize(r, 16)
	var text io.Reader = buffered
	if mark, _ := buffered.Peek(2); string(mark) == "\xff\xfe" || string(mark) == "\xfe\xff" {
		text = transform.NewReader(buffered, unicode.BOMOverride(transform.Nop))
	}
	s := xmlscan.New(text)
	for s.Next() {
		if err := visit(s); err != nil {
			return err
		}
	}
	return s.Err()
}

type part struct{ io.ReadCloser }

func (p part) Read(buf []byte) (int, error) {
	n, err := p.ReadCloser.Read(buf)
	if err != nil && err != io.EOF {
		err = damaged(err)
	}
	return n, err
}
