package transcript

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/atomicfile"
	"github.com/mechtrace/mechtrace/internal/files/ours"
)

// otherExtensions are the files in a folder that are not worth opening.
var otherExtensions = wordSet(`.mp3 .mp4 .m4a .m4v .mov .wav .avi .mkv .webm .flac .ogg .aac .wma .wmv .png .jpg .jpeg .gif .svg .heic
	.tif .tiff .pptx .ppt .zip .gz .tar .npy .mt .pt .pkl .safetensors .db .sqlite .html .htm .css .js .py .r .rmd .ipynb .go .sh
	.yaml .yml .toml .ini .lnk .exe .pfsx .qdpx .bak .tmp`)

var otherNames = wordSet("readme license licence")

func isOtherFile(path string) bool {
	return otherExtensions[strings.ToLower(filepath.Ext(path))] || otherNames[strings.ToLower(stem(path))]
}

// A source is a file to read.
type source struct {
	path     string
	size     int64
	inFolder bool
	err      error // met while looking for it
}

// List returns the files that Read would open: the paths in the order given, each folder giving all the files
// below it in name order. Some may prove not to be transcripts. warn may be nil.
func List(paths []string, warn func(string)) ([]string, error) {
	var found findings
	var files []string
	var errs []error
	for _, s := range findSources(paths, &found) {
		if s.err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", s.path, s.err))
		}
		files = append(files, s.path)
	}
	found.report(warn)
	if errs != nil {
		return nil, errors.Join(errs...)
	}
	if files == nil {
		return nil, errNothing(paths)
	}
	return files, nil
}

func errNothing(paths []string) error {
	if len(paths) == 0 {
		return errors.New("no transcripts were given; name a file or a folder")
	}
	where := paths[0]
	if len(paths) > 1 {
		where += fmt.Sprintf(" or the other %d", len(paths)-1)
	}
	return fmt.Errorf("no transcript could be read from %s; name a file on its own to see why it is not one", where)
}

type finder struct {
	sources []source
	seen    map[string]bool // real paths, which also stops a loop of links
	found   *findings
}

func findSources(paths []string, found *findings) []source {
	f := finder{seen: map[string]bool{}, found: found}
	for _, path := range paths {
		f.visit(path, false)
	}
	return f.sources
}

func (f *finder) visit(path string, inFolder bool) {
	info, err := os.Stat(path)
	switch {
	case inFolder && (err != nil || !info.IsDir()) && isOtherFile(path),
		inFolder && err == nil && !info.IsDir() && !info.Mode().IsRegular():
		f.found.add(passedOver, 1, at(path))
	case errors.Is(err, fs.ErrNotExist):
		f.sources = append(f.sources, source{path: path, err: errors.New("there is no such file or folder; check the path")})
	case err != nil:
		f.sources = append(f.sources, source{path: path, err: withoutPath(err)})
	case inFolder && ours.IsStdout(info): // the shell has just made it, for this run's results
	case f.repeats(path):
		f.found.add(repeatedFile, 1, at(path))
	case info.IsDir():
		f.visitFolder(path, inFolder)
	default:
		f.sources = append(f.sources, source{path: path, size: info.Size(), inFolder: inFolder})
	}
}

func (f *finder) repeats(path string) bool {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	if real, err := filepath.EvalSymlinks(path); err == nil {
		path = real
	}
	repeated := f.seen[path]
	f.seen[path] = true
	return repeated
}

func (f *finder) visitFolder(folder string, inFolder bool) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		f.sources = append(f.sources, source{path: folder, err: withoutPath(err)})
		return
	}
	for _, entry := range entries {
		name := entry.Name()
		if atomicfile.IsPart(name) { // of this run, if its results go beside their source
			continue
		}
		if path := filepath.Join(folder, name); name[0] == '.' || strings.HasPrefix(name, "~$") || strings.HasSuffix(name, "~") || name == "__MACOSX" {
			f.found.add(hiddenFile, 1, at(path))
		} else if inFolder && entry.Type().IsRegular() && ours.IsELANResult(path) { // each would repeat a conversation
			f.found.add(passedOver, 1, at(path+": it holds results of mechtrace"))
		} else {
			f.visit(path, true)
		}
	}
}

// baseName is a file's name without its folders, in either kind of path.
func baseName(path string) string { return path[strings.LastIndexAny(path, `/\`)+1:] }

// stem is baseName without the extension.
func stem(path string) string {
	name := baseName(path)
	if i := strings.LastIndexByte(name, '.'); i > 0 {
		name = name[:i]
	}
	if name = cleanName(name); name == "" {
		return "conversation"
	}
	return name
}

// fileNames names each file by its stem. Files that share one take as many folders as tell them apart, or, in one
// folder, their extensions.
func fileNames(paths []string) map[string]string {
	byStem := map[string][]string{}
	for _, path := range paths {
		byStem[stem(path)] = append(byStem[stem(path)], path)
	}
	names := make(map[string]string, len(paths))
	for name, group := range byStem {
		inFolder := map[string]int{}
		for _, path := range group {
			inFolder[filepath.Dir(path)]++
		}
		depth := foldersNeeded(inFolder)
		for _, path := range group {
			if names[path] = lastFolders(filepath.Dir(path), depth) + name; inFolder[filepath.Dir(path)] > 1 {
				names[path] += filepath.Ext(path)
			}
		}
	}
	return names
}

func foldersNeeded(folders map[string]int) (depth int) {
	for ; depth < 32; depth++ {
		distinct := map[string]bool{}
		for folder := range folders {
			distinct[lastFolders(folder, depth)] = true
		}
		if len(distinct) == len(folders) {
			break
		}
	}
	return depth
}

func lastFolders(folder string, depth int) (prefix string) {
	for ; depth > 0 && filepath.Dir(folder) != folder; depth-- {
		prefix, folder = filepath.Base(folder)+"/"+prefix, filepath.Dir(folder)
	}
	return prefix
}

// takenNames keeps conversations' names unique. Its values are the last number tried after each name.
type takenNames map[string]int

// claim renames any of a file's conversations whose name is taken, after the file or else by a number.
func (taken takenNames) claim(file *File, fileName string, found *findings) {
	for i := range file.Conversations {
		c := &file.Conversations[i]
		if original := c.Name; taken[original] > 0 {
			if c.Name = original + " (" + fileName + ")"; original == fileName {
				c.Name = original
			}
			for taken[c.Name] > 0 {
				taken[original]++
				c.Name = original + " (" + strconv.Itoa(taken[original]) + ")"
			}
			found.add(renamed, 1, at(strconv.Quote(c.Name)))
		}
		taken[c.Name] = 1
	}
}
