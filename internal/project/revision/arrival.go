package revision

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/transcript"
)

// ErrNamesHidden asks for the file to be read with its names replaced, since it holds a conversation whose names were.
var ErrNamesHidden = errors.New("the stored conversation has had its names replaced")

// Arrival is a file that has been read.
type Arrival struct {
	// Records are its conversations, and Originals the same with their names.
	Records   []*workspace.Record
	Originals []transcript.Conversation
	// ReplaceNames is nil unless the names were replaced.
	ReplaceNames func(string) string
	Upload       *workspace.Upload

	// Replace lists the stored conversations that the user says it is a new reading of.
	Replace []int64
	// OwnPage is set if that was said on a conversation's page, where labels follow their rows into another column of text.
	OwnPage bool
	// Corrects is set if any option of reading was given, and SetsSpeakers if one says who speaks.
	Corrects, SetsSpeakers bool
	// IsExport is set for a table of labels that we wrote, which corrects nothing.
	IsExport bool
	KeepRows bool
}

// Plan returns the change that stores the file. It alters the records.
func (a *Arrival) Plan(ctx context.Context, store *workspace.Workspace) (c workspace.Change, err error) {
	relatives, err := a.relatives(store)
	if err != nil {
		return c, err
	}
	c = workspace.Change{Upload: a.Upload, Moves: map[int64][]workspace.Place{}, Drafts: make([]workspace.Draft, len(a.Records))}
	families := make([][]*relative, len(a.Records))
	for _, old := range relatives {
		if old.heir < 0 { // Nothing of it is left, but links to it should still lead somewhere.
			old.heir = max(0, slices.IndexFunc(families, func(family []*relative) bool { return family == nil }))
		}
		families[old.heir] = append(families[old.heir], old)
	}
	hidden := map[string]string{}
	addsAny := a.Upload != nil && !a.IsExport && slices.ContainsFunc(families, func(family []*relative) bool { return family == nil })
	for i, r := range a.Records {
		c.Drafts[i].Record = r
		family := families[i]
		if family == nil {
			continue
		}
		if !slices.ContainsFunc(family, func(old *relative) bool { return a.revises(old, r) }) {
			c.Drafts[i] = lendLabels(r, family)
			if addsAny {
				if err := a.hideAsIn(i, family, hidden); err != nil {
					return c, err
				}
			}
			continue
		}
		for _, old := range family {
			if old.Reading.Anonymized && a.ReplaceNames == nil && (!old.named || a.OwnPage) {
				return c, ErrNamesHidden
			}
			c.Moves[old.ID] = old.places
		}
		if err := a.succeed(ctx, i, family, hidden); err != nil {
			return c, err
		}
	}
	for i, family := range families {
		if family != nil && !c.Drafts[i].Kept {
			if err := a.carryEdits(i, family[0], c.Moves); err != nil {
				return c, err
			}
		}
	}
	a.hide(&c, relatives, hidden)
	return c, nil
}

// hideAsIn makes the file's new conversations lose the words that were replaced in the stored ones of the record at i.
func (a *Arrival) hideAsIn(i int, family []*relative, hidden map[string]string) error {
	for _, old := range family {
		switch {
		case !hidesWords(old.Record) || isLaterCopy(a.Records[i], old):
		case old.Reading.Anonymized && a.ReplaceNames == nil:
			return ErrNamesHidden
		default:
			maps.Copy(hidden, keepHidden(old.Record, a.Records[i], a.Originals[i], a.back(i, old)))
		}
	}
	return nil
}

// hide takes the words out of every draft, and keeps no file that holds what the workspace should not.
func (a *Arrival) hide(c *workspace.Change, relatives []*relative, words map[string]string) {
	replaceWords := replacer(words, false)
	for _, d := range c.Drafts {
		if len(words) > 0 && !d.Kept {
			rewrite(d.Record, replaceWords)
			d.Reworded = true
		}
		if a.Upload != nil && (d.Kept || hidesWords(d.Record) || d.LeftOut) {
			a.Upload.Data = nil
		}
	}
	if a.ReplaceNames != nil && slices.ContainsFunc(relatives, func(old *relative) bool { return c.Moves[old.ID] != nil }) {
		c.Hide = func(text string) string { return replaceWords(a.ReplaceNames(text)) }
	}
	if a.Upload != nil && a.Upload.Data == nil {
		a.Upload.Options = a.Upload.Options.WithoutNames()
	}
}

func (a *Arrival) digest() string {
	if a.Upload == nil {
		return ""
	}
	return a.Upload.Digest
}

// revises says whether a record takes a stored conversation's place, or only lends it labels.
func (a *Arrival) revises(old *relative, r *workspace.Record) bool {
	differ := func(x, y float64) bool { return !math.IsNaN(y) && x != y }
	retimed := !slices.EqualFunc(old.Turns, r.Turns, func(x, y transcript.Turn) bool { return !differ(x.Start, y.Start) && !differ(x.End, y.End) })
	switch {
	case old.named || a.ReplaceNames != nil && !old.Reading.Anonymized:
		return true
	case a.IsExport || a.Upload == nil:
		return false
	case a.ReplaceNames == nil && isLaterCopy(r, old):
		return false
	case a.Corrects:
		return retimed || !slices.Equal(old.Members, r.Members) || workspace.Fingerprint(old.Conversation) != workspace.Fingerprint(r.Conversation)
	}
	// The file itself may have been corrected, but another coder's copy must not undo what was corrected here.
	return old.Digest != a.digest() && !old.Recast && !old.Retimed && (retimed || old.Fingerprint != r.Fingerprint)
}

// isLaterCopy reports whether a record was made from a stored conversation after its names went.
func isLaterCopy(r *workspace.Record, old *relative) bool {
	if old.Origin == r.Origin { // The text held no name, or format 1 did not note its words as they were.
		return old.Reading.Anonymized && old.Fingerprint != r.Fingerprint && workspace.Fingerprint(old.Conversation) == r.Fingerprint
	}
	return hidesWords(old.Record) && old.Conversation.ID() == r.Origin
}

// lendLabels puts a record's labels on the turns of the closest stored conversation.
func lendLabels(r *workspace.Record, family []*relative) workspace.Draft {
	old := family[max(0, slices.IndexFunc(family, func(old *relative) bool { return old.Fingerprint == r.Fingerprint }))].Record
	traced := exactly(r, old)
	if traced == nil {
		traced = byRowsOrTexts(r, old)
	}
	for t := range old.Turns {
		old.Turns[t].Annotations = nil
	}
	for u, t := range traced {
		for i := 0; t != lost && i < len(r.Turns[u].Annotations); i++ {
			a, have := r.Turns[u].Annotations[i], old.Turns[t].Annotations
			if j := slices.IndexFunc(have, func(b transcript.Annotation) bool { return a.Coder == b.Coder && a.Dimension == b.Dimension }); j >= 0 {
				have[j].Codes |= a.Codes
			} else {
				old.Turns[t].Annotations = append(have, a)
			}
		}
	}
	return workspace.Draft{Record: old, Kept: true}
}

func byRowsOrTexts(r, old *workspace.Record) trace {
	if old.Upload != 0 && old.Fingerprint == r.Fingerprint && old.Turns[0].FirstRow > 0 {
		return byRows(r, old, false)
	}
	return byTexts(r, old)
}
