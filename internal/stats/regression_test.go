package stats

import (
	"encoding/json"
	"errors"
	"math"
	"os"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func readJSON(t *testing.T, name string, into any) {
	data, err := os.ReadFile("testdata/" + name)
	if err := errors.Join(err, json.Unmarshal(data, into)); err != nil {
		t.Fatal(err)
	}
}

func TestAgainstClubSandwich(t *testing.T) {
	var cases []struct {
		Name               string
		Mean, Paired       bool
		Cluster            []int
		X, Weight, Y, Want []float64
	}
	if readJSON(t, "clustered.json", &cases); len(cases) != 8 {
		t.Fatalf("there are %d cases", len(cases))
	}
	for _, c := range cases {
		var units []Unit
		for i, cluster := range c.Cluster {
			units = append(units, Unit{Cluster: cluster, X: c.X[i], Weight: c.Weight[i], Y: c.Y[i]})
		}
		fit, ok := Slope(units)
		if c.Mean {
			fit, ok = Mean(units)
		}
		ends := fit.Interval(1)
		if got := []float64{fit.Value, math.Sqrt(fit.Variance), fit.Freedom, ends[0], ends[1]}; !ok || fit.Paired != c.Paired || !floats.EqualApprox(got, c.Want, 1e-9) {
			t.Errorf("%s: got %v, paired %v; want %v", c.Name, got, fit.Paired, c.Want)
		}
	}
}

func TestOneClusterDecidesNothing(t *testing.T) {
	units := []Unit{{Cluster: 0, X: 1, Weight: 9, Y: 0.5}, {Cluster: 1, Weight: 9, Y: 0.1}, {Cluster: 2, Weight: 9, Y: 0.1}, {Cluster: 3, Weight: 9, Y: 0.11}}
	if fit, ok := Slope(units); ok {
		t.Errorf("got %+v", fit)
	}
}
