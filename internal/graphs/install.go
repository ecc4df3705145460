//go:build cgo && !noxla

package graphs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/gomlx/go-xla/pkg/installer"

	"github.com/mechtrace/mechtrace/internal/setting"
)

// testedJAX is the version of JAX whose CUDA plugin `make cuda-compile` holds every program to.
const testedJAX = "0.11.2"

// Install downloads the plugin for CUDA or for the CPU, in place of any that it downloaded before.
// If that fails, kept reports that there was an earlier one, which is still there.
func Install(ctx context.Context, cuda bool, progress func(done, total int)) (kept bool, err error) {
	if w, ok := cpuWheels[runtime.GOOS+"/"+runtime.GOARCH]; ok && !cuda {
		return installWheel(ctx, w, progress)
	}
	return installWithGoXLA(cuda)
}

func installWithGoXLA(cuda bool) (kept bool, err error) {
	lib, err := installer.DefaultHomeLibPath()
	if err != nil {
		return false, err
	}
	folder := filepath.Join(lib, "go-xla")
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return false, err
	}
	earlier, otherWay := globAll([]string{folder}, pluginFiles["xla"].installed), ""
	download := func() error { return installer.CPUAutoInstall(folder, true, installer.Quiet) }
	if cuda {
		wheels, err := wheelsForDriver()
		if err != nil {
			return false, err
		}
		earlier, otherWay = globAll([]string{folder}, []string{"nvidia"}), ", or run `pip install \"jax["+wheels+"]=="+testedJAX+"\"`, whose plugin is found too"
		download = func() error { return installCUDA(wheels, testedJAX, folder, true, installer.Quiet) }
	}
	if err := replace(earlier, download); err != nil {
		return len(earlier) > 0, fmt.Errorf("the %s plugin could not be downloaded (%w); check the network%s",
			backendName(cuda), Explain(err), otherWay)
	}
	return false, nil
}

func wheelsForDriver() (string, error) {
	if !hasGPU() {
		return "", setting.Errorf("no NVIDIA GPU or driver was found on this machine; for the CPU, %v", setting.Install("xla"))
	}
	d, err := askDriver()
	if err != nil {
		return "", err
	}
	return d.wheels()
}

// replace sets the earlier files aside while download runs, since go-xla would take even a broken one
// for a finished download. It puts them back if the download fails.
func replace(earlier []string, download func() error) (err error) {
	for _, path := range earlier {
		aside := path + ".earlier"
		if err := cmp.Or(os.RemoveAll(aside), os.Rename(path, aside)); err != nil {
			return err
		}
		defer func() {
			if err == nil {
				err = os.RemoveAll(aside)
			} else {
				err = errors.Join(err, os.RemoveAll(path), os.Rename(aside, path))
			}
		}()
	}
	return rootCause(Try(download))
}
