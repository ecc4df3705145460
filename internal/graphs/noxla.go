//go:build !cgo || noxla

package graphs

import (
	"context"

	"github.com/gomlx/gomlx/backends"
)

const builtWithXLA = false

func clientFor(string) (backends.Backend, error) { return nil, errNoXLA }

// Install cannot help a program that was built without XLA.
func Install(context.Context, bool, func(done, total int)) (kept bool, err error) {
	return false, errNoXLA
}

// StandIn needs XLA.
func StandIn(_, _ string) (string, error) { return "", errNoXLA }

// ReturnFreedMemory has nothing to do without XLA.
func ReturnFreedMemory() {}
