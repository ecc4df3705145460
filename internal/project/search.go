package project

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/internal/search"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// A Query asks for turns. Each part that is given narrows them, and Like or LikeTurn puts the most alike first.
type Query struct {
	Words    string // as search.ParseWords reads them
	Like     string
	LikeTurn *workspace.Key
	Role     transcript.Role
	// Code is a class of the Dimension that a turn must be labelled with. With a Coder only theirs count, so that they can stay blind.
	Dimension        int
	Code             *int
	Coder            *string
	Attribute, Value string
	Page, Limit      int // Page counts from 1
}

// A Match is a turn that a search found.
type Match struct {
	Place
	Role     transcript.Role `json:"role"`
	Pieces   []search.Piece  `json:"pieces"`
	Likeness *float64        `json:"likeness,omitempty"`
}

// Found is one page of the turns that a search found. It leaves out the conversations that are Pending: ask again for those.
type Found struct {
	Matches []Match `json:"matches"`
	Total   int     `json:"total"`
	Pending int     `json:"pending"`
	// Like is the Query's LikeTurn, and Attributes has the values by which a search can be narrowed.
	Like       *Place              `json:"like,omitempty"`
	Attributes map[string][]string `json:"attributes"`
}

func (q Query) check(book *transcript.Codebook) error {
	dimensions := book.Dimensions
	switch {
	case q.Words+q.Like+q.Attribute == "" && q.LikeTurn == nil && q.Role == "" && q.Code == nil:
		return Invalid.Errorf("give the words to search for, as q, or a sentence to find the like of, as like")
	case q.Like != "" && q.LikeTurn != nil:
		return Invalid.Errorf("give a sentence or a turn to find the like of, not both")
	case !slices.Contains([]transcript.Role{"", transcript.Student, transcript.Teacher, transcript.Other}, q.Role):
		return Invalid.Errorf("role must be student, teacher or other")
	case q.Dimension < 0 || q.Dimension >= len(dimensions):
		return Invalid.Errorf("dimension must be a number from 0 to %d", len(dimensions)-1)
	case q.Code != nil && (*q.Code < 0 || *q.Code >= len(dimensions[q.Dimension].Classes)):
		return Invalid.Errorf("code must be a number from 0 to %d", len(dimensions[q.Dimension].Classes)-1)
	case (q.Attribute == "") != (q.Value == ""):
		return Invalid.Errorf("give attribute and value together")
	}
	return nil
}

func (q Query) takesConversation(c *transcript.Conversation) bool {
	for name, value := range c.Attributes {
		if search.Fold(name) == search.Fold(q.Attribute) && search.Fold(value) == search.Fold(q.Value) {
			return true
		}
	}
	return q.Attribute == ""
}

// takesLabels goes by the settled label if there is one, and else by any coder's.
func (q Query) takesLabels(all []transcript.Annotation) (takes bool) {
	if q.Code == nil {
		return true
	}
	for _, a := range all {
		if a.Dimension != q.Dimension || q.Coder != nil && !strings.EqualFold(a.Coder, transcript.CoderName(*q.Coder)) {
			continue
		}
		has := a.Codes>>*q.Code&1 == 1
		if takes = takes || has; a.Coder == transcript.Settled {
			return has
		}
	}
	return takes
}

// Search finds turns in all conversations. Under a search by likeness it embeds for a short time only, as catchUp analyses.
func (p *Project) Search(ctx context.Context, q Query) (found Found, err error) {
	m := p.active.Load()
	q.Words, q.Like = strings.TrimSpace(q.Words), strings.TrimSpace(q.Like)
	if err := q.check(m.scheme.Codebook); err != nil {
		return found, err
	}
	var words search.Words
	if q.Words != "" {
		if words, err = search.ParseWords(q.Words); err != nil {
			return found, Error{Invalid, err}
		}
	}
	like, err := m.meaningAsked(ctx, q, &found)
	if err != nil {
		return found, err
	}
	entries, err := p.store.List()
	if err != nil {
		return found, err
	}
	var matches []Match
	values, patience := map[string]map[string]bool{}, p.config.CatchUp
	for _, e := range entries {
		began, embed := time.Now(), like != nil && patience > 0
		r, meanings, err := m.toSearch(ctx, e.ID, func(c *transcript.Conversation) bool { return embed && q.takesConversation(c) })
		if errors.Is(err, workspace.ErrNotFound) {
			continue
		} else if err = cmp.Or(ctx.Err(), err); err != nil {
			return found, err
		}
		if meanings.fresh {
			patience -= time.Since(began)
		}
		if noteValues(values, r.Attributes); !q.takesConversation(&r.Conversation) {
			continue
		} else if like != nil && meanings.turns == nil {
			found.Pending++
			continue
		}
		for t, turn := range r.Turns {
			itself := q.LikeTurn != nil && *q.LikeTurn == workspace.Key{Conversation: e.ID, Turn: t}
			if itself || q.Role != "" && r.RoleAt(t) != q.Role || !q.takesLabels(turn.Annotations) || words != nil && !words.Match(turn.Text) {
				continue
			}
			match := Match{Place: Place{e.ID, r.Name, quote(r.Conversation, t)}, Role: r.RoleAt(t)}
			if like != nil {
				match.Likeness = new(like.Likeness(meanings.turns[t]))
			}
			matches = append(matches, match)
		}
	}
	if like != nil {
		slices.SortStableFunc(matches, func(a, b Match) int { return cmp.Compare(*b.Likeness, *a.Likeness) })
	}
	found.Total, found.Matches, found.Attributes = len(matches), []Match{}, map[string][]string{}
	for _, match := range matches[min((q.Page-1)*q.Limit, found.Total):min(q.Page*q.Limit, found.Total)] {
		match.Pieces = words.Mark(match.Text)
		found.Matches = append(found.Matches, match)
	}
	for name, set := range values {
		found.Attributes[name] = slices.Sorted(maps.Keys(set))
	}
	return found, nil
}

func noteValues(values map[string]map[string]bool, attributes map[string]string) {
	for name, value := range attributes {
		if pipeline.IsPhenomenon(name) {
			continue
		} else if values[name] == nil {
			values[name] = map[string]bool{}
		}
		values[name][value] = true
	}
}

// meaningAsked is nil for a search that is not by likeness. A typed sentence leaves no vector on the disk.
func (m *runner) meaningAsked(ctx context.Context, q Query, found *Found) (like *search.Meaning, err error) {
	if q.LikeTurn != nil {
		id, t := q.LikeTurn.Conversation, q.LikeTurn.Turn
		r, meanings, err := m.toSearch(ctx, id, func(*transcript.Conversation) bool { return true })
		if err != nil {
			return nil, err
		} else if t < 0 || t >= len(r.Turns) {
			return nil, NotFound.Errorf("conversation %d has no turn %d", id, t+1)
		}
		found.Like = &Place{id, r.Name, quote(r.Conversation, t)}
		return &meanings.turns[t], nil
	}
	if q.Like != "" {
		err = m.with(ctx, passing, func(a *pipeline.Analyzer) error {
			meaning, err := search.OfSentence(ctx, a, q.Like)
			like = &meaning
			return unusable(err)
		})
	}
	return like, err
}

// meanings are those of a conversation's turns. They are fresh if they have just been worked out.
type meanings struct {
	turns []search.Meaning
	fresh bool
}

// toSearch returns a conversation with its meanings, which it works out and remembers if they are wanted and not known.
func (m *runner) toSearch(ctx context.Context, id int64, wanted func(*transcript.Conversation) bool) (*workspace.Record, meanings, error) {
	m.project.erasing.RLock()
	defer m.project.erasing.RUnlock()
	r, err := m.project.load(id, m.scheme.Codebook)
	if err != nil {
		return nil, meanings{}, err
	}
	m.mu.Lock()
	known := m.meanings[id]
	m.mu.Unlock()
	if known != nil && len(known) != len(r.Turns) { // Only the runner in use is told of changes.
		return nil, meanings{}, workspace.ErrRevised
	} else if known != nil || !wanted(&r.Conversation) {
		return r, meanings{turns: known}, nil
	}
	err = m.with(ctx, stored, func(a *pipeline.Analyzer) error {
		known, err = search.OfTurns(ctx, a, &r.Conversation)
		return unusable(err)
	})
	if err != nil {
		return nil, meanings{}, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.meanings[id] = known
	return r, meanings{known, true}, nil
}
