package kernels

import "golang.org/x/sys/cpu"

func supported() (sets []*Set) {
	if cpu.X86.HasAVX512F {
		sets = append(sets, avx512.withDotProducts(cpu.X86.HasAVX512VNNI))
	}
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		if cpu.X86.HasAVXVNNI {
			sets = append(sets, &avx2)
		}
		sets = append(sets, avx2.inPairs())
	}
	return sets
}
