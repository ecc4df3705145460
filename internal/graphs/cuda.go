package graphs

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
)

func hasGPU() bool {
	cards, _ := filepath.Glob("/dev/nvidia[0-9]*")
	// Under WSL the card is reached through /dev/dxg.
	return len(cards) > 0 || exists("/dev/nvidiactl") || exists("/usr/lib/wsl/lib/libcuda.so.1")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// localRank is this process's number among those of its job on this machine.
var localRank atomic.Int32

// TakeGPU chooses this process's card by its rank among the processes of its machine. Call it before opening CUDA.
func TakeGPU(rank int) { localRank.Store(int32(rank)) }

// A driver is what NVIDIA's driver says of itself.
type driver struct {
	cuda  int // the latest major version of CUDA that it runs
	cards int // that CUDA_VISIBLE_DEVICES leaves
}

// clientOptions opens one card. Setting CUDA_VISIBLE_DEVICES would come too late: MPI may have started CUDA already.
func (d driver) clientOptions(rank int) map[string]any {
	return map[string]any{"preallocate": false, "visible_devices": []int64{int64(rank % d.cards)}}
}

// wheels names the builds of JAX that suit the driver.
func (d driver) wheels() (string, error) {
	if d.cuda < 12 {
		return "", fmt.Errorf("the NVIDIA driver runs CUDA %d, and XLA needs 12 or later; install driver 525 or later", d.cuda)
	}
	return fmt.Sprint("cuda", min(d.cuda, 13)), nil
}

// checkPlugin refuses a plugin that is newer than the driver.
func (d driver) checkPlugin(plugin string, kit cudaToolkit) error {
	wheels, err := d.wheels()
	if err == nil && d.cuda < 13 && (strings.Contains(plugin, "cuda13") || filepath.Base(kit.dataFolder) == "cu13") {
		return fmt.Errorf("it is for CUDA 13, which needs driver 580, and this driver runs CUDA %d; install \"jax[%s]\"", d.cuda, wheels)
	}
	return err
}

// cudaToolkit is what a CUDA plugin needs beside itself.
type cudaToolkit struct {
	dataFolder string   // holds nvvm/libdevice and bin/ptxas
	libraries  []string // each after those it depends on
}

// findToolkit looks in the nvidia folder that go-xla's installer or pip put near the plugin.
// It finds nothing for a system-wide CUDA, whose libraries the system's loader knows.
func findToolkit(plugin string) cudaToolkit {
	folder := filepath.Dir(plugin)
	for _, root := range []string{folder, filepath.Join(folder, "..", "..", "nvidia")} {
		var kit cudaToolkit
		// CUDA 13's wheels share the folder cu13, and CUDA 12's have one each. Both may be installed.
		parts := []string{"cu13", "cudnn", "nccl", "nvshmem"}
		if strings.Contains(folder, "cuda12") || !exists(filepath.Join(root, "cu13")) {
			parts = []string{"cuda_*", "nvjitlink", "cublas", "cusparse", "cusolver", "cufft", "cudnn", "nccl", "nvshmem"}
		}
		for i, part := range parts {
			parts[i] = filepath.Join(root, part)
		}
		if found := globAll(parts, []string{"nvvm"}); len(found) > 0 {
			kit.dataFolder = filepath.Dir(found[0])
		}
		for _, name := range []string{"cudart", "nvJitLink", "nvrtc", "cublasLt", "cublas", "nccl", "cupti", "cusparse", "cusolver", "cufft", "cudnn"} {
			if found := globAll(parts, []string{"lib/lib" + name + ".so.*"}); len(found) > 0 {
				kit.libraries = append(kit.libraries, found[0])
			}
		}
		if kit.dataFolder != "" || kit.libraries != nil {
			return kit
		}
	}
	return cudaToolkit{}
}

// findDataFolder returns the first folder that holds CUDA's assembler and its library of functions.
func findDataFolder(besidePlugin string) (string, error) {
	folders := []string{besidePlugin, os.Getenv("CUDA_ROOT"), os.Getenv("CUDA_HOME"), os.Getenv("CUDA_PATH")}
	if ptxas, err := exec.LookPath("ptxas"); err == nil {
		if ptxas, err = filepath.EvalSymlinks(ptxas); err == nil {
			folders = append(folders, filepath.Dir(filepath.Dir(ptxas)))
		}
	}
	for _, folder := range absoluteOnly(append(folders, systemToolkits...)) {
		if exists(filepath.Join(folder, "nvvm", "libdevice")) && exists(filepath.Join(folder, "bin", "ptxas")) {
			return folder, nil
		}
	}
	return "", errors.New("CUDA's compiler (bin/ptxas and nvvm/libdevice) is not beside it, nor under CUDA_ROOT or CUDA_HOME, nor on the PATH; " +
		"set CUDA_HOME, or run `pip install nvidia-cuda-nvcc nvidia-nvvm` in the plugin's environment")
}

var systemToolkits = []string{"/usr/local/cuda", "/opt/cuda", "/usr/lib/cuda"}

// CUDAFlags adds ours to the user's XLA_FLAGS, leaving alone any that the user has set.
func CUDAFlags(given, plugin string) (string, error) {
	flags, err := readFlags(given)
	if err != nil {
		return "", err
	}
	// Timing kernels to choose among them changes the last bits from run to run, and is most of the time to compile.
	ours := []string{"--xla_gpu_deterministic_ops=true", "--xla_gpu_autotune_level=0", "--xla_gpu_enable_triton_gemm=false"}
	// Without this flag XLA would run a ptxas from the working folder, which holds other people's files.
	if !strings.Contains(flags, "--xla_gpu_cuda_data_dir") {
		folder, err := findDataFolder(findToolkit(plugin).dataFolder)
		if err != nil {
			return "", err
		}
		ours = append(ours, `--xla_gpu_cuda_data_dir="`+folder+`"`)
	}
	for _, flag := range ours {
		if name, _, _ := strings.Cut(flag, "="); !strings.Contains(flags, name) {
			flags += " " + flag
		}
	}
	return strings.TrimSpace(flags), nil
}
