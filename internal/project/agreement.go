package project

import (
	"cmp"
	"slices"

	"github.com/mechtrace/mechtrace/internal/metrics"
	"github.com/mechtrace/mechtrace/internal/output/tables"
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

// A spot is a turn in one dimension.
type spot struct {
	workspace.Key
	dimension int
}

// Agreement compares the coders, and lists a page, from 1, of the turns that are settled, or of the disputes that are not.
func (p *Project) Agreement(limit, page int, settled bool) (Agreement, error) {
	book := p.active.Load().scheme.Codebook
	agreement, shared, obstacle, err := p.agree(book)
	ids, idsErr := p.studiedIDs()
	labels, labelsErr := p.store.Labels(0)
	answer := Agreement{[]string{}, obstacle, []AgreedDimension{}, 0, 0, []Dispute{}}
	if err = cmp.Or(err, idsErr, labelsErr); err != nil {
		return answer, err
	}
	records, byName, disputed := map[int64]*workspace.Record{}, map[string]int64{}, map[spot]bool{}
	for _, r := range shared {
		records[r.ID], byName[r.Name] = r, r.ID
	}
	if agreement != nil {
		answer.Coders, answer.Dimensions = agreement.Raters, agreedDimensions(agreement)
		for _, d := range agreement.Disagreements {
			disputed[spot{workspace.Key{Conversation: byName[d.Conversation.Name], Turn: d.Turn}, d.Dimension}] = true
		}
	}
	var spots []spot
	given, decisions := map[spot][]Label{}, map[spot]workspace.Label{}
	for _, l := range labels {
		if at := (spot{l.Key, l.Dimension}); l.Coder == transcript.Settled {
			decisions[at] = l
		} else if l.Codes != 0 && slices.Contains(ids, l.Conversation) {
			if given[at] = append(given[at], ShowLabel(l)); len(given[at]) == 1 {
				spots = append(spots, at)
			}
		}
	}
	for _, at := range spots {
		decision, count := decisions[at], &answer.Open
		if decision.Codes != 0 { // It is listed even if its coders no longer differ, or it could never be reopened.
			count = &answer.Settled
		} else if !disputed[at] {
			continue
		}
		if *count++; (decision.Codes != 0) != settled || (*count-1)/limit != page-1 {
			continue
		}
		r := records[at.Conversation]
		if r == nil {
			if r, err = p.load(at.Conversation, book); err != nil {
				return answer, err
			}
			records[r.ID] = r
		}
		if at.Turn >= len(r.Turns) {
			return answer, workspace.ErrRevised
		}
		decision.Coder, decision.Dimension = transcript.Settled, at.dimension
		answer.Disagreements = append(answer.Disagreements, Dispute{offer(r.ID, r.Revision, r.Conversation, at.Turn, ShowLabel(decision)), given[at]})
	}
	return answer, nil
}

// reopenIfOverruled takes back the settled label of a turn whose coders, with this change, all agree on another. Its reason is kept.
func (p *Project) reopenIfOverruled(changed workspace.Label) error {
	if changed.Coder == transcript.Settled || changed.Codes == 0 {
		return nil
	}
	turn, err := p.store.Alone(changed.Key)
	if err != nil {
		return err
	}
	var agreeing, differing int
	var overruled bool
	for _, a := range turn.Turns[0].Annotations {
		switch {
		case a.Dimension != changed.Dimension:
		case a.Coder == transcript.Settled:
			overruled = a.Codes != changed.Codes
		case a.Codes == changed.Codes:
			agreeing++
		default:
			differing++
		}
	}
	if overruled && agreeing > 1 && differing == 0 {
		_, _, err = p.store.SetLabel(workspace.Label{Key: changed.Key, Annotation: transcript.Annotation{Coder: transcript.Settled, Dimension: changed.Dimension}}, true, workspace.Seen{})
	}
	return err
}

// decisions returns the settled labels of some conversations, by their names.
func (p *Project) decisions(records []*workspace.Record) (map[tables.Spot]tables.Decision, error) {
	decisions := map[tables.Spot]tables.Decision{}
	for _, r := range records {
		labels, err := p.store.Labels(r.ID)
		if err != nil {
			return nil, err
		}
		for _, l := range labels {
			if l.Coder == transcript.Settled {
				decisions[tables.Spot{Conversation: r.Name, Turn: l.Turn, Dimension: l.Dimension}] = tables.Decision{Codes: l.Codes, Reason: l.Memo}
			}
		}
	}
	return decisions, nil
}
