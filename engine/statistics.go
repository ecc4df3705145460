package engine

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// NewCounts returns zero counts for the given number of classes.
func NewCounts(classes int) *Counts {
	return &Counts{NG: make([][2][2]float64, classes), NF: make([][2][4][4]float64, classes)}
}

// Add adds other to n.
func (n *Counts) Add(other *Counts) {
	n.Bound += other.Bound
	theirs := other.rows()
	for i, row := range n.rows() {
		floats.Add(row, theirs[i])
	}
}

// rows returns views of all of NG and NF.
func (n *Counts) rows() [][]float64 {
	rows := make([][]float64, 0, 10*len(n.NG))
	for c := range n.NG {
		for l := range 2 {
			rows = append(rows, n.NG[c][l][:])
			for k := range 4 {
				rows = append(rows, n.NF[c][l][k][:])
			}
		}
	}
	return rows
}

// NewMoments returns zero moments of features of the given width.
func NewMoments(width int) *Moments {
	return &Moments{Sum: make([]float64, width), Square: make([]float64, width*width)}
}

// Add adds other to m.
func (m *Moments) Add(other *Moments) { m.addScaled(1, other) }

func (m *Moments) addScaled(scale float64, other *Moments) {
	m.Weight += scale * other.Weight
	floats.AddScaled(m.Sum, scale, other.Sum)
	floats.AddScaled(m.Square, scale, other.Square)
}

// A sums value lists numbers that are added over the ranks in one call.
type sums struct {
	slices  [][]float64
	scalars []*float64
}

func (s *sums) include(moments ...*Moments) *sums {
	for _, m := range moments {
		s.slices, s.scalars = append(s.slices, m.Sum, m.Square), append(s.scalars, &m.Weight)
	}
	return s
}

// reduce replaces every number with its sum over the ranks.
func (s *sums) reduce(sum func([]float64) error) error {
	if sum == nil {
		return nil
	}
	var flat []float64
	for _, v := range s.scalars {
		flat = append(flat, *v)
	}
	for _, v := range s.slices {
		flat = append(flat, v...)
	}
	if err := sum(flat); err != nil {
		return err
	}
	for _, v := range s.scalars {
		*v, flat = flat[0], flat[1:]
	}
	for _, v := range s.slices {
		flat = flat[copy(v, flat):]
	}
	return nil
}

// A Correlation holds the additive sums behind Pearson's r: n, x, y, xx, yy and xy.
type Correlation [6]float64

// Observe adds a pair.
func (c *Correlation) Observe(x, y float64) {
	c[0]++
	c[1] += x
	c[2] += y
	c[3] += x * x
	c[4] += y * y
	c[5] += x * y
}

// r is 0 where it is undefined: when either side varies by no more than rounding.
func (c *Correlation) r() float64 {
	const rounding = 1e-10
	n := c[0]
	xx, yy := n*c[3]-c[1]*c[1], n*c[4]-c[2]*c[2]
	if xx <= rounding*n*c[3] || yy <= rounding*n*c[4] {
		return 0
	}
	return (n*c[5] - c[1]*c[2]) / (math.Sqrt(xx) * math.Sqrt(yy))
}
