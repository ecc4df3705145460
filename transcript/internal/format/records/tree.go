package records

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/transform"

	"github.com/mechtrace/mechtrace/internal/files/charset"
	"github.com/mechtrace/mechtrace/transcript/internal/clock"
	"github.com/mechtrace/mechtrace/transcript/internal/headers"
)

const maxDepth = 64

// A node is a JSON value, with the members of an object in their order.
type node struct {
	key    *key
	kind   jsontext.Kind
	scalar string
	kids   []node
}

// parse returns the file's values, of which JSON Lines has several.
func (w *walker) parse(text *charset.Text) (values []node, err error) {
	open := func() io.Reader { return transform.NewReader(text.Reader(), &nanAsNull{}) }
	d := jsontext.NewDecoder(open(), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for err == nil {
		var n node
		n, err = w.parseValue(d)
		values = append(values, n)
	}
	switch syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err); {
	case err == io.EOF:
		return values[:len(values)-1], nil
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = errors.New("its JSON is cut short; mend it, or export it again")
	case isSyntax:
		before, _ := io.ReadAll(io.LimitReader(open(), syntax.ByteOffset))
		err = fmt.Errorf("line %d is not valid JSON (%v); mend it, or export it again", 1+strings.Count(string(before), "\n"), syntax.Err)
	}
	return nil, err
}

func (w *walker) parseValue(d *jsontext.Decoder) (n node, err error) {
	token, err := d.ReadToken()
	switch n.kind = token.Kind(); {
	case err != nil || n.kind == 'n':
		return n, err
	case n.kind != '{' && n.kind != '[':
		n.scalar = token.String()
		return n, nil
	case d.StackDepth() > maxDepth:
		return n, fmt.Errorf("its JSON is nested past the limit of %d levels; export it again", maxDepth)
	}
	for n.kids = make([]node, 0, 4); d.PeekKind() != '}' && d.PeekKind() != ']'; {
		var k *key
		if n.kind == '{' {
			if token, err = d.ReadToken(); err != nil {
				return n, err
			}
			k = w.key(token.String())
		}
		kid, err := w.parseValue(d)
		if err != nil {
			return n, err
		}
		kid.key = k
		n.kids = append(n.kids, kid)
	}
	_, err = d.ReadToken()
	return n, err
}

// items returns the scalars of an array, or of an object whose keys count rows, if it holds nothing else.
func (n node) items() (items []string) {
	for _, kid := range n.kids {
		if kid.kids != nil || kid.key != nil && !headers.IsPosition(kid.key.name) {
			return nil
		}
		items = append(items, kid.scalar)
	}
	return items
}

// seconds reads an object such as {"seconds": "1", "nanos": 300000000}, in which a part that is zero is left out.
func (n node) seconds() (cell string, ok bool) {
	sum := 0.0
	for _, part := range n.kids {
		if part.key == nil || clock.Units[part.key.plain] == 0 {
			return "", false
		}
		t, _, _ := clock.Parse(part.scalar, part.key.plain)
		sum += t.Seconds
	}
	return strconv.FormatFloat(sum, 'f', 6, 64) + "s", n.kind == '{'
}

// valueOf returns the value under the first of the keys that has one.
func valueOf(fields []node, keys ...string) string {
	for _, want := range keys {
		if i := slices.IndexFunc(fields, func(f node) bool { return f.key != nil && f.key.plain == want && f.scalar != "" }); i >= 0 {
			return fields[i].scalar
		}
	}
	return ""
}

// nanAsNull rewrites the NaN that Python puts in JSON, as WhisperX does for a word with no time.
type nanAsNull struct{ inString, escaped bool }

func (t *nanAsNull) Reset() { *t = nanAsNull{} }

func (t *nanAsNull) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	for ; nSrc < len(src); nDst, nSrc = nDst+1, nSrc+1 {
		if len(dst)-nDst < len("null") {
			return nDst, nSrc, transform.ErrShortDst
		}
		c := src[nSrc]
		switch dst[nDst] = c; {
		case t.inString:
			t.inString, t.escaped = t.escaped || c != '"', !t.escaped && c == '\\'
		case c == '"':
			t.inString = true
		case c != 'N':
		case len(src)-nSrc < len("NaN") && !atEOF:
			return nDst, nSrc, transform.ErrShortSrc
		case string(src[nSrc:min(nSrc+3, len(src))]) == "NaN":
			nDst, nSrc = nDst+copy(dst[nDst:], "null")-1, nSrc+2
		}
	}
	return nDst, nSrc, nil
}
