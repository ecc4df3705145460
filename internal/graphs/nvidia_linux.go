//go:build cgo && !noxla

package graphs

/*
#cgo LDFLAGS: -ldl
#include <dlfcn.h>
#include <stdlib.h>

// ask_driver returns the driver's error code, or -1 if it is not installed.
static int ask_driver(int *version, int *cards) {
	void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
	if (!driver) return -1;
	int (*init)(unsigned) = dlsym(driver, "cuInit");
	int (*get_version)(int *) = dlsym(driver, "cuDriverGetVersion");
	int (*get_count)(int *) = dlsym(driver, "cuDeviceGetCount");
	if (!init || !get_version || !get_count) return -1;
	int code = init(0);
	if (!code) code = get_version(version);
	return code ? code : get_count(cards);
}
*/
import "C"

import (
	"errors"
	"fmt"
	"unsafe"
)

func askDriver() (driver, error) {
	const notInstalled, noDevice = -1, 100
	var version, cards C.int
	switch code := C.ask_driver(&version, &cards); {
	case code == notInstalled && !hasGPU():
		return driver{}, errors.New("it is a CUDA plugin, and no NVIDIA GPU or driver was found")
	case code == notInstalled:
		return driver{}, errors.New("the NVIDIA driver's library, libcuda.so.1, cannot be loaded")
	case code == noDevice || code == 0 && cards == 0:
		return driver{}, errors.New("the NVIDIA driver shows no card; check CUDA_VISIBLE_DEVICES")
	case code != 0:
		return driver{}, fmt.Errorf("the NVIDIA driver does not start (CUDA error %d); see whether nvidia-smi works", code)
	}
	return driver{cuda: int(version) / 1000, cards: int(cards)}, nil
}

// preload loads a library so that the plugin later finds it by name: LD_LIBRARY_PATH is read only at start-up.
// A failure is left for the plugin to report, since it may not need this library.
func preload(path string) {
	name := C.CString(path)
	defer C.free(unsafe.Pointer(name))
	C.dlopen(name, C.RTLD_LAZY)
}
