//go:build cgo && !noxla

package graphs

/*
#include <malloc.h>

static void tune_malloc(int map_from_mib, int trim_from_mib, int pad_mib) {
#ifdef __GLIBC__
	mallopt(M_MMAP_THRESHOLD, map_from_mib << 20);
	mallopt(M_TRIM_THRESHOLD, trim_from_mib << 20);
	mallopt(M_TOP_PAD, pad_mib << 20);
#endif
}
*/
import "C"

import "sync"

var mallocTuned sync.Once

// keepFreedMemory stops glibc from unmapping the arrays that XLA frees after each
// call on the CPU, only to fault them in again for the next.
func keepFreedMemory() { mallocTuned.Do(func() { C.tune_malloc(32, 128, 64) }) }

// ReturnFreedMemory, if it is called before a device is opened, has glibc give those arrays back after all.
// That saves up to 0.3 GB, and costs a tenth of XLA's speed.
func ReturnFreedMemory() { mallocTuned.Do(func() { C.tune_malloc(4, 16, 4) }) }
