package project

import (
	"cmp"
	"context"
	"math/bits"
	"regexp"
	"slices"

	"github.com/mechtrace/mechtrace/internal/coders"
	"github.com/mechtrace/mechtrace/internal/output/report"
	"github.com/mechtrace/mechtrace/internal/project/revision"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/internal/words"
	"github.com/mechtrace/mechtrace/transcript"
)

// An Overview has a row for each conversation. Pending counts those that the model has yet to reach.
type Overview struct {
	*report.Overview
	Pending int `json:"pending"`
}

// Overview lists the conversations and their best moments.
func (p *Project) Overview(ctx context.Context, window, top int) (Overview, error) {
	entries, err := p.store.List()
	if err != nil {
		return Overview{}, err
	}
	digests, err := p.active.Load().catchUp(ctx, entries)
	if err != nil {
		return Overview{}, err
	}
	labelled, err := p.store.LabelledTurns()
	if err != nil {
		return Overview{}, err
	}
	namesakes := map[string]int{}
	for _, e := range entries {
		namesakes[unnumbered(e.Name)]++
	}
	overview, pending := report.NewOverview(window, top), 0
	for _, e := range entries {
		d := digests[e.ID]
		if d != nil && d.problem == nil {
			row := overview.Add(e.ID, d.conversation, d.signal)
			row.SetLabelledShare(&d.conversation, func(turn int) bool {
				_, found := slices.BinarySearch(labelled[e.ID], turn)
				return found
			})
			if row.Labelled, row.Example = e.Labelled, isExample(e); namesakes[unnumbered(e.Name)] > 1 {
				first := quote(d.conversation, 0)
				row.Opening = words.Shorten(first.Speaker+": "+first.Text, openingRunes)
			}
			continue
		}
		row := report.Row{ID: e.ID, Name: e.Name, Turns: e.Turns, Speakers: len(e.Speakers), Labelled: e.Labelled, Example: isExample(e)}
		if d == nil {
			pending++
		} else {
			row.Problem = setting.ForCommand(d.problem)
		}
		overview.Conversations = append(overview.Conversations, row)
	}
	return Overview{overview, pending}, nil
}

const openingRunes = 80

var copyNumber = regexp.MustCompile(` \(\d+\)$`)

func unnumbered(name string) string { return copyNumber.ReplaceAllString(name, "") }

// Stored is a conversation of the workspace.
type Stored struct {
	Conversation
	Revision int           `json:"revision"`
	Reading  StoredReading `json:"reading"`
	// Merged maps each of the file's speakers who now goes by another name to that name.
	Merged map[string]string `json:"merged"`
}

// Conversation returns one with its results. With a coder, it has only their labels, so that they can code blind.
func (p *Project) Conversation(ctx context.Context, id int64, by Ranking, coder *string) (Stored, error) {
	m := p.active.Load()
	result, record, err := m.resultOf(ctx, id)
	if err == nil {
		result, err = by.apply(result)
	}
	if err != nil {
		return Stored{}, err
	}
	labels, labelsErr := p.store.Labels(id)
	upload, uploadErr := p.store.Upload(record.Upload)
	siblings, err := p.store.Siblings(id)
	if err = cmp.Or(labelsErr, uploadErr, err); err != nil {
		return Stored{}, err
	}
	blind, name := coder != nil, ""
	if blind {
		if name, err = p.coderAsKnown(*coder); err != nil {
			return Stored{}, err
		}
	}
	labels = slices.DeleteFunc(labels, func(l workspace.Label) bool {
		return l.Turn >= len(record.Turns) || blind && l.Coder != name
	})
	if blind {
		own := make([][]transcript.Annotation, len(record.Turns))
		for _, l := range labels {
			if l.Codes != 0 {
				own[l.Turn] = append(own[l.Turn], l.Annotation)
			}
		}
		result.Conversation = coders.With(result.Conversation, m.scheme.Codebook, own)
	}
	return Stored{m.view(id, result, labels, by.Window, by.Top), record.Revision, StoredReading{record.Reading, upload.Options, upload.Data != nil, len(siblings) - 1}, revision.Merged(record)}, nil
}

// StoredReading says how a stored conversation was read, and whether it can be read again without its file.
type StoredReading struct {
	workspace.Reading
	workspace.Options
	FileKept bool `json:"file_kept"`
	Siblings int  `json:"siblings"`
}

// DeleteConversation erases one, with all that was made from it.
func (p *Project) DeleteConversation(id int64) error {
	defer p.revising()()
	if _, err := p.store.Entry(id); err != nil { // A mistaken id should not cancel a training.
		return err
	}
	defer p.settleRoles()
	defer p.verdicts.forget()
	return p.erase(func() error { return p.store.Delete(id) }, func(other int64) bool { return other == id })
}

// DeleteConversations erases them all.
func (p *Project) DeleteConversations() error {
	defer p.revising()()
	defer p.verdicts.forget()
	return p.erase(p.store.DeleteAll, func(int64) bool { return true })
}

// load returns a stored conversation with the labels that follow from its annotations, and its typed attributes.
func (p *Project) load(id int64, book *transcript.Codebook) (*workspace.Record, error) {
	r, err := p.store.Record(id)
	if err != nil {
		return nil, err
	}
	dimensions := book.Dimensions
	for _, turn := range r.Turns {
		for _, a := range turn.Annotations {
			if a.Dimension >= len(dimensions) || bits.Len64(a.Codes) > len(dimensions[a.Dimension].Classes) {
				return nil, errRecoded
			}
		}
	}
	r.Conversation = r.Shown()
	book.Settle(&r.Conversation)
	return r, nil
}

var errRecoded = Stale.Errorf("the codebook has just been changed; try again")
