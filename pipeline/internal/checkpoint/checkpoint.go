// Package checkpoint keeps one rank's saved steps of a training run in a folder. Each step is a file of its own,
// replaced whole, so a kill or a full disk at any moment leaves the steps before it usable.
package checkpoint

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/mechtrace/mechtrace/internal/files/atomicfile"
	"github.com/mechtrace/mechtrace/internal/files/bundle"
	"github.com/mechtrace/mechtrace/internal/setting"
)

var format = bundle.Format{Kind: "checkpoint", Version: 3}

// Folder is an open checkpoint. A nil Folder saves nothing and finds nothing.
type Folder struct {
	root, path string
	lock       *flock.Flock
}

// Open opens or makes a rank's part of the checkpoint, and keeps other runs out of it until Close.
func Open(root string, rank int) (*Folder, error) {
	f := &Folder{root: root, path: filepath.Join(root, fmt.Sprintf("rank-%d", rank))}
	if err := os.MkdirAll(f.path, 0o777); err != nil {
		return nil, atomicfile.Explain(root, err)
	}
	f.lock = flock.New(f.Path("lock"))
	// Some cluster file systems have no locks, and there the run goes on without one.
	if locked, err := f.lock.TryLock(); err == nil && !locked {
		return nil, setting.Errorf("checkpoint %s is in use by another run; wait for that to end, or name another %v",
			root, setting.Checkpoint)
	}
	atomicfile.RemoveLeftovers(f.path)
	return f, nil
}

// Begun returns the facts and the format's version with which a checkpoint was begun, or nil and 0 if there is none to read.
func Begun(root string) (facts map[string]string, version int) {
	data, err := os.ReadFile(filepath.Join(root, "rank-0", "run.mtc"))
	if root == "" || err != nil {
		return nil, 0
	}
	_, version, _ = format.Read(data, &facts)
	return facts, version
}

// Version is Begun's.
func Version(root string) int {
	_, version := Begun(root)
	return version
}

// Close lets another run use the checkpoint.
func (f *Folder) Close() {
	if f != nil {
		f.lock.Unlock()
	}
}

// Path is where a file of that name belongs.
func (f *Folder) Path(name string) string { return filepath.Join(f.path, name) }

func (f *Folder) stepPath(step string) string { return f.Path(step + ".mtc") }

// Claim ties a new checkpoint to a run, and refuses an old one whose run differed in any of the named facts.
func (f *Folder) Claim(facts map[string]string) error {
	if f == nil {
		return nil
	}
	var saved map[string]string
	_, found, err := f.Load("run", &saved)
	if err != nil {
		return err
	}
	if !found {
		if len(f.Steps("")) > 0 {
			return fmt.Errorf("checkpoint %s has lost its run.mtc; delete the folder to start again", f.root)
		}
		return f.Save("run", facts, bundle.Arrays{})
	}
	var differences error
	for _, name := range slices.Sorted(maps.Keys(saved)) {
		if facts[name] != saved[name] {
			difference := setting.Errorf("%v was %s and is now %s", setting.OfFlag(name), saved[name], facts[name])
			if differences != nil {
				difference = fmt.Errorf("%w, %w", differences, difference)
			}
			differences = difference
		}
	}
	if differences != nil {
		return setting.Errorf("checkpoint %s is from another run: %s; repeat the first command, or name a new %v folder",
			f.root, differences, setting.Checkpoint)
	}
	return nil
}

// Save stores a step.
func (f *Folder) Save(step string, content any, arrays bundle.Arrays) error {
	if f == nil {
		return nil
	}
	return atomicfile.Write(f.stepPath(step), func(w io.Writer) error { return format.Write(w, content, arrays) })
}

// Load reads a step into content, if it was saved.
func (f *Folder) Load(step string, content any) (arrays bundle.Arrays, found bool, err error) {
	if f == nil {
		return arrays, false, nil
	}
	data, err := os.ReadFile(f.stepPath(step))
	if errors.Is(err, fs.ErrNotExist) {
		return arrays, false, nil
	}
	if err != nil {
		return arrays, false, err
	}
	if arrays, _, err = format.Read(data, content); err != nil {
		return arrays, false, fmt.Errorf("%s: %w", f.stepPath(step), err)
	}
	return arrays, true, nil
}

// Steps lists the saved steps whose names begin with prefix, in name order.
func (f *Folder) Steps(prefix string) []string {
	if f == nil {
		return nil
	}
	var steps []string
	entries, _ := os.ReadDir(f.path)
	for _, entry := range entries {
		if step, ok := strings.CutSuffix(entry.Name(), ".mtc"); ok && strings.HasPrefix(step, prefix) {
			steps = append(steps, step)
		}
	}
	return steps
}

// Remove drops a step that a later one has made needless.
func (f *Folder) Remove(step string) {
	if f != nil {
		os.Remove(f.stepPath(step))
	}
}
