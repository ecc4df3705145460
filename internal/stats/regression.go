package stats

import (
	"math"
	"slices"
)

// A Unit is one row of a regression: a share Y of Weight turns, at X, in a cluster.
type Unit struct {
	Cluster      int
	X, Weight, Y float64
	// Noise is the variance that Y would have if turns were independent. Missing labels could take it Below or Above by so much.
	Noise, Below, Above float64
}

// A Fit is a coefficient of weighted least squares, with the cluster-robust variance CR2 and Satterthwaite's degrees of
// freedom (Bell and McCaffrey, 2002). It is what R's clubSandwich gives for a linear model with a row for each turn.
type Fit struct {
	Value, Variance, Freedom float64
	Clusters                 int
	// Paired says that only differences within clusters count.
	Paired bool

	noise, below, above float64
}

// Interval is one of a number of intervals that all hold together with 95% confidence (Bonferroni).
func (f Fit) Interval(among int) [2]float64 {
	reach := f.reach(1 - 0.025/float64(among))
	return [2]float64{f.Value - reach - f.below, f.Value + reach + f.above}
}

func (f Fit) reach(p float64) float64 {
	return max(quantile(p, f.Freedom)*math.Sqrt(f.Variance), quantile(p, math.Inf(1))*math.Sqrt(f.noise))
}

// ShareInterval is the 95% interval of a share. Near 0 or 1 an even reach is too short inwards, so it takes in Wilson's too.
func (f Fit) ShareInterval() [2]float64 {
	ends := f.Interval(1)
	if reach := f.reach(0.975); reach > 0 && f.Value > 0 && f.Value < 1 {
		skewed := wilson(f.Value, z95*z95*f.Value*(1-f.Value)/(reach*reach))
		ends = [2]float64{min(ends[0], skewed[0]), max(ends[1], skewed[1])}
	}
	return [2]float64{within(ends[0], unit), within(ends[1], unit)}
}

// clustersOf gathers the units of each cluster.
func clustersOf(units []Unit) (clusters [][]Unit) {
	units = slices.Clone(units)
	slices.SortStableFunc(units, func(a, b Unit) int { return a.Cluster - b.Cluster })
	for from, to := 0, 1; to <= len(units); to++ {
		if to == len(units) || units[to].Cluster != units[from].Cluster {
			clusters, from = append(clusters, units[from:to]), to
		}
	}
	return clusters
}

// centre takes the weighted means out of X and Y, and returns that of Y.
func centre(clusters ...[]Unit) float64 {
	var weight, x, y float64
	for _, units := range clusters {
		for _, u := range units {
			weight, x, y = weight+u.Weight, x+u.Weight*u.X, y+u.Weight*u.Y
		}
	}
	for _, units := range clusters {
		for i := range units {
			units[i].X, units[i].Y = units[i].X-x/weight, units[i].Y-y/weight
		}
	}
	return y / weight
}

// Mean is the weighted mean of Y. It is false with fewer than LeastClusters.
func Mean(units []Unit) (Fit, bool) {
	clusters := clustersOf(units)
	for _, units := range clusters {
		for i := range units {
			units[i].X = 1
		}
	}
	return regress(clusters, false)
}

// IsPaired reports whether, of so many clusters, enough hold several values for the comparison to be made within them.
func IsPaired(mixed, clusters int) bool { return mixed > 0 && 2*mixed >= clusters }

// Slope is the change in Y for each step of X. Where the clusters are paired, each has an intercept of its own.
// It is false with fewer than LeastClusters, or if one cluster alone decides it.
func Slope(units []Unit) (Fit, bool) {
	clusters := clustersOf(units)
	mixed := slices.DeleteFunc(slices.Clone(clusters), func(units []Unit) bool {
		return !slices.ContainsFunc(units, func(u Unit) bool { return u.X != units[0].X })
	})
	if !IsPaired(len(mixed), len(clusters)) || len(mixed) < LeastClusters {
		centre(clusters...)
		return regress(clusters, true)
	}
	for _, units := range mixed {
		centre(units)
	}
	fit, ok := regress(mixed, false)
	fit.Paired = true
	return fit, ok
}

// regress fits Y = Value X. If an intercept was taken out of both, it allows for that.
//
// With the columns Z = (intercept, X) weighted and scaled to be orthonormal, a cluster's block of the hat matrix
// acts through the 2 x 2 matrix B = Z'Z of its rows, and CR2's adjustment is (I - B)^(-1/2).
func regress(clusters [][]Unit, intercept bool) (Fit, bool) {
	var weight, xx, xy float64
	for _, units := range clusters {
		for _, u := range units {
			weight, xx, xy = weight+u.Weight, xx+u.Weight*u.X*u.X, xy+u.Weight*u.X*u.Y
		}
	}
	fit := Fit{Value: xy / xx, Clusters: len(clusters)}
	if len(clusters) < LeastClusters || xx == 0 {
		return fit, false
	}
	scale := [2]float64{0, 1 / math.Sqrt(xx)}
	if intercept {
		scale[0] = 1 / math.Sqrt(weight)
	}
	var trace, diagonal float64
	var outer [3]float64
	for _, units := range clusters {
		var b00, b01, b11, score0, score1 float64
		for _, u := range units {
			z0, z1, residual, pull := scale[0], scale[1]*u.X, u.Y-fit.Value*u.X, u.Weight*u.X/xx
			b00, b01, b11 = b00+u.Weight*z0*z0, b01+u.Weight*z0*z1, b11+u.Weight*z1*z1
			score0, score1 = score0+u.Weight*z0*residual, score1+u.Weight*z1*residual
			fit.noise += pull * pull * u.Noise
			fit.below, fit.above = fit.below+max(pull*u.Below, -pull*u.Above), fit.above+max(pull*u.Above, -pull*u.Below)
		}
		determinant := (1-b00)*(1-b11) - b01*b01
		if determinant < 1e-9 {
			return fit, false
		}
		// The second column of the adjustment, by the closed form of a 2 x 2 square root.
		root := math.Sqrt(determinant)
		divisor := root * math.Sqrt(2-b00-b11+2*root)
		a0, a1 := b01/divisor, (1-b00+root)/divisor
		fit.Variance += math.Pow(a0*score0+a1*score1, 2) / xx
		v0, v1 := b00*a0+b01*a1, b01*a0+b11*a1
		own, shared := a0*v0+a1*v1, v0*v0+v1*v1
		trace, diagonal = trace+own-shared, diagonal+own*own-2*own*shared
		outer = [3]float64{outer[0] + v0*v0, outer[1] + v0*v1, outer[2] + v1*v1}
	}
	fit.Freedom = trace * trace / (diagonal + outer[0]*outer[0] + 2*outer[1]*outer[1] + outer[2]*outer[2])
	return fit, true
}
