//go:build cgo && !noxla && linux && amd64

package graphs

import "github.com/gomlx/go-xla/pkg/installer"

var installCUDA = installer.CudaInstall
