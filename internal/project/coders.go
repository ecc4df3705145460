package project

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/transcript"
)

func coderNamed(name string) (string, error) {
	if name = transcript.CoderName(name); utf8.RuneCountInString(name) > MostNameRunes {
		return "", Invalid.Errorf("a coder's name may have at most %d characters", MostNameRunes)
	}
	return name, nil
}

// coderAsKnown spells a typed name as the labels do, so that ann is Ann.
func (p *Project) coderAsKnown(name string) (string, error) {
	name, err := coderNamed(name)
	known, storeErr := p.store.Coders()
	return spelt(name, known), cmp.Or(err, storeErr)
}

func spelt(name string, known []string) string {
	if i := slices.IndexFunc(known, func(other string) bool { return strings.EqualFold(other, name) }); i >= 0 && !slices.Contains(known, name) {
		return known[i]
	}
	return name
}

// respellCoders does the same for the coders of a file.
func (p *Project) respellCoders(file transcript.File) error {
	coders := sync.OnceValues(p.store.Coders) // It reads every label, and most files name nobody.
	for _, c := range file.Conversations {
		for t := range c.Turns {
			turn := &c.Turns[t]
			for i, a := range turn.Annotations {
				if a.Coder == "" {
					continue
				}
				known, err := coders()
				if err != nil {
					return err
				}
				if name := spelt(a.Coder, known); name != a.Coder {
					turn.Annotations = slices.Clone(turn.Annotations)
					turn.Annotations[i].Coder = name
				}
			}
		}
	}
	return nil
}

const renamesSetting = "renamed_coders"

// A Rename is kept so that a coder's other tabs can follow it.
type Rename struct {
	From string `json:"from"`
	To   string `json:"to"`
}

func (p *Project) renames() ([]Rename, error) {
	renames := []Rename{}
	err := p.store.Setting(renamesSetting, &renames)
	return renames, err
}

// coderNow gives the present name of a coder who has seen that many renames, or with nil all.
func (p *Project) coderNow(name string, seen *int) (string, error) {
	name, err := p.coderAsKnown(name)
	if err != nil || seen == nil {
		return name, err
	}
	renames, err := p.renames()
	for i, r := range renames {
		if i >= *seen && r.From == name {
			name = r.To
		}
	}
	return name, err
}

// RenameCoder moves a coder's labels and history to another name.
func (p *Project) RenameCoder(from, to string) error {
	to, err := coderNamed(to)
	if err != nil {
		return err
	} else if to == "" || to == transcript.CoderName(from) {
		return Invalid.Errorf("give the coder's new name, as to")
	}
	defer p.revising()()
	entries, err := p.store.List()
	if err != nil {
		return err
	}
	examples := idsOf(slices.DeleteFunc(entries, func(e workspace.Entry) bool { return !isExample(e) })) // A model wrote their labels.
	from = transcript.CoderName(from)
	err = p.alter(func() error { return p.store.RenameCoder(from, to, examples) }, func(int64) bool { return to == transcript.Settled })
	if err != nil || from == "" { // Another tab with no name may be someone else's.
		return err
	}
	renames, err := p.renames()
	if err != nil {
		return err
	}
	return p.store.SetSetting(renamesSetting, append(renames, Rename{from, to}))
}
