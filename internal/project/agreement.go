package project

import (
	"cmp"
	"slices"

	"github.com/mechtrace/mechtrace/internal/metrics"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/transcript"
)

// namelessCoder stands in the figures for labels that came with no coder's name.
const namelessCoder = "(no name)"

// sharedWork returns the studied conversations in which some turn has labels from two coders.
func (p *Project) sharedWork(book *transcript.Codebook) (records []*workspace.Record, err error) {
	ids, err := p.studiedIDs()
	if err != nil {
		return nil, err
	}
	labels, err := p.store.Labels(0)
	labels = slices.DeleteFunc(labels, func(l workspace.Label) bool { return l.Codes == 0 || l.Coder == transcript.Settled })
	var last int64
	for i := 1; err == nil && i < len(labels); i++ {
		if l := labels[i]; l.Conversation != last && l.Key == labels[i-1].Key && l.Coder != labels[i-1].Coder && slices.Contains(ids, l.Conversation) {
			var r *workspace.Record
			r, err = p.load(l.Conversation, book)
			records, last = append(records, r), l.Conversation
		}
	}
	return records, err
}

// agree compares the coders, or says why it cannot.
func (p *Project) agree(book *transcript.Codebook) (_ *metrics.Agreement, records []*workspace.Record, obstacle string, err error) {
	p.erasing.RLock()
	defer p.erasing.RUnlock()
	if records, err = p.sharedWork(book); err != nil {
		return nil, nil, "", err
	}
	var conversations []transcript.Conversation
	for _, r := range records {
		conversations = append(conversations, r.Conversation)
	}
	raters := metrics.RatersOf(conversations, book)
	slices.SortFunc(raters, func(a, b metrics.Rater) int { return cmp.Compare(a.Name, b.Name) })
	for i := range raters {
		raters[i].Name = cmp.Or(raters[i].Name, namelessCoder)
	}
	if len(raters) < 2 {
		return nil, nil, "No turn has been labelled by two coders yet.", nil
	}
	agreement, err := metrics.Agree(raters, book, 0)
	if err != nil {
		return nil, nil, setting.ForCommand(err), nil
	}
	return agreement, records, "", nil
}

type AgreedLine struct {
	Name  string         `json:"name"`
	Alpha metrics.Figure `json:"alpha"`
	Pairs []AgreedPair   `json:"pairs"`
}

type AgreedPair struct {
	Coders   [2]string      `json:"coders"`
	Turns    int            `json:"turns"`
	Accuracy metrics.Figure `json:"accuracy"`
	Kappa    metrics.Figure `json:"kappa"`
}

type AgreedDimension struct {
	Name  string       `json:"name"`
	Turns int          `json:"turns"`
	Lines []AgreedLine `json:"lines"`
}

func agreedDimensions(a *metrics.Agreement) (dimensions []AgreedDimension) {
	line := func(name string, agreed metrics.Agreed) AgreedLine {
		l := AgreedLine{Name: name, Alpha: agreed.Alpha}
		for _, p := range agreed.Pairs {
			turns := 0
			for answer := range p.Confusion {
				turns += p.Confusion.Row(answer)
			}
			l.Pairs = append(l.Pairs, AgreedPair{[2]string{a.Raters[p.Raters[0]], a.Raters[p.Raters[1]]}, turns, p.Accuracy, p.Kappa})
		}
		return l
	}
	for _, d := range a.Dimensions {
		shown := AgreedDimension{Name: d.Name, Turns: d.Turns}
		if d.Highest != nil {
			shown.Lines = append(shown.Lines, line("Highest class", *d.Highest))
		}
		for _, code := range d.Codes {
			shown.Lines = append(shown.Lines, line(code.Name, code.Agreed))
		}
		dimensions = append(dimensions, shown)
	}
	return dimensions
}

// A Dispute is a turn on which coders differ. Its Own is the settled label.
type Dispute struct {
	QueuedTurn
	Labels []Label `json:"labels"`
}

// Agreement says how far the coders agree, or in Obstacle why that cannot be told.
type Agreement struct {
	Coders        []string          `json:"coders"`
	Obstacle      string            `json:"obstacle,omitempty"`
	Dimensions    []AgreedDimension `json:"dimensions"`
	Open          int               `json:"open"`
	Settled       int               `json:"settled"`
	Disagreements []Dispute         `json:"disagreements"`
}

// Agreement compares the coders, and lists up to limit of the disputes that are settled, or of those that are not.
func (p *Project) Agreement(limit int, settled bool) (Agreement, error) {
	agreement, records, obstacle, err := p.agree(p.active.Load().scheme.Codebook)
	answer := Agreement{[]string{}, obstacle, []AgreedDimension{}, 0, 0, []Dispute{}}
	if agreement == nil {
		return answer, err
	}
	answer.Coders, answer.Dimensions = agreement.Raters, agreedDimensions(agreement)
	labels, err := p.store.Labels(0)
	if err != nil {
		return answer, err
	}
	byTurn, byName := map[workspace.Key][]workspace.Label{}, map[string]*workspace.Record{}
	for _, l := range labels {
		byTurn[l.Key] = append(byTurn[l.Key], l)
	}
	for _, record := range records {
		byName[record.Name] = record
	}
	for _, d := range agreement.Disagreements {
		record := byName[d.Conversation.Name]
		shown := Dispute{QueuedTurn: offer(record.ID, record.Revision, record.Conversation, d.Turn, Label{transcript.Settled, d.Dimension, []int{}, "", 0})}
		for _, l := range byTurn[workspace.Key{Conversation: record.ID, Turn: d.Turn}] {
			if l.Dimension == d.Dimension && l.Coder == transcript.Settled {
				shown.Own = ShowLabel(l)
			} else if l.Dimension == d.Dimension && l.Codes != 0 {
				shown.Labels = append(shown.Labels, ShowLabel(l))
			}
		}
		isSettled := len(shown.Own.Codes) > 0
		if isSettled {
			answer.Settled++
		} else {
			answer.Open++
		}
		if len(answer.Disagreements) < limit && len(shown.Labels) > 0 && isSettled == settled {
			answer.Disagreements = append(answer.Disagreements, shown)
		}
	}
	return answer, nil
}
