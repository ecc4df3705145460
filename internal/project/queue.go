package project

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/mechtrace/mechtrace/internal/output/report"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/transcript"
)

// An Errand says who asks for turns to label, and for which.
type Errand struct {
	Coder string
	// Tab names the page that asks, so that two are not offered the same turns.
	Tab string
	// Double asks for turns that others have labelled, in place of those that nobody has.
	Double bool
	// Sample asks for the turns of the random sample, which are otherwise left out.
	Sample bool
}

// An errand is an Errand in one dimension.
type errand struct {
	Errand
	dimension int
}

type candidate struct {
	workspace.Key
	priority float64
}

func byPriority(a, b candidate) int { return cmp.Compare(b.priority, a.priority) }

// spread makes each further turn of one conversation a little less attractive.
func spread(candidates []candidate) {
	slices.SortStableFunc(candidates, byPriority)
	taken := map[int64]float64{}
	for i, c := range candidates {
		candidates[i].priority /= 1 + 0.02*taken[c.Conversation]
		taken[c.Conversation]++
	}
	slices.SortStableFunc(candidates, byPriority)
}

// coding is who has labelled which turns in the errand's dimension.
type coding struct {
	own    map[workspace.Key]workspace.Label
	others map[workspace.Key]bool
}

func (p *Project) codingFor(e errand) (coding, error) {
	c := coding{map[workspace.Key]workspace.Label{}, map[workspace.Key]bool{}}
	labels, err := p.store.Labels(0)
	for _, l := range labels {
		if l.Dimension == e.dimension && l.Coder == e.Coder {
			c.own[l.Key] = l
		} else if l.Dimension == e.dimension && l.Codes != 0 {
			c.others[l.Key] = true
		}
	}
	return c, err
}

// rank orders the turns to offer. Those for training go by the model's doubt. Those that are held out are drawn by lot,
// the longer more often: picking them by doubt too would make any other model look better. A second coder's are drawn evenly.
func (m *runner) rank(e errand, ids []int64, digests map[int64]*digest, done coding, drawn draw) (ranked []workspace.Key) {
	dimension := m.scheme.Codebook.Dimensions[e.dimension]
	seen := map[lot]bool{}
	each := func(visit func(workspace.Key, *digest, string)) {
		for _, id := range ids {
			for t, turn := range digests[id].conversation.Turns {
				if turn.Text != "" && dimension.Covers(digests[id].conversation.RoleAt(t)) {
					visit(workspace.Key{Conversation: id, Turn: t}, digests[id], turn.Text)
				}
			}
		}
	}
	each(func(key workspace.Key, _ *digest, text string) {
		if !e.Double && (done.own[key].Codes != 0 || done.others[key]) {
			seen[lotOf(text, key.Turn)] = true
		}
	})
	var training, heldOut []candidate
	doubt := m.doubt(dimension)
	each(func(key workspace.Key, d *digest, text string) {
		draw := lotOf(text, key.Turn)
		switch {
		case e.Double && done.others[key] && done.own[key].Codes == 0:
			heldOut = append(heldOut, candidate{key, lotOf(strconv.FormatInt(key.Conversation, 10)+" "+strconv.Itoa(key.Turn), 0).uniform()})
		case e.Double || seen[draw] || drawn.has(key):
		case d.marks[key.Turn].HeldOut:
			const longEnough = 40
			words := min(len(strings.Fields(text)), longEnough)
			seen[draw], heldOut = true, append(heldOut, candidate{key, math.Log(draw.uniform()) / float64(max(words, 1))})
		default:
			seen[draw], training = true, append(training, candidate{key, doubt(d, key.Turn, draw)})
		}
	})
	spread(training)
	slices.SortStableFunc(heldOut, byPriority)
	for len(training)+len(heldOut) > 0 {
		from := &training
		if len(training) == 0 || len(heldOut) > 0 && len(ranked)%oneIn == oneIn-1 {
			from = &heldOut
		}
		ranked, *from = append(ranked, (*from)[0].Key), (*from)[1:]
	}
	return ranked
}

// doubt measures how unsure the model is of a turn: of its codes, if it has a nominal dimension's; else of reasoning, where that bears on the dimension.
func (m *runner) doubt(dimension transcript.Dimension) func(d *digest, turn int, draw lot) float64 {
	own := slices.IndexFunc(m.model.Codebook().Dimensions, func(d transcript.Dimension) bool { return d.Name == dimension.Name && d.Kind == transcript.Nominal })
	hasReasoning := dimension.Reasoning() != 0
	return func(d *digest, turn int, draw lot) (most float64) {
		for _, code := range d.codes {
			if p := code.Probability[turn]; code.Dimension == own && !math.IsNaN(p) {
				most = max(most, p*(1-p))
			}
		}
		switch {
		case most > 0:
			return most
		case !hasReasoning:
			return draw.uniform()
		case d.evidence != nil:
			return d.evidence[turn] * (1 - d.evidence[turn])
		}
		return d.signal[turn] * (1 - d.signal[turn])
	}
}

// holdTime is how long the turns offered to a tab are kept from others.
const holdTime = 15 * time.Minute

// holds remembers what each tab was last offered.
type holds struct {
	mu    sync.Mutex
	byTab map[errand]hold
}

type hold struct {
	turns []workspace.Key
	until time.Time
}

// take returns up to limit of the ranked turns, leaving those that another tab holds until there are no others.
func (h *holds) take(e errand, ranked []workspace.Key, limit int) []workspace.Key {
	const mostTabs = 200
	h.mu.Lock()
	defer h.mu.Unlock()
	maps.DeleteFunc(h.byTab, func(_ errand, held hold) bool { return time.Now().After(held.until) })
	taken := map[workspace.Key]bool{}
	for other, held := range h.byTab {
		if e.Tab != "" && other.Tab != e.Tab && other.dimension == e.dimension && other.Double == e.Double && (!e.Double || other.Coder == e.Coder) {
			for _, key := range held.turns {
				taken[key] = true
			}
		}
	}
	free := slices.DeleteFunc(slices.Clone(ranked), func(key workspace.Key) bool { return taken[key] })
	if len(free) == 0 {
		free = ranked
	}
	free = slices.Clone(free[:min(len(free), limit)])
	if h.byTab == nil {
		h.byTab = map[errand]hold{}
	}
	if _, known := h.byTab[e]; e.Tab != "" && (known || len(h.byTab) < mostTabs) {
		h.byTab[e] = hold{free, time.Now().Add(holdTime)}
	}
	return free
}

// QueuedTurn has what a label for it must be sent with, and nothing of other coders' labels.
type QueuedTurn struct {
	Place
	Before   *report.Quote `json:"before"`
	After    *report.Quote `json:"after"`
	Revision int           `json:"revision"`
	Own      Label         `json:"own"`
}

func offer(id int64, revision int, c transcript.Conversation, t int, own Label) QueuedTurn {
	turn := QueuedTurn{Place: Place{id, c.Name, quote(c, t)}, Revision: revision, Own: own}
	if t > 0 {
		turn.Before = new(quote(c, t-1))
	}
	if t+1 < len(c.Turns) {
		turn.After = new(quote(c, t+1))
	}
	return turn
}

// mainDimension is the first that tells of reasoning, or failing that the first that codes students.
func mainDimension(book *transcript.Codebook) int {
	return max(0, slices.IndexFunc(book.Dimensions, func(d transcript.Dimension) bool {
		return d.Reasoning() != 0 || !hasReasoning(book) && d.Covers(transcript.Student)
	}))
}

// A Queue has the next turns to label, of those that are Left. Pending counts the conversations that the model has yet to reach.
type Queue struct {
	Left    int          `json:"left"`
	Pending int          `json:"pending"`
	Turns   []QueuedTurn `json:"turns"`
}

// Queue offers up to limit turns to label in a dimension, or without one in the main dimension.
func (p *Project) Queue(ctx context.Context, asked Errand, dimension *int, limit int) (_ Queue, err error) {
	m := p.active.Load()
	e := errand{asked, *cmp.Or(dimension, new(mainDimension(m.scheme.Codebook)))}
	if n := len(m.scheme.Codebook.Dimensions); e.dimension < 0 || e.dimension >= n {
		return Queue{}, Invalid.Errorf("dimension must be a number from 0 to %d", n-1)
	}
	if e.Coder, err = p.coderAsKnown(e.Coder); err != nil {
		return Queue{}, err
	}
	if e.Sample {
		return m.sampleQueue(e, limit)
	}
	drawn, drawErr := p.drawn()
	entries, err := p.store.List()
	if err = cmp.Or(drawErr, err); err != nil {
		return Queue{}, err
	}
	digests, err := m.catchUp(ctx, slices.DeleteFunc(studied(entries), func(entry workspace.Entry) bool { return e.Double && (entry.Labelled == 0 || isExample(entry)) }))
	if err != nil {
		return Queue{}, err
	}
	done, err := p.codingFor(e)
	if err != nil {
		return Queue{}, err
	}
	all := len(digests)
	maps.DeleteFunc(digests, func(_ int64, d *digest) bool { return d == nil })
	ranked := m.rank(e, slices.Sorted(maps.Keys(digests)), digests, done, drawn)
	turns := []QueuedTurn{}
	for _, key := range p.holds.take(e, ranked, limit) {
		own, d := done.own[key], digests[key.Conversation]
		own.Coder, own.Dimension = e.Coder, e.dimension
		turns = append(turns, offer(key.Conversation, d.revision, d.conversation, key.Turn, ShowLabel(own)))
	}
	return Queue{len(ranked), all - len(digests), turns}, nil
}
