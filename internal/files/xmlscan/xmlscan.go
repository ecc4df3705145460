// Package xmlscan is encoding/xml's stream of tokens, behind limits on the depth of nesting and the size of a token.
// Names lose their namespace prefix, and declared entities are not expanded.
package xmlscan

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

const (
	// maxDepth is the deepest nesting of elements that is read.
	maxDepth = 256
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

	decoder *xml.Decoder
	input   io.LimitedReader // allows one token at a time
	tag     xml.StartElement
	text    []byte
	depth   int
	err     error
}

// New returns a Scanner of UTF-8 XML, whatever encoding the document declares.
func New(r io.Reader) *Scanner {
	// encoding/xml would refuse a whole document for one pasted control code or broken byte.
	legal := runes.Map(func(r rune) rune {
		if r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xfffe || r == 0xffff {
			return ' '
		}
		return r
	})
	s := &Scanner{input: io.LimitedReader{R: transform.NewReader(r, legal)}}
	s.decoder = xml.NewDecoder(&s.input)
	s.decoder.Strict = false
	s.decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	return s
}

// Next moves to the next token, and reports whether there is one.
func (s *Scanner) Next() bool {
	for s.Kind = 0; s.Kind == 0 && s.err == nil; {
		s.input.N = maxToken - 4096 // which the decoder may have read ahead
		token, err := s.decoder.RawToken()
		switch token := token.(type) {
		case xml.StartElement:
			s.Kind, s.tag, s.depth = Start, token, s.depth+1
		case xml.EndElement:
			s.Kind, s.tag, s.depth = End, xml.StartElement{Name: token.Name}, s.depth-1
		case xml.CharData:
			s.Kind, s.tag, s.text = Text, xml.StartElement{}, token
		}
		_, malformed := errors.AsType[*xml.SyntaxError](err)
		switch s.err = err; {
		case s.input.N == 0:
			s.err = errors.New("a piece of its text is over the limit of 1 MiB in a cell; split it")
		case s.depth > maxDepth:
			s.err = fmt.Errorf("its XML is nested past the limit of %d levels", maxDepth)
		case malformed, s.depth < 0, err == io.EOF && s.depth > 0:
			s.err = errDamaged
		}
	}
	return s.err == nil
}

// Err is what stopped Next, if not the end of a whole document.
func (s *Scanner) Err() error {
	if s.err == io.EOF {
		return nil
	}
	return s.err
}

// Name is the name of a tag.
func (s *Scanner) Name() string { return s.tag.Name.Local }

// Is reports whether the token is the given tag.
func (s *Scanner) Is(kind Kind, name string) bool { return s.Kind == kind && s.Name() == name }

// Attr returns the value of a start tag's attribute, or "".
func (s *Scanner) Attr(name string) string {
	for _, attr := range s.tag.Attr {
		if attr.Name.Local == name {
			return attr.Value
		}
	}
	return ""
}

// AppendContent reads to the end of the element that has just started, and appends the text in it to dst.
// It appends no more once dst is longer than limit, which leaves the complaint to the caller.
func (s *Scanner) AppendContent(dst []byte, limit int) []byte {
	for depth := s.depth; s.Next() && s.depth >= depth; {
		if s.Kind == Text && len(dst) <= limit {
			dst = append(dst, s.text...)
		}
	}
	return dst
}

// Skip reads to the end of the element that has just started.
func (s *Scanner) Skip() { s.AppendContent(nil, -1) }
