package kernels

import "golang.org/x/sys/cpu"

// Go itself needs NEON on arm64.
func supported() []*Set { return []*Set{neon.withInt8(cpu.ARM64.HasASIMDDP)} }
