package metrics

import "slices"

// CodeName names one code of one dimension. A dimension's codes stand together.
type CodeName struct{ Dimension, Code string }

// CodeTurns holds, for each turn, whether it has a code (1, 0, or negative if that is not known) and whether it was predicted to.
type CodeTurns struct {
	Labels    []int
	Predicted []bool
}

func (c CodeTurns) isLabelled() bool { return slices.Max(c.Labels) >= 0 }

func (c CodeTurns) addTo(confusion Confusion) {
	for t, label := range c.Labels {
		switch {
		case label < 0:
		case c.Predicted[t]:
			confusion[label][1]++
		default:
			confusion[label][0]++
		}
	}
}

// DimensionResult is how well a dimension's codes were found, among the turns that it covers.
type DimensionResult struct {
	Name string `json:"name"`
	// MeanF1 is over the codes that have one.
	MeanF1 Figure       `json:"mean_f1"`
	Codes  []CodeResult `json:"codes"`
}

// CodeResult is how well one code was found.
type CodeResult struct {
	ClassResult
	F1 Figure `json:"f1"`
}

func dimensionResults(names []CodeName, confusions []Confusion) (results []DimensionResult) {
	var f1 series
	for k, c := range confusions {
		if results == nil || results[len(results)-1].Name != names[k].Dimension {
			results, f1 = append(results, DimensionResult{Name: names[k].Dimension}), series{}
		}
		const absent = "the code is neither labelled nor predicted"
		code := CodeResult{ClassResult{names[k].Code, c.Row(1), c.Column(1), c.Recall(1), c.Precision(1)}, share(2*c[1][1], c.Row(1)+c.Column(1), absent)}
		if code.F1.Defined() {
			f1.add(code.F1.Value)
		}
		d := &results[len(results)-1]
		d.Codes, d.MeanF1 = append(d.Codes, code), f1.average(absent)
	}
	return results
}

// IsLabelled reports whether any turn was labelled with any of its codes.
func (d DimensionResult) IsLabelled() bool {
	return slices.ContainsFunc(d.Codes, func(code CodeResult) bool { return code.Labelled > 0 })
}

func (d *DimensionResult) figures() []*Figure {
	figures := []*Figure{&d.MeanF1}
	for k := range d.Codes {
		figures = append(figures, &d.Codes[k].Recall, &d.Codes[k].Precision, &d.Codes[k].F1)
	}
	return figures
}

func (d DimensionResult) table() Table {
	t := Table{Title: "The codes of " + oneLine(d.Name)}
	t.Add("code", "labelled", "predicted", "recall", "precision", "F1")
	for _, code := range d.Codes {
		t.Add(code.Name, code.Labelled, code.Predicted, code.Recall, code.Precision, code.F1)
	}
	t.Add("mean", "", "", "", "", d.MeanF1)
	return t
}
