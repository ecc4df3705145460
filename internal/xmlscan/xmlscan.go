// Package xmlscan reads XML as a stream of tags and text.
//
// It stands in for encoding/xml where the input is untrusted and large: it bounds the depth of nesting and the
// size of a token, expands no declared entities, and allocates nothing for a tag. Names lose their
// namespace prefix.
package xmlscan

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"unicode/utf8"
)

const (
	// MaxDepth is the deepest nesting of elements that is read.
	MaxDepth = 256
	// maxToken leaves room for a cell of 1 MiB in which every character is escaped.
	maxToken = 8 << 20
)

// Kind is the kind of a token.
type Kind int

// An empty element, <a/>, gives a Start and then an End.
const (
	Start Kind = iota + 1
	End
	Text
)

var errDamaged = errors.New("its XML is damaged or cut short; export the file again")

// Scanner yields the tokens of one document. What it returns is valid until the next call of Next.
type Scanner struct {
	Kind Kind

	tokens  *bufio.Scanner
	name    []byte
	body    []byte // a tag's attributes, or text
	literal bool   // body is CDATA
	empty   bool   // an End is owed
	depth   int
	err     error
}

// New returns a Scanner of UTF-8 XML.
func New(r io.Reader) *Scanner {
	tokens := bufio.NewScanner(r)
	tokens.Buffer(make([]byte, 8<<10), maxToken)
	tokens.Split(split)
	return &Scanner{tokens: tokens}
}

// Next moves to the next token, and reports whether there is one.
func (s *Scanner) Next() bool {
	if s.empty {
		s.Kind, s.empty = End, false
		s.depth--
		return true
	}
	for s.err == nil && s.tokens.Scan() {
		switch token := s.tokens.Bytes(); {
		case token[0] != '<':
			s.Kind, s.name, s.body, s.literal = Text, nil, token, false
			return true
		case token[1] != '!' && token[1] != '?':
			return s.tag(token[1 : len(token)-1])
		case bytes.HasPrefix(token, []byte("<![CDATA[")):
			s.Kind, s.name, s.body, s.literal = Text, nil, token[9:len(token)-3], true
			return true
		}
	}
	if s.err == nil {
		s.err = s.tokens.Err()
	}
	if errors.Is(s.err, bufio.ErrTooLong) {
		s.err = errors.New("a piece of its text is over the limit of 1 MiB in a cell; split it")
	}
	if s.err == nil && s.depth != 0 {
		s.err = errDamaged
	}
	return false
}

func (s *Scanner) tag(tag []byte) bool {
	if len(tag) > 0 && tag[0] == '/' {
		s.Kind, tag = End, tag[1:]
		s.depth--
	} else {
		s.Kind = Start
		tag, s.empty = bytes.CutSuffix(tag, []byte{'/'})
		s.depth++
	}
	start, end := 0, 0
	for ; end < len(tag) && tag[end] > ' '; end++ {
		if tag[end] == ':' {
			start = end + 1
		}
	}
	s.name, s.body = tag[start:end], tag[end:]
	switch {
	case s.depth > MaxDepth:
		s.err = fmt.Errorf("its XML is nested past the limit of %d levels", MaxDepth)
	case s.depth < 0 || end == 0:
		s.err = errDamaged
	default:
		return true
	}
	s.empty = false
	return false
}

// Err is what stopped Next, if not the end of a whole document.
func (s *Scanner) Err() error { return s.err }

// Name is the name of a tag.
func (s *Scanner) Name() []byte { return s.name }

// Is reports whether the token is the given tag.
func (s *Scanner) Is(kind Kind, name string) bool { return s.Kind == kind && string(s.name) == name }

// Attr returns the value of a start tag's attribute, or nil.
func (s *Scanner) Attr(name string) []byte {
	for rest := s.body; ; {
		key, after, ok := bytes.Cut(rest, []byte{'='})
		if after = bytes.TrimSpace(after); !ok || len(after) == 0 {
			return nil
		}
		var value []byte
		value, rest, _ = bytes.Cut(after[1:], after[:1])
		if key = bytes.TrimSpace(key); string(key[bytes.IndexByte(key, ':')+1:]) != name {
			continue
		}
		if bytes.IndexByte(value, '&') >= 0 {
			return unescape(nil, value)
		}
		return value
	}
}

// AppendContent reads to the end of the element that has just started, and appends the text in it to dst.
// It appends no more once dst is longer than limit, which leaves the complaint to the caller.
func (s *Scanner) AppendContent(dst []byte, limit int) []byte {
	for depth := s.depth; s.Next() && s.depth >= depth; {
		switch {
		case s.Kind != Text || len(dst) > limit:
		case s.literal:
			dst = append(dst, s.body...)
		default:
			dst = unescape(dst, s.body)
		}
	}
	return dst
}

// Skip reads to the end of the element that has just started.
func (s *Scanner) Skip() { s.AppendContent(nil, -1) }

func split(data []byte, atEOF bool) (int, []byte, error) {
	if len(data) == 0 {
		return 0, nil, nil
	}
	n := tokenLength(data)
	switch {
	case n > 0:
		return n, data[:n], nil
	case !atEOF:
		return 0, nil, nil
	case data[0] == '<':
		return 0, nil, errDamaged
	}
	return len(data), data, nil
}

var sections = [][2]string{{"<!--", "-->"}, {"<![CDATA[", "]]>"}, {"<?", "?>"}}

// tokenLength is not positive if data holds only a part of its first token.
func tokenLength(data []byte) int {
	if data[0] != '<' {
		return bytes.IndexByte(data, '<')
	}
	if len(data) > 1 && (data[1] == '!' || data[1] == '?') {
		for _, s := range sections {
			if rest, ok := bytes.CutPrefix(data, []byte(s[0])); ok {
				if i := bytes.Index(rest, []byte(s[1])); i >= 0 {
					return len(s[0]) + i + len(s[1])
				}
				return 0
			}
		}
	}
	var quote byte
	for i, c := range data {
		switch {
		case c == quote:
			quote = 0
		case quote != 0:
		case c == '"' || c == '\'':
			quote = c
		case c == '>':
			return i + 1
		}
	}
	return 0
}

var entities = map[string]rune{"amp": '&', "lt": '<', "gt": '>', "quot": '"', "apos": '\''}

// unescape leaves as it is any entity that it does not know.
func unescape(dst, text []byte) []byte {
	for {
		plain, rest, found := bytes.Cut(text, []byte{'&'})
		if dst = append(dst, plain...); !found {
			return dst
		}
		name, _, closed := bytes.Cut(rest[:min(len(rest), 16)], []byte{';'})
		r, known := entities[string(name)]
		if digits, ok := bytes.CutPrefix(name, []byte{'#'}); ok {
			base := 10
			if hex, ok := bytes.CutPrefix(digits, []byte{'x'}); ok {
				digits, base = hex, 16
			}
			n, err := strconv.ParseUint(string(digits), base, 21)
			r, known = rune(n), err == nil
		}
		if closed && known {
			dst, text = utf8.AppendRune(dst, r), rest[len(name)+1:]
		} else {
			dst, text = append(dst, '&'), rest
		}
	}
}
