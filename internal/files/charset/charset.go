// Package charset turns a text file, in whatever encoding and with whatever line endings, into UTF-8 with
// "\n" line endings.
//
// golang.org/x/text does the decoding. The libraries' own detection (BOMOverride, html/charset) is not enough:
// it misreads UTF-32, UTF-16 with no mark, a file pasted together from two encodings, and a first accent past 1 KiB.
package charset

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"

	"github.com/mechtrace/mechtrace/internal/setting"
)

// errBinary reports a file that is not text in any encoding.
var errBinary = errors.New("it is not a text file")

// Text is a file whose encoding has been settled.
type Text struct {
	Encoding string // such as "UTF-8"
	Guessed  bool   // nothing in the file proves Encoding right

	src     *io.SectionReader
	skip    int64                        // the byte-order mark's length
	decoder func() transform.Transformer // nil for UTF-8
}

var (
	utf16LE = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	utf16BE = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
)

// UTF-32 comes first, since its little-endian mark begins with UTF-16's.
var marks = []struct {
	mark, name string
	encoding   encoding.Encoding
}{
	{"\xff\xfe\x00\x00", "UTF-32", utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)},
	{"\x00\x00\xfe\xff", "UTF-32", utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)},
	{"\xff\xfe", "UTF-16", utf16LE},
	{"\xfe\xff", "UTF-16", utf16BE},
}

// Check reports whether name is an encoding that Detect takes.
func Check(name string) error {
	if _, err := htmlindex.Get(name); err != nil && name != "" {
		return setting.Errorf("%v %q is not known; try utf-8, utf-16, windows-1252, macintosh, shift_jis or gbk", setting.Encoding, name)
	}
	return nil
}

// Detect settles the encoding of src: by its byte-order mark, else by name if that is not empty, else by
// its content.
func Detect(src *io.SectionReader, name string) (*Text, error) {
	if err := Check(name); err != nil {
		return nil, err
	}
	head := make([]byte, min(src.Size(), 4096))
	if _, err := src.ReadAt(head, 0); err != nil && err != io.EOF {
		return nil, err
	}
	t := &Text{Encoding: "UTF-8", src: src}
	for _, m := range marks {
		if bytes.HasPrefix(head, []byte(m.mark)) {
			t.skip = int64(len(m.mark))
			return t.using(m.name, m.encoding), nil
		}
	}
	for bytes.HasPrefix(head[t.skip:], []byte("\xef\xbb\xbf")) {
		t.skip += 3
	}
	if named, _ := htmlindex.Get(name); t.skip == 0 && named != nil && named != unicode.UTF8 {
		return t.using(name, named), nil
	}
	if wide := unmarkedUTF16(head); wide != nil {
		return t.using("UTF-16", wide), nil
	}
	if isBinary(head) {
		return nil, errBinary
	}
	return t.byContent(name != "")
}

// UTF8 is text that another format has already decoded. Any invalid bytes in it are replaced.
func UTF8(data []byte) *Text {
	if !utf8.Valid(data) {
		data = bytes.ToValidUTF8(data, []byte("\ufffd"))
	}
	return &Text{Encoding: "UTF-8", src: io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))}
}

// byContent tells UTF-8 from Windows-1252, and both from what only the user can name.
func (t *Text) byContent(wantUTF8 bool) (*Text, error) {
	valid, err := io.Copy(io.Discard, transform.NewReader(bufio.NewReaderSize(t.raw(), int(min(t.src.Size(), 64<<10))), validator{}))
	if !errors.Is(err, encoding.ErrInvalidUTF8) {
		return t, err
	}
	data, err := io.ReadAll(t.raw())
	if err != nil {
		return nil, err
	}
	var multibyte, invalid, letters int
	for _, r := range string(data) {
		switch {
		case r == utf8.RuneError:
			invalid++
		case r >= utf8.RuneSelf:
			multibyte++
		case r|0x20 >= 'a' && r|0x20 <= 'z':
			letters++
		}
	}
	t.Guessed = true
	switch line := 1 + bytes.Count(data[:valid], []byte{'\n'}); {
	case wantUTF8:
		return nil, setting.Errorf("line %d is not UTF-8; leave out %v or name the right one", line, setting.Encoding)
	case multibyte >= invalid:
		t.Encoding, t.decoder = "UTF-8 mixed with Windows-1252", func() transform.Transformer { return mixedDecoder{} }
		return t, nil
	case invalid > 8 && invalid > letters/2:
		return nil, setting.Errorf("line %d is neither UTF-8 nor Western European text; save the file as UTF-8, "+
			"or name its encoding with %v (such as windows-1251, shift_jis or gbk)", line, setting.Encoding)
	}
	return t.using("Windows-1252", charmap.Windows1252), nil
}

func (t *Text) using(name string, e encoding.Encoding) *Text {
	t.Encoding = name
	t.decoder = func() transform.Transformer { return e.NewDecoder() }
	return t
}

func (t *Text) raw() io.Reader { return io.NewSectionReader(t.src, t.skip, t.src.Size()-t.skip) }

// Reader reads the text from its start. Each Read fills its buffer, so that a scanner seldom has to retry.
func (t *Text) Reader() io.Reader {
	var r io.Reader = bufio.NewReaderSize(t.raw(), int(min(t.src.Size(), 64<<10)))
	if t.decoder != nil {
		r = transform.NewReader(r, t.decoder())
	}
	return filling{transform.NewReader(r, newlines{})}
}

// Head returns at most the first n bytes of the text.
func (t *Text) Head(n int) (string, error) {
	var head strings.Builder
	head.Grow(int(min(t.src.Size(), int64(n))))
	_, err := io.Copy(&head, io.LimitReader(t.Reader(), int64(n)))
	return head.String(), err
}

// unmarkedUTF16 recognises UTF-16 by the zero half of its ASCII characters.
func unmarkedUTF16(head []byte) encoding.Encoding {
	var zeros [2]int
	for i, b := range head {
		if b == 0 {
			zeros[i%2]++
		}
	}
	switch enough := len(head)/8 + 1; {
	case zeros[1] > enough && zeros[0]*20 < zeros[1]:
		return utf16LE
	case zeros[0] > enough && zeros[1]*20 < zeros[0]:
		return utf16BE
	}
	return nil
}

func isBinary(head []byte) bool {
	const escape, chatBullet = 0x1b, 0x15 // text has these, in colour codes and round CHAT's times
	controls := 0
	for _, b := range head {
		if b < '\t' || b > '\r' && b < ' ' && b != escape && b != chatBullet {
			controls++
		}
	}
	return controls > 2 && controls*25 > len(head)
}
