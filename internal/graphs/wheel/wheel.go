// Package wheel takes a file out of a Python wheel, from wherever pip would get it, with no Python.
package wheel

import (
	"archive/zip"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// A Wheel is one exact file of a project, so no index can put another in its place.
type Wheel struct {
	Project, Name string
	Size          int
	SHA256        string
}

// Extract puts a member of the wheel at that path under folder, or leaves what is there if anything fails.
// Progress is told the bytes that have been downloaded.
func (w Wheel) Extract(ctx context.Context, member, folder string, progress func(done, total int)) error {
	pip, err := readSettings()
	if err != nil {
		return err
	}
	c, err := newClient(pip)
	if err != nil {
		return err
	}
	defer c.CloseIdleConnections()
	path := filepath.Join(folder, member)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	var failures []string
	for _, source := range pip.sources(w.Project) {
		if err = w.extractFrom(ctx, c, source, member, path, progress); err == nil || ctx.Err() != nil {
			return err
		}
		failures = append(failures, fmt.Sprintf("%s: %v", withoutCredentials(source), err))
	}
	return errors.New(cmp.Or(strings.Join(failures, "; "), "pip's settings have no-index and no find-links"))
}

func (w Wheel) extractFrom(ctx context.Context, c *client, source, member, path string, progress func(done, total int)) error {
	address, err := c.find(ctx, source, w.Name)
	if err != nil {
		return err
	}
	archive, err := os.CreateTemp(filepath.Dir(path), "wheel-*.part")
	if err != nil {
		return err
	}
	defer discard(archive)
	sum, done := sha256.New(), 0
	_, err = c.get(ctx, address, w.Size+1, func(piece []byte) error {
		done += len(piece)
		progress(done, w.Size)
		_, err := io.MultiWriter(sum, archive).Write(piece)
		return err
	})
	if err != nil {
		return err
	}
	if got := fmt.Sprintf("%x", sum.Sum(nil)); got != w.SHA256 {
		return fmt.Errorf("its %s has the checksum %s, not %s", w.Name, got, w.SHA256)
	}
	return unpack(archive, w.Size, member, path)
}

func unpack(archive io.ReaderAt, size int, member, path string) error {
	files, err := zip.NewReader(archive, int64(size))
	if err != nil {
		return err
	}
	packed, err := files.Open(member)
	if err != nil {
		return err
	}
	defer packed.Close()
	part, err := os.CreateTemp(filepath.Dir(path), "member-*.part")
	if err != nil {
		return err
	}
	defer discard(part)
	_, err = io.Copy(part, packed)
	if err = cmp.Or(err, part.Chmod(0o755), part.Sync(), part.Close()); err != nil {
		return err
	}
	return os.Rename(part.Name(), path)
}

func discard(temporary *os.File) {
	temporary.Close()
	os.Remove(temporary.Name())
}
