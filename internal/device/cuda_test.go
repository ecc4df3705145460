package device

import (
	"os"
	"path/filepath"
	"slices"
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
			if found := findPlugins(CUDA); !slices.Contains(found, files[0]) {
				t.Fatalf("found %v, want %s", found, files[0])
			}
			kit := findToolkit(files[0])
			if kit.dataFolder != filepath.Join(root, c.data) || !slices.Equal(kit.libraries, files[1:3]) {
				t.Errorf("toolkit %+v, want %s and %v", kit, c.data, files[1:3])
			}
		})
	}
}

func TestTheUsersDataFolderWins(t *testing.T) {
	const added, own = `--a --xla_gpu_cuda_data_dir="/my cuda"`, "--xla_gpu_cuda_data_dir=/own"
	file := filepath.Join(t.TempDir(), "flags")
	if _, err := withDataFolder(file, "/my cuda"); err == nil {
		t.Error("a missing file of flags gave no error")
	}
	if err := os.WriteFile(file, []byte("--a"), 0o600); err != nil {
		t.Fatal(err)
	}
	for given, want := range map[string]string{"--a": added, file: added, own: own} {
		if got, err := withDataFolder(given, "/my cuda"); got != want || err != nil {
			t.Errorf("%s gave %s, %v", given, got, err)
		}
	}
}

func TestEachRankTakesItsOwnCard(t *testing.T) {
	for _, c := range []struct {
		rank, cards   int
		visible, want string
	}{{1, 4, "", "1"}, {5, 4, "", "1"}, {1, 8, "4,6", "6"}, {3, 8, "2", "2"}, {0, 0, "", ""}} {
		if got := cardFor(c.rank, c.visible, c.cards); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
