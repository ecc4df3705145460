package cli

import (
	"fmt"
	"os"
)

// mostMapped holds the program's own pages and a CPU plugin's. What is mapped beyond that is CUDA's libraries, which the system can drop.
const mostMapped = 160 << 20

// residentBytes is the process's memory, of which Go's share is given.
func residentBytes(ofGo int64) int64 {
	var size, resident, mapped int64
	text, _ := os.ReadFile("/proc/self/statm")
	if _, err := fmt.Sscan(string(text), &size, &resident, &mapped); err != nil {
		return ofGo
	}
	page := int64(os.Getpagesize())
	return resident*page - max(mapped*page-mostMapped, 0)
}
