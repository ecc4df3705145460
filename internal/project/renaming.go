package project

import (
	"maps"
	"slices"

	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// A model's codes are matched with the labels' by name, so a model takes on the names that its classes were given after it was trained.

type names struct {
	Dimension string   `json:"dimension"`
	Classes   []string `json:"classes"`
}

func namesIn(book *transcript.Codebook) (all []names) {
	for _, d := range book.Dimensions {
		all = append(all, names{d.Name, transcript.NewPlainCodebook("", d.Classes...).Names()})
	}
	return all
}

// renamed gives Renamed as it is after a change to the next codebook.
func (c scheme) renamed(next *transcript.Codebook, moves []workspace.Recoding) map[string][]names {
	from, to := namesIn(c.Codebook), namesIn(next)
	former, now := map[string][]names{}, map[string][]names{}
	maps.Copy(former, c.Renamed)
	former[c.version()] = from
	for version, dimensions := range former {
		for _, d := range dimensions {
			if i := slices.IndexFunc(from, func(n names) bool { return n.Dimension == d.Dimension }); i >= 0 && moves[i].Dimension >= 0 {
				d = d.moved(from[i], to[moves[i].Dimension], moves[i].Classes)
			}
			now[version] = append(now[version], d)
		}
	}
	return now
}

// renamedWithout hides people's names in Renamed, which still has those of the classes that were dropped.
func (c scheme) renamedWithout(hide func(string) string) map[string][]names {
	hidden, present := map[string][]names{}, namesIn(c.Codebook)
	change := func(name string) string {
		if slices.ContainsFunc(present, func(n names) bool { return n.Dimension == name || slices.Contains(n.Classes, name) }) {
			return name
		}
		return hide(name)
	}
	for version, dimensions := range c.Renamed {
		for _, d := range dimensions {
			next := names{Dimension: change(d.Dimension)}
			for _, class := range d.Classes {
				next.Classes = append(next.Classes, change(class))
			}
			hidden[version] = append(hidden[version], next)
		}
	}
	return hidden
}

func (n names) moved(from, to names, places []int) names {
	next := names{n.Dimension, slices.Clone(n.Classes)}
	for k, class := range n.Classes {
		if i := slices.Index(from.Classes, class); i >= 0 && places[i] >= 0 {
			next.Classes[k] = to.Classes[places[i]]
			if k > 0 { // Sharing "None" alone does not make it the same dimension.
				next.Dimension = to.Dimension
			}
		}
	}
	return next
}

// naming returns the model under the present names.
func (c scheme) naming(model *pipeline.Model) *pipeline.Model {
	if model == nil {
		return nil
	}
	now := c.Renamed[scheme{Codebook: model.Codebook()}.version()]
	if now == nil {
		return model
	}
	return model.Renamed(func(d int) (string, []string) { return now[d].Dimension, now[d].Classes })
}
