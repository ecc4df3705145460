package scorer

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/answerfiles"
	"github.com/mechtrace/mechtrace/internal/files/ours"
	"github.com/mechtrace/mechtrace/internal/files/table"
)

// ReadFiles reads the answers in CSV, TSV and xlsx files, and in folders of such files. It reads a file once however
// often it is named, and passes over mechtrace's own results in a folder, or where they repeat the other files' answers.
func ReadFiles(paths []string, o ReadOptions) ([]Answer, error) {
	files, err := o.listOnce(paths)
	if err != nil {
		return nil, err
	}
	answers, isResult, texts := make([][]Answer, len(files)), make([]bool, len(files)), map[string]bool{}
	for i, path := range files {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if isResult[i] = o.isResult(data); isResult[i] && !slices.Contains(paths, path) {
			continue
		}
		if answers[i], err = o.read(path, data); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		for _, answer := range answers[i] {
			texts[answer.Text] = texts[answer.Text] || !isResult[i]
		}
	}
	for i, path := range files {
		if isResult[i] && !slices.ContainsFunc(answers[i], func(a Answer) bool { return !texts[a.Text] }) {
			answers[i] = nil
			o.warn("%s holds results of mechtrace and was passed over; to read it, name it on its own", path)
		}
	}
	return o.keepItems(strings.Join(paths, ", "), slices.Concat(answers...))
}

func (o ReadOptions) listOnce(paths []string) (files []string, err error) {
	bySize := map[int64][]os.FileInfo{}
	for _, root := range paths {
		found, err := answerfiles.List(root)
		if err != nil {
			return nil, err
		}
		for _, path := range found {
			switch info, err := os.Stat(path); {
			case err != nil:
				return nil, err
			case path != root && ours.IsStdout(info): // the shell has just made it, for this run's results
			case slices.ContainsFunc(bySize[info.Size()], func(other os.FileInfo) bool { return os.SameFile(info, other) }):
				o.warn("%s was given twice and read once", path)
			default:
				files, bySize[info.Size()] = append(files, path), append(bySize[info.Size()], info)
			}
		}
	}
	return files, nil
}

func (o ReadOptions) isResult(data []byte) bool {
	tables, err := table.Open(table.Bytes(data), table.Options{Encoding: o.Encoding})
	return err == nil && ours.Table(tables[0].Header) != ""
}
