//go:build cgo && !noxla && linux && amd64

package device

import "github.com/gomlx/go-xla/pkg/installer"

var installCUDA = installer.CudaAutoInstall
