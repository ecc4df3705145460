//go:build linux

package wheel

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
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

// listing serves content as the wheel. With a password, it asks for that.
func listing(content []byte, password string) http.Handler {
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
	t.Setenv("PIP_INDEX_URL", serve(t, listing(append([]byte("x"), packed[1:]...), ""))+"/simple")
	extract(t, "checksum", testWheel.SHA256)
	t.Setenv("PIP_INDEX_URL", serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})))
	extract(t, "does not list", testWheel.Name)
	t.Setenv("PIP_INDEX_URL", serve(t, listing(packed, ""))+"/simple/")
	extract(t)
}

func TestALoginGoesToItsOwnHostAndIntoNoMessage(t *testing.T) {
	private := serve(t, listing(packed, "sesame"))
	withLogin := func(address, login string) string {
		return strings.Replace(address, "://", "://"+login+"@", 1) + "/simple"
	}
	t.Setenv("PIP_INDEX_URL", withLogin(private, "ana:sesame"))
	extract(t)
	t.Setenv("PIP_INDEX_URL", withLogin(private, "token:wrong"))
	if message := extract(t, "401", private); strings.Contains(message, "token") || strings.Contains(message, "wrong") {
		t.Errorf("the login is in: %s", message)
	}

	elsewhere := serve(t, listing(packed, "")) // refuses any password
	t.Setenv("PIP_INDEX_URL", withLogin(serve(t, http.RedirectHandler(elsewhere+"/simple/demo/", http.StatusFound)), "ana:sesame"))
	extract(t)

	t.Setenv("PIP_INDEX_URL", strings.Replace(private, "://", "://ana:ses/ame@", 1))
	if message := extract(t, "PIP_INDEX_URL"); strings.Contains(message, "ses") {
		t.Errorf("the login is in: %s", message)
	}
}

func TestASilentIndexIsGivenUp(t *testing.T) {
	t.Setenv("PIP_INDEX_URL", serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })))
	defer func(usual time.Duration) { patience = usual }(patience)
	patience = 50 * time.Millisecond
	extract(t, "nothing came")
}
