//go:build !cgo || noxla

package device

const builtWithXLA = false

func openPlugin(string, string) (*Device, error) { return nil, errNoXLA }

// Install cannot help a program that was built without XLA.
func Install(string) (*Device, error) { return nil, errNoXLA }
