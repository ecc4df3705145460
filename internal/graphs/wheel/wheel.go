// Package wheel takes a file out of a Python wheel, with no Python. It asks one index: PIP_INDEX_URL, or else the default.
package wheel

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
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
	from, err := chosenIndex()
	if err != nil {
		return err
	}
	archive, err := w.download(ctx, from, progress)
	if err != nil {
		return fmt.Errorf("%s: %w", from.address, err)
	}
	packed, err := archive.Open(member)
	if err != nil {
		return err
	}
	defer packed.Close()
	return install(filepath.Join(folder, member), packed)
}

func install(path string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	part, err := os.CreateTemp(filepath.Dir(path), "member-*.part")
	if err != nil {
		return err
	}
	defer os.Remove(part.Name())
	_, err = io.Copy(part, content)
	if err = cmp.Or(err, part.Chmod(0o755), part.Sync(), part.Close()); err != nil {
		return err
	}
	return os.Rename(part.Name(), path)
}

func (w Wheel) download(ctx context.Context, from index, progress func(done, total int)) (*zip.Reader, error) {
	address, err := from.find(ctx, w.Project, w.Name)
	if err != nil {
		return nil, err
	}
	data := bytes.NewBuffer(make([]byte, 0, w.Size+bytes.MinRead))
	if _, err := from.get(ctx, address, w.Size+1, data, func(done int) { progress(done, w.Size) }); err != nil {
		return nil, err
	}
	if got := fmt.Sprintf("%x", sha256.Sum256(data.Bytes())); got != w.SHA256 {
		return nil, fmt.Errorf("its %s has the checksum %s, not %s", w.Name, got, w.SHA256)
	}
	return zip.NewReader(bytes.NewReader(data.Bytes()), int64(data.Len()))
}
