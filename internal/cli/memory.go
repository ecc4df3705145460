package cli

import (
	"errors"
	"math"
	"runtime/debug"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"github.com/mechtrace/mechtrace/internal/graphs"
)

// AddMemoryFlag adds --memory, in bytes.
func AddMemoryFlag(flags *pflag.FlagSet, target *int64) {
	flags.Var((*size)(target), "memory", "work on the corpus in pieces that fit in this much memory, such as 2GiB. The program and the encoder take memory on top of it")
}

// LimitGarbage makes Go's collector work harder near --memory, where it would otherwise let the heap double.
// Under a small limit, XLA's garbage counts too.
func LimitGarbage(memory int64) {
	const least = 512 << 20 // below this, the model and the encoder alone would keep it running
	if memory > 0 {
		debug.SetMemoryLimit(max(memory, least))
	}
	if memory > 0 && memory < 1<<30 {
		graphs.ReturnFreedMemory()
	}
}

type size int64

func (s *size) Type() string { return "SIZE" }

func (s *size) String() string {
	if *s == 0 {
		return ""
	}
	return humanize.IBytes(uint64(*s))
}

func (s *size) Set(text string) error {
	bytes, err := humanize.ParseBytes(text)
	if err != nil || bytes < 1000 || bytes > math.MaxInt64/2 {
		return errors.New("give a size with its unit, such as 512MiB or 2GiB")
	}
	*s = size(bytes)
	return nil
}
