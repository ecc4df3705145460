package server

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/internal/server/guard"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
	"github.com/mechtrace/mechtrace/transcript"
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
	t    *testing.T
	web  *httptest.Server
	logs *lockedBuffer
	stop func()
}

func configured(t *testing.T, dir string, c Config) (Config, *lockedBuffer) {
	logs := new(lockedBuffer)
	c.Workspace, c.Log = must(workspace.Open(dir)), slog.New(slog.NewJSONHandler(logs, nil))
	c.Device, c.Access = cmp.Or(c.Device, devicetest.CPU(t)), cmp.Or(c.Access, must(guard.NewAccess("127.0.0.1:0", "", nil)))
	t.Cleanup(func() { c.Workspace.Close() })
	return c, logs
}

func start(t *testing.T, c Config) *app { return startIn(t, t.TempDir(), c) }

func startIn(t *testing.T, dir string, c Config) *app {
	t.Helper()
	c, logs := configured(t, dir, c)
	s, err := New(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	a := &app{Server: s, t: t, web: httptest.NewServer(s), logs: logs}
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

func (a *app) upload(f file) addedConversation {
	a.t.Helper()
	return decoded[struct{ Conversations []addedConversation }](a.call("POST conversations", f, http.StatusCreated)).Conversations[0]
}

func (a *app) label(id int64, turn, class int) {
	a.t.Helper()
	a.call(fmt.Sprintf("PUT conversations/%d/turns/%d/label", id, turn), fmt.Sprintf(`{"label": %d}`, class), http.StatusNoContent)
}

// lesson is a transcript that is not one of the examples, though it borrows their words.
// label gives each turn's cell from its text and its label in the example.
func lesson(name string, from, turns int, label func(text string, class int) string) file {
	var all []transcript.Turn
	for _, c := range (scheme{Codebook: transcript.Russ()}).examples() {
		all = append(all, c.Turns...)
	}
	var text strings.Builder
	table := csv.NewWriter(&text)
	table.Write([]string{"speaker", "start", "text", "label"})
	for t, turn := range all[from : from+turns] {
		table.Write([]string{[]string{"Ana", "Ben", "Chi"}[t%3], fmt.Sprint(7 * t), turn.Text, label(turn.Text, turn.Label)})
	}
	table.Flush()
	return file{name: name + ".csv", content: text.String()}
}

func unlabelled(string, int) string     { return "" }
func asLabelled(_ string, c int) string { return fmt.Sprint(c) }

// everythingIn returns the names and contents of all files below a folder.
func everythingIn(dir string) string {
	var all strings.Builder
	filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			fmt.Fprintf(&all, "%s\n%s", path, must(os.ReadFile(path)))
		}
		return err
	})
	return all.String()
}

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

type storedView struct {
	conversationView
	Revision int
	Reading  storedReading
}

func (a *app) stored(id int64) storedView { return get[storedView](a, "conversations/%d", id) }

// code stores a label; the body is JSON without its braces.
func (a *app) code(id int64, turn int, body string, status int) string {
	a.t.Helper()
	return a.call(fmt.Sprintf("PUT conversations/%d/turns/%d/codes", id, turn), "{"+body+"}", status)
}

func (a *app) mustLack(words ...string) {
	a.t.Helper()
	everything := everythingIn(a.store.Dir()) + a.call("GET export/labels.csv", nil, 200) + a.call("GET export/turns.csv", nil, 200) + a.call("GET conversations", nil, 200)
	for _, word := range words {
		if at := strings.Index(everything, word); at >= 0 {
			a.t.Fatalf("%q is still there, in %q", word, everything[max(0, at-80):min(len(everything), at+80)])
		}
	}
}
