package kernels

import "golang.org/x/sys/cpu"

// Go itself needs NEON on arm64.
func supported() []*Set { return []*Set{neon.withDotProducts(cpu.ARM64.HasASIMDDP)} }
