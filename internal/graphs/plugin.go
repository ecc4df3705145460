//go:build cgo && !noxla

package graphs

import (
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/gomlx/go-xla/pkg/pjrt"
	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/backends/xla"
	"k8s.io/klog/v2"
)

const builtWithXLA = true

func init() {
	xla.EnableAutoInstall(false) // a plugin is downloaded only when asked for
	// What the libraries log also comes back as an error, which we word ourselves.
	klog.SetOutput(io.Discard)
	klog.LogToStderr(false)
	klog.SetLoggerWithOptions(klog.Logger{}, klog.WriteKlogBuffer(func([]byte) {}))
}

// clients holds one client for each plugin file: each has its own threads and, on a GPU, its own memory.
var clients = struct {
	sync.Mutex
	byPath map[string]openedClient
}{byPath: map[string]openedClient{}}

// An openedClient keeps a failure too, since a process loads a library only once.
type openedClient struct {
	client backends.Backend
	err    error
}

func clientFor(path string) (backends.Backend, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	clients.Lock()
	defer clients.Unlock()
	if opened, tried := clients.byPath[path]; tried {
		return opened.client, opened.err
	}
	if strings.Contains(path, ",") {
		return nil, errors.New("GoMLX cannot load from a path with a comma")
	}
	if err := checkLibrary(path); err != nil {
		return nil, err
	}
	newClient := newCPUClient
	if isCUDAPlugin(path) {
		newClient = newCUDAClient
	}
	client, err := newClient(path)
	clients.byPath[path] = openedClient{client, err}
	return client, err
}

func newCPUClient(plugin string) (backends.Backend, error) {
	keepFreedMemory()
	restore, err := disableXNNPACK(plugin)
	if err != nil {
		return nil, err
	}
	defer restore()
	// A CPU device runs one program at a time, so work is spread over one for each core.
	return load(plugin+",shared_buffers", pjrt.NamedValuesMap{"cpu_device_count": int64(runtime.GOMAXPROCS(0))})
}

func load(config string, options pjrt.NamedValuesMap) (client backends.Backend, err error) {
	if panicked := Guard(func() { client, err = xla.NewWithOptions(config, options) }); panicked != nil {
		return nil, panicked
	}
	if err != nil {
		return nil, fmt.Errorf("it does not load (%w)", Explain(rootCause(err)))
	}
	return client, nil
}

// checkLibrary refuses a file that was cut short, which the system's loader would map and then crash on.
func checkLibrary(path string) error {
	info, err := os.Stat(path)
	if errors.Is(err, os.ErrNotExist) {
		return errors.New("there is no such file")
	}
	if err != nil || runtime.GOOS != "linux" {
		return err
	}
	damaged := errors.New("it is damaged or is no shared library")
	library, err := elf.Open(path)
	if err != nil {
		return damaged
	}
	defer library.Close()
	for _, segment := range library.Progs {
		if segment.Off+segment.Filesz > uint64(info.Size()) {
			return damaged
		}
	}
	return nil
}

func rootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
