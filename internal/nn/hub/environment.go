package hub

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// pathIn returns the first of the variables that is set, with ~ and $NAME expanded: a job script or a .env file leaves them as typed.
func pathIn(variables ...string) string {
	path := ""
	for _, variable := range variables {
		path = cmp.Or(path, os.Getenv(variable))
	}
	if rest, found := strings.CutPrefix(path, "~"); found && (rest == "" || os.IsPathSeparator(rest[0])) {
		if user, err := os.UserHomeDir(); err == nil {
			path = user + rest
		}
	}
	return os.Expand(path, func(name string) string { return cmp.Or(os.Getenv(name), "$"+name) })
}

func isSet(variable string) bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(os.Getenv(variable)))
}

func homeFolder() (string, error) {
	if home := pathIn("HF_HOME"); home != "" {
		return home, nil
	}
	if caches := pathIn("XDG_CACHE_HOME"); caches != "" {
		return filepath.Join(caches, "huggingface"), nil
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("no folder for downloads (%w); set HF_HOME", err)
	}
	return filepath.Join(user, ".cache", "huggingface"), nil
}
