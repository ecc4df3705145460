package project

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// A scheme is what the workspace's labels mean: their classes, and the turns that they are attached to.
// It follows the model in use until there is something in the workspace that a change would spoil.
type scheme struct {
	Codebook *transcript.Codebook `json:"codebook"`
	Chosen   bool                 `json:"chosen"` // by --codebook or in the app, so no model replaces it
	KeepRows bool                 `json:"keep_rows"`
	// Renamed has, by the version of each former codebook, what its dimensions and classes are called now.
	Renamed map[string][]names `json:"renamed,omitempty"`
}

func anyLabelled(entries []workspace.Entry) bool {
	return slices.ContainsFunc(entries, func(e workspace.Entry) bool { return e.Labelled > 0 })
}

// following returns the scheme to use with a model.
func (c scheme) following(model *pipeline.Model, entries []workspace.Entry) (scheme, error) {
	if c.KeepRows != model.KeepRows() && len(entries) > 0 {
		return c, errors.New("this model and the workspace's conversations differ on --keep-rows, so their turns would not match; use another --workspace for it")
	}
	c.KeepRows = model.KeepRows()
	if !c.Chosen && !anyLabelled(entries) {
		c.Codebook = model.Codebook()
	}
	if model.Settings().Feedback == pipeline.FeedbackHuman && !sameClasses(c.Codebook, model.Codebook()) {
		return c, errors.New("this model is steered by labels, and the workspace's follow another codebook; use another --workspace for it")
	}
	return c, nil
}

// meaning holds all that a stored label depends on: the dimensions and their classes, in order.
func meaning(book *transcript.Codebook) string {
	var text strings.Builder
	for _, d := range book.Dimensions {
		if len(book.Dimensions) > 1 { // Two may differ in nothing else.
			fmt.Fprintf(&text, "%q", d.Name)
		}
		fmt.Fprintf(&text, "%s %s", d.Kind, d.Role)
		for _, class := range d.Classes {
			fmt.Fprintf(&text, " %q %t", class.Name, class.Reasoning && d.Kind == transcript.Nominal)
		}
	}
	return text.String()
}

func sameClasses(a, b *transcript.Codebook) bool { return meaning(a) == meaning(b) }

func (c scheme) version() string { return digestOf([]byte(meaning(c.Codebook)))[:16] }

// checkVersion refuses what was made under another codebook. An empty version is not checked.
func (c scheme) checkVersion(version string) error {
	if version != "" && version != c.version() {
		return Stale.Errorf("the codebook has been changed since this page showed it, so nothing was saved")
	}
	return nil
}
