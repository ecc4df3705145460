//go:build cgo && !noxla

package device

// #cgo LDFLAGS: -ldl
// #include <dlfcn.h>
// #include <stdlib.h>
import "C"

import "unsafe"

// preload loads a library so that the plugin later finds it by name: LD_LIBRARY_PATH is read only at start-up.
// A failure is left for the plugin to report, since it may not need this library.
func preload(path string) {
	name := C.CString(path)
	defer C.free(unsafe.Pointer(name))
	C.dlopen(name, C.RTLD_LAZY)
}
