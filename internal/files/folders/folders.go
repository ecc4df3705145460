// Package folders says where mechtrace keeps things unless it is told otherwise.
package folders

import (
	"os"
	"path/filepath"
)

// Vectors is the folder of the vector cache.
func Vectors() (string, error) {
	if folder := os.Getenv("MECHTRACE_CACHE"); folder != "" {
		return filepath.Join(folder, "vectors"), nil
	}
	folder, err := os.UserCacheDir()
	return filepath.Join(folder, "mechtrace", "vectors"), err
}
