package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

// release is set by the linker for an archive.
var release string

// Version is the line that --version prints.
func Version() string {
	version := release
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		version = info.Main.Version
	}
	return fmt.Sprintf("mechtrace %s (%s/%s, %s)", version, runtime.GOOS, runtime.GOARCH, runtime.Version())
}
