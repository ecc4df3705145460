package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

// release is set by the linker for an archive.
var release string

// Release is the program's name and version.
func Release() string {
	version := release
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		version = info.Main.Version
	}
	return "mechtrace " + version
}

// Version is the line that --version prints.
func Version() string {
	return fmt.Sprintf("%s (%s/%s, %s)", Release(), runtime.GOOS, runtime.GOARCH, runtime.Version())
}
