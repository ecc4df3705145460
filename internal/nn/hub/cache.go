package hub

import (
	"context"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

var (
	errChecksum = errors.New("it does not match its checksum")

	gitHash = regexp.MustCompile(`^[0-9a-f]{40}$`) // commits and small files
	lfsHash = regexp.MustCompile(`^[0-9a-f]{64}$`) // large files
)

// cache is one repository's part of the Hugging Face cache:
//
//	refs/main                 the commit
//	blobs/CHECKSUM            a file's content
//	snapshots/COMMIT/NAME     a link to its blob
//	.no_exist/COMMIT/NAME     a note that there is no such file
type cache struct {
	root, repo string
	lockFile   func(ctx context.Context, path string) (unlock func(), err error)
}

func lockFile(ctx context.Context, path string) (func(), error) {
	lock := flock.New(path, flock.SetFlag(os.O_RDWR|os.O_CREATE), flock.SetPermissions(0o666)) // NFS locks only what is open for writing
	_, err := lock.TryLockContext(ctx, 20*time.Millisecond)
	return func() { lock.Close() }, err
}

// lacksLocks recognises a file system that has none, as clusters' often are mounted.
func lacksLocks(err error) bool {
	return errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.ENOLCK)
}

func (c cache) path(parts ...string) string {
	return filepath.Join(c.root, c.repo, filepath.Join(parts...))
}

func (c cache) snapshot(commit, name string) string { return c.path("snapshots", commit, name) }

func (c cache) commit() string {
	ref, _ := os.ReadFile(c.path("refs", "main")) // unreadable is the same as absent
	if commit := strings.TrimSpace(string(ref)); gitHash.MatchString(commit) {
		return commit
	}
	return ""
}

func (c cache) setCommit(commit string) error { return write(c.path("refs", "main"), []byte(commit)) }

func (c cache) noteAbsent(commit, name string) error {
	return write(c.path(".no_exist", commit, name), nil)
}

func write(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o666)
}

// find returns a cached file, ErrNotFound if it is known not to exist, or else fs.ErrNotExist.
func (c cache) find(commit, name string) (File, error) {
	path := c.snapshot(commit, name)
	blob, _ := os.Readlink(path) // a plain file has no checksum to go by
	f, err := checked(path, filepath.Base(blob))
	if err != nil {
		if _, noted := os.Stat(c.path(".no_exist", commit, name)); noted == nil {
			return File{}, ErrNotFound
		}
	}
	return f, err
}

// link gives a blob its name in a snapshot.
func (c cache) link(blob, commit, name string) (string, error) {
	path := c.snapshot(commit, name)
	target, err := filepath.Rel(filepath.Dir(path), blob)
	if err != nil {
		return "", err
	}
	if old, _ := os.Readlink(path); old == target {
		return path, nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return "", err
	}
	temporary := path + "." + rand.Text()[:8] // so that no other run finds the name missing
	if err = os.Symlink(target, temporary); err == nil {
		_, err = os.Stat(temporary)
	}
	if err != nil { // not every file system has links, and some make links that they will not follow
		os.Remove(temporary)
		return path, os.Rename(blob, path)
	}
	return path, os.Rename(temporary, path)
}

// lock waits until no other process, ours or Hugging Face's, is downloading the blob.
func (c cache) lock(ctx context.Context, blob string) (unlock func(), err error) {
	path := filepath.Join(c.root, ".locks", c.repo, blob+".lock")
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	return c.lockFile(ctx, path)
}

// checked hashes a file, and compares it with checksum if that is of a kind that the hub uses.
func checked(path, checksum string) (File, error) {
	f, err := os.Open(path)
	if err != nil {
		return File{}, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return File{}, err
	}
	lfs, git := sha256.New(), sha1.New()
	var hashes io.Writer = lfs
	if gitHash.MatchString(checksum) {
		fmt.Fprintf(git, "blob %d\x00", info.Size())
		hashes = io.MultiWriter(lfs, git)
	}
	if _, err := io.Copy(hashes, f); err != nil {
		return File{}, err
	}
	sum := hex.EncodeToString(lfs.Sum(nil))
	if lfsHash.MatchString(checksum) && checksum != sum ||
		gitHash.MatchString(checksum) && checksum != hex.EncodeToString(git.Sum(nil)) {
		return File{}, errChecksum
	}
	return File{path, sum}, nil
}
