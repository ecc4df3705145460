package score

import (
	"os"
	"path/filepath"

	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/files/ours"
	"github.com/mechtrace/mechtrace/internal/output/csvout"
	"github.com/mechtrace/mechtrace/internal/output/scoreout"
	"github.com/mechtrace/mechtrace/scorer"
)

// readRubric gives nil if --rubric was not given.
func (f *dataFlags) readRubric() (scorer.Rubric, error) {
	if !f.Changed("rubric") {
		return nil, nil
	}
	data, err := os.ReadFile(f.rubric)
	if err != nil {
		return nil, err
	}
	return scorer.ReadRubric(f.rubric, data)
}

// outputsIn lists a command's files, without ideas.csv unless there are ideas.
func outputsIn(folder string, entries []csvout.Entry, ideas bool) (outputs []cli.Output) {
	for _, name := range csvout.Names(entries) {
		if ideas || name != scoreout.Ideas.Name {
			outputs = append(outputs, cli.InFolder("out", folder, name)...)
		}
	}
	return outputs
}

// write puts the files in their folder, and says so if they leave an earlier run's ideas among them.
func write(console *cli.Console, files scoreout.Files, folder string) error {
	path := filepath.Join(folder, scoreout.Ideas.Name)
	if _, err := os.Stat(path); err == nil && files[scoreout.Ideas.Name] == nil && ours.Replaceable(path, scoreout.Ideas.Name) {
		console.Warn(path + " is from an earlier run, since this one has no rubric")
	}
	return files.Write(folder)
}
