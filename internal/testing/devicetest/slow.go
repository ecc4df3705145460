package devicetest

import (
	"testing"

	"github.com/mechtrace/mechtrace/device"
)

// EachSlow is Each for a test that XLA takes seconds to compile. Under -short it runs on cpu alone.
func EachSlow(t *testing.T, f func(*testing.T, *device.Device)) {
	t.Helper()
	Each(t, func(t *testing.T, d *device.Device) {
		if testing.Short() && d.Name() != device.CPU {
			t.Skip("compiling is slow")
		}
		f(t, d)
	})
}
