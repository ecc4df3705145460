// Package server is the web app and its JSON API. docs/api.md describes the routes.
package server

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"path"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mechtrace/mechtrace/internal/output/report"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/internal/server/guard"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

//go:embed assets
var assets embed.FS

// Limits bound what one request may cost. A zero field takes its value from DefaultLimits.
type Limits struct {
	Upload int64         // bytes in a file
	Time   time.Duration // to send a request and have it answered
	Queue  int           // requests that may be waiting or working
}

// DefaultLimits are those of serve with no flags.
var DefaultLimits = Limits{Upload: 64 << 20, Time: 5 * time.Minute, Queue: 128}

// body allows for the form around a file.
func (l Limits) body() int64 { return l.Upload + smallBody }

// Config says what to serve.
type Config struct {
	Workspace *workspace.Workspace
	Device    *pipeline.Device
	Access    *guard.Access
	Limits    Limits
	Log       *slog.Logger
	// Release names the program and its version, for the paragraph on the method.
	Release string

	// Model is a model file to put in use, or "starter". Without it, the workspace's last model is, or else the starter.
	Model string
	// Encoder finds that model's encoder under another name or in another folder.
	Encoder string
	// Codebook is the one to label with, in place of the model's.
	Codebook *transcript.Codebook
	// Scorers are scorer files to offer. They are not copied into the workspace.
	Scorers []string

	// Progress, which may be nil, follows the start, when an encoder may have to be downloaded.
	Progress func(stage string, done, total int)
}

// Server is the app and the API, as an http.Handler.
type Server struct {
	store       *workspace.Workspace
	device      *pipeline.Device
	access      *guard.Access
	limits      Limits
	log         *slog.Logger
	release     string
	queue       *guard.Queue
	instruments instruments
	mux         *http.ServeMux

	// active is the model in use, with the codebook of the labels. Changing it takes labelling's write lock,
	// and storing a label takes the read lock, so no label is stored under a codebook that has just been replaced.
	active    atomic.Pointer[runner]
	labelling sync.RWMutex
	// planning is held, inside labelling, from working out a change to the conversations until it is made.
	planning sync.Mutex
	// erasing is read-locked while a stored conversation is analysed, so nothing made from it outlives a delete.
	erasing sync.RWMutex

	// encoders maps the name that a model gives its encoder to where that really is.
	encoders    map[string]string
	trainer     trainer
	scorers     scorerShelf
	catchUpTime time.Duration
	holds       holds
	closing     atomic.Bool
}

// New readies a server. The caller still owns the workspace, and closes it after the server.
func New(ctx context.Context, c Config) (*Server, error) {
	s := &Server{store: c.Workspace, device: c.Device, access: c.Access, log: c.Log, release: cmp.Or(c.Release, "mechtrace"), mux: http.NewServeMux(), catchUpTime: catchUpTime, limits: Limits{
		cmp.Or(c.Limits.Upload, DefaultLimits.Upload), cmp.Or(c.Limits.Time, DefaultLimits.Time), cmp.Or(c.Limits.Queue, DefaultLimits.Queue),
	}}
	// At least two workers, so that one slow request does not hold up the page.
	s.queue = guard.NewQueue(s.limits.Queue, max(2, runtime.GOMAXPROCS(0)), 4*s.limits.body())
	s.instruments = newInstruments(s.queue)
	if err := s.scorers.openFiles(c.Scorers, c.Device); err != nil {
		return nil, err
	}
	if err := cmp.Or(s.recallTraining(), s.startModel(ctx, c)); err != nil {
		return nil, err
	}
	for pattern, h := range s.routes() {
		s.mux.Handle(pattern, h)
	}
	return s, nil
}

func (s *Server) routes() map[string]http.Handler {
	own, _ := fs.Sub(assets, "assets") // It fails only for a malformed name.
	return map[string]http.Handler{
		"GET /{$}":                 asset(own, "index.html"),
		"GET /assets/app/{file}":   asset(own, ""),
		"GET /assets/view/{file}":  asset(report.Assets(), ""),
		"POST /signin":             s.quick(s.signIn),
		"POST /signout":            s.quick(s.signOut),
		"GET /healthz":             s.quick(s.health),
		"GET /metrics":             s.instruments.handler,
		"GET /api/v1/openapi.json": asset(own, "openapi.json"),

		"POST /api/v1/analyze":  s.queued(s.analyze),
		"GET /api/v1/workspace": s.quick(s.describeWorkspace),

		"GET /api/v1/codebook":         s.quick(s.codebookFile),
		"PUT /api/v1/codebook":         s.queued(s.setCodebook),
		"POST /api/v1/codebook/drafts": s.queued(s.draftCodebook),

		"GET /api/v1/conversations":                               s.queued(s.overview),
		"POST /api/v1/conversations":                              s.queued(s.addFile),
		"DELETE /api/v1/conversations":                            s.quick(s.deleteConversations),
		"POST /api/v1/examples":                                   s.queued(s.addExamples),
		"GET /api/v1/conversations/{id}":                          s.queued(s.conversation),
		"DELETE /api/v1/conversations/{id}":                       s.quick(s.deleteConversation),
		"GET /api/v1/conversations/{id}/turns/{turn}/explanation": s.queued(s.explain),
		"PUT /api/v1/conversations/{id}/turns/{turn}/label":       s.quick(s.setLabel),
		"DELETE /api/v1/conversations/{id}/turns/{turn}/label":    s.quick(s.clearLabel),
		"PUT /api/v1/conversations/{id}/turns/{turn}/codes":       s.quick(s.setCodes),
		"PATCH /api/v1/conversations/{id}":                        s.queued(s.editConversation),
		"POST /api/v1/conversations/{id}/reading":                 s.queued(s.readAgain),
		"GET /api/v1/history":                                     s.quick(s.history),
		"POST /api/v1/history/{id}/undo":                          s.quick(s.undo),
		"PATCH /api/v1/coders":                                    s.quick(s.renameCoder),
		"GET /api/v1/agreement":                                   s.queued(s.agreement),
		"GET /api/v1/search":                                      s.queued(s.search),
		"GET /api/v1/queue":                                       s.queued(s.labelQueue),
		"GET /api/v1/export/{file}":                               s.queued(s.export),

		"GET /api/v1/findings":                     s.queued(s.findings),
		"GET /api/v1/sample":                       s.queued(s.sampleStatus),
		"PUT /api/v1/sample":                       s.queued(s.setSample),
		"POST /api/v1/attributes":                  s.queued(s.setAttributes),
		"GET /api/v1/excerpts":                     s.queued(s.listExcerpts),
		"POST /api/v1/conversations/{id}/excerpts": s.quick(s.addExcerpt),
		"PATCH /api/v1/excerpts/{id}":              s.quick(s.changeExcerpt),
		"DELETE /api/v1/excerpts/{id}":             s.quick(s.deleteExcerpt),

		"GET /api/v1/training":               s.quick(s.trainingStatus),
		"POST /api/v1/training":              s.quick(s.startTraining),
		"DELETE /api/v1/training":            s.quick(s.cancelTraining),
		"GET /api/v1/models":                 s.quick(s.listModels),
		"POST /api/v1/models":                s.queued(s.addModel),
		"PUT /api/v1/models/current":         s.queued(s.useModel),
		"PATCH /api/v1/models/{id}":          s.quick(s.rename(workspace.Model)),
		"DELETE /api/v1/models/{id}":         s.quick(s.deleteModel),
		"GET /api/v1/models/{id}/file":       s.queued(s.modelFile),
		"GET /api/v1/models/{id}/comparison": s.queued(s.compareModel),

		"GET /api/v1/scorers":             s.queued(s.listScorers),
		"POST /api/v1/scorers":            s.queued(s.addScorer),
		"PATCH /api/v1/scorers/{id}":      s.quick(s.rename(workspace.Scorer)),
		"DELETE /api/v1/scorers/{id}":     s.quick(s.deleteScorer),
		"POST /api/v1/scorers/{id}/score": s.queued(s.score),
	}
}

// The system's own table of types is not to be trusted: some call a script text/plain, which browsers refuse.
var assetTypes = map[string]string{
	".html": "text/html; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8",
	".svg": "image/svg+xml", ".json": "application/json",
}

// asset serves the named file, or with no name the one in the path.
func asset(files fs.FS, name string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		file := cmp.Or(name, r.PathValue("file"))
		data, err := fs.ReadFile(files, file)
		if err != nil {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", assetTypes[path.Ext(file)])
		w.Write(data)
	}
}

// ServeHTTP applies the guards, and then the route.
func (s *Server) ServeHTTP(plain http.ResponseWriter, r *http.Request) {
	w, start := &recorder{ResponseWriter: plain}, time.Now()
	_, route := s.mux.Handler(r)
	defer func() {
		p := recover()
		switch {
		case p != nil && p != http.ErrAbortHandler && w.status == 0:
			s.fail(w, s.crashed(p))
		case p != nil:
			s.record(route, http.StatusInternalServerError, start)
			panic(http.ErrAbortHandler)
		}
		s.record(route, cmp.Or(w.status, http.StatusOK), start)
	}()
	guard.SetHeaders(w.Header())
	if err := s.access.CheckOrigin(r); err != nil {
		s.fail(w, refusal{http.StatusForbidden, err})
		return
	}
	public := route == "GET /healthz" || route == "POST /signin" || route == "POST /signout" || strings.HasPrefix(route, "GET /assets/")
	switch {
	case !public && !s.access.Authorized(r):
		s.askForToken(w, route)
	case route == "":
		s.mux.ServeHTTP(jsonErrors{w}, r)
	default:
		s.mux.ServeHTTP(w, r)
	}
}

// jsonErrors gives the router's own 404 and 405 the API's form.
type jsonErrors struct{ http.ResponseWriter }

func (w jsonErrors) WriteHeader(status int) {
	reply(w.ResponseWriter, status, errorBody{Error: "no route has that method and path; see /api/v1/openapi.json"})
}

func (jsonErrors) Write(text []byte) (int, error) { return len(text), nil }

func (s *Server) askForToken(w http.ResponseWriter, route string) {
	w.Header().Set("WWW-Authenticate", "Bearer")
	if route != "GET /{$}" {
		s.fail(w, refuse(http.StatusUnauthorized, "this server needs its token, in the header Authorization: Bearer TOKEN"))
		return
	}
	page, _ := assets.ReadFile("assets/signin.html")
	w.Header().Set("Content-Type", assetTypes[".html"])
	w.WriteHeader(http.StatusUnauthorized)
	w.Write(page)
}

func (s *Server) signIn(w http.ResponseWriter, r *request) error {
	form, _ := url.ParseQuery(string(r.body))
	next := "/?wrong" // With no fragment here, the browser keeps that of the link which was followed.
	if s.access.SignIn(w, r.Request, strings.TrimSpace(form.Get("token"))) {
		next = "/"
	}
	http.Redirect(w, r.Request, next, http.StatusSeeOther)
	return nil
}

func (s *Server) signOut(w http.ResponseWriter, _ *request) error {
	s.access.SignOut(w)
	return noContent(w, nil)
}

func (s *Server) health(w http.ResponseWriter, _ *request) error {
	return reply(w, http.StatusOK, map[string]string{"status": "ok"})
}

// shutdownGrace is how long requests under way get to finish.
const shutdownGrace = 20 * time.Second

// Serve answers on the listener until ctx ends, and then lets the requests under way finish.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	web := &http.Server{
		Handler: s, ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn), MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: s.limits.Time + time.Minute, WriteTimeout: s.limits.Time + time.Minute, IdleTimeout: 2 * time.Minute,
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	s.log.Info("stopping")
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if err := web.Shutdown(grace); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return web.Close()
}

// Close cancels any training, and frees the models.
func (s *Server) Close() {
	s.closing.Store(true)
	s.trainer.stop()
	s.active.Load().retire()
	s.scorers.close()
}
