package graphs

import (
	"fmt"
	"os"
	"strings"
)

const flagsVariable = "XLA_FLAGS"

// readFlags follows XLA, for which a value that starts with no dash names a file of flags.
func readFlags(value string) (string, error) {
	if text := strings.TrimSpace(value); text == "" || text[0] == '-' {
		return text, nil
	}
	flags, err := os.ReadFile(value)
	if err != nil {
		return "", fmt.Errorf("%s holds neither flags nor the name of a file of flags: %w", flagsVariable, err)
	}
	return string(flags), nil
}
