package hub

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const manifestName = "manifest.json"

var executable = os.Executable

// A bundle is a copy of some of one commit's files that comes with the program, in models/NAME beside it.
// They are plain files under short names, since archives and Windows do badly with the cache's links and long paths.
type bundle struct {
	folder string
	Commit string            `json:"commit"`
	SHA256 map[string]string `json:"sha256"` // by name; "" for a file that the repository is known to lack
}

// besideProgram is the folder in which the named model would have come with the program, or "" if there is none.
func besideProgram(name string) string {
	program, err := executable()
	if err == nil {
		program, err = filepath.EvalSymlinks(program) // A link on the PATH stands for the archive's program.
	}
	if err != nil {
		return ""
	}
	folder := filepath.Join(filepath.Dir(program), "models", name)
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return ""
	}
	return folder
}

// openBundle gives fs.ErrNotExist for a folder that has no manifest.
func openBundle(folder string) (bundle, error) {
	b := bundle{folder: folder}
	err := File{Path: filepath.Join(folder, manifestName)}.Decode(&b)
	if err == nil && !gitHash.MatchString(b.Commit) {
		err = fmt.Errorf("%s names no commit; get a fresh copy of the model", filepath.Join(folder, manifestName))
	}
	return b, err
}

// find returns a file, ErrNotFound if it is known not to exist, fs.ErrNotExist if it was not bundled, or else errChecksum.
func (b bundle) find(name string) (File, error) {
	sum, listed := b.SHA256[name]
	switch {
	case !listed:
		return File{}, fs.ErrNotExist
	case sum == "":
		return File{}, ErrNotFound
	}
	f, err := checked(filepath.Join(b.folder, name), sum)
	if err != nil {
		return File{}, errChecksum
	}
	return f, nil
}

// Bundle copies the files that have been asked for so far into models/NAME in a folder, where a program in that folder will find them.
func (r *Repo) Bundle(folder string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.commit == "" {
		return errors.New(r.name + " did not come from the hub")
	}
	b := bundle{filepath.Join(folder, "models", r.name), r.commit, map[string]string{}}
	if err := os.RemoveAll(b.folder); err != nil {
		return err
	}
	for name, f := range r.asked {
		if b.SHA256[name] = f.SHA256; f.Path == "" {
			continue
		}
		content, err := os.ReadFile(f.Path)
		if err == nil {
			err = write(filepath.Join(b.folder, name), content)
		}
		if err != nil {
			return err
		}
	}
	manifest, err := json.MarshalIndent(b, "", "  ")
	if err != nil {
		return err
	}
	return write(filepath.Join(b.folder, manifestName), append(manifest, '\n'))
}
