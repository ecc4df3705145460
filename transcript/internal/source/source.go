// Package source finds, names and opens the files to read.
package source

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/atomicfile"
	"github.com/mechtrace/mechtrace/internal/files/ours"
	"github.com/mechtrace/mechtrace/transcript/internal/concern"
	"github.com/mechtrace/mechtrace/transcript/internal/settings"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

// otherExtensions are the files in a folder that are not worth opening.
var otherExtensions = wording.Set(`.mp3 .mp4 .m4a .m4v .mov .wav .avi .mkv .webm .flac .ogg .aac .wma .wmv .png .jpg .jpeg .gif .svg .heic
	.tif .tiff .pptx .ppt .zip .gz .tar .npy .mt .pt .pkl .safetensors .db .sqlite .css .js .py .r .rmd .ipynb .go .sh
	.yaml .yml .toml .ini .lnk .exe .pfsx .qdpx .bak .tmp`)

var otherNames = wording.Set("readme license licence")

func isOtherFile(path string) bool {
	return otherExtensions[strings.ToLower(filepath.Ext(path))] || otherNames[strings.ToLower(Stem(path))]
}

// A File is a file to read.
type File struct {
	Path     string
	Size     int64
	InFolder bool
	Err      error // met while looking for it

	piped *[]byte
}

func ErrNothing(paths []string) error {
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
	sources []File
	seen    map[string]bool // real paths, which also stops a loop of links
	found   *concern.Findings
}

// Find lists the files at or below paths, each once.
func Find(paths []string, found *concern.Findings) []File {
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
		f.found.Add(concern.PassedOver, 1, concern.At(path))
	case errors.Is(err, fs.ErrNotExist):
		f.sources = append(f.sources, File{Path: path, Err: errors.New("there is no such file or folder; check the path")})
	case err != nil:
		f.sources = append(f.sources, File{Path: path, Err: settings.WithoutPath(err)})
	case inFolder && ours.IsStdout(info): // the shell has just made it, for this run's results
	case f.repeats(path):
		f.found.Add(concern.RepeatedFile, 1, concern.At(path))
	case info.IsDir():
		f.visitFolder(path, inFolder)
	default:
		f.sources = append(f.sources, File{Path: path, Size: info.Size(), InFolder: inFolder})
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
		f.sources = append(f.sources, File{Path: folder, Err: settings.WithoutPath(err)})
		return
	}
	for _, entry := range entries {
		name := entry.Name()
		if atomicfile.IsPart(name) { // of this run, if its results go beside their source
			continue
		}
		if path := filepath.Join(folder, name); name[0] == '.' || strings.HasPrefix(name, "~$") || strings.HasSuffix(name, "~") || name == "__MACOSX" {
			f.found.Add(concern.HiddenFile, 1, concern.At(path))
		} else if inFolder && entry.Type().IsRegular() && ours.IsELANResult(path) { // each would repeat a conversation
			f.found.Add(concern.PassedOver, 1, concern.At(path+": it holds results of mechtrace"))
		} else {
			f.visit(path, true)
		}
	}
}

// BaseName is a file's name without its folders, in either kind of path.
func BaseName(path string) string { return path[strings.LastIndexAny(path, `/\`)+1:] }

// Stem is BaseName without the extension.
func Stem(path string) string {
	name := BaseName(path)
	if i := strings.LastIndexByte(name, '.'); i > 0 {
		name = name[:i]
	}
	if name = wording.CleanName(name); name == "" {
		return "conversation"
	}
	return name
}

// Names names each file by its stem. Files that share one take as many folders as tell them apart, or, in one
// folder, their extensions.
func Names(paths []string) map[string]string {
	byStem := map[string][]string{}
	for _, path := range paths {
		byStem[Stem(path)] = append(byStem[Stem(path)], path)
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
