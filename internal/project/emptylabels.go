package project

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/output/csvout"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/transcript"
)

// The field that says what a file's empty label cells mean, and its values.
const (
	emptyLabels       = "empty_labels"
	emptyIsUnlabelled = "unlabelled"
	emptyIsClass      = "class"
)

// firstExportHeader came before the label column in the first release's labels.csv, which did not say what its empty cells mean.
var firstExportHeader = []string{"conversation", "speaker", "start", "text"}

// An EmptyDoubt asks what a file's empty label cells mean.
type EmptyDoubt struct{ error }

func (e EmptyDoubt) Unwrap() error { return e.error }

// withoutEmptyCode returns a copy of a codebook in which no class takes empty cells.
func withoutEmptyCode(book *transcript.Codebook) *transcript.Codebook {
	other := book.Clone()
	for _, d := range other.Dimensions {
		for i, class := range d.Classes {
			d.Classes[i].Codes = slices.DeleteFunc(class.Codes, func(code string) bool { return strings.TrimSpace(code) == "" })
		}
	}
	return other
}

// doubtedTurns counts the turns that only an empty cell labels, in a file that could be the first release's export.
func (f File) doubtedTurns(ctx context.Context, file transcript.File, options transcript.Options) (int, error) {
	if f.Fields[emptyLabels] != "" || file.Columns == nil || !slices.Equal(file.Columns.Header[:len(file.Columns.Header)-1], firstExportHeader) {
		return 0, nil
	}
	columns, err := f.otherColumns(ctx, options)
	if err != nil {
		return 0, err
	}
	for _, column := range columns {
		for value := range column.values {
			if !namesClass(options.Codebook, value) { // as every label of that export did
				return 0, nil
			}
		}
	}
	options.Codebook = withoutEmptyCode(options.Codebook)
	marked, err := transcript.Parse(ctx, f.Name, f.Data, options)
	return labelledTurns(file) - labelledTurns(marked), unusable(err)
}

func namesClass(book *transcript.Codebook, cell string) bool {
	return slices.ContainsFunc(book.Dimensions, func(d transcript.Dimension) bool {
		return slices.ContainsFunc(d.Classes, func(class transcript.Class) bool { return cell == class.Name || cell == csvout.Text(class.Name) })
	})
}

func labelledTurns(file transcript.File) (n int) {
	for _, c := range file.Conversations {
		for _, turn := range c.Turns {
			n += min(len(turn.Annotations), 1)
		}
	}
	return n
}

// settleEmptyLabels sets the field for a file that leaves it in doubt, and returns a warning that says how.
// With strict_labels it asks instead.
func (f File) settleEmptyLabels(ctx context.Context, file transcript.File, options transcript.Options, store *workspace.Workspace) (warning string, err error) {
	turns, err := f.doubtedTurns(ctx, file, options)
	if turns == 0 || err != nil {
		return "", err
	}
	doubt := fmt.Sprintf("this may be an export of the first release, where an empty label means that nobody labelled the turn, "+
		"but the codebook takes empty cells for a class (such turns: %d)", turns)
	if f.Fields["strict_labels"] == "true" {
		return "", unusable(EmptyDoubt{errors.New(doubt)})
	}
	entries, err := store.List()
	isStored := func(c transcript.Conversation) bool {
		return slices.ContainsFunc(entries, func(e workspace.Entry) bool { return e.Name == c.Name && e.Turns == len(c.Turns) })
	}
	if slices.ContainsFunc(file.Conversations, isStored) {
		f.Fields[emptyLabels] = emptyIsUnlabelled
		return doubt + "; it holds conversations of this workspace, so they were left unlabelled, which empty_labels=class overrides", err
	}
	f.Fields[emptyLabels] = emptyIsClass
	return doubt + "; they were given that class, which empty_labels=unlabelled overrides", err
}
