package cli

import (
	"context"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
)

func TestGarbageIsKeptWithinTheMemoryAndWhatIsHeldBeyondItStopsTheRun(t *testing.T) {
	debug.FreeOSMemory()
	limit := Memory(residentBytes(goBytes()) + 256<<20)
	allocate := func(mib int, hold bool) error {
		return limit.Keep(t.Context(), func(ctx context.Context) error {
			held := [][]byte{slices.Repeat([]byte{1}, 140<<20)} // which the collector would let double
			for range mib {
				if piece := slices.Repeat([]byte{1}, 1<<20); hold {
					held = append(held, piece)
				}
			}
			if hold {
				<-ctx.Done()
			}
			runtime.KeepAlive(held)
			return ctx.Err()
		})
	}
	if err := allocate(1000, false); err != nil {
		t.Error(err)
	}
	if err := allocate(200, true); err == nil || !strings.Contains(err.Error(), "stopped, since this run needs more than --memory "+limit.String()) {
		t.Errorf("got %v", err)
	}
}
