package graphs

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func touchAll(t *testing.T, root string, files ...string) []string {
	t.Helper()
	var paths []string
	for _, file := range files {
		path := filepath.Join(root, file)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
		paths = append(paths, path)
	}
	return paths
}

func TestCUDAIsFoundWithNoSettings(t *testing.T) {
	for _, c := range []struct{ name, root, plugin, data, runtime, blas string }{
		{"jax cuda13", "env/lib/python3.12/site-packages", "jax_plugins/xla_cuda13/xla_cuda_plugin.so",
			"nvidia/cu13", "nvidia/cu13/lib/libcudart.so.13", "nvidia/cu13/lib/libcublas.so.13"},
		{"jax cuda12", "env/lib/python3.11/dist-packages", "jax_plugins/xla_cuda12/xla_cuda_plugin.so",
			"nvidia/cuda_nvcc", "nvidia/cuda_runtime/lib/libcudart.so.12", "nvidia/cublas/lib/libcublas.so.12"},
		{"go-xla", ".local/lib/go-xla", "nvidia/pjrt_c_api_cuda_plugin.so",
			"nvidia/cu13", "nvidia/cu13/lib/libcudart.so.13", "nvidia/cu13/lib/libcublas.so.13"},
	} {
		t.Run(c.name, func(t *testing.T) {
			home := t.TempDir()
			t.Setenv("HOME", home)
			t.Setenv("VIRTUAL_ENV", filepath.Join(home, "env"))
			root := filepath.Join(home, c.root)
			files := touchAll(t, root, c.plugin, c.runtime, c.blas, c.data+"/nvvm/libdevice/libdevice.10.bc")
			if found := findPlugins(true); !slices.Contains(found, files[0]) {
				t.Fatalf("found %v, want %s", found, files[0])
			}
			kit := findToolkit(files[0])
			if kit.dataFolder != filepath.Join(root, c.data) || !slices.Equal(kit.libraries, files[1:3]) {
				t.Errorf("toolkit %+v, want %s and %v", kit, c.data, files[1:3])
			}
		})
	}
}

func TestTheDataFolderIsAlwaysAbsolute(t *testing.T) {
	toolkit := func(name string) string {
		folder, _ := filepath.EvalSymlinks(t.TempDir())
		folder = filepath.Join(folder, name)
		if err := os.Chmod(touchAll(t, folder, "bin/ptxas", "nvvm/libdevice/libdevice.10.bc")[0], 0o700); err != nil {
			t.Fatal(err)
		}
		return folder
	}
	wheels, home, onPath, links := toolkit("cu13"), toolkit("my cuda"), toolkit("cuda-13.0"), t.TempDir()
	if err := os.Symlink(filepath.Join(onPath, "bin/ptxas"), filepath.Join(links, "ptxas")); err != nil {
		t.Fatal(err)
	}
	t.Chdir(filepath.Dir(home))
	defer func(kept []string) { systemToolkits = kept }(systemToolkits)
	systemToolkits = nil
	t.Setenv("CUDA_ROOT", "")
	t.Setenv("CUDA_PATH", "")
	for _, c := range []struct{ beside, home, path, want string }{
		{wheels, home, links, wheels}, {"", home, links, home}, {"", "my cuda", links, onPath}, {"", "my cuda", "", ""},
	} {
		t.Setenv("CUDA_HOME", c.home)
		t.Setenv("PATH", c.path)
		if got, err := findDataFolder(c.beside); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%+v gave %q, %v", c, got, err)
		}
	}
}

func TestTheUsersFlagsWin(t *testing.T) {
	const own = "--xla_gpu_cuda_data_dir=/own --xla_gpu_autotune_level=4"
	file := filepath.Join(t.TempDir(), "flags")
	if _, err := CUDAFlags(file, "plugin.so"); err == nil {
		t.Error("a missing file of flags gave no error")
	}
	if err := os.WriteFile(file, []byte(own), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, given := range []string{own, file} {
		got, err := CUDAFlags(given, "plugin.so")
		if err != nil || !strings.HasPrefix(got, own) || !strings.Contains(got, "deterministic_ops=true") ||
			strings.Count(got, "data_dir") != 1 || strings.Count(got, "autotune_level") != 1 {
			t.Errorf("%s gave %s, %v", given, got, err)
		}
	}
}

func TestEachRankTakesItsOwnCard(t *testing.T) {
	for _, c := range []struct{ rank, cards, want int }{{0, 4, 0}, {1, 4, 1}, {5, 4, 1}, {3, 1, 0}} {
		if got := (driver{cards: c.cards}).clientOptions(c.rank)["visible_devices"].([]int64); !slices.Equal(got, []int64{int64(c.want)}) {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestTheWheelsSuitTheDriver(t *testing.T) {
	for version, want := range map[int]string{11: "", 12: "cuda12", 13: "cuda13", 14: "cuda13"} {
		d := driver{cuda: version}
		if got, err := d.wheels(); got != want || (err != nil) != (want == "") {
			t.Errorf("CUDA %d gave %q, %v", version, got, err)
		}
		if err := d.checkPlugin("xla_cuda13/xla_cuda_plugin.so", cudaToolkit{}); (err == nil) != (version >= 13) {
			t.Errorf("a plugin for CUDA 13 under CUDA %d gave %v", version, err)
		}
	}
}
