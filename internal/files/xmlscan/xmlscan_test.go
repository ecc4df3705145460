package xmlscan

import (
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
			out = append(out, s.Name()+" "+s.Attr("a"))
		case s.Kind == End:
			out = append(out, "/"+s.Name())
		}
	}
	return out, s.Err()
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
		strings.Repeat("<a>", maxDepth+1):       "nested past the limit",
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

func TestWhatXMLForbidsIsReadAnyway(t *testing.T) {
	got, err := outline(strings.NewReader("<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?><t>Zoë\v&nbsp;R&D \xff</t>"))
	if want := []string{"text Zoë &nbsp;R&D \ufffd"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}
