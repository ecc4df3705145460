//go:build cgo && !noxla && !linux

package graphs

// These have nothing to do here: they tune glibc.

func keepFreedMemory()   {}
func ReturnFreedMemory() {}
