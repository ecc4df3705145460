// Package charset turns a text file, in whatever encoding and with whatever line endings, into UTF-8 with
// "\n" line endings. chardet names the encoding of what is not UTF-8, and golang.org/x/text decodes it.
package charset

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/wlynxg/chardet"
	"github.com/wlynxg/chardet/lookup"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mechtrace/mechtrace/internal/setting"
)

// errBinary reports a file that is not text in any encoding.
var errBinary = setting.Errorf("it is not a text file; if it should be, name its encoding with %v", setting.Encoding)

// Text is a file whose encoding has been settled.
type Text struct {
	Encoding string // such as "UTF-8"
	Guessed  bool   // nothing in the file proves Encoding right

	src      *io.SectionReader
	encoding encoding.Encoding // nil for valid UTF-8
	skip     int64             // the length of any byte-order marks, once decoded
}

// Check reports whether name is an encoding that Detect takes.
func Check(name string) error {
	if _, err := htmlindex.Get(name); err != nil && name != "" {
		return setting.Errorf("%v %q is not known; try utf-8, utf-16, windows-1252, macintosh, shift_jis or gbk", setting.Encoding, name)
	}
	return nil
}

// Detect settles the encoding of src: by its byte-order mark, else by name if that is not empty, else by its content.
func Detect(src *io.SectionReader, name string) (*Text, error) {
	const latin = 0.73 // chardet's confidence in Windows-1252. Its weaker guesses are mostly wrong: Turkish for German
	if err := Check(name); err != nil {
		return nil, err
	}
	t := &Text{Encoding: "UTF-8", src: src}
	valid, err := io.Copy(io.Discard, transform.NewReader(t.raw(), validator{}))
	if err != nil && !errors.Is(err, encoding.ErrInvalidUTF8) {
		return nil, err
	}
	if valid == src.Size() {
		valid = 0
	}
	sample, _ := io.ReadAll(io.NewSectionReader(src, max(valid-1024, 0)&^3, 8192))
	if named, _ := htmlindex.Get(name); err != nil || name != "" || bytes.IndexByte(sample, 0) >= 0 {
		found := chardet.Detect(sample)
		detected, _ := lookup.LookupEncoding(found.Charset)
		switch isUnicode := strings.HasPrefix(found.Charset, "UTF-"); {
		case named != nil && !(isUnicode && found.Confidence == 1): // which a byte-order mark gives
			t.Encoding, t.encoding = name, named
		case isUnicode:
			t.Encoding, t.encoding = strings.TrimRight(found.Charset, "-BELSIG"), detected
		case err == nil:
		case found.Confidence > latin && detected != nil:
			t.Encoding, t.encoding, t.Guessed = found.Charset, detected, true
		default:
			t.Encoding, t.encoding, t.Guessed = "Windows-1252", charmap.Windows1252, true
		}
		if err != nil && (t.encoding == nil || t.encoding == unicode.UTF8) {
			before, _ := io.ReadAll(io.NewSectionReader(src, 0, valid))
			return nil, setting.Errorf("line %d is not UTF-8; save the file again as UTF-8, or name its encoding with %v", 1+bytes.Count(before, []byte("\n")), setting.Encoding)
		}
	}
	head, err := t.Head(4096)
	if isBinary(head) {
		return nil, errBinary
	}
	t.skip = int64(len(head) - len(strings.TrimLeft(head, "\ufeff")))
	return t, err
}

// UTF8 is text that another format has already decoded. Any invalid bytes in it are replaced.
func UTF8(data []byte) *Text {
	if !utf8.Valid(data) {
		data = bytes.ToValidUTF8(data, []byte("\ufffd"))
	}
	return &Text{Encoding: "UTF-8", src: io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))}
}

func (t *Text) raw() io.Reader {
	return bufio.NewReaderSize(io.NewSectionReader(t.src, 0, t.src.Size()), int(min(t.src.Size(), 64<<10)))
}

// Reader reads the text from its start. Each Read fills its buffer, so that a scanner seldom has to retry.
func (t *Text) Reader() io.Reader {
	r := t.raw()
	if t.encoding != nil {
		r = transform.NewReader(r, t.encoding.NewDecoder())
	}
	_, _ = io.CopyN(io.Discard, r, t.skip) // an error recurs
	return filling{transform.NewReader(r, newlines{})}
}

// Head returns at most the first n bytes of the text.
func (t *Text) Head(n int) (string, error) {
	var head strings.Builder
	head.Grow(int(min(t.src.Size(), int64(n))))
	_, err := io.Copy(&head, io.LimitReader(t.Reader(), int64(n)))
	return head.String(), err
}

func isBinary(head string) bool {
	const escape, chatBullet = 0x1b, 0x15 // text has these, in colour codes and round CHAT's times
	controls := 0
	for _, b := range []byte(head) {
		if b < '\t' || b > '\r' && b < ' ' && b != escape && b != chatBullet {
			controls++
		}
	}
	return controls > 2 && controls*25 > len(head)
}
