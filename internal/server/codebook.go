package server

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/transcript"
)

// editedCodebook is a codebook in which whatever was renamed says what it was called.
type editedCodebook struct {
	Dimensions []struct {
		transcript.Dimension
		Was     string
		Classes []struct {
			transcript.Class
			Was string
		} `json:"classes"`
	}
	Version       string
	DiscardLabels bool `json:"discard_labels"`
}

// formerly gives the old names of a new codebook's dimensions and classes, where they differ.
type formerly struct {
	dimensions map[int]string
	classes    map[[2]int]string
}

func (e editedCodebook) read() (*transcript.Codebook, formerly, error) {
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
		book = &transcript.Codebook{Column: d.Column, Classes: d.Classes} // the plain form, which every release reads
		for i := range book.Classes {
			book.Classes[i].Reasoning = false
		}
	}
	return book, was, nil
}

// recodings matches dimensions and classes by name. A lone dimension matches a lone one, whatever it is called.
func recodings(old, next *transcript.Codebook, was formerly) (list []workspace.Recoding) {
	from, to := old.AllDimensions(), next.AllDimensions()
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

func (s *Server) codebookFile(w http.ResponseWriter, _ *request) error {
	book := s.active.Load().scheme.Codebook
	var content any = book
	if len(book.Dimensions) > 0 {
		content = map[string]any{"dimensions": book.Dimensions}
	}
	data, err := json.MarshalIndent(content, "", "  ")
	if err != nil {
		return err
	}
	download(w, "codebook.json", "application/json")
	_, err = w.Write(append(data, '\n'))
	return err
}

func (s *Server) setCodebook(w http.ResponseWriter, r *request) (err error) {
	var (
		edited editedCodebook
		book   *transcript.Codebook
		was    formerly
	)
	if r.name != "" {
		book, err = transcript.ParseCodebook(r.body)
		err = cmp.Or(err, r.flag("discard_labels", &edited.DiscardLabels))
	} else if err := r.decode(&edited); err != nil {
		return err
	} else {
		book, was, err = edited.read()
		if err != nil {
			return unusable(fmt.Errorf("that codebook cannot be used: %w", err))
		}
	}
	if err != nil {
		return unusable(fmt.Errorf("%s: %w", r.name, err))
	}
	s.labelling.Lock()
	defer s.labelling.Unlock()
	s.trainer.starting.Lock()
	defer s.trainer.starting.Unlock()
	old := s.active.Load()
	if err := old.scheme.checkVersion(edited.Version); err != nil {
		return err
	}
	if j := s.trainer.latest(); j != nil && j.State == running {
		return refuse(http.StatusConflict, "a training is running under the present codebook; wait for it, or cancel it")
	}
	labels, err := scheme{book, true, old.scheme.KeepRows}.following(old.model, nil)
	if err != nil {
		return refusal{http.StatusConflict, err}
	}
	s.erasing.Lock()
	defer s.erasing.Unlock()
	if err := s.store.Recode(recodings(old.scheme.Codebook, book, was), edited.DiscardLabels, schemeSetting, labels); err != nil {
		return err
	}
	s.active.Store(old.under(labels))
	return noContent(w, nil)
}

// hasReasoning reports whether any class tells of reasoning, without which there is nothing to train.
func hasReasoning(book *transcript.Codebook) bool {
	return slices.ContainsFunc(book.AllDimensions(), func(d transcript.Dimension) bool { return d.Reasoning() != 0 })
}
