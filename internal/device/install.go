//go:build cgo && !noxla

package device

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gomlx/go-xla/pkg/installer"
)

// Install downloads the plugin of backend "xla" or "cuda" with go-xla's installer, and opens it.
func Install(backend string) (*Device, error) {
	lib, err := installer.DefaultHomeLibPath()
	if err != nil {
		return nil, err
	}
	folder := filepath.Join(lib, "go-xla")
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return nil, err
	}
	otherWay := "pip install xla-cpu-pjrt"
	install := installer.CPUAutoInstall
	if backend == CUDA {
		if !hasGPU() {
			return nil, errors.New("no NVIDIA GPU or driver was found on this machine; for the CPU, use --install-backend xla")
		}
		otherWay, install = `pip install "jax[cuda13]"`, installCUDA
	}
	if panicked := Guard(func() { err = install(folder, true, installer.Quiet) }); panicked != nil {
		err = panicked
	}
	if err != nil {
		return nil, fmt.Errorf("the %s plugin could not be downloaded (%w); check the network, or run `%s`, whose plugin is found too",
			backend, Explain(rootCause(err)), otherWay)
	}
	return Open(Options{Backend: backend})
}
