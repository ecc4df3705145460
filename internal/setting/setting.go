// Package setting lets an error or a warning carry the settings that it is about, so that its reader words them:
// a Go program meets a field, and a user of the commands or the app meets a flag.
//
//	err := setting.Errorf("there is no sheet %q; choose one with %v", name, setting.Sheet)
//	err.Error()             // ... choose one with Options.Sheet
//	setting.ForCommand(err) // ... choose one with --sheet
//
// Wrap such an error with %w. Its text alone has lost the settings.
package setting

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Name is something that the user can set or do.
type Name struct{ inGo, inCommand string }

func (n Name) String() string { return n.inGo }

type message struct {
	error
	format string
	args   []any
}

// Unwrap passes over the text, which has lost the settings, to the one error that it wraps.
func (m *message) Unwrap() error { return cmp.Or(errors.Unwrap(m.error), m.error) }

// Errorf is fmt.Errorf for arguments among which are Names, or errors that carry some.
func Errorf(format string, args ...any) error {
	return &message{fmt.Errorf(format, args...), format, args}
}

// ForCommand words an error, with all that it wraps, for those who use the commands and the app.
func ForCommand(err error) string {
	var wrapped []error
	switch e := err.(type) {
	case *message:
		args := slices.Clone(e.args)
		for i, arg := range args {
			switch arg := arg.(type) {
			case Name:
				args[i] = arg.inCommand
			case Bytes:
				args[i] = arg + ProgramBytes
			case error:
				args[i] = errors.New(ForCommand(arg))
			}
		}
		return fmt.Errorf(e.format, args...).Error()
	case interface{ Unwrap() []error }:
		wrapped = e.Unwrap()
	case interface{ Unwrap() error }:
		wrapped = []error{e.Unwrap()}
	}
	text := err.Error()
	for _, inner := range wrapped {
		if inner != nil {
			text = strings.Replace(text, inner.Error(), ForCommand(inner), 1)
		}
	}
	return text
}

// Texts adapts a receiver of warnings, which may be nil, for code whose warnings are about no setting.
func Texts(warn func(error)) func(string) {
	return func(text string) {
		if warn != nil {
			warn(errors.New(text))
		}
	}
}
