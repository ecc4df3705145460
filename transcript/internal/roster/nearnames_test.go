package roster

import (
	"strings"
	"testing"
)

func TestNearNames(t *testing.T) {
	for pair, want := range map[string]bool{
		"Brian/Brain": true, "Erik/Eric": true, "Meredit/Meredith": true, "Amy Lynn/Amy-Lynn": true, "Zoë/Zoë Park": true, "T 2/T2": true, "Mei/Mei.": true,
		"Student 1/Student 2": false, "Student A/Student B": false, "Brian C/Brian F.": false, "Tim/Tom": false, "Student/Students": false, "Erik/Erik and Brian": false,
	} {
		a, b, _ := strings.Cut(pair, "/")
		if newComparableName(a).near(newComparableName(b)) != want || newComparableName(b).near(newComparableName(a)) != want {
			t.Errorf("%s: want %v", pair, want)
		}
	}
}
