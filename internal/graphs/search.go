package graphs

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const cpuWheelMember = "xla_plugins/xla_cpu_pjrt/xla_cpu_pjrt.so"

// pluginFiles gives each backend's file as go-xla's installer names it and as pip lays it out.
var pluginFiles = map[string]struct{ installed, wheels []string }{
	"xla": {
		installed: []string{"pjrt_c_api_cpu*_plugin.so", "pjrt_c_api_cpu*_plugin.dylib", "pjrt_c_api_cpu*_plugin.dll"},
		wheels:    []string{cpuWheelMember},
	},
	"cuda": {
		installed: []string{"nvidia/pjrt_c_api_cuda*_plugin.so", "pjrt_c_api_cuda*_plugin.so"},
		wheels:    []string{"jax_plugins/xla_cuda13/xla_cuda_plugin.so", "jax_plugins/xla_cuda12/xla_cuda_plugin.so"},
	},
}

// findPlugins lists the plugin files for CUDA or for the CPU, in the order in which to try them.
func findPlugins(cuda bool) []string {
	files := pluginFiles[backendName(cuda)]
	own, _ := wheelFolder() // without a home it is relative, and so left out
	return slices.Compact(slices.Concat(
		globAll(absoluteOnly(filepath.SplitList(os.Getenv("PJRT_PLUGIN_LIBRARY_PATH"))), files.installed),
		globAll(absoluteOnly([]string{own}), files.wheels),
		globAll(installerFolders(), files.installed),
		globAll(pythonFolders(), files.wheels),
	))
}

// isCUDAPlugin goes by the file's name, as go-xla does when it chooses the precision of products.
func isCUDAPlugin(path string) bool {
	return strings.Contains(strings.ToLower(filepath.Base(path)), "cuda")
}

func globAll(folders, patterns []string) []string {
	var found []string
	for _, folder := range folders {
		for _, pattern := range patterns {
			matches, _ := filepath.Glob(filepath.Join(folder, pattern))
			found = append(found, matches...)
		}
	}
	return found
}

func installerFolders() []string {
	var folders []string
	if home, err := os.UserHomeDir(); err == nil {
		for _, lib := range []string{".local/lib", "Library/Application Support", "AppData/Local"} {
			folders = append(folders, filepath.Join(home, lib, "go-xla"))
		}
	}
	return absoluteOnly(append(folders, "/usr/local/lib/go-xla"))
}

// pythonFolders guesses where pip has put packages without running Python, which would slow every start.
func pythonFolders() []string {
	folders := filepath.SplitList(os.Getenv("PYTHONPATH"))
	prefixes := []string{os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX")}
	for _, name := range []string{"python3", "python"} {
		if program, err := exec.LookPath(name); err == nil {
			prefixes = append(prefixes, filepath.Dir(filepath.Dir(program)))
			if target, err := filepath.EvalSymlinks(program); err == nil {
				prefixes = append(prefixes, filepath.Dir(filepath.Dir(target)))
			}
		}
	}
	if home, err := os.UserHomeDir(); err == nil {
		prefixes = append(prefixes, filepath.Join(home, ".local"), filepath.Join(home, ".pyenv/versions/*"))
	}
	for _, prefix := range absoluteOnly(append(prefixes, "/usr/local", "/usr", "/opt/conda", "/opt/venv")) {
		folders = append(folders, filepath.Join(prefix, "lib*/python3*/*-packages"))
	}
	return absoluteOnly(folders)
}

// wheelFolder is where Install unpacks OpenXLA's wheel.
func wheelFolder() (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "mechtrace", "python"), err
}

// absoluteOnly keeps the working folder out of the search: a plugin is code, and that folder holds other people's files.
func absoluteOnly(paths []string) []string {
	return slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) })
}
