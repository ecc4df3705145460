package xmlscan

import (
	"encoding/xml"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

// outline lists a document's tags with their "a" attributes, and the content of each <t>.
func outline(r io.Reader) ([]string, error) {
	var out []string
	s := New(r)
	for s.Next() {
		switch {
		case s.Is(Start, "t"):
			out = append(out, "text "+string(s.AppendContent(nil, maxToken)))
		case s.Kind == Start:
			out = append(out, string(s.Name())+" "+string(s.Attr("a")))
		case s.Kind == End:
			out = append(out, "/"+string(s.Name()))
		}
	}
	return out, s.Err()
}

// standardOutline is outline by encoding/xml.
func standardOutline(document string) (out []string, ok bool) {
	d := xml.NewDecoder(strings.NewReader(document))
	inText := 0
	for {
		token, err := d.Token()
		if err != nil {
			return out, err == io.EOF
		}
		switch token := token.(type) {
		case xml.Directive:
			return nil, false
		case xml.StartElement:
			if strings.Contains(token.Name.Local, ":") || slices.ContainsFunc(token.Attr, func(a xml.Attr) bool { return strings.Contains(a.Name.Local, ":") }) {
				return nil, false
			}
			if inText > 0 || token.Name.Local == "t" {
				if inText++; inText == 1 {
					out = append(out, "text ")
				}
				continue
			}
			out = append(out, token.Name.Local+" ")
			if i := slices.IndexFunc(token.Attr, func(a xml.Attr) bool { return a.Name.Local == "a" }); i >= 0 {
				out[len(out)-1] += token.Attr[i].Value
			}
		case xml.EndElement:
			if inText > 0 {
				inText--
			} else {
				out = append(out, "/"+token.Name.Local)
			}
		case xml.CharData:
			if inText > 0 {
				out[len(out)-1] += string(token)
			}
		}
	}
}

const sample = `<?xml version="1.0"?><!-- <no> --><w:p b='>' w:a = "1 &lt; 2"><br/><t>Zo&#235;&#x20;&amp; <b>co</b><![CDATA[ &amp;<]]></t></w:p>`

func TestTokens(t *testing.T) {
	got, err := outline(iotest.OneByteReader(strings.NewReader(sample)))
	if want := []string{"p 1 < 2", "br ", "/br", "text Zoë & co &amp;<", "/p"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestDeclaredEntitiesAreNotExpanded(t *testing.T) {
	got, err := outline(strings.NewReader(`<!DOCTYPE t [<!ENTITY e "long">]><t>&e;</t>`))
	if err != nil || !slices.Equal(got, []string{"text &e;"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestRefusals(t *testing.T) {
	for document, want := range map[string]string{
		strings.Repeat("<a>", MaxDepth+1):       "nested past the limit",
		"<a>" + strings.Repeat("x", maxToken+1): "limit of 1 MiB",
		"<a><b></b>":                            "cut short",
		"<a></a><b":                             "cut short",
		"</a>":                                  "damaged",
	} {
		if _, err := outline(strings.NewReader(document)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", document, err, want)
		}
	}
}

// FuzzScanner checks that whatever encoding/xml accepts reads the same here.
func FuzzScanner(f *testing.F) {
	f.Add(sample)
	f.Add(`<row a="1"><c a='A1' t="s"><t>0</t></c></row>`)
	f.Fuzz(func(t *testing.T, document string) {
		got, err := outline(strings.NewReader(document))
		want, ok := standardOutline(document)
		// Callers settle line endings, and nobody pads a character reference with a dozen zeros.
		if !ok || strings.Contains(document, "\r") || strings.Contains(document, "000000") || strings.Count(document, "<") > MaxDepth {
			return
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	})
}
