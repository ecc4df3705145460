package project

import (
	"cmp"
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
	Was      Was
}

// Edited describes the conversations that an edit changed. It has a Key if it replaced names.
type Edited struct {
	Conversations []Added `json:"conversations"`
	Key           string  `json:"key,omitempty"`
}

// EditConversation makes an edit. A role that it gives is that person's in every conversation.
func (p *Project) EditConversation(ctx context.Context, id int64, edit Edit) (done Edited, err error) {
	defer p.revising()()
	ids := []int64{id}
	if edit.Hides() {
		siblings, err := p.store.Siblings(id)
		if err != nil {
			return done, err
		}
		ids = append(ids, slices.DeleteFunc(siblings, func(other int64) bool { return other == id })...)
	}
	records := make([]*workspace.Record, len(ids))
	for i, id := range ids {
		if records[i], err = p.store.Record(id); err != nil {
			return done, err
		}
	}
	if edit.Revision != nil && *edit.Revision != records[0].Revision {
		return done, workspace.ErrRevised
	}
	if err := cmp.Or(edit.Was.check(map[string]any{"name": records[0].Name, "attributes": records[0].Shown().Attributes}), p.checkName(records[0], edit)); err != nil {
		return done, err
	}
	elsewhere, err := p.chooseElsewhere(id, edit.Roles)
	if err != nil {
		return done, err
	}
	plan, err := edit.Plan(records, p.active.Load().scheme.KeepRows)
	if err != nil {
		return done, unusable(err)
	}
	plan.Casts = slices.DeleteFunc(elsewhere, func(r *workspace.Record) bool { return slices.Contains(ids, r.ID) })
	if done.Key, _, err = p.hideExposed(ctx, &plan, ""); err == nil {
		done.Conversations, err = p.apply(plan.Change)
	}
	return done, err
}

// checkName is for a page, which must get the name that it shows as saved, and not one with a number added.
func (p *Project) checkName(r *workspace.Record, edit Edit) error {
	if edit.Was == nil || edit.Name == nil {
		return nil
	}
	entries, err := p.store.List()
	if slices.ContainsFunc(entries, func(e workspace.Entry) bool { return e.ID != r.ID && e.Name == oneLine(*edit.Name) }) {
		return Conflict.Errorf("another conversation has that name")
	}
	return err
}

// chooseElsewhere gives some of a conversation's speakers their roles wherever they appear, and returns those casts to be stored.
func (p *Project) chooseElsewhere(id int64, roles map[string]transcript.Role) (changed []*workspace.Record, err error) {
	if len(roles) == 0 {
		return nil, nil
	}
	casts, err := p.studiedCasts()
	for _, person := range everyone(casts) {
		here := slices.IndexFunc(person.Appearances, func(a Appearance) bool { return a.Conversation == id && roles[a.Speaker] != "" })
		for i := 0; here >= 0 && i < len(person.Appearances); i++ {
			a := person.Appearances[i]
			revision.Choose(a.cast, a.speaker, roles[person.Appearances[here].Speaker])
			changed = append(changed, a.cast)
		}
	}
	return changed, err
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
	replaced := func(id int64) bool { return slices.Contains(change.Replaced, id) }
	altered := func(id int64) bool {
		return replaced(id) || slices.ContainsFunc(change.Casts, func(r *workspace.Record) bool { return r.ID == id })
	}
	switch {
	case len(change.Replaced) == 0:
		err = store()
	case change.Erases():
		err = p.erase(store, altered)
	default:
		err = p.alter(store, altered)
	}
	if err == nil {
		p.settleRoles()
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
	m, seen := p.active.Load(), map[int64]bool{}
	for _, id := range change.Replaced {
		old, err := p.store.Record(id)
		if err != nil {
			return err
		}
		if m.saw(old.Conversation) {
			for _, row := range old.Rows {
				seen[row.ID] = true
			}
		}
	}
	for _, d := range change.Drafts {
		known := slices.ContainsFunc(d.Rows, func(row workspace.Row) bool { return seen[row.ID] })
		d.Seen = d.Seen || known && !m.saw(d.Conversation)
	}
	return nil
}

func describeAdded(r *workspace.Record, o workspace.Outcome, revised bool) Added {
	a := Added{r.ID, r.Name, len(r.Turns), r.Speakers, []string{}, r.Reading.Anonymized, o.Existing, revised, o.NewLabels, o.Disagreed, o.Divided, nil}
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
