//go:build cgo && !noxla && !(linux && amd64)

package device

import (
	"errors"

	"github.com/gomlx/go-xla/pkg/installer"
)

func installCUDA(string, bool, installer.VerbosityLevel) error {
	return errors.New("go-xla installs CUDA on Linux x86-64 only")
}
