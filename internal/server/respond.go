package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"os"
	"strconv"
	"strings"
	"unicode"

	"github.com/mechtrace/mechtrace/internal/flagnames"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/internal/server/guard"
	"github.com/mechtrace/mechtrace/transcript"
)

// A refusal is an error that the caller can put right.
type refusal struct {
	status int
	error
}

func (r refusal) Unwrap() error { return r.error }

func refuse(status int, format string, args ...any) error {
	return refusal{status, fmt.Errorf(format, args...)}
}

// unusable marks an error as the fault of the data that was sent.
func unusable(err error) error {
	if err == nil {
		return nil
	}
	return refusal{http.StatusUnprocessableEntity, err}
}

// stale marks a refusal that loading the page's data again will cure.
type stale struct{ error }

func (e stale) Unwrap() error { return e.error }

// statusClientGone is logged for a caller that hung up; nobody receives it.
const statusClientGone = 499

type errorBody struct {
	Error string `json:"error"`
	// Columns is the header of a table whose columns could not be told apart.
	Columns []string `json:"columns,omitempty"`
	// Present is the label that a save would have overwritten unseen.
	Present *labelView `json:"present,omitempty"`
	// Stale says that the conversation or the codebook is no longer as the caller saw it.
	Stale bool `json:"stale,omitempty"`
	// Misfit says that a file's labels seem to follow another codebook.
	Misfit bool `json:"misfit,omitempty"`
	// EmptyDoubt says that a file's empty labels could mean a class or none.
	EmptyDoubt bool `json:"empty_labels_in_doubt,omitempty"`
	// AtStake counts the labels that a codebook would lose.
	AtStake int `json:"labels_at_stake,omitempty"`
}

// fail answers with an error. Its words go to the caller alone, never to the log: they may quote a transcript.
func (s *Server) fail(w http.ResponseWriter, err error) {
	status, body := http.StatusInternalServerError, errorBody{Error: flagnames.Reword(workspace.Explain(err).Error())}
	if table, ok := errors.AsType[*transcript.ColumnError](err); ok {
		body.Columns = table.Header
	}
	if conflict, ok := errors.AsType[workspace.ConflictError](err); ok {
		body.Present = new(viewLabel(conflict.Present))
	}
	recoding, _ := errors.AsType[workspace.RecodingError](err)
	body.AtStake, body.Misfit, body.Stale = recoding.Labels, errors.As(err, new(misfit)), errors.As(err, new(stale)) || errors.Is(err, workspace.ErrRevised)
	body.EmptyDoubt = errors.As(err, new(emptyDoubt))
	var refused refusal
	switch {
	case errors.Is(err, guard.ErrBusy):
		status = http.StatusTooManyRequests
		w.Header().Set("Retry-After", "1")
	case errors.As(err, new(*http.MaxBytesError)):
		status, body.Error = http.StatusRequestEntityTooLarge, fmt.Sprintf("an upload may be at most %s; split the file, or use the command line", byteSize(s.limits.Upload))
	case errors.Is(err, context.DeadlineExceeded):
		status, body.Error = http.StatusServiceUnavailable, fmt.Sprintf("that took longer than the limit of %s; send less at once, or raise serve's --timeout", s.limits.Time)
	case errors.Is(err, os.ErrDeadlineExceeded):
		status, body.Error = http.StatusRequestTimeout, fmt.Sprintf("the upload took longer than the limit of %s", s.limits.Time)
	case errors.Is(err, context.Canceled):
		status = statusClientGone
	case errors.Is(err, workspace.ErrNotFound):
		status = http.StatusNotFound
	case errors.Is(err, workspace.ErrLabelsAtStake) || errors.Is(err, workspace.ErrTwoCoders) || body.Present != nil || body.Stale || body.AtStake > 0:
		status = http.StatusConflict
	case errors.As(err, &refused):
		status = refused.status
	}
	w.Header().Del("Content-Disposition")
	reply(w, status, body)
}

func byteSize(n int64) string {
	if n%(1<<20) == 0 {
		return fmt.Sprintf("%d MiB", n>>20)
	}
	return fmt.Sprintf("%d bytes", n)
}

func reply(w http.ResponseWriter, status int, body any) error {
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(data)))
	w.WriteHeader(status)
	w.Write(data)
	return nil
}

func noContent(w http.ResponseWriter, err error) error {
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}

// fileName makes of a user's name one that is safe in any folder and any shell.
func fileName(name, fallback string) string {
	const mostRunes = 80
	parts := strings.FieldsFunc(name, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M, unicode.N) })
	runes := []rune(strings.Join(parts, "-"))
	return cmp.Or(string(runes[:min(len(runes), mostRunes)]), fallback)
}

// download marks the answer as a file to save. Any part of the name that is a user's has been through fileName.
func download(w http.ResponseWriter, name, contentType string) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
}

// pathNumber reads a number in the path. Anything else names nothing.
func pathNumber(r *http.Request, name string) (int64, error) {
	n, err := strconv.ParseInt(r.PathValue(name), 10, 64)
	if err != nil {
		return 0, refuse(http.StatusNotFound, "the %s in the path must be a whole number", name)
	}
	return n, nil
}

// number reads an optional parameter that lies between 1 and most.
func (r *request) number(name string, fallback, most int) (int, error) {
	text := r.fields.Get(name)
	if text == "" {
		return fallback, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > most {
		return 0, refuse(http.StatusBadRequest, "%s must be a whole number from 1 to %d", name, most)
	}
	return n, nil
}
