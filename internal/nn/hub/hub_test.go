package hub

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

const commit = "0123456789abcdef0123456789abcdef01234567"

var (
	weights = bytes.Repeat([]byte("0123456789"), 1000)
	config  = []byte(`{"size": 3}`)
)

// A mock is a hub that serves config.json itself and redirects to a store for model.safetensors.
type mock struct {
	t          *testing.T
	hub, store *httptest.Server

	mu       sync.Mutex
	requests []string // as "hub GET name token range"
	warnings []string
	// Each fault answers one request in place of the hub or the store.
	hubFaults, storeFaults []http.HandlerFunc
}

func newMock(t *testing.T) *mock {
	m := &mock{t: t}
	m.store = m.serve("store", &m.storeFaults, func(w http.ResponseWriter, r *http.Request) { send(w, r, weights) })
	m.hub = m.serve("hub", &m.hubFaults, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Repo-Commit", commit)
		switch strings.Replace(r.URL.Path, commit, "main", 1) {
		case "/lab/model/resolve/main/config.json":
			http.Redirect(w, r, "/small/config.json", http.StatusTemporaryRedirect)
		case "/small/config.json":
			w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(config), config))))
			send(w, r, config)
		case "/lab/model/resolve/main/model.safetensors":
			w.Header().Set("X-Linked-ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(weights)))
			w.Header().Set("X-Linked-Size", fmt.Sprint(len(weights)))
			http.Redirect(w, r, m.store.URL+"/blob", http.StatusFound)
		default:
			http.NotFound(w, r)
		}
	})
	for _, name := range []string{"HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_TOKEN", "HF_TOKEN_PATH", "HUGGINGFACE_HUB_CACHE", "HUGGING_FACE_HUB_TOKEN", "TRANSFORMERS_OFFLINE"} {
		t.Setenv(name, "")
	}
	t.Setenv("HF_HOME", t.TempDir())
	t.Setenv("HF_ENDPOINT", m.hub.URL)
	return m
}

func (m *mock) serve(name string, faults *[]http.HandlerFunc, normal http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.mu.Lock()
		handler := normal
		if len(*faults) > 0 {
			handler, *faults = (*faults)[0], (*faults)[1:]
		}
		m.requests = append(m.requests, strings.Join(strings.Fields(
			fmt.Sprintln(name, r.Method, path.Base(r.URL.Path), r.Header.Get("Authorization"), r.Header.Get("Range"))), " "))
		m.mu.Unlock()
		handler(w, r)
	}))
	m.t.Cleanup(server.Close)
	return server
}

func send(w http.ResponseWriter, r *http.Request, content []byte) {
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

// part sends the start of the weights, and then drops the connection or goes silent.
func part(size int, silent bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Length", fmt.Sprint(len(weights)))
		w.Write(weights[:size])
		w.(http.Flusher).Flush()
		if silent {
			<-r.Context().Done()
		}
	}
}

func corrupt(w http.ResponseWriter, r *http.Request) {
	send(w, r, bytes.ReplaceAll(weights, []byte("7"), []byte("1")))
}

func times(n int, h http.HandlerFunc) []http.HandlerFunc {
	return slices.Repeat([]http.HandlerFunc{h}, n)
}

// open stands for a new run of a command.
func (m *mock) open() *Repo {
	r, err := Open("lab/model", Options{Warn: func(w string) { m.warnings = append(m.warnings, w) }})
	if err != nil {
		m.t.Fatal(err)
	}
	r.client.pause = time.Millisecond
	return r
}

func (m *mock) wantWeights(r *Repo) File {
	m.t.Helper()
	f, err := r.File(m.t.Context(), "model.safetensors")
	if got, _ := os.ReadFile(f.Path); err != nil || !bytes.Equal(got, weights) || f.SHA256 != fmt.Sprintf("%x", sha256.Sum256(weights)) {
		m.t.Errorf("got %+v with %d bytes, and error %v", f, len(got), err)
	}
	return f
}

func (m *mock) wantFailure(name string, words ...string) error {
	m.t.Helper()
	_, err := m.open().File(m.t.Context(), name)
	for _, w := range append(words, "lab/model/"+name) {
		if err == nil || !strings.Contains(err.Error(), w) {
			m.t.Errorf("got error %v, want %q in it", err, w)
		}
	}
	return err
}

// wantRequests checks those since the last check that start with prefix.
func (m *mock) wantRequests(prefix string, want ...string) {
	m.t.Helper()
	m.mu.Lock()
	defer m.mu.Unlock()
	got := slices.DeleteFunc(m.requests, func(r string) bool { return !strings.HasPrefix(r, prefix) })
	if m.requests = nil; !slices.Equal(got, want) {
		m.t.Errorf("requests: %q, want %q", got, want)
	}
}

func TestASecondRunNeedsNoNetwork(t *testing.T) {
	m := newMock(t)
	for run := range 2 {
		r, got := m.open(), struct{ Size int }{}
		var shown int64
		r.options.Progress = func(_ string, done, total int64) { shown = done * 100 / total }
		err := errors.Join(r.JSON(t.Context(), "config.json", &got), r.OptionalJSON(t.Context(), "absent.json", &got))
		f := m.wantWeights(r)
		if err != nil || got.Size != 3 || shown != int64(100-100*run) || len(m.warnings) > 0 {
			t.Errorf("run %d: %+v, error %v, progress %d%%, warnings %q", run, got, err, shown, m.warnings)
		}
		if want := os.Getenv("HF_HOME") + "/hub/models--lab--model/snapshots/" + commit + "/model.safetensors"; f.Path != want {
			t.Errorf("the file is at %s, where other tools will not find it", f.Path)
		}
		if run == 0 {
			m.wantRequests("store", "store GET blob")
		}
	}
	m.wantRequests("")
}

func TestALinkThatCannotBeFollowedGivesWayToTheFile(t *testing.T) {
	m := newMock(t)
	repo := filepath.Join(os.Getenv("HF_HOME"), "hub", "models--lab--model")
	// With the snapshots elsewhere, a relative link misses its blob.
	if err := errors.Join(os.MkdirAll(repo, 0o700), os.Symlink(t.TempDir(), filepath.Join(repo, "snapshots"))); err != nil {
		t.Fatal(err)
	}
	m.wantWeights(m.open())
	f := m.wantWeights(m.open())
	m.wantRequests("store", "store GET blob")
	if left, _ := filepath.Glob(f.Path + ".*"); left != nil {
		t.Errorf("%q were left", left)
	}
}

func TestTheTokenStaysWithTheHub(t *testing.T) {
	m := newMock(t) // the store differs only in its port, which net/http alone would trust
	t.Setenv("HF_TOKEN", "made-up")
	m.wantWeights(m.open())
	m.wantRequests("", "hub HEAD model.safetensors Bearer made-up", "hub GET model.safetensors Bearer made-up", "store GET blob")
}

func TestADroppedConnectionResumes(t *testing.T) {
	m := newMock(t)
	m.storeFaults = times(1, part(3000, false))
	m.wantWeights(m.open())
	m.wantRequests("store", "store GET blob", "store GET blob bytes=3000-")
}

func TestASilentConnectionResumes(t *testing.T) {
	m := newMock(t)
	m.storeFaults = times(1, part(3000, true))
	r := m.open()
	r.client.patience = 500 * time.Millisecond
	m.wantWeights(r)
}

func TestTheNextRunResumes(t *testing.T) {
	m := newMock(t)
	m.storeFaults = times(attempts, part(4000, false)) // it also ignores Range, so the file restarts
	m.wantFailure("model.safetensors", "after 4000 bytes", "again")
	m.requests = nil
	m.wantWeights(m.open())
	m.wantRequests("store", "store GET blob bytes=4000-")
}

func TestACorruptDownloadIsNeverKept(t *testing.T) {
	m := newMock(t)
	m.storeFaults = times(3, corrupt)
	m.wantFailure("model.safetensors", "checksum")
	if left, _ := os.ReadDir(m.open().cache.path("blobs")); len(left) > 0 {
		t.Errorf("left %v", left)
	}
	m.wantWeights(m.open()) // on its second try
}

func TestACorruptCacheIsMended(t *testing.T) {
	m := newMock(t)
	for name, want := range map[string][]byte{"config.json": config, "model.safetensors": weights} {
		f, err := m.open().File(t.Context(), name)
		if err := errors.Join(err, os.WriteFile(f.Path, want[1:], 0o666)); err != nil {
			t.Fatal(err)
		}
		m.warnings = nil
		f, err = m.open().File(t.Context(), name)
		if got, _ := os.ReadFile(f.Path); err != nil || !bytes.Equal(got, want) || len(m.warnings) != 1 {
			t.Errorf("%s: error %v, %d bytes, warnings %q", name, err, len(got), m.warnings)
		}
	}
}

func TestRefusalsAreExplainedAndNotRetried(t *testing.T) {
	m := newMock(t)
	m.hubFaults = []http.HandlerFunc{status(http.StatusUnauthorized), status(http.StatusForbidden), status(http.StatusOK)}
	m.wantFailure("config.json", "401", "licence", "set HF_TOKEN")
	t.Setenv("HF_TOKEN", "made-up")
	if err := m.wantFailure("config.json", "403", "licence", "check that HF_TOKEN"); strings.Contains(err.Error(), "made-up") {
		t.Errorf("the token is in %q", err)
	}
	m.wantFailure("config.json", "did not answer as a Hugging Face hub") // such as a Wi-Fi sign-in page
	if err := m.wantFailure("absent.json", "404"); !errors.Is(err, ErrNotFound) || len(m.requests) != 4 {
		t.Errorf("got %v after %q", err, m.requests)
	}
}

func TestABusyHubIsWaitedFor(t *testing.T) {
	m := newMock(t)
	m.hubFaults = times(attempts, status(http.StatusTooManyRequests))
	m.wantFailure("model.safetensors", "429", "try again")

	m.hubFaults = []http.HandlerFunc{status(http.StatusServiceUnavailable), func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusTooManyRequests)
	}}
	start := time.Now()
	if m.wantWeights(m.open()); time.Since(start) < time.Second {
		t.Error("Retry-After was ignored")
	}
}

func TestTheHubsOwnWaitIsKept(t *testing.T) {
	m := newMock(t)
	m.hubFaults = times(1, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("RateLimit", `"resolvers";r=0;t=240`)
		w.WriteHeader(http.StatusTooManyRequests)
	})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r, warning := m.open(), ""
	r.client.warn = func(message string) { warning = message; cancel() }
	if _, err := r.File(ctx, "config.json"); !errors.Is(err, context.Canceled) || !strings.Contains(warning, "again in 4m1s") {
		t.Errorf("got %v, with %q", err, warning)
	}
}

func TestAStaleTokenIsDropped(t *testing.T) {
	m := newMock(t)
	t.Setenv("HF_TOKEN", "stale")
	m.hubFaults = times(2, status(http.StatusUnauthorized))
	m.wantFailure("config.json", "401", "check that HF_TOKEN")
	m.requests, m.hubFaults = nil, times(1, status(http.StatusUnauthorized))
	m.wantWeights(m.open())
	m.wantRequests("hub", "hub HEAD model.safetensors Bearer stale", "hub HEAD model.safetensors", "hub GET model.safetensors")
	if len(m.warnings) != 1 || !strings.Contains(m.warnings[0], "refused your token") {
		t.Errorf("got the warnings %q", m.warnings)
	}
}

func TestFoldersAreFoundAsHuggingFaceFindsThem(t *testing.T) {
	m := newMock(t)
	for _, variable := range []string{"HOME", "USERPROFILE", "SCRATCH"} {
		t.Setenv(variable, "/me")
	}
	t.Setenv("HF_HOME", "")
	for _, c := range [][3]string{ // each outranks those before it
		{"XDG_CACHE_HOME", "~/x", "/me/x/huggingface/hub"}, {"HF_HOME", "~", "/me/hub"}, {"HUGGINGFACE_HUB_CACHE", "~/old", "/me/old"}, {"HF_HUB_CACHE", "$SCRATCH/new", "/me/new"},
	} {
		if t.Setenv(c[0], c[1]); filepath.ToSlash(m.open().cache.root) != c[2] {
			t.Errorf("%s=%s gave %s", c[0], c[1], m.open().cache.root)
		}
	}
}

func TestAFileSystemWithoutLocks(t *testing.T) {
	for _, refusal := range []error{syscall.ENOSYS, syscall.ENOLCK} {
		m := newMock(t)
		var runs sync.WaitGroup
		for range 4 {
			r := m.open()
			r.cache.lockFile = func(_ context.Context, path string) (func(), error) {
				return nil, &os.PathError{Op: "Lock", Path: path, Err: refusal}
			}
			runs.Go(func() { m.wantWeights(r) })
		}
		runs.Wait()
		if left, _ := os.ReadDir(m.open().cache.path("blobs")); len(left) != 1 {
			t.Errorf("left %v", left)
		}
	}
}

func TestOffline(t *testing.T) {
	m := newMock(t)
	m.wantWeights(m.open())
	m.requests = nil
	t.Setenv("HF_HUB_OFFLINE", "1")
	m.wantWeights(m.open())
	if err := m.wantFailure("config.json", "HF_HUB_OFFLINE"); !errors.Is(err, ErrOffline) {
		t.Errorf("got %v", err)
	}
	if f, err := m.open().Optional(t.Context(), "modules.json"); f.Path != "" || err != nil || len(m.warnings) != 1 {
		t.Errorf("got %+v, error %v, warnings %q", f, err, m.warnings)
	}
	m.wantRequests("")

	t.Setenv("HF_HUB_OFFLINE", "")
	m.hubFaults = times(2*attempts, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	if err := m.wantFailure("config.json", "cannot be reached"); !errors.Is(err, ErrOffline) {
		t.Errorf("got %v", err)
	}
}

func TestRunsAtOnceDownloadOnce(t *testing.T) {
	m := newMock(t)
	var runs sync.WaitGroup
	for range 4 {
		r := m.open()
		runs.Go(func() { m.wantWeights(r) })
	}
	runs.Wait()
	m.wantRequests("store", "store GET blob")
}

func TestAStopIsPrompt(t *testing.T) {
	m := newMock(t)
	m.storeFaults = times(1, part(3000, true))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r := m.open()
	r.options.Progress = func(string, int64, int64) { cancel() }
	if _, err := r.File(ctx, "model.safetensors"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestNamesStayInsideTheModel(t *testing.T) {
	m := newMock(t)
	m.wantFailure("../config.json", "outside")
	for _, name := range []string{"", "lab/../model", "a/b/c", "lab/model?x"} {
		if _, err := Open(name, Options{}); err == nil {
			t.Errorf("%q was accepted", name)
		}
	}
	m.wantRequests("")
}
