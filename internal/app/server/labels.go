package server

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/app/workspace"
	"github.com/mechtrace/mechtrace/internal/results/report"
	"github.com/mechtrace/mechtrace/transcript"
)

func (s *Server) setLabel(w http.ResponseWriter, r *request) error {
	var body struct {
		Label *int `json:"label"`
	}
	if err := r.decode(&body); err != nil {
		return err
	}
	s.labelling.RLock()
	defer s.labelling.RUnlock()
	if classes := len(s.active.Load().scheme.Codebook.Classes); body.Label == nil || *body.Label < 0 || *body.Label >= classes {
		return refuse(http.StatusBadRequest, "label must be a class number from 0 to %d", classes-1)
	}
	return noContent(w, s.storeLabel(r, *body.Label))
}

func (s *Server) clearLabel(w http.ResponseWriter, r *request) error {
	return noContent(w, s.storeLabel(r, transcript.Unlabelled))
}

func (s *Server) storeLabel(r *request, class int) error {
	id, turn, err := turnInPath(r)
	if err != nil {
		return err
	}
	defer s.active.Load().relabelled(id)
	return s.store.SetLabel(id, turn, class)
}

// oneIn is how many turns there are for each that is held out.
const oneIn = 4

// A lot is a turn's draw, fixed for ever by its words. So no retraining moves a label from testing to training,
// and a repeated line, or a second copy of a lesson, cannot fall on both sides. Changing it would break both.
type lot uint64

func lotOf(text string, turn int) lot {
	words := []byte(strings.Join(strings.Fields(strings.ToLower(text)), " "))
	if len(words) == 0 { // The file held vectors only.
		words = binary.BigEndian.AppendUint64(nil, uint64(turn))
	}
	sum := sha256.Sum256(words)
	return lot(binary.BigEndian.Uint64(sum[:]))
}

func (l lot) heldOut() bool { return l%oneIn == 0 }

// uniform is a number between 0 and 1 that is independent of heldOut.
func (l lot) uniform() float64 { return (float64(l>>12) + 0.5) / (1 << 52) }

type candidate struct {
	id       int64
	turn     int
	priority float64
}

func byPriority(a, b candidate) int { return cmp.Compare(b.priority, a.priority) }

// spread makes each further turn of one conversation a little less attractive.
func spread(candidates []candidate) {
	slices.SortStableFunc(candidates, byPriority)
	taken := map[int64]float64{}
	for i, c := range candidates {
		candidates[i].priority /= 1 + 0.02*taken[c.id]
		taken[c.id]++
	}
	slices.SortStableFunc(candidates, byPriority)
}

// candidates ranks the unlabelled turns. Those for training go by the model's doubt. Those that are held out are
// drawn by lot, the longer more often: picking them by doubt too would make any other model look better.
func (s *Server) candidates(digests map[int64]*digest) (training, heldOut []candidate, err error) {
	seen := map[lot]bool{}
	if err := s.store.EachTurn(workspace.LabelledTurns, func(t workspace.Turn) { seen[lotOf(t.Text, t.Number)] = true }); err != nil {
		return nil, nil, err
	}
	err = s.store.EachTurn(workspace.UnlabelledTurns, func(t workspace.Turn) {
		d, draw := digests[t.Conversation], lotOf(t.Text, t.Number)
		if d == nil || d.problem != nil || t.Text == "" || seen[draw] {
			return
		}
		if seen[draw] = true; t.HeldOut {
			const longEnough = 40
			words := min(len(strings.Fields(t.Text)), longEnough)
			heldOut = append(heldOut, candidate{t.Conversation, t.Number, math.Log(draw.uniform()) / float64(max(words, 1))})
			return
		}
		p := d.signal[t.Number]
		if d.evidence != nil {
			p = d.evidence[t.Number]
		}
		training = append(training, candidate{t.Conversation, t.Number, p * (1 - p)})
	})
	spread(training)
	slices.SortStableFunc(heldOut, byPriority)
	return training, heldOut, err
}

type queuedTurn struct {
	place
	Before *report.Quote `json:"before"`
	After  *report.Quote `json:"after"`
}

func (s *Server) labelQueue(w http.ResponseWriter, r *request) error {
	limit, err := r.number("limit", 24, mostMatches)
	if err != nil {
		return err
	}
	entries, err := s.store.List()
	if err != nil {
		return err
	}
	digests, err := s.active.Load().catchUp(r.Context(), slices.DeleteFunc(entries, func(e workspace.Entry) bool { return e.Labelled == e.Turns }))
	if err != nil {
		return err
	}
	training, heldOut, err := s.candidates(digests)
	if err != nil {
		return err
	}
	turns := []queuedTurn{}
	for len(turns) < limit && len(training)+len(heldOut) > 0 {
		from := &training
		if len(training) == 0 || len(heldOut) > 0 && len(turns)%oneIn == oneIn-1 {
			from = &heldOut
		}
		next := (*from)[0]
		*from = (*from)[1:]
		c := digests[next.id].conversation
		turn := queuedTurn{place: place{next.id, c.Name, quote(c, next.turn)}}
		if next.turn > 0 {
			turn.Before = new(quote(c, next.turn-1))
		}
		if next.turn+1 < len(c.Turns) {
			turn.After = new(quote(c, next.turn+1))
		}
		turns = append(turns, turn)
	}
	return reply(w, http.StatusOK, map[string]any{"turns": turns})
}
