//go:build cgo && !noxla && !linux

package device

// preload has nothing to do here: XLA's CUDA plugin exists for Linux only.
func preload(string) {}
