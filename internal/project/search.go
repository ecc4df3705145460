package project

import (
	"strings"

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

func (p *Project) entriesByID() (map[int64]workspace.Entry, error) {
	entries, err := p.store.List()
	byID := make(map[int64]workspace.Entry, len(entries))
	for _, e := range entries {
		byID[e.ID] = e
	}
	return byID, err
}

// lookalikes are the characters that a keyboard cannot tell apart. phrasePattern in dom.js has the same.
var lookalikes = strings.NewReplacer("‘", "'", "’", "'", "ʼ", "'", "“", `"`, "”", `"`, "‐", "-", "‑", "-", "–", "-", "—", "-", "…", "...")

// asSeen is the form in which a phrase is sought: as it looks on the screen, in any case.
func asSeen(text string) string {
	return strings.Join(strings.Fields(lookalikes.Replace(strings.ToLower(text))), " ")
}

// Found is one page of the turns that a search found.
type Found struct {
	Matches []Place `json:"matches"`
	Total   int     `json:"total"`
}

// Search finds a phrase, with limit turns on each page from 1. It matches in Go, because SQLite folds the case of ASCII letters only.
func (p *Project) Search(phrase string, page, limit int) (Found, error) {
	wanted := asSeen(phrase)
	if wanted == "" {
		return Found{}, Invalid.Errorf("give the words to search for, as q")
	}
	entries, err := p.entriesByID()
	if err != nil {
		return Found{}, err
	}
	total, matches := 0, []Place{}
	err = p.store.EachTurn(func(t workspace.Turn) {
		if e, ok := entries[t.Conversation]; ok && strings.Contains(asSeen(t.Text), wanted) {
			if total++; total > (page-1)*limit && total <= page*limit {
				matches = append(matches, placeOf(e, t))
			}
		}
	})
	return Found{matches, total}, err
}
