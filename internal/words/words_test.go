package words

import (
	"strings"
	"testing"
)

func TestAppend(t *testing.T) {
	for text, want := range map[string]string{
		"":                       "",
		"It's 'hot', isn’t it?'": "It's|'|hot|'|,|isn’t|it|?|'",
		"3.5cm+x2\tcafe\u0301":   "3|.|5cm|+|x2|cafe\u0301",
		"a水分b ❤️पानी\x00z":       "a|水|分|b|❤️|पानी|z",
	} {
		spans, more := Append(nil, text, -1)
		var got []string
		for _, s := range spans {
			got = append(got, text[s.Start:s.End])
		}
		if strings.Join(got, "|") != want || more {
			t.Errorf("%q: got %q (more: %t), want %q", text, got, more, want)
		}
	}
}
