//go:build linux

package wheel

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const member = "plugins/cpu.so"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var testWheel, packed = func() (Wheel, []byte) {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	must(io.WriteString(must(archive.Create(member)), "new"))
	must(0, archive.Close())
	return Wheel{"demo", "demo-1.0-py3-none-any.whl", data.Len(), fmt.Sprintf("%x", sha256.Sum256(data.Bytes()))}, data.Bytes()
}()

func write(path, content string) string {
	must(0, os.MkdirAll(filepath.Dir(path), 0o700))
	must(0, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// isolate leaves none of this machine's settings.
func isolate(t *testing.T) (home string) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "PIP_") {
			t.Setenv(name, "")
		}
	}
	for _, name := range []string{"XDG_CONFIG_HOME", "VIRTUAL_ENV", "CONDA_PREFIX", "NETRC", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"} {
		t.Setenv(name, "")
	}
	home = t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("PIP_CONFIG_FILE", os.DevNull)
	return home
}

// index serves content as the wheel. With a password, it asks for that.
func index(content []byte, password string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch _, given, _ := r.BasicAuth(); {
		case given != password:
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/simple/demo/":
			http.Redirect(w, r, "/moved/here/", http.StatusFound)
		case r.URL.Path == "/moved/here/":
			fmt.Fprintf(w, `<a href="demo-2.0-py3-none-any.whl">new</a> <a href="../files/%s#sha256=0">old</a>`, testWheel.Name)
		case r.URL.Path == "/moved/files/"+testWheel.Name:
			w.Write(content)
		default:
			http.NotFound(w, r)
		}
	})
}

func serve(t *testing.T, h http.Handler) string {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.URL
}

// extract installs over an earlier file. With no words, it must succeed; with some, fail with them and change nothing.
func extract(t *testing.T, words ...string) (message string) {
	t.Helper()
	folder := t.TempDir()
	path := write(filepath.Join(folder, member), "old")
	err := testWheel.Extract(t.Context(), member, folder, func(int, int) {})
	want := "new"
	if len(words) > 0 {
		want = "old"
	}
	if got, left := must(os.ReadFile(path)), must(os.ReadDir(filepath.Dir(path))); string(got) != want || len(left) != 1 || (err == nil) != (words == nil) {
		t.Fatalf("got %q among %v, and %v", got, left, err)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q is not in: %v", word, err)
		}
	}
	return fmt.Sprint(err)
}

func TestOnlyThePinnedWheelIsTaken(t *testing.T) {
	isolate(t)
	t.Setenv("PIP_INDEX_URL", serve(t, index(append([]byte("x"), packed[1:]...), ""))+"/simple")
	extract(t, "checksum", testWheel.SHA256)
	t.Setenv("PIP_EXTRA_INDEX_URL", serve(t, http.NotFoundHandler())+" "+serve(t, index(packed, ""))+"/simple/")
	extract(t)
}

func TestFindLinksNeedsNoIndex(t *testing.T) {
	home := isolate(t)
	t.Setenv("PIP_NO_INDEX", "yes")
	t.Setenv("PIP_INDEX_URL", serve(t, index(packed, ""))+"/simple")
	extract(t, "no-index")
	t.Setenv("PIP_FIND_LINKS", home)
	extract(t, "does not list", testWheel.Name)
	file := write(filepath.Join(home, "wheels", testWheel.Name), string(packed))
	for _, place := range []string{"~/wheels", filepath.Dir(file), "file://" + filepath.Dir(file) + "/", file} {
		t.Setenv("PIP_FIND_LINKS", place)
		extract(t)
	}
}

func TestALoginGoesToItsOwnHostAndIntoNoMessage(t *testing.T) {
	home := isolate(t)
	private := serve(t, index(packed, "sesame"))
	withLogin := func(address, login string) string {
		return strings.Replace(address, "://", "://"+login+"@", 1) + "/simple"
	}
	t.Setenv("PIP_INDEX_URL", withLogin(private, "ana:sesame"))
	extract(t)
	t.Setenv("PIP_INDEX_URL", withLogin(private, "token:wrong"))
	if message := extract(t, "401", private); strings.Contains(message, "token") || strings.Contains(message, "wrong") {
		t.Errorf("the login is in: %s", message)
	}

	elsewhere := serve(t, index(packed, "")) // refuses any password
	t.Setenv("PIP_INDEX_URL", withLogin(serve(t, http.RedirectHandler(elsewhere+"/simple/demo/", http.StatusFound)), "ana:sesame"))
	extract(t)

	t.Setenv("PIP_INDEX_URL", private+"/simple")
	write(filepath.Join(home, ".netrc"), "machine 127.0.0.1\n  login ana\n  password sesame\n")
	extract(t)
}

func TestAPrivateCertificateMustBeNamedOrItsHostTrusted(t *testing.T) {
	home := isolate(t)
	server := httptest.NewUnstartedServer(index(packed, ""))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	t.Setenv("PIP_INDEX_URL", server.URL+"/simple")
	extract(t, "certificate")
	t.Setenv("PIP_TRUSTED_HOST", "127.0.0.1")
	extract(t)
	t.Setenv("PIP_TRUSTED_HOST", "")
	t.Setenv("PIP_CERT", write(filepath.Join(home, "ca.pem"), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))))
	extract(t)
}

func TestAProxyIsUsed(t *testing.T) {
	isolate(t)
	t.Setenv("PIP_INDEX_URL", serve(t, http.NotFoundHandler())+"/simple")
	t.Setenv("PIP_PROXY", strings.TrimPrefix(serve(t, index(packed, "")), "http://"))
	extract(t)
}

func TestASilentIndexIsGivenUp(t *testing.T) {
	isolate(t)
	t.Setenv("PIP_INDEX_URL", serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })))
	t.Setenv("PIP_TIMEOUT", "0.05")
	extract(t, "nothing came")
}

func TestSettingsHavePipsPrecedence(t *testing.T) {
	home := isolate(t)
	t.Setenv("PIP_CONFIG_FILE", "")
	t.Setenv("VIRTUAL_ENV", filepath.Join(home, "env"))
	t.Setenv("PIP_CERT", "environment")
	write(filepath.Join(home, ".config/pip/pip.conf"),
		"[global]\nindex-url = user\ncert = user\nextra_index_url =\n    first\n    second#part\n[install]\nproxy = install\n[download]\nproxy = download\n")
	write(filepath.Join(home, "env/pip.conf"), "[global]\nindex-url: site\nproxy = site\n")
	got := must(readSettings())
	for name, want := range map[string]string{"index-url": "site", "cert": "environment", "proxy": "install", "extra-index-url": "first second#part"} {
		if strings.Join(strings.Fields(got[name]), " ") != want {
			t.Errorf("%s is %q, want %q", name, got[name], want)
		}
	}
}
