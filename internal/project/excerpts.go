package project

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/mechtrace/mechtrace/internal/output/report"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
)

// An Excerpt is a starred stretch of conversation ID, with turns counted from 1.
type Excerpt struct {
	Excerpt      int64  `json:"excerpt"`
	ID           int64  `json:"id"`
	Conversation string `json:"conversation"`
	Revision     int    `json:"revision"`
	Length       int    `json:"conversation_turns"`
	Stretch
	// Starred is where it lay at first, so that the star there stays its own.
	Starred Stretch        `json:"starred"`
	Note    string         `json:"note"`
	Turns   []report.Quote `json:"turns"`
}

type Stretch struct {
	First int `json:"first_turn"`
	Last  int `json:"last_turn"`
}

func (p *Project) viewExcerpt(e workspace.Excerpt, r *workspace.Record) (Excerpt, error) {
	first, last, err := p.store.Star(e)
	v := Excerpt{e.ID, r.ID, r.Name, r.Revision, len(r.Turns), Stretch{e.First + 1, e.Last + 1}, Stretch{first + 1, last + 1}, e.Note, nil}
	for t := e.First; t <= e.Last; t++ {
		v.Turns = append(v.Turns, quote(r.Conversation, t))
	}
	return v, err
}

// Excerpts lists a conversation's, or with id 0 those of all.
func (p *Project) Excerpts(id int64) ([]Excerpt, error) {
	p.erasing.RLock()
	defer p.erasing.RUnlock()
	excerpts, err := p.store.Excerpts(id)
	if err != nil {
		return nil, err
	}
	views, record := []Excerpt{}, &workspace.Record{}
	for _, e := range excerpts {
		if record.ID != e.Conversation {
			if record, err = p.store.Record(e.Conversation); err != nil {
				return nil, err
			}
		}
		view, err := p.viewExcerpt(e, record)
		if err != nil {
			return nil, err
		}
		views = append(views, view)
	}
	return views, nil
}

// An ExcerptEdit gives the parts of an excerpt that are to change. Turns count from 1.
type ExcerptEdit struct {
	First    *int `json:"first_turn"`
	Last     *int `json:"last_turn"`
	Note     *string
	Revision *int
	Was      Was
}

// AddExcerpt stars a stretch of a conversation.
func (p *Project) AddExcerpt(conversation int64, edit ExcerptEdit) (Excerpt, error) {
	defer p.revising()()
	return p.saveExcerpt(workspace.Excerpt{Conversation: conversation, First: -1, Last: -1}, edit)
}

// EditExcerpt moves an excerpt's ends, or changes its note.
func (p *Project) EditExcerpt(id int64, edit ExcerptEdit) (Excerpt, error) {
	defer p.revising()()
	e, err := p.store.Excerpt(id)
	if err != nil {
		return Excerpt{}, err
	}
	record, err := p.store.Record(e.Conversation)
	if err != nil {
		return Excerpt{}, err
	}
	present, err := p.viewExcerpt(e, record)
	if err = cmp.Or(err, edit.Was.check(present)); err == nil && (edit.First != nil || edit.Last != nil) {
		err = p.store.KeepStar(e)
	}
	if err != nil {
		return Excerpt{}, err
	}
	return p.saveExcerpt(e, edit)
}

func (p *Project) saveExcerpt(e workspace.Excerpt, edit ExcerptEdit) (Excerpt, error) {
	note := *cmp.Or(edit.Note, &e.Note)
	if utf8.RuneCountInString(note) > mostMemoRunes {
		return Excerpt{}, Invalid.Errorf("a note may have at most %d characters", mostMemoRunes)
	}
	e.First, e.Last, e.Note = *cmp.Or(edit.First, new(e.First+1))-1, *cmp.Or(edit.Last, new(e.Last+1))-1, strings.TrimSpace(note)
	e, err := p.store.SaveExcerpt(e, edit.Revision)
	record, recordErr := p.store.Record(e.Conversation)
	if err = cmp.Or(err, recordErr); err != nil {
		return Excerpt{}, err
	}
	return p.viewExcerpt(e, record)
}

// DeleteExcerpt removes one, with its note.
func (p *Project) DeleteExcerpt(id int64) error {
	defer p.revising()()
	if _, err := p.store.Excerpt(id); err != nil {
		return err
	}
	return p.store.DeleteExcerpt(id)
}
