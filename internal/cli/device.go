package cli

import (
	"github.com/spf13/pflag"

	"github.com/mechtrace/mechtrace/device"
)

// DeviceFlags are --backend, --plugin, --precision and --encoder-precision.
type DeviceFlags struct{ device.Options }

// AddDeviceFlags adds the flags that choose a backend.
func AddDeviceFlags(flags *pflag.FlagSet) *DeviceFlags {
	d := &DeviceFlags{device.Options{Backend: device.Auto, Precision: device.F32, EncoderPrecision: device.Auto}}
	Choice(flags, &d.Backend, "backend", "what does the arithmetic. cuda is XLA on an NVIDIA GPU, xla is XLA on the CPU, cpu needs nothing installed, and auto takes the fastest that works for each step",
		device.Auto, device.CUDA, device.XLA, device.CPU)
	flags.StringVar(&d.Plugin, "plugin", "", "the `FILE` of XLA's PJRT plugin, if it is not found by itself. $MECHTRACE_PLUGIN does the same")
	Choice(flags, &d.Precision, "precision", "the precision of XLA's matrix products. The cpu backend always uses f64", device.F32, device.F64)
	Choice(flags, &d.EncoderPrecision, "encoder-precision", "the precision of a pretrained encoder. int8 is faster and a little less exact; it needs --backend auto or cpu, and a processor that doctor says has it. "+
		"auto applies a model in the precision in which it learned, trains the default model in int8 where that runs and is known to suit the encoder, and takes f32 for the rest, --embed included", device.Auto, device.F32, device.Int8)
	return d
}

// Open opens the backend, and says which it was if the user left the choice open.
func (d *DeviceFlags) Open(console *Console) (*device.Device, error) {
	opened, err := device.Open(d.Options)
	if err == nil && d.Backend == device.Auto {
		if why := opened.PassedOver(); why != nil {
			console.WarnOf(why)
		}
		console.Info("backend: %s", opened)
	}
	return opened, err
}
