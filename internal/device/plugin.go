//go:build cgo && !noxla

package device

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
	byPath map[string]*xla.Backend
}{byPath: map[string]*xla.Backend{}}

func openPlugin(path, precision string) (*Device, error) {
	client, err := clientFor(path)
	if err != nil {
		return nil, fmt.Errorf("plugin %s: %w; name another with --plugin, or run `train --install-backend` again", path, err)
	}
	d := &Device{name: XLA, precision: precision, plugin: path, graphs: func() (backends.Backend, error) { return client, nil }}
	if !client.HasSharedBuffers() {
		d.name = CUDA
	}
	return d, nil
}

func clientFor(path string) (*xla.Backend, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	clients.Lock()
	defer clients.Unlock()
	if client := clients.byPath[path]; client != nil {
		return client, nil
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
	if err != nil {
		return nil, err
	}
	clients.byPath[path] = client
	return client, nil
}

func newCPUClient(plugin string) (*xla.Backend, error) {
	keepFreedMemory()
	restore, err := disableXNNPACK(plugin)
	if err != nil {
		return nil, err
	}
	defer restore()
	// A CPU device runs one program at a time, so work is spread over one for each core.
	return load(plugin+",shared_buffers", pjrt.NamedValuesMap{"cpu_device_count": int64(runtime.GOMAXPROCS(0))})
}

func newCUDAClient(plugin string) (*xla.Backend, error) {
	if !hasGPU() {
		return nil, errors.New("it is a CUDA plugin, and no NVIDIA GPU or driver was found")
	}
	if err := prepareCUDA(plugin); err != nil {
		return nil, err
	}
	// On CUDA the option named tf32 asks for the highest precision, which is what keeps TF32 out.
	return load(plugin+",tf32", pjrt.NamedValuesMap{"preallocate": false})
}

func load(config string, options pjrt.NamedValuesMap) (client *xla.Backend, err error) {
	if panicked := Guard(func() { client, err = xla.NewWithOptions(config, options) }); panicked != nil {
		return nil, panicked
	}
	if err != nil {
		return nil, fmt.Errorf("it does not load (%w)", Explain(rootCause(err)))
	}
	return client, nil
}

// isCUDAPlugin goes by the file's name, as go-xla does when it chooses the precision of products.
func isCUDAPlugin(path string) bool {
	return strings.Contains(strings.ToLower(filepath.Base(path)), "cuda")
}

func prepareCUDA(plugin string) error {
	kit := findToolkit(plugin)
	flags, err := withDataFolder(os.Getenv(flagsVariable), kit.dataFolder)
	if err != nil {
		return err
	}
	os.Setenv(flagsVariable, flags)
	if kit.dataFolder != "" {
		os.Setenv("GOPJRT_CUDA_CHECKS", "0") // go-xla's own check knows only its own layout
	}
	for _, library := range kit.libraries {
		preload(library)
	}
	return nil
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
