// Package bundle is the container of every file that mechtrace stores: a zip archive, so checksummed and open to
// any tool, of manifest.json and named arrays of little-endian numbers.
package bundle

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// Format names a kind of file and the newest version of it that this program knows.
type Format struct {
	Kind    string // such as "model"; stored, so never to be changed
	Version int
}

// Arrays are a file's bulky numbers, by name.
type Arrays struct {
	Float32 map[string][]float32
	Float64 map[string][]float64
}

type manifest struct {
	Format  string          `json:"format"`
	Version int             `json:"version"`
	Content json.RawMessage `json:"content"`
	Arrays  []string        `json:"arrays"`
}

const (
	manifestName = "manifest.json"
	formatPrefix = "mechtrace "
)

// Write stores content, as JSON, and the arrays. The same input gives the same bytes.
func (f Format) Write(w io.Writer, content any, arrays Arrays) error {
	encoded, err := json.Marshal(content)
	if err != nil {
		return fmt.Errorf("the %s cannot be stored: %w", f.Kind, err)
	}
	var names []string
	for name := range arrays.Float32 {
		names = append(names, name+".f32")
	}
	for name := range arrays.Float64 {
		names = append(names, name+".f64")
	}
	slices.Sort(names)
	if encoded, err = json.Marshal(manifest{formatPrefix + f.Kind, f.Version, encoded, names}); err != nil {
		return err
	}
	archive := zip.NewWriter(w)
	if err := writeEntries(archive, "", map[string][]byte{manifestName: encoded}); err != nil {
		return err
	}
	if err := writeEntries(archive, ".f32", arrays.Float32); err != nil {
		return err
	}
	if err := writeEntries(archive, ".f64", arrays.Float64); err != nil {
		return err
	}
	return archive.Close()
}

func writeEntries[T byte | float32 | float64](archive *zip.Writer, suffix string, arrays map[string][]T) error {
	for _, name := range slices.Sorted(maps.Keys(arrays)) {
		entry, err := archive.CreateHeader(&zip.FileHeader{Name: name + suffix, Method: zip.Store})
		if err != nil {
			return err
		}
		for chunk := range slices.Chunk(arrays[name], 1<<16) {
			if err := binary.Write(entry, binary.LittleEndian, chunk); err != nil {
				return err
			}
		}
	}
	return nil
}

// Read decodes a file into content and returns its arrays and its version, which is at most f.Version.
// Its errors read as the rest of a sentence that begins with the file's name and a colon.
func (f Format) Read(data []byte, content any) (arrays Arrays, version int, err error) {
	foreign := fmt.Errorf("it is not a mechtrace %s file", f.Kind)
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		if len(data) == 0 || bytes.Contains(data[:min(len(data), 64)], []byte(manifestName)) {
			return Arrays{}, 0, f.Damaged("it is cut short")
		}
		return Arrays{}, 0, foreign
	}
	if len(archive.File) == 0 || archive.File[0].Name != manifestName {
		return Arrays{}, 0, foreign
	}
	room := uint64(len(data))
	var m manifest
	encoded, err := readEntry[byte](archive.File[0], 1, &room)
	if err == nil {
		err = json.Unmarshal(encoded, &m)
	}
	switch {
	case err != nil:
		return Arrays{}, 0, f.Damaged(err)
	case !strings.HasPrefix(m.Format, formatPrefix) || m.Version < 1:
		return Arrays{}, 0, foreign
	case m.Format != formatPrefix+f.Kind:
		return Arrays{}, 0, fmt.Errorf("it is a %s file, not a %s file", m.Format, f.Kind)
	case m.Version > f.Version:
		return Arrays{}, 0, fmt.Errorf("this %s was written by a newer mechtrace (format %d; this one reads up to %d); update mechtrace",
			f.Kind, m.Version, f.Version)
	}
	if err := json.Unmarshal(m.Content, content); err != nil {
		return Arrays{}, 0, f.Damaged(err)
	}
	arrays = Arrays{Float32: map[string][]float32{}, Float64: map[string][]float64{}}
	for _, entry := range archive.File[1:] {
		// The archive's checksums cover the entries but not their names.
		if !slices.Contains(m.Arrays, entry.Name) || len(m.Arrays) != len(archive.File)-1 {
			return Arrays{}, 0, f.Damaged("its arrays are not those that it lists")
		}
		if name, ok := strings.CutSuffix(entry.Name, ".f32"); ok {
			arrays.Float32[name], err = readEntry[float32](entry, 4, &room)
		} else if name, ok := strings.CutSuffix(entry.Name, ".f64"); ok {
			arrays.Float64[name], err = readEntry[float64](entry, 8, &room)
		}
		if err != nil {
			return Arrays{}, 0, f.Damaged(err)
		}
	}
	return arrays, m.Version, nil
}

// Damaged words the error for a file whose content makes no sense.
func (f Format) Damaged(cause any) error {
	return fmt.Errorf("this %s file is damaged (%v); copy it again, or make it anew", f.Kind, cause)
}

// readEntry takes the entry's size out of room. Nothing is compressed, so all entries together fit in the file.
func readEntry[T byte | float32 | float64](entry *zip.File, width uint64, room *uint64) ([]T, error) {
	if entry.UncompressedSize64 > *room || entry.UncompressedSize64%width != 0 {
		return nil, fmt.Errorf("%q has an impossible size", entry.Name)
	}
	*room -= entry.UncompressedSize64
	r, err := entry.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	values := make([]T, entry.UncompressedSize64/width)
	for chunk := range slices.Chunk(values, 1<<16) {
		if err := binary.Read(r, binary.LittleEndian, chunk); err != nil {
			return nil, err
		}
	}
	_, err = io.Copy(io.Discard, r) // the checksum is verified at the end of the entry
	return values, err
}
