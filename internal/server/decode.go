package server

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math"
	"strconv"

	"github.com/mechtrace/mechtrace/internal/project"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/pipeline"
)

const (
	mostWindow  = 1_000_000
	mostTop     = 1000
	mostMatches = 1000
	// outOfRange stands for a number that is missing or malformed, where only the project can say which are allowed.
	outOfRange = -1
)

// refuse notes a fault of the request. The first is kept, so a handler decodes all that it needs and then looks at r.err once.
func (r *request) refuse(kind project.Kind, format string, args ...any) {
	r.err = cmp.Or(r.err, kind.Errorf(format, args...))
}

func (r *request) needFile() {
	if r.file.Name == "" {
		r.refuse(project.Invalid, "send a multipart form with the file in a field named file")
	}
}

// decode reads the JSON body. No body at all is an empty object.
func decode[T any](r *request) (body T) {
	decoder := json.NewDecoder(bytes.NewReader(r.file.Data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&body); err != nil && len(r.file.Data) > 0 {
		r.refuse(project.Invalid, "the body is not the JSON that this route takes (%v); see /api/v1/openapi.json", err)
	}
	return body
}

// pathNumber reads a number in the path. Anything else names nothing.
func (r *request) pathNumber(name string) int64 {
	n, err := strconv.ParseInt(r.PathValue(name), 10, 64)
	if err != nil {
		r.refuse(project.NotFound, "the %s in the path must be a whole number", name)
	}
	return n
}

// turn reads the turn in the path, which counts from 1.
func (r *request) turn() workspace.Key {
	return workspace.Key{Conversation: r.pathNumber("id"), Turn: int(r.pathNumber("turn")) - 1}
}

func (r *request) field(name string) string { return r.file.Fields[name] }

// given is for a field that means something even when it is empty.
func (r *request) given(name string) *string {
	if text, ok := r.file.Fields[name]; ok {
		return &text
	}
	return nil
}

func (r *request) flag(name string) (value bool) {
	r.err = cmp.Or(r.err, r.file.Fields.Flag(name, &value))
	return value
}

// number reads an optional field that lies between 1 and most.
func (r *request) number(name string, fallback, most int) int {
	if r.field(name) == "" {
		return fallback
	}
	n, err := strconv.Atoi(r.field(name))
	if err != nil || n < 1 || n > most {
		r.refuse(project.Invalid, "%s must be a whole number from 1 to %d", name, most)
	}
	return n
}

// place reads an optional place in one of the project's lists.
func (r *request) place(name string) *int {
	if r.field(name) == "" {
		return nil
	} else if n, err := strconv.Atoi(r.field(name)); err == nil {
		return &n
	}
	return new(outOfRange)
}

func (r *request) id(name string) int64 { return int64(r.number(name, 0, math.MaxInt32)) }
func (r *request) window() int          { return r.number("window", pipeline.DefaultWindow, mostWindow) }
func (r *request) top() int             { return r.number("top", pipeline.DefaultTop, mostTop) }

func (r *request) ranking() project.Ranking {
	return project.Ranking{Window: r.window(), Top: r.top(), Code: r.place("code")}
}
