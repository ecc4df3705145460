//go:build cgo && !noxla

package graphs

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/mechtrace/mechtrace/internal/graphs/wheel"
)

// cpuWheels are OpenXLA's builds of the plugin that the tests are held to, by system and processor.
var cpuWheels = map[string]wheel.Wheel{
	"linux/amd64": {
		Project: "xla-cpu-pjrt", Name: "xla_cpu_pjrt-0.0.1-py3-none-manylinux_2_27_x86_64.whl",
		Size: 63461052, SHA256: "55837b6b7b47daa717f2d9a5a03563ea0ceaa338d06a81a1e2d3f060d960decc",
	},
	"linux/arm64": {
		Project: "xla-cpu-pjrt", Name: "xla_cpu_pjrt-0.0.1-py3-none-manylinux_2_27_aarch64.whl",
		Size: 49514947, SHA256: "8f613be6e891858f40d64f9799319502fff42689661944fc18a6ffd8210b30c9",
	},
}

func installWheel(ctx context.Context, w wheel.Wheel, progress func(done, total int)) (kept bool, err error) {
	folder, err := wheelFolder()
	if err != nil {
		return false, err
	}
	if err := w.Extract(ctx, cpuWheelMember, folder, progress); err != nil {
		return exists(filepath.Join(folder, cpuWheelMember)),
			fmt.Errorf("the xla plugin could not be downloaded (%w); check the network, set PIP_INDEX_URL to your mirror, or run `pip install xla-cpu-pjrt`, whose plugin is found too", err)
	}
	return false, nil
}
