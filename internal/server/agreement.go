package server

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/mechtrace/mechtrace/internal/metrics"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/transcript"
)

// namelessCoder stands in the figures for labels that came with no coder's name.
const namelessCoder = "(no name)"

// sharedWork returns the studied conversations in which some turn has labels from two coders.
func (s *Server) sharedWork(book *transcript.Codebook) (records []*workspace.Record, err error) {
	ids, err := s.studiedIDs()
	if err != nil {
		return nil, err
	}
	labels, err := s.store.Labels(0)
	labels = slices.DeleteFunc(labels, func(l workspace.Label) bool { return l.Codes == 0 || l.Coder == transcript.Settled })
	var last int64
	for i := 1; err == nil && i < len(labels); i++ {
		if l := labels[i]; l.Conversation != last && l.Key == labels[i-1].Key && l.Coder != labels[i-1].Coder && slices.Contains(ids, l.Conversation) {
			var r *workspace.Record
			r, err = s.load(l.Conversation, book)
			records, last = append(records, r), l.Conversation
		}
	}
	return records, err
}

// agree compares the coders, or says why it cannot.
func (s *Server) agree(book *transcript.Codebook) (_ *metrics.Agreement, records []*workspace.Record, obstacle string, err error) {
	s.erasing.RLock()
	defer s.erasing.RUnlock()
	if records, err = s.sharedWork(book); err != nil {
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
		return nil, nil, err.Error(), nil
	}
	return agreement, records, "", nil
}

type agreedLine struct {
	Name  string         `json:"name"`
	Alpha metrics.Figure `json:"alpha"`
	Pairs []agreedPair   `json:"pairs"`
}

type agreedPair struct {
	Coders   [2]string      `json:"coders"`
	Turns    int            `json:"turns"`
	Accuracy metrics.Figure `json:"accuracy"`
	Kappa    metrics.Figure `json:"kappa"`
}

type agreedDimension struct {
	Name  string       `json:"name"`
	Turns int          `json:"turns"`
	Lines []agreedLine `json:"lines"`
}

func agreedDimensions(a *metrics.Agreement) (dimensions []agreedDimension) {
	line := func(name string, agreed metrics.Agreed) agreedLine {
		l := agreedLine{Name: name, Alpha: agreed.Alpha}
		for _, p := range agreed.Pairs {
			turns := 0
			for answer := range p.Confusion {
				turns += p.Confusion.Row(answer)
			}
			l.Pairs = append(l.Pairs, agreedPair{[2]string{a.Raters[p.Raters[0]], a.Raters[p.Raters[1]]}, turns, p.Accuracy, p.Kappa})
		}
		return l
	}
	for _, d := range a.Dimensions {
		shown := agreedDimension{Name: d.Name, Turns: d.Turns}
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

// A dispute is a turn on which coders differ. Its Own is the settled label.
type dispute struct {
	queuedTurn
	Labels []labelView `json:"labels"`
}

func (s *Server) agreement(w http.ResponseWriter, r *request) error {
	limit, err := r.number("limit", 200, mostMatches)
	var withSettled bool
	if err = cmp.Or(err, r.flag("settled", &withSettled)); err != nil {
		return refusal{http.StatusBadRequest, err}
	}
	agreement, records, obstacle, err := s.agree(s.active.Load().scheme.Codebook)
	if err != nil {
		return err
	}
	answer := struct {
		Coders        []string          `json:"coders"`
		Obstacle      string            `json:"obstacle,omitempty"`
		Dimensions    []agreedDimension `json:"dimensions"`
		Open          int               `json:"open"`
		Settled       int               `json:"settled"`
		Disagreements []dispute         `json:"disagreements"`
	}{[]string{}, obstacle, []agreedDimension{}, 0, 0, []dispute{}}
	if agreement == nil {
		return reply(w, http.StatusOK, answer)
	}
	answer.Coders, answer.Dimensions = agreement.Raters, agreedDimensions(agreement)
	labels, err := s.store.Labels(0)
	if err != nil {
		return err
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
		shown := dispute{queuedTurn: offer(record.ID, record.Revision, record.Conversation, d.Turn, labelView{transcript.Settled, d.Dimension, []int{}, "", 0})}
		for _, l := range byTurn[workspace.Key{Conversation: record.ID, Turn: d.Turn}] {
			if l.Dimension == d.Dimension && l.Coder == transcript.Settled {
				shown.Own = viewLabel(l)
			} else if l.Dimension == d.Dimension && l.Codes != 0 {
				shown.Labels = append(shown.Labels, viewLabel(l))
			}
		}
		isSettled := len(shown.Own.Codes) > 0
		if isSettled {
			answer.Settled++
		} else {
			answer.Open++
		}
		if len(answer.Disagreements) < limit && len(shown.Labels) > 0 && isSettled == withSettled {
			answer.Disagreements = append(answer.Disagreements, shown)
		}
	}
	return reply(w, http.StatusOK, answer)
}
