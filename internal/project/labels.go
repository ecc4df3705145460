package project

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/transcript"
)

const mostMemoRunes = 4000

// MostNameRunes bounds the name of a coder, a model or a file.
const MostNameRunes = 200

// SetClass is for programs that know one ladder and no coder. A nil class clears the turn's label.
func (p *Project) SetClass(key workspace.Key, class *int) error {
	p.labelling.RLock()
	defer p.labelling.RUnlock()
	m, l := p.active.Load(), workspace.Label{Key: key}
	var isLadder bool
	if l.Dimension, isLadder = m.scheme.Codebook.LabelDimension(); !isLadder {
		return Conflict.Errorf("this codebook is not one ladder; label with PUT on the turn's /codes")
	}
	if class != nil {
		if classes := len(m.scheme.Codebook.Classes()); *class < 0 || *class >= classes {
			return Invalid.Errorf("label must be a class number from 0 to %d", classes-1)
		}
		l.Codes = 1 << *class
	}
	defer m.relabelled(l.Conversation)
	_, _, err := p.store.SetLabel(l, true, workspace.Seen{})
	return err
}

// SavedLabel is the answer to a change of a label. Label is what all the turn's coders now say together.
type SavedLabel struct {
	Saved  Label `json:"saved"`
	Label  *int  `json:"label"`
	Change int64 `json:"change,omitempty"`
}

// A LabelEdit is what a coder says of a turn in one dimension. Nil Codes or a nil Memo are left as they are.
type LabelEdit struct {
	Coder     string
	Dimension int
	Codes     []int
	Memo      *string
	// The label's Version, the conversation's Revision and the Codebook's version, where given, are those that the coder saw.
	Version, Revision *int
	Codebook          string
	Was               Was
	// Renames counts those of the Description that the coder has seen. The label follows any later one.
	Renames *int
}

// SetLabel stores a label, unless it would overwrite one that its coder has not seen.
func (p *Project) SetLabel(key workspace.Key, edit LabelEdit) (_ SavedLabel, err error) {
	l := workspace.Label{Key: key}
	p.labelling.RLock()
	defer p.labelling.RUnlock()
	if l.Coder, err = p.coderNow(edit.Coder, edit.Renames); err != nil {
		return SavedLabel{}, err
	}
	m := p.active.Load()
	if err := m.scheme.checkVersion(edit.Codebook); err != nil {
		return SavedLabel{}, err
	}
	dimensions := m.scheme.Codebook.Dimensions
	switch l.Dimension = edit.Dimension; {
	case l.Dimension < 0 || l.Dimension >= len(dimensions):
		return SavedLabel{}, Invalid.Errorf("dimension must be a number from 0 to %d", len(dimensions)-1)
	case edit.Codes == nil && edit.Memo == nil:
		return SavedLabel{}, Invalid.Errorf("give codes, a list of class numbers; an empty list clears the label")
	case edit.Memo != nil && utf8.RuneCountInString(*edit.Memo) > mostMemoRunes:
		return SavedLabel{}, Invalid.Errorf("a memo may have at most %d characters", mostMemoRunes)
	case edit.Memo != nil:
		l.Memo = strings.TrimSpace(*edit.Memo)
	}
	for _, class := range edit.Codes {
		if classes := len(dimensions[l.Dimension].Classes); class < 0 || class >= classes {
			return SavedLabel{}, Invalid.Errorf("codes must be class numbers from 0 to %d", classes-1)
		}
		l.Codes |= 1 << class
	}
	present, err := p.store.Label(l, edit.Revision)
	if err = cmp.Or(err, edit.Was.check(ShowLabel(present))); err != nil {
		return SavedLabel{}, err
	}
	if edit.Codes == nil {
		l.Codes = present.Codes
	}
	if edit.Memo == nil {
		l.Memo = present.Memo
	}
	if edit.Was != nil && l.Codes == present.Codes && l.Memo == present.Memo { // as when a page tries again
		r, err := p.store.Record(l.Conversation)
		if err != nil {
			return SavedLabel{}, err
		}
		if edit.Memo != nil || !partlyLabelled(&r.Conversation, l.Turn, l.Dimension) {
			return p.saved(present, 0)
		}
	}
	seen := workspace.Seen{Version: edit.Version, Revision: edit.Revision}
	if edit.Was != nil || edit.Codes == nil {
		seen.Version = cmp.Or(seen.Version, &present.Version)
	}
	l, change, err := p.store.SetLabel(l, edit.Memo == nil, seen)
	if err == nil && l.Codes != present.Codes {
		err = p.reopenIfOverruled(l)
	} else if err == nil && edit.Codes == nil {
		change, err = p.store.JoinTyping(l.Coder, change)
	}
	if err != nil {
		return SavedLabel{}, err
	}
	return p.saved(l, change)
}

// LabelOf returns what a coder says of a turn. The revision, if given, is that under which the turn has this number.
func (p *Project) LabelOf(key workspace.Key, coder string, dimension int, revision *int) (Label, error) {
	coder, err := p.coderAsKnown(coder)
	if err != nil {
		return Label{}, err
	}
	l, err := p.store.Label(workspace.Label{Key: key, Annotation: transcript.Annotation{Coder: coder, Dimension: dimension}}, revision)
	return ShowLabel(l), err
}

// Undo takes back a change in the history.
func (p *Project) Undo(change int64) (SavedLabel, error) {
	p.labelling.RLock()
	defer p.labelling.RUnlock()
	l, err := p.store.Undo(change)
	if err == nil {
		err = p.reopenIfOverruled(l)
	}
	if err != nil {
		return SavedLabel{}, err
	}
	return p.saved(l, 0)
}

func (p *Project) saved(l workspace.Label, change int64) (SavedLabel, error) {
	m := p.active.Load()
	m.relabelled(l.Conversation)
	turn, err := p.store.Alone(l.Key)
	if err != nil {
		return SavedLabel{}, err
	}
	answer := SavedLabel{Saved: ShowLabel(l), Change: change}
	if m.scheme.Codebook.Settle(&turn); turn.Turns[0].Label() != transcript.Unlabelled {
		answer.Label = new(turn.Turns[0].Label())
	}
	return answer, nil
}

// A Change is an entry in the history of labels.
type Change struct {
	Change int64 `json:"change"`
	Place
	Coder     string `json:"coder"`
	Dimension int    `json:"dimension"`
	Codes     []int  `json:"codes"`
	OldCodes  []int  `json:"old_codes"`
	Memo      string `json:"memo"`
	Made      string `json:"made"`
	Undone    bool   `json:"undone"`
}

// History lists up to limit changes of labels, the latest first, from before a change unless that is 0. A nil coder is everyone.
func (p *Project) History(coder *string, before int64, limit int) ([]Change, error) {
	if coder != nil {
		name, err := p.coderAsKnown(*coder)
		if coder = &name; err != nil {
			return nil, err
		}
	}
	p.erasing.RLock()
	defer p.erasing.RUnlock()
	events, err := p.store.History(coder, before, limit)
	if err != nil {
		return nil, err
	}
	changes := []Change{}
	for _, e := range events {
		entry, entryErr := p.store.Entry(e.Conversation)
		turn, err := p.store.Turn(e.Conversation, e.Turn)
		if err = cmp.Or(entryErr, err); err != nil {
			return nil, err
		}
		changes = append(changes, Change{e.ID, placeOf(entry, turn), e.Coder, e.Dimension, classesIn(e.Codes), classesIn(e.OldCodes), e.Memo, e.Made, e.Undone})
	}
	return changes, nil
}
