package words

import (
	"slices"
	"testing"
)

func TestNotEnglish(t *testing.T) {
	const explanation = "The water evaporates because the faster molecules escape."
	const spanish = "El agua se evapora porque las moléculas más rápidas escapan."
	for _, c := range []struct {
		turns []string
		want  bool
	}{
		{nil, false},
		{[]string{"", "12", "?"}, false},
		{[]string{explanation}, false},
		{[]string{"Photosynthesis.", "Seven.", "Los Angeles", "la la la", "Um, er, seven halves.", "α β γ = 2 π r"}, false},
		{[]string{"I think we went to Las Vegas and El Paso with the class."}, false},
		{slices.Repeat([]string{"x + y = 12", "3 a 4 b"}, 50), false},
		{append(slices.Repeat([]string{explanation}, 20), spanish), false},
		{slices.Repeat([]string{explanation, spanish, explanation}, 100), true},
		{[]string{spanish}, true},
		{[]string{"L’eau s’évapore parce que les molécules rapides s’échappent."}, true},
		{[]string{"Das Wasser verdunstet, weil die schnellen Teilchen entkommen."}, true},
		{[]string{"Вода испаряется, потому что молекулы улетают."}, true},
		{[]string{"水蒸发是因为分子跑得快。"}, true},
		{[]string{"يتبخر الماء لأن الجزيئات تهرب"}, true},
		{slices.Repeat([]string{"Vesi haihtuu, koska nopeimmat molekyylit karkaavat pinnalta ilmaan."}, 12), true},
	} {
		if got := NotEnglish(c.turns); got != c.want {
			t.Errorf("%.200q: got %t", c.turns, got)
		}
	}
}
