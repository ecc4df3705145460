package project

import (
	"github.com/mechtrace/mechtrace/internal/output/report"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
)

// A Place is a turn with the conversation that it comes from.
type Place struct {
	ID           int64  `json:"id"`
	Conversation string `json:"conversation"`
	report.Quote
}

func placeOf(e workspace.Entry, t workspace.Turn) Place {
	p := Place{e.ID, e.Name, report.Quote{Turn: t.Number + 1, Text: t.Text}}
	if t.Speaker < len(e.Speakers) { // The conversation may have been revised between the two reads.
		p.Speaker = e.Speakers[t.Speaker]
	}
	return p
}
