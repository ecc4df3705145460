//go:build cgo && !noxla && !linux

package device

// keepFreedMemory has nothing to do here: it tunes glibc.
func keepFreedMemory() {}
