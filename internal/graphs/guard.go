package graphs

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/mechtrace/mechtrace/internal/setting"
)

// ErrOutOfMemory is wrapped by the error of a run that did not fit on its device.
var ErrOutOfMemory = errors.New("the device ran out of memory")

// Guard runs f and returns what it panicked with, as GoMLX reports every failure by panicking.
func Guard(f func()) (err error) {
	defer func() {
		switch p := recover().(type) {
		case nil:
		case error:
			err = Explain(p)
		default:
			err = Explain(fmt.Errorf("%v", p))
		}
	}()
	f()
	return nil
}

// Try is [Guard] for a function that may also return an error.
func Try(f func() error) (err error) {
	if panicked := Guard(func() { err = f() }); panicked != nil {
		return panicked
	}
	return err
}

// Explain turns an error of GoMLX or XLA, which may quote a whole program, into one line.
func Explain(err error) error {
	if err == nil || errors.Is(err, ErrOutOfMemory) || errors.Is(err, context.Canceled) {
		return err
	}
	text := strings.ToLower(err.Error())
	for _, sign := range []string{"resource_exhausted", "out of memory", "out_of_memory", "(code=8)"} {
		if strings.Contains(text, sign) {
			return setting.Errorf("%w: set a smaller %v, free the card of other programs, or use another %v",
				ErrOutOfMemory, setting.Memory, setting.Backend)
		}
	}
	return oneLine{err}
}

type oneLine struct{ error }

func (e oneLine) Unwrap() error { return e.error }

func (e oneLine) Error() string {
	const longest = 600
	line := strings.Join(strings.Fields(e.error.Error()), " ")
	if len(line) > longest {
		line = strings.ToValidUTF8(line[:longest], "") + "…"
	}
	return line
}
