package align

import (
	"fmt"
	"strings"
	"testing"
)

func TestRowsAreFoundAgain(t *testing.T) {
	rows := func(text string) (all []Row) {
		for line := range strings.SplitSeq(text, "|") {
			all = append(all, Row{line[:1], line[2:]})
		}
		return all
	}
	for _, c := range []struct{ name, old, next, want string }{
		{"a typo", "A it mlets fast|B ys|A so", "A it melts fast|B yes|A so", "0-0 1-1 2-2"},
		{"a row like its neighbour goes", "A I think it melts|A I think it drips", "A I think it drips", "1-0"},
		{"one of two like answers goes", "T why|A yes|B yes|T good", "T why|B yes|T good", "0-0 2-1 3-2"},
		{"the speakers are swapped", "A yes|B yes|A no", "B yes|A yes|B no", "0-0 1-1 2-2"},
		{"a row is divided", "A it melts. no it does not|T why", "A it melts.|B no it does not|T why", "0-0 0-1 1-2"},
		{"rows are joined", "A it melts|A as it is warm", "A it melts as it is warm", "0-0 1-0"},
		{"rows change places", "A first of all|B and then|C at last", "A first of all|C at last|B and then", "0-0 2-1 1-2"},
		{"other words in a row's place", "T why|A because the gas expands a lot|T good", "T why|A can we go out for lunch now|T good", "0-0 2-2"},
		{"no spaces", "A 冰融化了因为很热|B 对", "A 冰融化了因为太热|B 对", "0-0 1-1"},
	} {
		var got []string
		for _, l := range Rows(rows(c.old), rows(c.next), false).Links {
			got = append(got, fmt.Sprint(l.Old, "-", l.New))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v, want %s", c.name, got, c.want)
		}
	}
}
