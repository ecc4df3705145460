//go:build !linux

package cli

// residentBytes knows only Go's share here, which on the cpu backend is nearly all.
func residentBytes(ofGo int64) int64 { return ofGo }
