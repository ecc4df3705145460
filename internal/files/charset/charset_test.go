package charset

import (
	"errors"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/mechtrace/mechtrace/internal/setting"
)

func decode(data, name string) (string, *Text, error) {
	text, err := Detect(io.NewSectionReader(strings.NewReader(data), 0, int64(len(data))), name)
	if err != nil {
		return "", nil, err
	}
	decoded, err := io.ReadAll(text.Reader())
	return string(decoded), text, err
}

func encode(t *testing.T, e encoding.Encoding, text string) string {
	t.Helper()
	data, err := e.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// The line's odd length puts each character and line ending across a buffer's edge somewhere.
func TestEveryEncodingAndLineEnding(t *testing.T) {
	want := strings.Repeat("Zoë’s can is at 4 °C, “cold”, and there are drops of water on the outside of it.\n\n", 2000)
	for name, e := range map[string]encoding.Encoding{
		"UTF-8": unicode.UTF8, "UTF-8 marked": unicode.UTF8BOM, "Windows-1252": charmap.Windows1252,
		"UTF-16 little": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "UTF-16 big": unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
		"UTF-16 little marked": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16 big marked":    unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
		"UTF-32 marked":        utf32.UTF32(utf32.LittleEndian, utf32.UseBOM),
	} {
		for _, ending := range []string{"\n", "\r\n", "\r", "\r\r\n"} {
			got, text, err := decode(encode(t, e, strings.ReplaceAll(want, "\n", ending)), "")
			if err != nil || got != want {
				t.Fatalf("%s with %q: got %.60q, %v", name, ending, got, err)
			}
			if !strings.HasPrefix(name, text.Encoding) || text.Guessed != (e == charmap.Windows1252) {
				t.Errorf("%s was reported as %+v", name, text)
			}
		}
	}
}

func TestDetect(t *testing.T) {
	long := strings.Repeat("plain ", 20000)
	const russian = "Маша: почему банка холодная?"
	for _, c := range []struct{ name, data, flag, want, err string }{
		{name: "an accent far from the start", data: long + "Zo\xeb", want: long + "Zoë"},
		{name: "pasted from two encodings", data: "Zoë café Zo\xeb", err: "line 1 is not UTF-8"},
		{name: "Windows-1252 that is partly valid UTF-8", data: "\x84hei\xdf\x93 s\xfc\xdf", want: "„heiß“ süß"},
		{name: "two marks", data: "\ufeff\ufeffa", want: "a"},
		{name: "another script", data: "a\n" + encode(t, charmap.Windows1251, russian), want: "a\n" + russian},
		{name: "another script, named", data: encode(t, charmap.Windows1251, russian), flag: "windows-1251", want: russian},
		{name: "a mark beats the flag", data: "\ufeffZoë", flag: "macintosh", want: "Zoë"},
		{name: "not the UTF-8 asked for", data: "a\nb\nZo\xeb", flag: "utf-8", err: "line 3 is not UTF-8"},
		{name: "unknown name", data: "a", flag: "klingon", err: "--encoding"},
	} {
		got, _, err := decode(c.data, c.flag)
		if got != c.want || (err == nil) != (c.err == "") || err != nil && !strings.Contains(setting.ForCommand(err), c.err) {
			t.Errorf("%s: got %.40q, %v", c.name, got, err)
		}
	}
	if _, _, err := decode("\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00\x01\x00", ""); !errors.Is(err, errBinary) {
		t.Errorf("an image gave %v", err)
	}
}
