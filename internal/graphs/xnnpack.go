//go:build cgo && !noxla

package graphs

import (
	"bytes"
	"errors"
	"io"
	"os"
	"strings"
)

// disableXNNPACK sets the flags that a CPU plugin reads when its first client is made.
// Restore them after that, since the next plugin may not know the same ones.
//
// XLA's XNNPACK product keeps a packed copy of its right side, and renews it only when the
// address changes. New values at an old address so give a wrong result, and renewing can
// deadlock. Which shapes it takes depends on the processor, so no graph can steer clear.
func disableXNNPACK(plugin string) (restore func(), err error) {
	// A flag that XLA does not know ends the process. One that it knows has its help in the file.
	known, err := fileContains(plugin, "Use XNNPACK for supported operations")
	if err != nil || !known {
		return func() {}, err
	}
	given := os.Getenv(flagsVariable)
	flags, err := readFlags(given)
	if err != nil {
		return nil, err
	}
	os.Setenv(flagsVariable, strings.TrimSpace(flags+" --xla_cpu_use_xnnpack=false"))
	return func() { os.Setenv(flagsVariable, given) }, nil
}

func fileContains(path, text string) (bool, error) {
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	const step = 1 << 20
	window := make([]byte, step+len(text))
	for offset := int64(0); ; offset += step {
		n, err := file.ReadAt(window, offset)
		if found := bytes.Contains(window[:n], []byte(text)); found || errors.Is(err, io.EOF) {
			return found, nil
		}
		if err != nil {
			return false, err
		}
	}
}
