//go:build cgo && !noxla && !(linux && amd64)

package graphs

import (
	"errors"

	"github.com/gomlx/go-xla/pkg/installer"
)

func installCUDA(_, _, _ string, _ bool, _ installer.VerbosityLevel) error {
	return errors.New("go-xla installs CUDA on Linux x86-64 only")
}
