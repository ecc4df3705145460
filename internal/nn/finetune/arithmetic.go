package finetune

import (
	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/internal/nn/kernels"
)

// Products is the precision of the operands of the layers' large products in training. The weights and all else are float32.
type Products int

const (
	// Fastest is Halved where that is faster, unless XLA was opened for f64.
	Fastest Products = iota
	Float32
	// Halved is bfloat16 in a graph. The kernels of x86 take whole numbers of 16 bits, and only for the matrices' gradients.
	// Other kernels keep to float32.
	Halved
)

func (p Products) halved(d *device.Device) bool {
	set := kernelsFor(d)
	if set != nil && !set.HasShorts() {
		return false
	}
	askedForMore := d.Name() != device.CPU && d.Precision() == device.F64
	return p == Halved || p == Fastest && !askedForMore && (set != nil || d.Name() == device.CUDA)
}

// Where tells people what does the arithmetic of Train, given a device.
func (o Options) Where(d *device.Device) string {
	name, rounding := d.Name(), ", with bfloat16 products"
	if kernelsFor(d) != nil {
		name, rounding = device.CPU, ", with 16-bit products for the gradients"
	}
	if o.Products.halved(d) {
		return name + rounding
	}
	return name
}

// IsPractical is false for cpu on a processor that runs none of the vector kernels.
func IsPractical(d *device.Device) bool { return d.Name() != device.CPU || kernelsFor(d) != nil }

// kernelsFor returns the processor's vector kernels where an encoder would embed on them: on cpu, and on an xla that
// the user did not ask for. Elsewhere it returns nil.
func kernelsFor(d *device.Device) *kernels.Set {
	if d.Name() == device.CPU || graphs.Of(d).Optional {
		return kernels.Best()
	}
	return nil
}
