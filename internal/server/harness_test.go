package server

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mechtrace/mechtrace/internal/project"
	"github.com/mechtrace/mechtrace/internal/project/projecttest"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/internal/server/guard"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type lockedBuffer struct {
	sync.Mutex
	text strings.Builder
}

func (b *lockedBuffer) Write(data []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.text.Write(data)
}

func (b *lockedBuffer) String() string {
	b.Lock()
	defer b.Unlock()
	return b.text.String()
}

// app is a server on loopback. Every JSON answer that it gives is checked against the OpenAPI document.
type app struct {
	*Server
	t     *testing.T
	web   *httptest.Server
	logs  *lockedBuffer
	store *workspace.Workspace
	stop  func()
}

func start(t *testing.T, c project.Config) *app { return startIn(t, t.TempDir(), c) }

func startIn(t *testing.T, dir string, c project.Config) *app {
	return startWith(t, dir, Config{Config: c})
}

func startWith(t *testing.T, dir string, c Config) *app {
	t.Helper()
	logs := new(lockedBuffer)
	c.Names = projecttest.Names{}
	c.Workspace, c.Log, c.Starter = must(workspace.Open(dir)), slog.New(slog.NewJSONHandler(logs, nil)), projecttest.Starter
	c.Device, c.Access = cmp.Or(c.Device, devicetest.CPU(t)), cmp.Or(c.Access, must(guard.NewAccess("127.0.0.1:0", "", nil)))
	c.CatchUp = cmp.Or(c.CatchUp, time.Hour) // so that no answer depends on the machine's speed
	s, err := New(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	a := &app{Server: s, t: t, web: httptest.NewServer(s), logs: logs, store: c.Workspace}
	a.stop = sync.OnceFunc(func() {
		a.web.Close()
		s.Close()
		c.Workspace.Close()
	})
	t.Cleanup(a.stop)
	return a
}

// file is a multipart upload; fields alternate names and values.
type file struct {
	name, content string
	fields        []string
}

func (a *app) request(route string, body any) *http.Request {
	method, path, _ := strings.Cut(route, " ")
	if !strings.HasPrefix(path, "/") {
		path = "/api/v1/" + path
	}
	var data bytes.Buffer
	contentType := "application/json"
	switch body := body.(type) {
	case nil:
	case string:
		data.WriteString(body)
	case file:
		form := multipart.NewWriter(&data)
		if body.name != "" {
			io.WriteString(must(form.CreateFormFile("file", body.name)), body.content)
		}
		for i := 0; i < len(body.fields); i += 2 {
			form.WriteField(body.fields[i], body.fields[i+1])
		}
		form.Close()
		contentType = form.FormDataContentType()
	}
	r := must(http.NewRequest(method, a.web.URL+path, &data))
	r.Header.Set("Content-Type", contentType)
	if token := a.access.OwnToken(); token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	return r
}

func (a *app) do(r *http.Request, status int) (string, http.Header) {
	a.t.Helper()
	response := must(a.web.Client().Do(r))
	defer response.Body.Close()
	data := must(io.ReadAll(response.Body))
	if response.StatusCode != status {
		a.t.Fatalf("%s %s: status %d, want %d: %.300s", r.Method, r.URL.Path, response.StatusCode, status, data)
	}
	if _, route := a.mux.Handler(r); response.Header.Get("Content-Type") == "application/json" {
		if err := conforms(route, status, data); err != nil {
			a.t.Errorf("%s: %v", route, err)
		}
	}
	return string(data), response.Header
}

// call takes a route such as "GET conversations/1".
func (a *app) call(route string, body any, status int) string {
	a.t.Helper()
	text, _ := a.do(a.request(route, body), status)
	return text
}

func decoded[T any](text string) (value T) {
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		panic(err)
	}
	return value
}

func get[T any](a *app, path string, args ...any) T {
	a.t.Helper()
	return decoded[T](a.call("GET "+fmt.Sprintf(path, args...), nil, http.StatusOK))
}

func (a *app) upload(f file) project.Added {
	a.t.Helper()
	return decoded[struct{ Conversations []project.Added }](a.call("POST conversations", f, http.StatusCreated)).Conversations[0]
}

func (a *app) label(id int64, turn, class int) {
	a.t.Helper()
	a.call(fmt.Sprintf("PUT conversations/%d/turns/%d/label", id, turn), fmt.Sprintf(`{"label": %d}`, class), http.StatusNoContent)
}

func lesson(name string, from, turns int, label projecttest.Labeller) file {
	return file{name: name + ".csv", content: projecttest.Lesson(from, turns, label)}
}

var (
	unlabelled, asLabelled, everythingIn = projecttest.Unlabelled, projecttest.AsLabelled, projecttest.EverythingIn

	pumpLesson = file{name: "Rosalind.csv", content: projecttest.PumpLesson}
)

func mustContain(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, each := range wanted {
		if !strings.Contains(text, each) {
			t.Errorf("%q is not in: %.400s", each, text)
		}
	}
}

// with returns the file with other fields.
func (f file) with(fields ...string) file { return file{f.name, f.content, fields} }

func (a *app) stored(id int64) project.Stored { return get[project.Stored](a, "conversations/%d", id) }

// code stores a label; the body is JSON without its braces.
func (a *app) code(id int64, turn int, body string, status int) string {
	a.t.Helper()
	return a.call(fmt.Sprintf("PUT conversations/%d/turns/%d/codes", id, turn), "{"+body+"}", status)
}

func (a *app) mustLack(words ...string) {
	a.t.Helper()
	everything := everythingIn(a.store.Dir()) + a.call("GET export/labels.csv", nil, 200) + a.call("GET export/turns.csv", nil, 200) + a.call("GET conversations", nil, 200)
	projecttest.MustLack(a.t, everything, words...)
}
