package hub

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// unpacked bundles the named files beside a program, and then stands for a machine with an empty cache.
// It returns the bundle's folder and what the download gave.
func unpacked(t *testing.T, m *mock, names ...string) (string, map[string]File) {
	archive, err := filepath.EvalSymlinks(t.TempDir())
	succeed(t, err)
	r, downloaded := m.open(), map[string]File{}
	for _, name := range names {
		downloaded[name], err = r.Optional(t.Context(), name)
		succeed(t, err)
	}
	succeed(t, r.Bundle(archive))
	program, link := filepath.Join(archive, "mechtrace"), filepath.Join(t.TempDir(), "mechtrace")
	succeed(t, os.WriteFile(program, nil, 0o700))
	succeed(t, os.Symlink(program, link))
	executable = func() (string, error) { return link, nil }
	t.Cleanup(func() { executable = os.Executable })
	t.Setenv("HF_HOME", t.TempDir())
	m.requests = nil
	return filepath.Join(archive, "models", "lab", "model"), downloaded
}

func TestABundleGivesWhatADownloadGivesWithoutTheHubOrTheCache(t *testing.T) {
	m := newMock(t)
	folder, downloaded := unpacked(t, m, "config.json", "model.safetensors", "absent.json")
	r := m.open()
	for name, want := range downloaded {
		if want.Path != "" {
			want.Path = filepath.Join(folder, name)
		}
		if got, err := r.Optional(t.Context(), name); err != nil || got != want {
			t.Errorf("%s is %v (%v), want %v", name, got, err, want)
		}
	}
	written, _ := os.ReadDir(os.Getenv("HF_HOME"))
	if r.Name() != "lab/model" || len(m.requests)+len(m.warnings)+len(written) > 0 {
		t.Errorf("%s asked for %v, warned of %v and wrote %v", r.Name(), m.requests, m.warnings, written)
	}
}

func TestWhatWasNotBundledIsOfTheBundlesCommit(t *testing.T) {
	m := newMock(t)
	unpacked(t, m, "config.json")
	succeed(t, m.open().cache.setCommit(strings.Repeat("f", 40)))
	f, err := m.open().File(t.Context(), "model.safetensors")
	if err != nil || !strings.Contains(f.Path, commit) {
		t.Errorf("got %v, %v", f, err)
	}
}

func TestADamagedBundleIsNamedAndNotUsed(t *testing.T) {
	for name, damage := range map[string]func(string) error{"cut short": func(path string) error { return os.Truncate(path, 5) }, "removed": os.Remove} {
		t.Run(name, func(t *testing.T) {
			m := newMock(t)
			folder, downloaded := unpacked(t, m, "model.safetensors")
			succeed(t, damage(filepath.Join(folder, "model.safetensors")))
			t.Setenv("HF_HUB_OFFLINE", "1")
			if _, err := m.open().File(t.Context(), "model.safetensors"); !errors.Is(err, ErrOffline) || len(m.warnings) != 1 || !strings.Contains(m.warnings[0], folder) {
				t.Errorf("got %v and the warnings %v", err, m.warnings)
			}
			t.Setenv("HF_HUB_OFFLINE", "")
			if f, err := m.open().File(t.Context(), "model.safetensors"); err != nil || f.SHA256 != downloaded["model.safetensors"].SHA256 {
				t.Errorf("got %v, %v", f, err)
			}
		})
	}
}

func TestAFolderBesideTheProgramNeedsNoManifestButASoundOne(t *testing.T) {
	m := newMock(t)
	folder, downloaded := unpacked(t, m, "config.json")
	manifest := filepath.Join(folder, manifestName)
	for _, content := range []string{`{"commit": "01`, `{"commit": "../.."}`} {
		succeed(t, os.WriteFile(manifest, []byte(content), 0o600))
		if _, err := Open("lab/model", Options{}); err == nil || !strings.Contains(err.Error(), manifest) {
			t.Errorf("%s gave %v", content, err)
		}
	}
	succeed(t, os.Remove(manifest))
	r, err := Open("lab/model", Options{})
	succeed(t, err)
	if f, err := r.File(t.Context(), "config.json"); err != nil || f.SHA256 != downloaded["config.json"].SHA256 || len(m.requests) > 0 {
		t.Errorf("got %v, %v after %v", f, err, m.requests)
	}
}
