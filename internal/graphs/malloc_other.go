//go:build cgo && !noxla && !linux

package graphs

// keepFreedMemory has nothing to do here: it tunes glibc.
func keepFreedMemory() {}
