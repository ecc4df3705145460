package revision

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/people"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/transcript"
)

// Cast describes a conversation as far as it tells who is who. Speakers who have the study's pseudonyms are not in it.
func Cast(r *workspace.Record) people.Lesson {
	l := people.Lesson{File: r.Name, Attributes: r.Shown().Attributes}
	aliases := slices.Sorted(maps.Keys(r.Aliases))
	for s, name := range r.Speakers {
		if HasPseudonym(r, name) {
			continue
		}
		own := r.OwnMember(s)
		speaker := people.Speaker{Name: name, Role: string(own.Role), Sure: own.Ground != "" && own.Ground != transcript.ByTalk}
		for _, alias := range aliases {
			if r.Aliases[alias] == name {
				speaker.Called = append(speaker.Called, alias)
			}
		}
		l.Speakers = append(l.Speakers, speaker)
	}
	for _, alias := range aliases {
		if r.Aliases[alias] == "" {
			l.Speakers = append(l.Speakers, people.Speaker{Name: alias})
		}
	}
	return l
}

// HasPseudonym reports whether a speaker's name is their pseudonym in the whole study.
func HasPseudonym(r *workspace.Record, speaker string) bool {
	return r.Keyed && slices.Contains(r.StandIns, speaker)
}

func (e Exposed) cast() people.Lesson {
	l := Cast(e.Record)
	if e.Partly {
		l.Attributes, l.Speakers = nil, slices.DeleteFunc(l.Speakers, func(s people.Speaker) bool { return slices.Contains(e.StandIns, s.Name) })
	}
	return l
}

// Lesson is what there is to search for names.
func (e Exposed) Lesson() people.Lesson {
	l := e.cast()
	if e.Partly {
		l.Texts = slices.Sorted(maps.Keys(e.Texts))
		return l
	}
	for _, row := range e.Rows {
		l.Texts = append(l.Texts, row.Text)
	}
	l.Titles = []string{e.Name, strings.TrimSuffix(e.Source, path.Ext(e.Source)), e.Sheet}
	return l
}

// Hide replaces the conversation's names. chosen are the stand-ins that the user picked.
func (e Exposed) Hide(names *people.Names, chosen []string) error {
	r, cast := e.Record, e.cast()
	in, pseudonyms := names.In(cast), map[string]string{}
	for _, speaker := range cast.Speakers {
		if isNobody := speaker.Name == "Speaker" && len(r.Speakers) == 1; !isNobody && slices.Contains(r.Speakers, speaker.Name) { // as in a file that names none
			pseudonyms[speaker.Name] = in.Speaker(speaker.Name)
		}
	}
	if r.Reading.Anonymized && !r.Keyed && !e.Partly { // Its own numbers give way to the study's.
		numbers := maps.Clone(pseudonyms)
		maps.DeleteFunc(numbers, func(name, _ string) bool { return !standIn.MatchString(name) })
		Follow(r, numbers)
	}
	for i := range r.Rows {
		if row := &r.Rows[i]; !e.Partly || e.Texts[row.Text] {
			row.Text = in.Text(row.Text)
		}
	}
	for i := 0; !r.Reading.Anonymized && i < len(r.StandIns); i++ { // A speaker's name may have stood in for a nickname.
		r.StandIns[i] = in.Text(r.StandIns[i])
	}
	if !e.Partly {
		r.Name, r.Source, r.Sheet, r.Attributes = in.Title(r.Name), in.Title(r.Source), in.Title(r.Sheet), in.Attributes(r.Attributes)
		r.Typed = in.Attributes(r.Typed)
	}
	// Another column may hold a student's number, or a note about them.
	r.Extra, r.Ties, r.Reading.Notes, r.Reading.File, r.Reading.Anonymized, r.Keyed = nil, nil, []string{}, UnnamedFile, true, r.Keyed || !e.Partly
	err := assign(r, func(row workspace.Row) string {
		if pseudonym := pseudonyms[r.Speakers[row.Speaker]]; pseudonym != "" {
			return pseudonym
		}
		return r.Speakers[row.Speaker]
	})
	maskVoices(r)
	noteStandIns(r, slices.Concat(r.Speakers, chosen)...)
	r.Revision++ // A page that shows the names must not store them again.
	return err
}
