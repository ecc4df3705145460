package report

import (
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mechtrace/mechtrace/internal/output/ranking"
	"github.com/mechtrace/mechtrace/internal/words"
	"github.com/mechtrace/mechtrace/transcript"
)

const (
	mostRankedMoments = 60
	profilePoints     = 48
	quoteRunes        = 400
)

// Overview ranks the conversations and the moments of a corpus. It keeps a short row for each conversation.
type Overview struct {
	Window        int            `json:"window"`
	Top           int            `json:"top"`
	Conversations []Row          `json:"conversations"`
	Moments       []RankedMoment `json:"moments"`
}

// Row sums up a conversation. One that has no results yet has no Best.
type Row struct {
	ID       int64  `json:"id"`
	Name     string `json:"name"`
	Turns    int    `json:"turns"`
	Speakers int    `json:"speakers"`
	Labelled int    `json:"labelled"`
	// LabelledShare is of the students' turns alone. It is nil if none speaks, or there are no results yet.
	LabelledShare *float64 `json:"labelled_share"`
	Best          *Moment  `json:"best"`
	MeanSignal    *float64 `json:"mean_signal"`
	// Profile is the mean signal of equal stretches, a byte each.
	Profile []byte `json:"profile,omitempty"`
	Example bool   `json:"example,omitempty"`
	Problem string `json:"problem,omitempty"`
	// Opening tells apart conversations that came under one name.
	Opening string `json:"opening,omitempty"`
}

// RankedMoment is one of the corpus's best moments.
type RankedMoment struct {
	ID           int64  `json:"id"`
	Conversation string `json:"conversation"`
	Moment
	Strongest Quote `json:"strongest"`
}

// NewOverview returns an overview of nothing.
func NewOverview(window, top int) *Overview {
	return &Overview{Window: window, Top: top, Conversations: []Row{}, Moments: []RankedMoment{}}
}

// Add ranks a conversation, and returns its row, which is valid until the next call.
// It clones the strings that it keeps, which could otherwise pin a whole file in memory.
func (o *Overview) Add(id int64, c transcript.Conversation, signal []float64) *Row {
	found := moments(c, signal, o.Window, o.Top)
	row := Row{
		ID: id, Name: strings.Clone(c.Name), Turns: len(c.Turns), Speakers: len(c.Speakers),
		Best: new(found[0]), MeanSignal: new(stat.Mean(signal, nil)), Profile: make([]byte, min(profilePoints, len(signal))),
	}
	for _, turn := range c.Turns {
		if turn.Label() != transcript.Unlabelled {
			row.Labelled++
		}
	}
	row.SetLabelledShare(&c, func(turn int) bool { return c.Turns[turn].Label() != transcript.Unlabelled })
	for i := range row.Profile {
		row.Profile[i] = level(stat.Mean(signal[i*len(signal)/len(row.Profile):(i+1)*len(signal)/len(row.Profile)], nil))
	}
	for _, m := range found {
		t := m.First - 1 + floats.MaxIdx(signal[m.First-1:m.Last])
		quote := Quote{t + 1, strings.Clone(c.Speakers[c.Turns[t].Speaker]), words.Shorten(c.Turns[t].Text, quoteRunes)}
		o.Moments = append(o.Moments, RankedMoment{id, row.Name, m, quote})
	}
	slices.SortStableFunc(o.Moments, func(a, b RankedMoment) int { return o.merit(a.Moment).Compare(o.merit(b.Moment)) })
	o.Moments = o.Moments[:min(len(o.Moments), mostRankedMoments)]
	o.Conversations = append(o.Conversations, row)
	return &o.Conversations[len(o.Conversations)-1]
}

// SetLabelledShare works it out from the turns that are labelled.
func (r *Row) SetLabelledShare(c *transcript.Conversation, isLabelled func(turn int) bool) {
	var students, labelled float64
	for t := range c.Turns {
		if c.RoleAt(t) == transcript.Student {
			if students++; isLabelled(t) {
				labelled++
			}
		}
	}
	if students > 0 {
		r.LabelledShare = new(labelled / students)
	}
}

func (o *Overview) merit(m Moment) ranking.Merit {
	return ranking.OfMoment(m.First, m.Last, m.Score, o.Window)
}
