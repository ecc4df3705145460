package engine

import (
	"context"
	"errors"
	"fmt"
)

const kmeansSeeds = 5

var errNoClusters = errors.New("k-means found no two clusters of at least 2 turns each: the turns are too few or too alike; add data, or start from labels")

// starts counts the fits to run: for k-means, each seed with both assignments of clusters to states.
func (f *fitter) starts() int {
	if f.KMeans {
		return 2 * kmeansSeeds
	}
	return 1
}

// begin sets the first parameters of the current start, and a uniform q(s).
func (f *fitter) begin(ctx context.Context) error {
	start := f.informedStart
	if f.KMeans {
		start = f.clusterStart
	}
	moments, err := start(ctx)
	if err != nil {
		return err
	}
	f.state.Next, f.state.Run = &Params{Structure: *f.structure}, Fitted{}
	for t := range f.state.Group {
		f.state.Group[t] = 0.5
	}
	for _, s := range f.shards {
		s.current = false
	}
	return f.fitEmissions(f.state.Next, moments)
}

func (f *fitter) informedStart(context.Context) ([2]*Moments, error) {
	kinds := [2]string{"without evidence (class 0)", "with evidence (a class above 0)"}
	for k, m := range f.labelled {
		if m.Weight < minWeight {
			return f.labelled, fmt.Errorf("training needs at least %d labelled turns %s, not counting a conversation's first turn, "+
				"but has %.0f; label more of them, or start from k-means", minWeight, kinds[k], m.Weight)
		}
	}
	for k, m := range f.labelled {
		if enough := 4 * f.structure.Dim; m.Weight < float64(enough) && f.Shrink == 0 {
			f.warn(fmt.Sprintf("only %.0f turns are labelled %s: with fewer than %d, state T%d overfits and new turns seldom reach it; label more of them",
				m.Weight, kinds[k], enough, k))
		}
	}
	return f.labelled, nil
}

// clusters are the moments of the two clusters that one seed found.
type clusters struct {
	seed    int
	moments [2]*Moments
}

func (f *fitter) clusterStart(ctx context.Context) (moments [2]*Moments, err error) {
	seed, swap := f.state.Start/2, f.state.Start%2
	if f.clusters.moments[0] == nil || f.clusters.seed != seed {
		nearest, err := f.kmeans(ctx, mix(mix(f.Seed)+uint64(seed)))
		if err != nil {
			return moments, err
		}
		if moments, err = f.split(ctx, nearest); err != nil {
			return moments, err
		}
		f.clusters = clusters{seed, moments}
	}
	moments = [2]*Moments{f.clusters.moments[swap], f.clusters.moments[1-swap]}
	if min(moments[0].Weight, moments[1].Weight) < minWeight {
		return moments, errNoClusters
	}
	return moments, nil
}
