package server

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
	"unicode"

	"github.com/mechtrace/mechtrace/internal/project"
)

const (
	mostFieldBytes = 32 << 10
	mostFields     = 32
	// smallBody bounds the routes that take no file, so that they need no place in the queue.
	smallBody = 632 << 10
)

// request is a call whose body has been read, into memory only: an upload never touches a temporary file.
type request struct {
	*http.Request
	writer http.ResponseWriter // for setting cookies
	// file has the fields of the query and of a multipart form. If it has no name, its data is the body.
	file project.File
	err  error // the first fault found in decoding
}

// serve limits a request's time, and turns its error into an answer.
func (s *Server) serve(to route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), s.limits.Time)
		defer cancel()
		if r.ContentLength != 0 {
			http.NewResponseController(w).SetReadDeadline(time.Now().Add(s.limits.Time))
		}
		admit := s.admitQuick
		if to.lane&queued != 0 {
			admit = s.admitQueued
		}
		if err := admit(w, r.WithContext(ctx), to); err != nil {
			if w.(*recorder).status != 0 {
				panic(http.ErrAbortHandler) // Half a download must not look like a whole one.
			}
			s.fail(w, err)
		}
	}
}

func (s *Server) admitQuick(w http.ResponseWriter, r *http.Request, to route) error {
	read, err := readRequest(w, r, smallBody)
	if err != nil {
		return project.Invalid.Errorf("the request's body could not be read, or is over %d bytes", smallBody)
	}
	return s.answer(w, read, to)
}

func (s *Server) admitQueued(w http.ResponseWriter, r *http.Request, to route) error {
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
	if int64(len(read.file.Data)) > s.limits.Upload {
		return &http.MaxBytesError{}
	}
	done, err := s.queue.Work(r.Context())
	if err != nil {
		return err
	}
	defer done()
	return s.answer(w, read, to)
}

func readRequest(w http.ResponseWriter, r *http.Request, limit int64) (*request, error) {
	read := &request{Request: r, writer: w, file: project.File{Fields: project.Fields{}}}
	for name, values := range r.URL.Query() {
		read.file.Fields[name] = values[0]
	}
	r.Body = http.MaxBytesReader(w, r.Body, limit)
	var err error
	if strings.HasPrefix(strings.ToLower(r.Header.Get("Content-Type")), "multipart/") {
		err = read.readForm()
	} else {
		read.file.Data, err = io.ReadAll(r.Body)
	}
	if err != nil {
		return nil, project.Invalid.Errorf("the request could not be read: %w", err)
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
			if r.file.Name != "" {
				return fmt.Errorf("it holds more than one file; send one at a time")
			}
			r.file.Name = displayName(part.FileName())
			if r.file.Data, err = io.ReadAll(part); err != nil {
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
		r.file.Fields[part.FormName()] = string(value)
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
	return string(runes[max(0, len(runes)-project.MostNameRunes):])
}
