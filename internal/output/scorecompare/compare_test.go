package scorecompare

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/scorer"
)

// run has 100 answers scored 1, and is right about those that right picks.
func run(right func(i int) bool) *scorer.Run {
	var item scorer.ItemRun
	for i := range 100 {
		t := scorer.Tested{Answer: scorer.Answer{ID: fmt.Sprint(i), Score: new(1.0)}}
		if right(i) {
			t.Prediction.Score = 1
		}
		item.Tested = append(item.Tested, t)
	}
	return &scorer.Run{Items: []scorer.ItemRun{item}}
}

func compared(t *testing.T, seed uint64) []*Item {
	a, b := run(func(i int) bool { return i < 70 }), run(func(i int) bool { return i < 40 || i >= 90 })
	slices.Reverse(b.Items[0].Tested)
	items, err := Compare(a, b, 25, seed, func(message string) { t.Error(message) })
	if err != nil {
		t.Fatal(err)
	}
	return items
}

func TestOutcomesAreCountedAndSampled(t *testing.T) {
	items := compared(t, 1)
	var got []string
	for _, o := range items[0].Outcomes {
		got = append(got, fmt.Sprint(o.Name, " ", o.Count, o.Share, len(o.Sample), o.Sample[0][0].Right(), o.Sample[0][1].Right()))
	}
	want := []string{"both right 40 0.4 25 true true", "only A right 30 0.3 25 true false", "only B right 10 0.1 10 false true", "both wrong 20 0.2 20 false false"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if !reflect.DeepEqual(TagRows(items), TagRows(compared(t, 1))) || reflect.DeepEqual(TagRows(items), TagRows(compared(t, 2))) {
		t.Error("the sample does not follow the seed")
	}
}

func TestTagsAreTallied(t *testing.T) {
	items := compared(t, 1)
	sample := items[0].Outcomes[1].Sample
	header := "map;keywords_captured;link_missed;other_word_salient;context_ignored\n"
	if err := ReadTags(items, []byte(header+sample[0][1].Key+";1;;X;0\n"+sample[1][1].Key+";yes;;;\n")); err != nil {
		t.Fatal(err)
	}
	tagged := slices.DeleteFunc(TallyRows(items)[1:], func(row []string) bool { return row[4] == "0" })
	if got := fmt.Sprint(tagged); got != "[[ B only A right 25 2 2 0 1 0]]" {
		t.Errorf("got %s", got)
	}
	for want, sheet := range map[string]string{
		`row 2: link_missed is "maybe"`: header + sample[0][0].Key + ";;maybe;;\n",
		"row 3: the map":                header + strings.Repeat(sample[0][0].Key+";1;;;\n", 2),
		`one column named "link_missed`: "map,keywords_captured\nm1,1\n",
	} {
		if err := ReadTags(items, []byte(sheet)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
