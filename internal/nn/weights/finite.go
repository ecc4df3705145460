package weights

import (
	"fmt"
	"math"
)

// ReadFinite reads the whole tensor in its stored order, so a linear layer's matrix is [out, in].
// It refuses NaN and infinities.
func (s Stored) ReadFinite() ([]float32, error) {
	size := 1
	for _, d := range s.dims {
		size *= d
	}
	data := make([]float32, size)
	return data, s.ReadFiniteAt(data, 0)
}

// ReadFiniteAt is ReadAt that refuses NaN and infinities.
func (s Stored) ReadFiniteAt(dst []float32, first int) error {
	if err := s.ReadAt(dst, first); err != nil {
		return err
	}
	for _, v := range dst {
		if !(v >= -math.MaxFloat32 && v <= math.MaxFloat32) {
			return s.file.damaged(fmt.Errorf("tensor %s is damaged: it holds %g", s.name, v))
		}
	}
	return nil
}
