package words

import (
	"strings"
	"testing"
)

func TestClauses(t *testing.T) {
	for _, want := range []string{
		"",
		"?",
		"It falls.|It is 2.5 m/s, e.g. here.",
		"The can gets wet|because the air near it cools,|and the water in it condenses.",
		"So, the can gets wet because of air.",
		"The air near it cools, it condenses.|Yes. ...",
		"空气变冷。|水凝结了。",
	} {
		text := strings.NewReplacer("。|", "。", "|", " ").Replace(want)
		var got []string
		for _, clause := range Clauses(text) {
			got = append(got, text[clause.Start:clause.End])
		}
		if strings.Join(got, "|") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got := len(Clauses(strings.Repeat("gas ", 200))); got != 3 {
		t.Errorf("200 words without a stop make %d clauses", got)
	}
}
