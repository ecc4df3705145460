package project

import (
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"

	"github.com/mechtrace/mechtrace/internal/project/revision"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/internal/setting"
)

// A Kind says what is wrong with a call, so that the caller can put it right.
type Kind int

// The kinds.
const (
	Internal Kind = iota // no fault of the caller's
	Invalid              // an argument is missing or out of range
	Unusable             // the data that was given cannot be used
	TooLarge             // there is too much of it
	NotFound             // the project holds no such thing
	Conflict             // the project's state forbids it, or work would be lost
	Stale                // a conflict that looking at the project again will cure
)

// An Error is an error of a known kind.
type Error struct {
	Kind Kind
	Err  error
}

func (e Error) Error() string { return e.Err.Error() }
func (e Error) Unwrap() error { return e.Err }

// Errorf makes an error of this kind.
func (k Kind) Errorf(format string, args ...any) error {
	return Error{k, setting.Errorf(format, args...)}
}

// KindOf gives the kind of any error from a Project. What the store says comes first, however it was wrapped.
func KindOf(err error) Kind {
	switch {
	case errors.Is(err, workspace.ErrNotFound):
		return NotFound
	case errors.Is(err, workspace.ErrRevised):
		return Stale
	case errors.Is(err, workspace.ErrLabelsAtStake), errors.Is(err, workspace.ErrTwoCoders), errors.Is(err, workspace.ErrTwin), errors.Is(err, workspace.ErrAlikeIdeas),
		errors.As(err, new(revision.NearCopyError)), errors.As(err, new(workspace.ConflictError)), errors.As(err, new(workspace.RecodingError)):
		return Conflict
	case errors.Is(err, workspace.ErrEnds):
		return Invalid
	}
	known, _ := errors.AsType[Error](err)
	return known.Kind
}

// unusable marks an error, if there is one, as the fault of the data.
func unusable(err error) error {
	if err == nil {
		return nil
	}
	return Error{Unusable, err}
}

// Crashed logs where a panic happened, but not its value, which may quote a transcript. It returns the error to show.
func Crashed(log *slog.Logger, value any) error {
	log.Error("panic", "type", fmt.Sprintf("%T", value), "stack", string(debug.Stack()))
	return fmt.Errorf("internal error: %v; please report it", value)
}
