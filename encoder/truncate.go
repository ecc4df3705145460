package encoder

import "slices"

// truncated returns the first entries of a unit vector, again at unit length. It leaves whole as it is.
func truncated(whole []float32, width int) []float32 {
	if width == len(whole) {
		return whole
	}
	kept := slices.Clone(whole[:width])
	unit(kept)
	return kept
}

// beforeTruncation takes a gradient at the truncated vector back to the whole one.
func beforeTruncation(gradient, whole []float32) []float32 {
	if len(gradient) == len(whole) {
		return gradient
	}
	direction := make([]float64, len(gradient))
	for i, v := range gradient {
		direction[i] = float64(v)
	}
	return (&Reduction{Kind: kindTruncate, Width: len(whole), Dim: len(gradient)}).projector().gradient(whole, direction)
}
