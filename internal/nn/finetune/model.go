package finetune

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mechtrace/mechtrace/internal/nn/bert"
	"github.com/mechtrace/mechtrace/internal/nn/trainable"
)

// Version names how an example is read and what the weights mean. A change to either needs a new one, with the old kept.
const Version = 1

// A Model is a tuned network, as plain data. It holds no text.
type Model struct {
	Version int `json:"version"`
	Targets int `json:"targets"`
	// Weights are row-major, with matrices as [in, out]. They are better stored as binary.
	Weights map[string][]float32 `json:"-"`
}

// Validate reports whether m, perhaps read from a damaged file, holds numbers. NewPredictor checks their sizes.
func (m *Model) Validate() error {
	if m.Version != Version {
		return fmt.Errorf("the tuned network has version %d, but this program reads version %d; update mechtrace", m.Version, Version)
	}
	if m.Targets < 1 || len(m.Weights["head/bias"]) != m.Targets {
		return errors.New("the tuned network has no head")
	}
	for name, values := range m.Weights {
		if slices.ContainsFunc(values, func(v float32) bool { return !finite(float64(v)) }) {
			return fmt.Errorf("the tuned network's %s holds a value that is not a number", name)
		}
	}
	return nil
}

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat32 }

var layerNames = [bert.LayerWeights]string{
	"query", "query_bias", "key", "key_bias", "value", "value_bias", "attention_out", "attention_out_bias",
	"attention_gain", "attention_shift", "up", "up_bias", "down", "down_bias", "output_gain", "output_shift", "distances",
}

// nameOf names an array of a network with the given number of groups.
func nameOf(group, i, groups int) string {
	switch group {
	case 0:
		return "embeddings/" + [...]string{"positions", "type", "gain", "shift"}[i]
	case groups - 2:
		return "embeddings/marks"
	case groups - 1:
		return "head/" + [...]string{"matrix", "bias"}[i]
	}
	return fmt.Sprintf("layer%d/%s", group-1, layerNames[i])
}

// name adds the weights to arrays, without copying them.
func name(arrays map[string][]float32, prefix string, weights trainable.Weights) map[string][]float32 {
	for group := range weights {
		for i, array := range weights[group] {
			arrays[prefix+nameOf(group, i, len(weights))] = array.Data
		}
	}
	return arrays
}

// find is the reverse of name.
func find(arrays map[string][]float32, prefix string, network trainable.Network) (trainable.Weights, error) {
	shapes := network.Shapes()
	weights := make(trainable.Weights, len(shapes))
	for group := range shapes {
		for i, dims := range shapes[group] {
			name, size := prefix+nameOf(group, i, len(shapes)), 1
			for _, dim := range dims {
				size *= dim
			}
			if len(arrays[name]) != size {
				return nil, fmt.Errorf("the tuned network's %s has %d numbers, but its encoder needs %d", name, len(arrays[name]), size)
			}
			weights[group] = append(weights[group], trainable.Array{Dims: dims, Data: arrays[name]})
		}
	}
	return weights, nil
}
