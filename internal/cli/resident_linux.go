package cli

import (
	"fmt"
	"os"
)

// residentBytes is the process's memory, of which Go's share is given.
func residentBytes(ofGo int64) int64 {
	var size, pages int64
	text, _ := os.ReadFile("/proc/self/statm")
	if _, err := fmt.Sscan(string(text), &size, &pages); err != nil {
		return ofGo
	}
	return pages * int64(os.Getpagesize())
}
