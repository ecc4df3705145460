// Package ziptest builds zip archives for tests.
package ziptest

import (
	"archive/zip"
	"bytes"
	"io"
	"maps"
	"slices"
)

// Store packs parts by name, without compression.
func Store(parts map[string]string) []byte { return pack(parts, zip.Store) }

// Deflate packs parts by name, with compression.
func Deflate(parts map[string]string) []byte { return pack(parts, zip.Deflate) }

// Writes to memory cannot fail.
func pack(parts map[string]string, method uint16) []byte {
	var buf bytes.Buffer
	w := zip.NewWriter(&buf)
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		part, _ := w.CreateHeader(&zip.FileHeader{Name: name, Method: method})
		_, _ = io.WriteString(part, parts[name])
	}
	_ = w.Close()
	return buf.Bytes()
}

// Claiming packs one part that declares a size other than its own.
func Claiming(name, content string, size uint64) []byte {
	var buf bytes.Buffer
	w := zip.NewWriter(&buf)
	part, _ := w.CreateRaw(&zip.FileHeader{Name: name, CompressedSize64: uint64(len(content)), UncompressedSize64: size})
	_, _ = io.WriteString(part, content)
	_ = w.Close()
	return buf.Bytes()
}
