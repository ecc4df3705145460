package stats

// Pairs counts, in one cluster, the turns that follow some code, and the Hits among them that have another.
type Pairs struct {
	Cluster int
	N, Hits float64
}

// Following is the 95% interval of the share of hits, in clusters like these. It is nil if they are too few.
func Following(pairs []Pairs) *[2]float64 {
	var n, hits float64
	for _, p := range pairs {
		n, hits = n+p.N, hits+p.Hits
	}
	var units []Unit
	for _, p := range pairs {
		if p.N > 0 {
			units = append(units, Unit{Cluster: p.Cluster, Weight: p.N, Y: p.Hits / p.N})
		}
	}
	fit, ok := Mean(units)
	if !ok {
		return nil
	}
	ends, independent := fit.ShareInterval(), wilson(hits/n, n)
	return &[2]float64{min(ends[0], independent[0]), max(ends[1], independent[1])}
}
