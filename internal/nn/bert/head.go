package bert

import "github.com/mechtrace/mechtrace/internal/nn/weights"

// ReadHead reads a task's linear layer over the last vectors, with its matrix as [out, in].
func (m *Model) ReadHead(name string, out int) (matrix, bias []float32, err error) {
	f := weights.Finder{File: m.file}
	stored := []weights.Stored{f.Find(name+".weight", out, m.Config.Hidden), f.Find(name+".bias", out)}
	if f.Err != nil {
		return nil, nil, f.Err
	}
	both, err := readFinite(stored...)
	if err != nil {
		return nil, nil, err
	}
	return both[0], both[1], nil
}
