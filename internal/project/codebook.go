package project

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/transcript"
)

// CodebookEdit is a codebook in which whatever was renamed says what it was called.
type CodebookEdit struct {
	Dimensions []struct {
		transcript.Dimension
		Was     string
		Classes []struct {
			transcript.Class
			Was string
		} `json:"classes"`
	}
	Version       string
	Was           Was
	DiscardLabels bool `json:"discard_labels"`
}

// formerly gives the old names of a new codebook's dimensions and classes, where they differ.
type formerly struct {
	dimensions map[int]string
	classes    map[[2]int]string
}

func (e CodebookEdit) read() (*transcript.Codebook, formerly, error) {
	was := formerly{map[int]string{}, map[[2]int]string{}}
	var dimensions []transcript.Dimension
	for i, d := range e.Dimensions {
		was.dimensions[i] = d.Was
		for j, class := range d.Classes {
			was.classes[[2]int{i, j}], d.Dimension.Classes = class.Was, append(d.Dimension.Classes, class.Class)
		}
		dimensions = append(dimensions, d.Dimension)
	}
	book, err := transcript.NewCodebook(dimensions...)
	if err != nil {
		return nil, was, err
	}
	if d := book.Dimensions[0]; len(dimensions) == 1 && d.Name == "label" && d.Kind == transcript.Ladder && d.Role == transcript.Student {
		book = transcript.NewPlainCodebook(d.Column, d.Classes...) // the plain form, which every release reads
		for i := range d.Classes {
			d.Classes[i].Reasoning = false
		}
	}
	return book, was, nil
}

// recodings matches dimensions and classes by name. A lone dimension matches a lone one, whatever it is called.
func recodings(old, next *transcript.Codebook, was formerly) (list []workspace.Recoding) {
	from, to := old.Dimensions, next.Dimensions
	find := func(n int, name string, names func(int) (was, is string)) int {
		found := -1
		for i := range n {
			if was, is := names(i); was == name {
				return i
			} else if was == "" && is == name {
				found = i
			}
		}
		return found
	}
	for _, d := range from {
		r := workspace.Recoding{Dimension: find(len(to), d.Name, func(i int) (string, string) { return was.dimensions[i], to[i].Name })}
		if len(from) == 1 && len(to) == 1 {
			r.Dimension = 0
		}
		for _, class := range d.Classes {
			number := -1
			if r.Dimension >= 0 {
				classes := to[r.Dimension].Classes
				number = find(len(classes), class.Name, func(j int) (string, string) { return was.classes[[2]int{r.Dimension, j}], classes[j].Name })
			}
			r.Classes = append(r.Classes, number)
		}
		list = append(list, r)
	}
	return list
}

// CodebookFile gives the labels' codebook in the form that the commands read.
func (p *Project) CodebookFile() (Download, error) {
	book := p.active.Load().scheme.Codebook
	var content any = book
	if !book.Plain {
		content = map[string]any{"dimensions": book.Dimensions}
	}
	data, err := json.MarshalIndent(content, "", "  ")
	return downloadOf("codebook.json", "application/json", append(data, '\n')), err
}

// EditCodebook changes the codebook, and moves every label with its class.
func (p *Project) EditCodebook(edit CodebookEdit) error {
	book, was, err := edit.read()
	if err != nil {
		return Unusable.Errorf("that codebook cannot be used: %w", err)
	}
	return p.setCodebook(book, was, edit)
}

// LoadCodebook takes a codebook from a file. Only with the field discard_labels may labels be lost.
func (p *Project) LoadCodebook(f File) error {
	var discard bool
	book, err := transcript.ParseCodebook(f.Data)
	if err = cmp.Or(err, f.Fields.Flag("discard_labels", &discard)); err != nil {
		return Unusable.Errorf("%s: %w", f.Name, err)
	}
	return p.setCodebook(book, formerly{}, CodebookEdit{DiscardLabels: discard})
}

func (p *Project) setCodebook(book *transcript.Codebook, was formerly, edit CodebookEdit) error {
	p.labelling.Lock()
	defer p.labelling.Unlock()
	p.trainer.starting.Lock()
	defer p.trainer.starting.Unlock()
	old := p.active.Load()
	present := map[string]any{"dimensions": old.scheme.Codebook.Dimensions}
	if err := cmp.Or(old.scheme.checkVersion(edit.Version), edit.Was.check(present)); err != nil {
		if edit.Was != nil && reflect.DeepEqual(book.Dimensions, old.scheme.Codebook.Dimensions) { // It arrived before, and only the answer was lost.
			return nil
		}
		return err
	}
	if j := p.trainer.latest(); j != nil && j.State == Running {
		return Conflict.Errorf("a training is running under the present codebook; wait for it, or cancel it")
	}
	moves := recodings(old.scheme.Codebook, book, was)
	labels := scheme{book, true, old.scheme.KeepRows, old.scheme.renamed(book, moves)}
	labels, err := labels.following(labels.naming(old.trained), nil)
	if err != nil {
		return Error{Conflict, err}
	}
	if !edit.DiscardLabels {
		if err := p.checkStillCounted(old.scheme.Codebook, book, moves); err != nil {
			return err
		}
	}
	p.erasing.Lock()
	defer p.erasing.Unlock()
	if err := p.store.Recode(moves, edit.DiscardLabels, schemeSetting, labels); err != nil {
		return err
	}
	if next := p.newRunner(old.Saved, old.trained, labels); !reflect.DeepEqual(namesIn(next.model.Codebook()), namesIn(old.model.Codebook())) {
		next.prepare(nil)
		p.active.Store(next) // What the old one found bears the old names.
		old.retire()
	} else {
		p.active.Store(old.under(labels))
	}
	return nil
}

// Uncounted refuses a codebook in which a dimension no longer codes the speakers of that many labelled turns.
type Uncounted struct{ Labels int }

func (e Uncounted) Error() string {
	return fmt.Sprintf("a dimension would no longer code the speakers of %d of its labels. Those are kept, but count nowhere until it codes them again", e.Labels)
}

func (p *Project) checkStillCounted(old, next *transcript.Codebook, moves []workspace.Recoding) error {
	drops := func(dimension int, role transcript.Role) bool {
		to := moves[dimension].Dimension
		return to >= 0 && old.Dimensions[dimension].Covers(role) && !next.Dimensions[to].Covers(role)
	}
	var dropped Uncounted
	err := p.eachLabelled(old, func(_ workspace.Entry, r *workspace.Record) error {
		for t, turn := range r.Turns {
			for _, a := range turn.Annotations {
				if drops(a.Dimension, r.RoleAt(t)) {
					dropped.Labels++
				}
			}
		}
		return nil
	})
	if err == nil && dropped.Labels > 0 {
		return Error{Conflict, dropped}
	}
	return err
}

// hasReasoning reports whether any class tells of reasoning, without which there is nothing to train.
func hasReasoning(book *transcript.Codebook) bool {
	return slices.ContainsFunc(book.Dimensions, func(d transcript.Dimension) bool { return d.Reasoning() != 0 })
}
