package server

import (
	"context"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/mechtrace/mechtrace/internal/server/guard"
)

// instruments are what /metrics shows.
type instruments struct {
	handler   http.Handler
	requests  *prometheus.CounterVec
	seconds   *prometheus.HistogramVec
	turns     prometheus.Counter
	trainings *prometheus.CounterVec
}

func newInstruments(queue *guard.Queue) instruments {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "mechtrace_queue_length", Help: "Requests that are waiting or working."},
		func() float64 { return float64(queue.Length()) })
	return instruments{
		handler:   promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		requests:  add.NewCounterVec(prometheus.CounterOpts{Name: "mechtrace_http_requests_total", Help: "Requests answered."}, []string{"route", "status"}),
		seconds:   add.NewHistogramVec(prometheus.HistogramOpts{Name: "mechtrace_http_request_duration_seconds", Help: "Time to answer a request."}, []string{"route"}),
		turns:     add.NewCounter(prometheus.CounterOpts{Name: "mechtrace_turns_analyzed_total", Help: "Turns that a model was applied to."}),
		trainings: add.NewCounterVec(prometheus.CounterOpts{Name: "mechtrace_trainings_total", Help: "Trainings that ended."}, []string{"state"}),
	}
}

// recorder notes the status of an answer; it is 0 until the answer starts.
type recorder struct {
	http.ResponseWriter
	status int
}

func (r *recorder) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

func (r *recorder) Write(data []byte) (int, error) {
	if r.status == 0 {
		r.status = http.StatusOK
	}
	return r.ResponseWriter.Write(data)
}

func (r *recorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }

// record counts and logs a request by its route's pattern. A path, a query or an error could hold users' words.
func (s *Server) record(route string, status int, start time.Time) {
	if route == "" {
		route = "none"
	}
	took := time.Since(start)
	s.instruments.requests.WithLabelValues(route, strconv.Itoa(status)).Inc()
	s.instruments.seconds.WithLabelValues(route).Observe(took.Seconds())
	level := slog.LevelInfo
	if status >= 500 {
		level = slog.LevelError
	}
	s.log.Log(context.Background(), level, "request", "route", route, "status", status, "ms", float64(took.Microseconds())/1000)
}
