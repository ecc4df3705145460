package hub

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// remote is what the hub says about a file.
type remote struct {
	name, commit string
	blob         string // its checksum, if the hub gave one
	size         int64  // or -1
}

func (r *Repo) download(ctx context.Context, name string) (File, error) {
	file, err := r.describe(ctx, name)
	if errors.Is(err, ErrNotFound) && r.commit != "" {
		_ = r.cache.noteAbsent(r.commit, name) // only saves a request next time
	}
	if err != nil {
		return File{}, err
	}
	f, err := r.store(ctx, file)
	if err == nil && r.commit == "" {
		r.commit = file.commit
		err = r.cache.setCommit(file.commit)
	}
	if errors.As(err, new(*fs.PathError)) {
		err = fmt.Errorf("%w; free some space, or set HF_HOME to a folder that can be written", err)
	}
	return f, err
}

func (r *Repo) describe(ctx context.Context, name string) (remote, error) {
	var header http.Header
	err := r.client.retry(ctx, func() (bool, error) {
		ctx, cancel := context.WithTimeout(ctx, r.client.greeting)
		defer cancel()
		response, err := r.client.request(ctx, http.MethodHead, r.name, cmp.Or(r.commit, "main"), name, 0)
		if err != nil {
			return false, err
		}
		if header = response.Header; response.StatusCode != http.StatusOK {
			header.Del("Content-Length") // that of the redirect
		}
		return false, response.Body.Close()
	})
	if err != nil {
		return remote{}, err
	}
	file := remote{name: name, commit: cmp.Or(r.commit, header.Get("X-Repo-Commit"))}
	if !gitHash.MatchString(file.commit) {
		return remote{}, fmt.Errorf("%s did not answer as a Hugging Face hub does; check HF_ENDPOINT and any proxy", r.client.endpoint.Host)
	}
	if file.size, err = strconv.ParseInt(cmp.Or(header.Get("X-Linked-Size"), header.Get("Content-Length")), 10, 64); err != nil {
		file.size = -1
	}
	file.blob = strings.Trim(strings.TrimPrefix(cmp.Or(header.Get("X-Linked-Etag"), header.Get("Etag")), "W/"), `"`)
	if !gitHash.MatchString(file.blob) && !lfsHash.MatchString(file.blob) {
		r.options.Warn(fmt.Sprintf("%s gave no checksum for %s, so the download cannot be verified", r.client.endpoint.Host, name))
		file.blob = fmt.Sprintf("unverified-%x", sha256.Sum256([]byte(file.commit+name)))
	}
	return file, nil
}

// store puts the file in the cache, unless another process just has.
func (r *Repo) store(ctx context.Context, file remote) (File, error) {
	blob := r.cache.path("blobs", file.blob)
	partial := blob + ".incomplete"
	switch unlock, err := r.cache.lock(ctx, file.blob); {
	case lacksLocks(err): // then no other run may share the partial file, so none can resume it
		partial = blob + "." + rand.Text()[:8] + ".incomplete"
		defer os.Remove(partial)
	case err != nil:
		return File{}, err
	default:
		defer unlock()
	}
	f, err := checked(blob, file.blob)
	if err != nil {
		if f, err = r.fetchVerified(ctx, file, partial); err != nil {
			return File{}, err
		}
		if err := os.Rename(f.Path, blob); err != nil {
			return File{}, err
		}
	}
	f.Path, err = r.cache.link(blob, file.commit, file.name)
	return f, err
}

func (r *Repo) fetchVerified(ctx context.Context, file remote, partial string) (File, error) {
	if err := os.MkdirAll(filepath.Dir(partial), 0o777); err != nil {
		return File{}, err
	}
	for range 2 { // the damage may be in the part that an earlier run left
		var furthest int64
		err := r.client.retry(ctx, func() (bool, error) {
			have, err := r.fetch(ctx, file, partial)
			further := have > furthest
			furthest = max(furthest, have)
			return further, err
		})
		if err != nil {
			return File{}, err
		}
		f, err := checked(partial, file.blob)
		if !errors.Is(err, errChecksum) {
			return f, err
		}
		if err := os.Remove(partial); err != nil {
			return File{}, err
		}
	}
	return File{}, fmt.Errorf("downloaded twice, but %w; check HF_ENDPOINT and any proxy, and try again", errChecksum)
}

// fetch adds to the partial file until it is whole or the connection fails, and returns its size.
func (r *Repo) fetch(ctx context.Context, file remote, partial string) (have int64, err error) {
	if info, err := os.Stat(partial); err == nil && info.Size() <= file.size {
		if have = info.Size(); have == file.size {
			return have, nil
		}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(r.client.patience, func() { cancel(fmt.Errorf("nothing came for %v", r.client.patience)) })
	defer stalled.Stop()
	response, err := r.client.request(ctx, http.MethodGet, r.name, file.commit, file.name, have)
	if err != nil {
		return have, err
	}
	defer response.Body.Close()
	mode := os.O_APPEND
	if have == 0 || response.StatusCode != http.StatusPartialContent {
		have, mode = 0, os.O_TRUNC
	}
	out, err := os.OpenFile(partial, os.O_WRONLY|os.O_CREATE|mode, 0o666)
	if err != nil {
		return have, err
	}
	defer func() { err = cmp.Or(err, out.Close()) }()

	buffer := make([]byte, 256<<10)
	for {
		n, dropped := response.Body.Read(buffer)
		stalled.Reset(r.client.patience)
		if _, err := out.Write(buffer[:n]); err != nil {
			return have, err
		}
		have += int64(n)
		r.options.Progress(file.name, have, max(have, file.size))
		switch {
		case file.size >= 0 && have > file.size, dropped == io.EOF && have >= file.size:
			return have, nil // the checksum judges a file that is too long
		case dropped != nil:
			return have, temporaryError{error: fmt.Errorf("the download broke off after %d bytes (%v); run the command again to resume it", have, dropped)}
		}
	}
}
