// Package digest recognises a file again by its content.
package digest

import (
	"crypto/sha256"
	"io"
	"os"
)

// File returns the SHA-256 of the file at path.
func File(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return nil, err
	}
	return hash.Sum(nil), nil
}
