package transcript

import (
	"reflect"
	"testing"
)

func TestArrays(t *testing.T) {
	const named = "Zoë: Why is it cold, Mei? | Mei: The gas expands, so it cools. | Zoë: 4 °C!"
	const whole, short = "Member 2#0:  | Member 1#7:  | Member 2#1: ", "Member 2#0:  | Member 1#3: "
	for name, want := range map[string]string{
		"observations": named, "observations-objects": named,
		"ragged": "[a/1] | " + whole + " | [a/2] | " + short, "stacked": "[a/1] | " + whole + " | [a/2] | " + whole,
	} {
		f := mustParse(t, "a.npz", fixture(t, "arrays/"+name+".npz"), Options{Codebook: Russ()})
		c := f.Conversations[0]
		if got := brief(f.Conversations...); got != want {
			t.Errorf("%s: got %q", name, got)
		}
		// The merged turn's vectors are (0.6, ±0.8, 0).
		if !reflect.DeepEqual(c.Vectors, [][]float32{{1, 0, 0}, {1, 0, 0}, {0, 1, 0}}) || !reflect.DeepEqual(c.Silence, []float32{0, 0, 1}) {
			t.Errorf("%s: got the vectors %v and silence %v", name, c.Vectors, c.Silence)
		}
	}
}

func TestArrayRefusals(t *testing.T) {
	data := func(name string) string { return fixture(t, "arrays/"+name+".npz") }
	runCases(t, "a.npz", []parseCase{
		{name: "another class", data: data("other-class"), err: `calls "fractions.Fraction", and pickles are never run`},
		{name: "misaligned", data: data("misaligned"), err: "array texts has shape [3], but there are 4 turns"},
		{name: "two speakers", data: data("two-speakers"), err: "conversation 1, row 3: members 1 and 2 both differ"},
		{name: "NaN", data: data("nan"), err: "row 3: array observations holds something that is not a finite number"},
		{name: "another codebook", data: data("ragged"), opt: Options{Codebook: evidenceBook}, err: "a codebook of 2 classes"},
		{name: "cut short", data: data("ragged")[:300], err: "cut short"},
	})
}
