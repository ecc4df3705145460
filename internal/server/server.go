// Package server puts a project on the web: the app's pages, and the JSON API that docs/api.md describes.
// A handler decodes its request, calls the project and returns the answer; routes.go lists them all.
package server

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/mechtrace/mechtrace/internal/project"
	"github.com/mechtrace/mechtrace/internal/server/guard"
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

// Config says what to serve, and to whom.
type Config struct {
	project.Config
	Access *guard.Access
	Limits Limits
}

// Server is the app and the API, as an http.Handler.
type Server struct {
	project     *project.Project
	access      *guard.Access
	limits      Limits
	log         *slog.Logger
	queue       *guard.Queue
	instruments instruments
	mux         *http.ServeMux
	public      map[string]bool // the patterns that need no token
	// edition rises with each change, so that a tab can tell when it is behind. It starts from the time, so a restart raises it too.
	edition atomic.Int64
}

// New opens the project and readies a server for it. The caller still owns the workspace, and closes it after the server.
func New(ctx context.Context, c Config) (_ *Server, err error) {
	s := &Server{access: c.Access, log: c.Log, mux: http.NewServeMux(), public: map[string]bool{}, limits: Limits{
		cmp.Or(c.Limits.Upload, DefaultLimits.Upload), cmp.Or(c.Limits.Time, DefaultLimits.Time), cmp.Or(c.Limits.Queue, DefaultLimits.Queue),
	}}
	if err := s.access.KeepIn(c.Workspace.Dir()); err != nil {
		return nil, err
	}
	s.edition.Store(time.Now().UnixMicro())
	// At least two workers, so that one slow request does not hold up the page.
	s.queue = guard.NewQueue(s.limits.Queue, max(2, runtime.GOMAXPROCS(0)), 4*s.limits.body())
	s.instruments = newInstruments(s.queue)
	c.Analyzed = func(turns int) { s.instruments.turns.Add(float64(turns)) }
	c.Trained = func(state string) { s.instruments.trainings.WithLabelValues(state).Inc() }
	if s.project, err = project.Open(ctx, c.Config); err != nil {
		return nil, err
	}
	for _, route := range s.routes() {
		s.mux.Handle(route.pattern, s.serve(route))
		s.public[route.pattern] = route.lane&public != 0 || route.lane&open != 0 && s.access.OwnToken() != ""
	}
	return s, nil
}

// Notice is what users must be told about the model in use; it may be empty.
func (s *Server) Notice() string { return s.project.Notice() }

// ModelName names the model in use.
func (s *Server) ModelName() string { return s.project.ModelName() }

// ServeHTTP applies the guards, and then the route.
func (s *Server) ServeHTTP(plain http.ResponseWriter, r *http.Request) {
	w, start := &recorder{ResponseWriter: plain}, time.Now()
	_, route := s.mux.Handler(r)
	defer func() {
		p := recover()
		switch {
		case p != nil && p != http.ErrAbortHandler && w.status == 0:
			s.fail(w, project.Crashed(s.log, p))
		case p != nil:
			s.record(route, http.StatusInternalServerError, start)
			panic(http.ErrAbortHandler)
		}
		s.record(route, cmp.Or(w.status, http.StatusOK), start)
	}()
	guard.SetHeaders(w.Header())
	if err := s.access.CheckOrigin(r); err != nil {
		reply(w, http.StatusForbidden, errorBody{Error: err.Error()})
		return
	}
	switch {
	case !s.public[route] && !s.access.Authorized(r):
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

// Close closes the project.
func (s *Server) Close() { s.project.Close() }
