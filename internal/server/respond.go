package server

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"os"
	"strconv"

	"github.com/mechtrace/mechtrace/internal/project"
	"github.com/mechtrace/mechtrace/internal/project/revision"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/internal/server/guard"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/transcript"
)

type object = map[string]any

// answer runs the route's handler, and encodes what it returns.
func (s *Server) answer(w http.ResponseWriter, r *request, to route) error {
	answer, err := to.handle(r)
	if err != nil {
		return err
	}
	if r.Method != http.MethodGet && r.Method != http.MethodHead && to.lane&(public|open) == 0 {
		w.Header().Set("Mechtrace-Edition", strconv.FormatInt(s.edition.Add(1), 10))
	}
	switch answer := answer.(type) {
	case nil:
		w.WriteHeader(to.status)
	case http.Handler:
		answer.ServeHTTP(w, r.Request)
	case project.Download:
		w.Header().Set("Content-Type", answer.MediaType)
		w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": answer.Name}))
		out := bufio.NewWriterSize(w, 1<<20) // An early error can then still be told as one.
		if err = answer.Write(out); err == nil {
			err = out.Flush()
		}
	default:
		err = reply(w, to.status, answer)
	}
	return err
}

var statuses = map[project.Kind]int{
	project.Internal: http.StatusInternalServerError,
	project.Invalid:  http.StatusBadRequest,
	project.Unusable: http.StatusUnprocessableEntity,
	project.TooLarge: http.StatusRequestEntityTooLarge,
	project.NotFound: http.StatusNotFound,
	project.Conflict: http.StatusConflict,
	project.Stale:    http.StatusConflict,
}

// statusClientGone is logged for a caller that hung up; nobody receives it.
const statusClientGone = 499

type errorBody struct {
	Error string `json:"error"`
	// Columns is the header of a table whose columns could not be told apart.
	Columns []string `json:"columns,omitempty"`
	// Present is what a save would have overwritten unseen.
	Present any `json:"present,omitempty"`
	// Stale says that the conversation or the codebook is no longer as the caller saw it.
	Stale bool `json:"stale,omitempty"`
	// Misfit says that a file's labels seem to follow another codebook.
	Misfit bool `json:"misfit,omitempty"`
	// EmptyDoubt says that a file's empty labels could mean a class or none.
	EmptyDoubt bool `json:"empty_labels_in_doubt,omitempty"`
	// NearCopyOf lists the conversations that a file nearly repeats.
	NearCopyOf []revision.NearCopy `json:"near_copy_of,omitempty"`
	// NeedsKey says that a file has names, and the study has none.
	NeedsKey bool `json:"needs_key,omitempty"`
	// AtStake counts the labels that a codebook would lose.
	AtStake int `json:"labels_at_stake,omitempty"`
}

// fail answers with an error. Its words go to the caller alone, never to the log: they may quote a transcript.
func (s *Server) fail(w http.ResponseWriter, err error) {
	kind := project.KindOf(err)
	status, body := statuses[kind], errorBody{Error: setting.ForCommand(workspace.Explain(err))}
	if columns, ok := errors.AsType[*transcript.ColumnError](err); ok {
		body.Columns = columns.Header
	}
	if conflict, ok := errors.AsType[workspace.ConflictError](err); ok {
		body.Present = project.ShowLabel(conflict.Present)
	} else if overtaken, ok := errors.AsType[project.Overtaken](err); ok {
		body.Present = overtaken.Present
	}
	recoding, _ := errors.AsType[workspace.RecodingError](err)
	body.AtStake, body.Misfit, body.Stale = recoding.Labels, errors.As(err, new(project.Misfit)), kind == project.Stale
	if uncounted, ok := errors.AsType[project.Uncounted](err); ok {
		body.AtStake = uncounted.Labels
	}
	near, _ := errors.AsType[revision.NearCopyError](err)
	body.NearCopyOf, body.NeedsKey = near.Of, errors.Is(err, project.ErrNamesReplaced)
	body.EmptyDoubt = errors.As(err, new(project.EmptyDoubt))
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
