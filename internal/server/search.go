package server

import (
	"cmp"
	"math"
	"net/http"
	"strings"

	"github.com/mechtrace/mechtrace/internal/output/report"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
)

// A place is a turn with the conversation that it comes from.
type place struct {
	ID           int64  `json:"id"`
	Conversation string `json:"conversation"`
	report.Quote
}

func placeOf(e workspace.Entry, t workspace.Turn) place {
	p := place{e.ID, e.Name, report.Quote{Turn: t.Number + 1, Text: t.Text}}
	if t.Speaker < len(e.Speakers) { // The conversation may have been revised between the two reads.
		p.Speaker = e.Speakers[t.Speaker]
	}
	return p
}

func (s *Server) entriesByID() (map[int64]workspace.Entry, error) {
	entries, err := s.store.List()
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

// search matches in Go, because SQLite folds the case of ASCII letters only.
func (s *Server) search(w http.ResponseWriter, r *request) error {
	wanted := asSeen(r.fields.Get("q"))
	limit, limitErr := r.number("limit", 200, mostMatches)
	page, err := r.number("page", 1, math.MaxInt32/mostMatches)
	if err = cmp.Or(limitErr, err); err != nil {
		return err
	}
	if wanted == "" {
		return refuse(http.StatusBadRequest, "give the words to search for, as q")
	}
	entries, err := s.entriesByID()
	if err != nil {
		return err
	}
	total, matches := 0, []place{}
	err = s.store.EachTurn(func(t workspace.Turn) {
		if e, ok := entries[t.Conversation]; ok && strings.Contains(asSeen(t.Text), wanted) {
			if total++; total > (page-1)*limit && total <= page*limit {
				matches = append(matches, placeOf(e, t))
			}
		}
	})
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, map[string]any{"total": total, "matches": matches})
}
