//go:build cgo && !noxla

package graphs

/*
#include <malloc.h>

static void keep_freed_memory(void) {
#ifdef __GLIBC__
	mallopt(M_MMAP_THRESHOLD, 32 << 20);
	mallopt(M_TRIM_THRESHOLD, 128 << 20);
	mallopt(M_TOP_PAD, 64 << 20);
#endif
}
*/
import "C"

// keepFreedMemory stops glibc from unmapping the arrays that XLA frees after each
// call on the CPU, only to fault them in again for the next.
func keepFreedMemory() { C.keep_freed_memory() }
