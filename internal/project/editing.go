package project

import (
	"context"
	"slices"

	"github.com/mechtrace/mechtrace/internal/output/report"
	"github.com/mechtrace/mechtrace/internal/project/revision"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/transcript"
)

// An Edit changes a stored conversation. Revision, if given, is the one that its maker saw.
type Edit struct {
	revision.Edit
	Revision *int `json:"revision"`
}

// EditConversation makes an edit, and describes the conversations that it changed.
func (p *Project) EditConversation(ctx context.Context, id int64, edit Edit) (_ []Added, err error) {
	defer p.revising()()
	ids := []int64{id}
	if edit.Hides() {
		siblings, err := p.store.Siblings(id)
		if err != nil {
			return nil, err
		}
		ids = append(ids, slices.DeleteFunc(siblings, func(other int64) bool { return other == id })...)
	}
	records := make([]*workspace.Record, len(ids))
	for i, id := range ids {
		if records[i], err = p.store.Record(id); err != nil {
			return nil, err
		}
	}
	if edit.Revision != nil && *edit.Revision != records[0].Revision {
		return nil, workspace.ErrRevised
	}
	change, err := edit.Plan(ctx, records, p.active.Load().scheme.KeepRows)
	if err != nil {
		return nil, unusable(err)
	}
	return p.apply(change)
}

// apply makes a change, and describes its conversations from what was stored.
func (p *Project) apply(change workspace.Change) (list []Added, err error) {
	if err := p.noteSeen(change); err != nil {
		return nil, err
	}
	var outcomes []workspace.Outcome
	store := func() (err error) {
		outcomes, err = p.store.Apply(change)
		return err
	}
	replaced := func(id int64) bool { return change.Moves[id] != nil }
	switch {
	case len(change.Moves) == 0:
		err = store()
	case change.Erases():
		err = p.erase(store, replaced)
	default:
		err = p.alter(store, replaced)
	}
	for i := 0; err == nil && i < len(outcomes); i++ {
		var r *workspace.Record
		if r, err = p.store.Record(outcomes[i].ID); err == nil {
			list = append(list, describeAdded(r, outcomes[i], replaced(r.ID)))
		}
		if outcomes[i].Existing {
			p.active.Load().relabelled(outcomes[i].ID)
		}
	}
	return list, err
}

// noteSeen marks the conversations that the model in use will no longer know for its own training data.
func (p *Project) noteSeen(change workspace.Change) error {
	m := p.active.Load()
	for id, places := range change.Moves {
		old, err := p.store.Record(id)
		if err != nil {
			return err
		}
		if !m.saw(old.Conversation) {
			continue
		}
		for _, place := range slices.CompactFunc(slices.Clone(places), func(a, b workspace.Place) bool { return a.Draft == b.Draft }) {
			if place != workspace.Nowhere && !m.saw(change.Drafts[place.Draft].Conversation) {
				change.Drafts[place.Draft].Seen = true
			}
		}
	}
	return nil
}

func describeAdded(r *workspace.Record, o workspace.Outcome, revised bool) Added {
	a := Added{r.ID, r.Name, len(r.Turns), r.Speakers, []string{}, r.Reading.Anonymized, o.Existing, revised, o.NewLabels, o.Disagreed, nil}
	for i, name := range r.Speakers {
		if r.Members[i].Role == transcript.Teacher {
			a.Teachers = append(a.Teachers, name)
		}
	}
	for t := range min(previewTurns, len(r.Turns)) {
		a.Preview = append(a.Preview, quote(r.Conversation, t))
	}
	return a
}

func quote(c transcript.Conversation, t int) report.Quote {
	return report.Quote{Turn: t + 1, Speaker: c.Speakers[c.Turns[t].Speaker], Text: c.Turns[t].Text}
}
