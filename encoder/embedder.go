package encoder

import (
	"context"

	"github.com/mechtrace/mechtrace/device"
	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/internal/nn/bert"
	"github.com/mechtrace/mechtrace/internal/nn/kernels"
	"github.com/mechtrace/mechtrace/internal/nn/sentence"
	"github.com/mechtrace/mechtrace/internal/nn/transformer"
	"github.com/mechtrace/mechtrace/internal/setting"
)

// An embedder is a [transformer.Runner] or a [sentence.Packed].
type embedder interface {
	Embed(ctx context.Context, texts [][]int32, use func(batch []int, vectors [][]float32)) error
}

func demandsInt8(d *device.Device) bool { return d != nil && d.EncoderPrecision() == device.Int8 }

// takesInt8 is asked once the kernels have been chosen.
func (p *pretrained) takesInt8() bool {
	precision := p.options.Device.EncoderPrecision()
	if precision == device.Auto {
		precision = p.options.Precision
	}
	return p.kernels != nil && kernels.BestInt8() != nil && (precision == device.Int8 || precision == device.Auto && p.model.SuitsInt8())
}

func (p *pretrained) precision() string {
	if p.int8 {
		return device.Int8
	}
	return device.F32
}

// kernelsFor returns the vector kernels that should embed, or nil to leave that to the device's graphs.
func kernelsFor(d *device.Device, model *sentence.Model) (*kernels.Set, error) {
	switch {
	case demandsInt8(d) && !model.Packable():
		return nil, setting.Errorf("%v int8 is only for a %s model; use %s", setting.EncoderPrecision, bert.Kinds, device.F32)
	case demandsInt8(d) && kernels.BestInt8() == nil:
		return nil, setting.Errorf("%v int8 cannot run on this processor: it needs AVX2, or Arm's dot product; use f32",
			setting.EncoderPrecision)
	case model.Packable() && (demandsInt8(d) || d.Name() == device.CPU || graphs.Of(d).Optional):
		return kernels.Best(), nil
	}
	return nil, nil
}

func (p *pretrained) loadEmbedder(ctx context.Context) (_ embedder, err error) {
	if p.kernels == nil {
		return p.loadRunner(ctx)
	}
	p.loading.Lock()
	defer p.loading.Unlock()
	if p.packed == nil {
		p.packed, err = p.model.Pack(ctx, p.kernels, p.int8)
	}
	return p.packed, err
}

func (p *pretrained) loadRunner(ctx context.Context) (_ *transformer.Runner, err error) {
	p.loading.Lock()
	defer p.loading.Unlock()
	if p.runner == nil {
		p.runner, err = transformer.NewRunner(ctx, p.options.Device, p.model.Network)
	}
	return p.runner, err
}
