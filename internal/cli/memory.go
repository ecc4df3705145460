package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"github.com/mechtrace/mechtrace/internal/graphs"
	"github.com/mechtrace/mechtrace/internal/setting"
)

// Memory is --memory, in bytes. It bounds the whole process, and 0 does not.
type Memory int64

// AddFlag adds --memory.
func (m *Memory) AddFlag(flags *pflag.FlagSet) {
	flags.Var(m, "memory", "keep the process within this much memory, such as 2GiB, by working on the corpus in pieces. A run that needs more is stopped")
}

// ForTurns is pipeline.Runtime's Memory.
func (m Memory) ForTurns() int64 {
	if m == 0 {
		return 0
	}
	return max(int64(m)-setting.ProgramBytes, 1<<20)
}

// watchInterval is short beside the time that it takes to fill memory.
const watchInterval = 20 * time.Millisecond

// Keep runs a command, and stops it if the process outgrows the limit in a way that could not be foreseen.
// Go's collector gets what the rest of the process, such as XLA, leaves.
func (m Memory) Keep(ctx context.Context, run func(context.Context) error) error {
	if m == 0 {
		return run(ctx)
	}
	if m < 1<<30 {
		graphs.ReturnFreedMemory()
	}
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	watched := make(chan error, 1)
	go func() {
		watched <- m.watch(ctx)
		stop()
	}()
	err := run(ctx)
	stop()
	switch outgrown := <-watched; {
	case outgrown != nil && err == nil:
		return fmt.Errorf("the work was finished, but %w", outgrown)
	case outgrown != nil && (errors.Is(err, context.Canceled) || errors.As(err, new(Stopped))):
		return fmt.Errorf("stopped, since %w", outgrown)
	}
	return err
}

func (m Memory) watch(ctx context.Context) error {
	for ticks := time.Tick(watchInterval); ; {
		ofGo := goBytes()
		resident := residentBytes(ofGo)
		if resident > int64(m) {
			return fmt.Errorf("this run needs more than --memory %v; give it more, such as %v. A file is read whole, so splitting large ones helps too", &m, new(2*max(m, setting.ProgramBytes)))
		}
		debug.SetMemoryLimit(max(int64(m)-int64(m)/6-max(resident-ofGo, 0), int64(m)/4))
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
		}
	}
}

// goBytes is what the collector's limit counts.
func goBytes() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}

// Type implements pflag.Value.
func (m *Memory) Type() string { return "SIZE" }

func (m *Memory) String() string {
	if *m == 0 {
		return ""
	}
	return humanize.IBytes(uint64(*m))
}

// Set implements pflag.Value.
func (m *Memory) Set(text string) error {
	bytes, err := humanize.ParseBytes(text)
	if err != nil || bytes < 1000 || bytes > math.MaxInt64/4 {
		return errors.New("give a size with its unit, such as 512MiB or 2GiB")
	}
	*m = Memory(bytes)
	return nil
}
