package server

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"
)

const (
	mostFieldBytes = 32 << 10
	mostFields     = 32
	mostNameRunes  = 200
	// smallBody bounds the routes that take no file, so that they need no place in the queue.
	smallBody = 632 << 10
)

// request is a call whose body has been read, into memory only: an upload never touches a temporary file.
type request struct {
	*http.Request
	fields url.Values // of the query and of a multipart form
	body   []byte     // the JSON, or the uploaded file
	name   string     // of the uploaded file: for showing, never a path
}

type handler func(http.ResponseWriter, *request) error

// quick serves a route that does little work, and so must answer even while the queue is full.
func (s *Server) quick(h handler) http.HandlerFunc {
	return s.bounded(func(w http.ResponseWriter, r *http.Request) error {
		read, err := readRequest(w, r, smallBody)
		if err != nil {
			return refuse(http.StatusBadRequest, "the request's body could not be read, or is over %d bytes", smallBody)
		}
		return h(w, read)
	})
}

// queued serves a route that computes or takes a file.
func (s *Server) queued(h handler) http.HandlerFunc {
	return s.bounded(func(w http.ResponseWriter, r *http.Request) error {
		size := r.ContentLength
		if size > s.limits.body() {
			return &http.MaxBytesError{}
		}
		if size < 0 {
			size = s.limits.body()
		}
		leave, err := s.queue.Enter(r.Context(), size)
		if err != nil {
			return err
		}
		defer leave()
		read, err := readRequest(w, r, s.limits.body())
		if err != nil {
			return err
		}
		if int64(len(read.body)) > s.limits.Upload {
			return &http.MaxBytesError{}
		}
		done, err := s.queue.Work(r.Context())
		if err != nil {
			return err
		}
		defer done()
		return h(w, read)
	})
}

// bounded limits a request's time, and turns its error into an answer.
func (s *Server) bounded(h func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), s.limits.Time)
		defer cancel()
		if r.ContentLength != 0 {
			http.NewResponseController(w).SetReadDeadline(time.Now().Add(s.limits.Time))
		}
		if err := h(w, r.WithContext(ctx)); err != nil {
			if w.(*recorder).status != 0 {
				panic(http.ErrAbortHandler) // Half a download must not look like a whole one.
			}
			s.fail(w, err)
		}
	}
}

func readRequest(w http.ResponseWriter, r *http.Request, limit int64) (*request, error) {
	read := &request{Request: r, fields: r.URL.Query()}
	r.Body = http.MaxBytesReader(w, r.Body, limit)
	var err error
	if strings.HasPrefix(strings.ToLower(r.Header.Get("Content-Type")), "multipart/") {
		err = read.readForm()
	} else {
		read.body, err = io.ReadAll(r.Body)
	}
	if err != nil {
		return nil, refusal{http.StatusBadRequest, fmt.Errorf("the request could not be read: %w", err)}
	}
	return read, nil
}

func (r *request) readForm() error {
	form, err := r.MultipartReader()
	if err != nil {
		return err
	}
	for range mostFields {
		part, err := form.NextPart()
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return err
		}
		if part.FormName() == "file" {
			if r.name != "" {
				return fmt.Errorf("it holds more than one file; send one at a time")
			}
			r.name = displayName(part.FileName())
			if r.body, err = io.ReadAll(part); err != nil {
				return err
			}
			continue
		}
		value, err := io.ReadAll(io.LimitReader(part, mostFieldBytes+1))
		if err != nil {
			return err
		}
		if len(value) > mostFieldBytes {
			return fmt.Errorf("a field is over %d bytes; the file goes in the field named file", mostFieldBytes)
		}
		r.fields.Set(part.FormName(), string(value))
	}
	return fmt.Errorf("it has %d fields or more", mostFields)
}

// displayName keeps the end of an uploaded name, without folders or control codes.
func displayName(name string) string {
	name = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return -1
		}
		return r
	}, name[strings.LastIndexAny(name, `/\`)+1:])
	runes := []rune(strings.TrimSpace(name))
	if len(runes) == 0 {
		return "upload"
	}
	return string(runes[max(0, len(runes)-mostNameRunes):])
}

func (r *request) needFile() error {
	if r.name == "" {
		return refuse(http.StatusBadRequest, "send a multipart form with the file in a field named file")
	}
	return nil
}

// decode reads the JSON body. No body at all is an empty object.
func (r *request) decode(into any) error {
	if len(r.body) == 0 {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(r.body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return refuse(http.StatusBadRequest, "the body is not the JSON that this route takes (%v); see /api/v1/openapi.json", err)
	}
	return nil
}
