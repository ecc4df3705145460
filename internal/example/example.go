// Package example holds made-up conversations about science and engineering, labelled with the Russ codebook.
package example

import (
	"embed"
	"io/fs"
)

// Notice says where the example comes from. Show it wherever the example, or a
// model trained on it, is used.
const Notice = "The example conversations are made up: they are model-written and model-labelled, and no real student took part."

//go:embed data/*.csv lessons/*.csv
var data embed.FS

// File is one conversation: a CSV table with the columns speaker, text and label.
type File struct {
	Name string // without a folder, such as "sweating-can.csv"
	Data []byte
}

// Files returns the example's small-group conversations in name order. The caller may change the result.
func Files() []File { return filesIn("data") }

// Lessons returns the lessons that the starters learn from, beside the example.
func Lessons() []File { return filesIn("lessons") }

func filesIn(folder string) []File {
	entries := must(fs.ReadDir(data, folder))
	files := make([]File, len(entries))
	for i, entry := range entries {
		files[i] = File{Name: entry.Name(), Data: must(data.ReadFile(folder + "/" + entry.Name()))}
	}
	return files
}

// must is safe here because the compiler has already checked that the files exist.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
