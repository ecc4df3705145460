//go:build cgo && !noxla && !linux

package graphs

import "errors"

func askDriver() (driver, error) {
	return driver{}, errors.New("XLA's CUDA plugin exists for Linux only")
}

// preload is never reached, since askDriver fails first.
func preload(string) {}
