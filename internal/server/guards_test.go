package server

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mechtrace/mechtrace/internal/project"
	"github.com/mechtrace/mechtrace/internal/server/guard"
)

func TestBadRequestsGetANamedCause(t *testing.T) {
	a := start(t, project.Config{})
	a.upload(lesson("pumps", 0, 10, unlabelled))
	for _, c := range []struct {
		route  string
		body   any
		status int
		cause  string
	}{
		{"POST analyze", `{}`, 400, "field named file"},
		{"POST analyze?window=0", nil, 400, "window must be"},
		{"POST analyze", file{name: "empty.csv"}, 422, "empty.csv"},
		{"POST analyze", file{"a.csv", "x", []string{"anonymize", "perhaps"}}, 400, "true or false"},
		{"POST analyze", file{"a.csv", "x", []string{"file", "another"}}, 400, "more than one file"},
		{"POST analyze", file{name: "a.csv", content: "speaker,text\n" + strings.Repeat("Ana,yes\nBen,no\n", 125_001)}, 413, "250000 turns"},
		{"GET conversations/9", nil, 404, "conversation 9"},
		{"GET conversations/one", nil, 404, "whole number"},
		{"GET conversations/1/turns/0/explanation", nil, 404, "turn 0"},
		{"PUT conversations/1/turns/11/label", `{"label": 1}`, 404, "turn 11"},
		{"PUT conversations/1/turns/1/label", `{"label": 8}`, 400, "from 0 to 7"},
		{"PUT conversations/1/turns/1/label", `{}`, 400, "from 0 to 7"},
		{"PUT conversations/1/turns/1/label", `{"label": 1.5}`, 400, "JSON"},
		{"GET search", nil, 400, "as q"},
		{"GET export/figure.svg", nil, 400, "one conversation"},
		{"GET export/workspace.db", nil, 404, "the exports are"},
		{"GET export/turns.csv?conversation=9", nil, 404, "conversation 9"},
		{"POST models", file{name: "m.mt", content: "not a model"}, 422, "m.mt"},
		{"PUT models/current", `{"id": 4}`, 404, "model 4"},
		{"DELETE models/0", nil, 409, "built in"},
		{"POST scorers/7/score", nil, 404, "scorer"},
		{"GET nothing", nil, 404, "openapi.json"},
		{"GET analyze", nil, 405, "openapi.json"},
	} {
		mustContain(t, a.call(c.route, c.body, c.status), c.cause)
	}
}

func TestForeignHostsAndOriginsAreRefused(t *testing.T) {
	a := start(t, project.Config{})
	a.upload(lesson("pumps", 0, 10, unlabelled))
	r := a.request("GET conversations", nil)
	r.Host = "other.example" // Only the header changes: the request still goes to the test's own server.
	a.do(r, http.StatusForbidden)
	r = a.request("DELETE conversations", nil)
	r.Header.Set("Origin", "http://other.example")
	if a.do(r, http.StatusForbidden); len(a.listing().Conversations) != 1 {
		t.Error("a refused request had its effect")
	}
	_, header := a.do(a.request("GET /", nil), http.StatusOK)
	if policy := header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("policy: %s", policy)
	}
}

func TestATokenGuardsEveryRouteButHealth(t *testing.T) {
	const token = "correct-horse-battery"
	a := startWith(t, t.TempDir(), Config{Access: must(guard.NewAccess("0.0.0.0:8080", token, nil))}) // The rules of that address, on loopback.
	fill := strings.NewReplacer("{$}", "", "{id}", "1", "{turn}", "1", "{file}", "turns.csv")
	for _, each := range a.routes() {
		if route := each.pattern; route != "GET /healthz" && !strings.HasPrefix(route, "POST /sign") && !strings.Contains(route, "/assets/") {
			a.call(fill.Replace(route), nil, http.StatusUnauthorized)
		}
	}
	a.call("GET /healthz", nil, http.StatusOK)
	r := a.request("GET workspace", nil)
	r.Header.Set("Authorization", "Bearer "+token)
	a.do(r, http.StatusOK)

	a.web.Client().Jar = must(cookiejar.New(nil))
	mustContain(t, a.call("POST /signin", "token=wrong", http.StatusUnauthorized), "Sign in")
	mustContain(t, a.call("POST /signin", url.Values{"token": {token}}.Encode(), http.StatusOK), "app.js")
	if a.call("GET workspace", nil, http.StatusOK); strings.Contains(a.logs.String(), token) {
		t.Error("the token is in the log")
	}
}

func TestByDefaultOnlyWhatKeepsAndShowsNothingIsOpen(t *testing.T) {
	a := start(t, project.Config{})
	a.web.Client().CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	fill := strings.NewReplacer("{$}", "", "{id}", "1", "{turn}", "1", "{file}", "turns.csv")
	var answered []string
	for _, each := range a.routes() {
		r := a.request(fill.Replace(each.pattern), nil)
		r.Header.Del("Authorization")
		response := must(a.web.Client().Do(r))
		if response.Body.Close(); response.StatusCode != http.StatusUnauthorized && !strings.Contains(each.pattern, "/assets/") {
			answered = append(answered, each.pattern)
		}
	}
	const want = "POST /signin, POST /signout, GET /healthz, GET /metrics, GET /api/v1/openapi.json, POST /api/v1/analyze"
	if got := strings.Join(answered, ", "); got != want {
		t.Errorf("with no token, these answer: %s", got)
	}
	r := a.request("POST scorers/file-1/score", nil) // Only those of --scorer are open, and here there is none.
	r.Header.Del("Authorization")
	a.do(r, http.StatusNotFound)
}

func TestAnUploadsNameIsNeverAPath(t *testing.T) {
	outer := t.TempDir()
	a := startIn(t, filepath.Join(outer, "workspace"), project.Config{})
	for i, name := range []string{"../escaped.csv", `..\escaped.csv`, filepath.Join(outer, "escaped.csv")} {
		f := lesson("", 10*i, 5, unlabelled)
		f.name = name
		if got := a.upload(f).Name; !strings.HasPrefix(got, "escaped") {
			t.Errorf("%s was named %q", name, got)
		}
	}
	if found := must(os.ReadDir(outer)); len(found) != 1 {
		t.Errorf("beside the workspace: %v", found)
	}
}

// stalled starts an upload whose body is sent only when finish is called, and waits until it is in the queue.
func stalled(a *app, address string) (finish func(), status <-chan int) {
	r := a.request("POST analyze", lesson("slow", 0, 10, unlabelled))
	r.URL.Host, r.Host = address, address
	body := r.Body
	reader, writer := io.Pipe()
	r.Body, r.GetBody = reader, nil
	answered := make(chan int, 1)
	go func() {
		defer close(answered)
		if response, err := a.web.Client().Do(r); err == nil {
			response.Body.Close()
			answered <- response.StatusCode
		}
	}()
	io.CopyN(writer, body, 10)
	for a.queue.Length() == 0 && len(answered) == 0 {
		time.Sleep(time.Millisecond)
	}
	a.t.Cleanup(func() { writer.Close() })
	return func() { io.Copy(writer, body); writer.Close() }, answered
}

func TestSizeAndQueueAreBounded(t *testing.T) {
	a := startWith(t, t.TempDir(), Config{Limits: Limits{Upload: 4000, Queue: 1}})
	a.upload(lesson("pumps", 0, 10, unlabelled))
	mustContain(t, a.call("POST analyze", file{name: "a.csv", content: strings.Repeat("x", 4001)}, 413), "4000 bytes")
	huge := file{name: "a.csv", content: strings.Repeat("x", 2*smallBody)}
	a.call("POST analyze", huge, 413)
	unannounced := a.request("POST analyze", huge)
	unannounced.ContentLength = -1
	a.do(unannounced, 413)

	finish, status := stalled(a, a.web.Listener.Addr().String())
	if _, header := a.do(a.request("GET conversations", nil), http.StatusTooManyRequests); header.Get("Retry-After") == "" {
		t.Error("no Retry-After")
	}
	a.call("GET /healthz", nil, http.StatusOK)
	a.label(1, 1, 1)
	if finish(); <-status != http.StatusOK {
		t.Error("the request that held the queue failed")
	}
}

func TestTimeIsBounded(t *testing.T) {
	a := startWith(t, t.TempDir(), Config{Limits: Limits{Time: 50 * time.Millisecond}})
	if _, status := stalled(a, a.web.Listener.Addr().String()); <-status != http.StatusRequestTimeout {
		t.Error("an upload that never ends was not cut off with 408")
	}
	a.mux.Handle("GET /slow", a.serve(route{handle: func(r *request) (any, error) {
		<-r.Context().Done()
		return nil, project.Unusable.Errorf("%w", r.Context().Err())
	}}))
	mustContain(t, a.call("GET /slow", nil, http.StatusServiceUnavailable), "50ms")
}

func TestAPanicIsAnAnswerAndStaysOutOfTheLog(t *testing.T) {
	a := start(t, project.Config{})
	a.mux.HandleFunc("GET /crash", func(http.ResponseWriter, *http.Request) { panic("a child's words") })
	if a.call("GET /crash", nil, http.StatusInternalServerError); strings.Contains(a.logs.String(), "child's") {
		t.Error("the panic's value was logged")
	}
}

func TestShutdownFinishesWhatIsUnderWay(t *testing.T) {
	a := start(t, project.Config{})
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error)
	go func() { served <- a.Serve(ctx, listener) }()
	finish, status := stalled(a, listener.Addr().String())
	for stop(); !strings.Contains(a.logs.String(), "stopping"); {
		time.Sleep(time.Millisecond)
	}
	if finish(); <-status != http.StatusOK || <-served != nil {
		t.Error("the request was cut off, or Serve failed")
	}
}
