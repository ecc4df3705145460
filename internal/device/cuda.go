package device

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// gpuFiles lists NVIDIA's device files, one for each card.
func gpuFiles() []string {
	files, _ := filepath.Glob("/dev/nvidia[0-9]*")
	return files
}

func hasGPU() bool {
	// Under WSL the card is reached through /dev/dxg.
	return len(gpuFiles()) > 0 || exists("/dev/nvidiactl") || exists("/usr/lib/wsl/lib/libcuda.so.1")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// TakeGPU leaves this process one card, by its rank among the processes of its machine. Call it before Open.
func TakeGPU(localRank int) {
	if card := cardFor(localRank, os.Getenv("CUDA_VISIBLE_DEVICES"), len(gpuFiles())); card != "" {
		os.Setenv("CUDA_VISIBLE_DEVICES", card)
	}
}

// cardFor chooses among the cards that the scheduler left visible, or else among all.
func cardFor(localRank int, visible string, cards int) string {
	if visible != "" {
		names := strings.Split(visible, ",")
		return names[localRank%len(names)]
	}
	if cards == 0 {
		return ""
	}
	return strconv.Itoa(localRank % cards)
}

// cudaToolkit is what a CUDA plugin needs beside itself.
type cudaToolkit struct {
	dataFolder string   // holds nvvm/libdevice and bin/ptxas
	libraries  []string // each after those it depends on
}

// findToolkit looks in the nvidia folder that go-xla's installer or pip put near the plugin.
// It finds nothing for a system-wide CUDA, which the plugin locates by itself.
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

// withDataFolder adds the toolkit's folder to XLA's flags, unless the user has chosen one.
func withDataFolder(given, folder string) (string, error) {
	const flag = "--xla_gpu_cuda_data_dir"
	flags, err := readFlags(given)
	if err != nil || folder == "" || strings.Contains(flags, flag) {
		return given, err
	}
	return strings.TrimSpace(flags + " " + flag + `="` + folder + `"`), nil
}
