package search

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestWhatAQueryFinds(t *testing.T) {
	for _, c := range []struct{ query, text, want string }{ // want is empty if the text is not found
		{"heat", "Wheat is heated", "W[heat] is [heat]ed"},
		{"i don't know", " I  DON’T\u00a0know. ", " [I  DON’T\u00a0know]. "},
		{"air hot", "hot air", ""},
		{"air AND hot", "hot air", "[hot] [air]"},
		{"air AND cold OR hot", "hot air", "[hot] air"},
		{"ice OR steam", "hot air", ""},
		{"ice or steam", "ice, or ice or steam", "ice, or [ice or steam]"},
		{`"heat"`, "wheat heats, heat.", "wheat heats, [heat]."},
		{"“hot air” rises", "Hot air rises", "[Hot air] [rises]"},
		{`"this OR that"`, "this", ""},
		{"heat*", "wheat heated", "wheat [heat]ed"},
		{"air push* lift*", "lifts as air pushes", "[lift]s as [air push]es"},
		{`"hot a"*`, "shot at hot air", "shot at [hot a]ir"},
		{"É*", "İİ café éclair", "İİ café [é]clair"},
		{`"蒸发"`, "水蒸发了", "水[蒸发]了"},
		{"so..", "so…", "[so…]"},
		{"OR", "more", "m[or]e"},
		{"a OR OR b", "b", "[b]"},
		{"3 * 4", "3 * 4", "[3 * 4]"},
		{`5" nail`, "a 5” nail", "a [5” nail]"},
		{`"open`, `say "open`, `say ["open]`},
		{`""`, "anything", ""},
		{"%'; DROP (x) [.]", "%'; drop (x) [.]", "[%'; drop (x) [.]]"},
	} {
		words, err := ParseWords(c.query)
		if err != nil {
			t.Fatalf("%s: %v", c.query, err)
		}
		var got strings.Builder
		for _, piece := range words.Mark(c.text) {
			if piece.Found {
				piece.Text = "[" + piece.Text + "]"
			}
			got.WriteString(piece.Text)
		}
		if found := words.Match(c.text); found != (c.want != "") || found && got.String() != c.want || !found && got.String() != c.text {
			t.Errorf("%s in %q: found is %v, as %q", c.query, c.text, found, &got)
		}
	}
	if _, err := ParseWords(" \u00a0"); err == nil {
		t.Error("spaces are taken for words")
	}
}

func TestLikenessIsTheCosine(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for share := float32(-1); share <= 4; share += 0.25 {
		a, b := make([]float32, 384), make([]float32, 384)
		var ab, aa, bb float64
		for j := range a {
			a[j] = float32(random.NormFloat64())
			b[j] = share*a[j] + float32(random.NormFloat64())
			ab, aa, bb = ab+float64(a[j]*b[j]), aa+float64(a[j]*a[j]), bb+float64(b[j]*b[j])
		}
		if got, want := meaningOf(a).Likeness(meaningOf(b)), ab/math.Sqrt(aa*bb); !(math.Abs(got-want) < 0.002) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	if got := meaningOf(make([]float32, 2)).Likeness(meaningOf([]float32{1, 0})); got != 0 {
		t.Errorf("nothing is %v like something", got)
	}
}
