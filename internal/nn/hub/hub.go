// Package hub finds a model's files in a folder, beside the program or on the Hugging Face hub.
// It shares the cache and the environment variables of Hugging Face's own tools.
package hub

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
)

var (
	// ErrNotFound means that the repository or folder has no such file.
	ErrNotFound = errors.New("not found")
	// ErrOffline means that a file is not cached and the hub could not, or may not, be asked.
	ErrOffline = errors.New("not in the Hugging Face cache")
)

// Options configure Open. Both functions may be nil.
type Options struct {
	Warn     func(message string)
	Progress func(file string, done, total int64)
	Offline  bool // use only what is cached
}

// A File is on disk and, if it came from the hub, has just matched its checksum.
type File struct {
	Path   string
	SHA256 string
}

// A Repo is a folder, or one commit of a repository: the bundled or else the cached one if there is one,
// so that a second run needs no network and gets the same weights. It is safe for concurrent use.
type Repo struct {
	name    string
	options Options
	folder  string // or "" for a repository
	bundle  bundle

	mu      sync.Mutex
	cache   cache
	client  *client
	commit  string
	offline error           // why the hub is not being asked
	asked   map[string]File // the zero File for one that the repository lacks
}

var repoName = regexp.MustCompile(`^(\w[\w.-]*/)?\w[\w.-]*$`)

// Open names a folder or, if there is none of that name, a repository such as
// "google-bert/bert-base-uncased". It does not use the network.
func Open(name string, options Options) (*Repo, error) {
	if options.Warn == nil {
		options.Warn = func(string) {}
	}
	if options.Progress == nil {
		options.Progress = func(string, int64, int64) {}
	}
	info, err := os.Stat(name)
	if err == nil && info.IsDir() {
		return &Repo{name: name, options: options, folder: name}, nil
	}
	if err == nil {
		return nil, fmt.Errorf("%s is a file; name the folder that holds the model's config.json", name)
	}
	if !repoName.MatchString(name) || strings.Contains(name, "..") || strings.Contains(name, "--") {
		return nil, fmt.Errorf("%q is neither a folder nor a Hugging Face name such as sentence-transformers/all-MiniLM-L6-v2", name)
	}
	var bundled bundle
	if folder := besideProgram(name); folder != "" {
		if bundled, err = openBundle(folder); errors.Is(err, fs.ErrNotExist) {
			return &Repo{name: name, options: options, folder: folder}, nil
		} else if err != nil {
			return nil, err
		}
	}
	home, err := homeFolder()
	if err != nil {
		return nil, err
	}
	root := cmp.Or(pathIn("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"), filepath.Join(home, "hub"))
	r := &Repo{name: name, options: options, cache: cache{root, "models--" + strings.ReplaceAll(name, "/", "--"), lockFile}}
	r.bundle, r.commit, r.asked = bundled, cmp.Or(bundled.Commit, r.cache.commit()), map[string]File{}
	for _, variable := range []string{"TRANSFORMERS_OFFLINE", "HF_HUB_OFFLINE"} {
		if isSet(variable) {
			r.offline = errors.New(variable + " is set")
		}
	}
	if options.Offline {
		r.offline = errors.New("the hub was not asked")
	}
	r.client, err = newClient(home, options.Warn)
	return r, err
}

// Name returns the name that was passed to Open.
func (r *Repo) Name() string { return r.name }

// File returns the file with the given slash-separated name, downloading it if need be.
func (r *Repo) File(ctx context.Context, name string) (File, error) {
	f, err := r.file(ctx, name)
	if err != nil {
		return File{}, fmt.Errorf("%s/%s: %w", strings.TrimSuffix(r.name, "/"), name, err)
	}
	return f, nil
}

func (r *Repo) file(ctx context.Context, name string) (File, error) {
	if !filepath.IsLocal(name) {
		return File{}, errors.New("the name leads outside the model's folder")
	}
	if r.folder != "" {
		f, err := checked(filepath.Join(r.folder, name), "")
		if errors.Is(err, fs.ErrNotExist) {
			err = ErrNotFound
		}
		return f, err
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	f, err := r.ofRepository(ctx, name)
	if err == nil || errors.Is(err, ErrNotFound) {
		r.asked[name] = f
	}
	return f, err
}

// ofRepository looks in the bundle, in the cache and on the hub, in that order.
func (r *Repo) ofRepository(ctx context.Context, name string) (File, error) {
	switch f, err := r.bundle.find(name); {
	case errors.Is(err, errChecksum):
		r.options.Warn(fmt.Sprintf("%s is damaged or cannot be read, so a downloaded copy is needed; unpack mechtrace's archive again to mend it", filepath.Join(r.bundle.folder, name)))
	case !errors.Is(err, fs.ErrNotExist):
		return f, err
	}
	if r.commit != "" {
		f, err := r.cache.find(r.commit, name)
		switch {
		case errors.Is(err, errChecksum):
			r.options.Warn(fmt.Sprintf("the cached copy of %s/%s is damaged and must be downloaded again", r.name, name))
		case !errors.Is(err, fs.ErrNotExist):
			return f, err
		}
	}
	if r.offline == nil {
		f, err := r.download(ctx, name)
		if !errors.As(err, new(unreachableError)) {
			return f, err
		}
		r.offline = err
	}
	return File{}, fmt.Errorf("%w, and %w", ErrOffline, r.offline)
}

// Optional is File for a file that a model need not have: then the Path is empty.
func (r *Repo) Optional(ctx context.Context, name string) (File, error) {
	f, err := r.File(ctx, name)
	if errors.Is(err, ErrOffline) {
		// Another tool may have filled the cache without noting what the repository lacks.
		if _, missing := os.Stat(r.cache.snapshot(r.cache.commit(), "model.safetensors")); missing == nil {
			r.options.Warn(fmt.Sprintf("%v; going on as if the model had no such file", err))
			return File{}, nil
		}
	}
	if errors.Is(err, ErrNotFound) {
		return File{}, nil
	}
	return f, err
}

// Decode reads the file as JSON into v. An absent optional file leaves v as it is.
func (f File) Decode(v any) error {
	if f.Path == "" {
		return nil
	}
	data, err := os.ReadFile(f.Path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, v); err != nil {
		return fmt.Errorf("%s cannot be read (%w); get a fresh copy of the model", f.Path, err)
	}
	return nil
}

// JSON decodes a file that the model must have.
func (r *Repo) JSON(ctx context.Context, name string, v any) error {
	f, err := r.File(ctx, name)
	if err != nil {
		return err
	}
	return f.Decode(v)
}

// OptionalJSON decodes a file if the model has it, and otherwise leaves v as it is.
func (r *Repo) OptionalJSON(ctx context.Context, name string, v any) error {
	f, err := r.Optional(ctx, name)
	if err != nil {
		return err
	}
	return f.Decode(v)
}
