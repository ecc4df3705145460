package project

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/internal/output/scoreout"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/internal/words"
	"github.com/mechtrace/mechtrace/scorer"
)

// leastToCount is how many answers must be ticked for an idea before the class is counted. A first guess only ranks.
const leastToCount = 10

// ideaFinder learns a rubric's ideas anew whenever they are asked for, which is quick once the answers' vectors are in memory.
type ideaFinder struct {
	editing sync.Mutex // held from reading a rubric or an answer until its change is stored
	mu      sync.Mutex // held while the encoder is in use
	encoder *encoder.Encoder
}

// forget drops the encoder, and with it the vectors that it remembers.
func (f *ideaFinder) forget() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.drop()
}

func (f *ideaFinder) drop() {
	if f.encoder != nil {
		f.encoder.Close()
		f.encoder = nil
	}
}

// findIdeas trains on an item's answers and predicts them, with the encoder of the model in use.
func (p *Project) findIdeas(ctx context.Context, rubric scorer.Rubric, answers []scorer.Answer) (_ []scorer.Prediction, notice string, err error) {
	if answers == nil {
		return nil, "", nil
	}
	active, f := p.active.Load(), &p.ideas
	if err := active.preparing.wait(ctx); err != nil {
		return nil, "", err
	}
	name := active.model.Settings().Encoder
	name = cmp.Or(p.encoders[name], name, encoder.Default)
	f.mu.Lock()
	defer f.mu.Unlock()
	o := scorer.Options{Rubric: rubric, Device: p.config.Device}
	if f.encoder == nil || f.encoder.Name() != name {
		f.drop()
		if f.encoder, err = scorer.OpenEncoder(ctx, name, o); err != nil {
			return nil, "", unusable(err)
		}
	}
	o.Opened = f.encoder
	model, err := scorer.Fit(ctx, answers, o)
	if err != nil {
		return nil, "", unusable(err)
	}
	defer model.Close()
	texts := make([]string, len(answers))
	for i, a := range answers {
		texts[i] = a.Text
	}
	if name == encoder.Builtin {
		notice = "Ideas are found by their wording alone, since the model in use does not read meaning. Choose one that does under Models."
	} else if f.encoder.EnglishOnly() && words.NotEnglish(texts) {
		notice = "These answers do not seem to be in English, which is all that the model in use reads. Choose a multilingual one under Models."
	}
	predictions, err := model.Predict(ctx, answers)
	return predictions, notice, err
}

// An IdeaTable is one item's answers by its ideas.
type IdeaTable struct {
	Rubric
	Items   []string      `json:"items"`
	Item    string        `json:"item"`
	Lines   string        `json:"lines"` // as in a RubricEdit
	Ideas   []IdeaCount   `json:"ideas"`
	Rows    []AnswerIdeas `json:"rows"`
	Unsure  []int64       `json:"unsure"` // the answers that are not wholly ticked, those that the model is least sure of first
	Notice  string        `json:"notice,omitempty"`
	answers []scorer.Answer
	found   []scorer.Prediction
}

// An IdeaCount says how much of the class holds an idea.
type IdeaCount struct {
	Name        string `json:"idea"`
	Description string `json:"description"`
	Ticked      int    `json:"ticked"` // either way
	Held        int    `json:"held"`
	// Expected adds to Held the probabilities of the answers that are not ticked. It is nil while too few are.
	Expected *float64 `json:"expected"`
}

// AnswerIdeas is a row of an IdeaTable.
type AnswerIdeas struct {
	Number int64  `json:"answer"`
	ID     string `json:"id"`
	Text   string `json:"text"`
	Note   string `json:"note,omitempty"`
	Ticks
	Found []FoundIdea `json:"found"`
}

// A FoundIdea is what the model makes of one idea in one answer.
type FoundIdea struct {
	Probability float64 `json:"probability"`
	Span        string  `json:"span"`
}

// IdeaTable learns from the ticks so far. An item that is nil stands for the first.
func (p *Project) IdeaTable(ctx context.Context, id int64, item *string) (*IdeaTable, error) {
	r, err := p.store.Rubric(id)
	if err != nil {
		return nil, err
	}
	stored, err := p.store.Answers(id)
	if err != nil {
		return nil, err
	}
	t := &IdeaTable{Rubric: describeRubric(r), Items: itemsOf(r.Ideas, stored), Rows: []AnswerIdeas{}, Unsure: []int64{}}
	if t.Item = *cmp.Or(item, &t.Items[0]); !slices.Contains(t.Items, t.Item) {
		return nil, NotFound.Errorf("the rubric has no question named %q", t.Item)
	}
	ideas := r.Ideas.Of(t.Item)
	stored = slices.DeleteFunc(stored, func(a workspace.Answer) bool { return a.Item != t.Item })
	for _, a := range stored {
		t.answers = append(t.answers, a.Answer)
	}
	if t.found, t.Notice, err = p.findIdeas(ctx, ideas, t.answers); err != nil {
		return nil, err
	}
	t.Lines = linesOf(ideas)
	for k, idea := range ideas {
		t.Ideas = append(t.Ideas, t.count(k, idea))
	}
	doubt := map[int64]float64{}
	for i, a := range stored {
		row := AnswerIdeas{a.Number, a.ID, a.Text, scoreout.Note(t.found[i]), ticksOf(a.Answer, ideas), nil}
		for _, idea := range t.found[i].Ideas {
			row.Found = append(row.Found, FoundIdea{idea.Probability, a.Text[idea.Start:idea.End]})
			if _, judged := a.Ideas[idea.Name]; !judged {
				doubt[a.Number] += idea.Probability * (1 - idea.Probability)
			}
		}
		if t.Rows = append(t.Rows, row); len(row.Held)+len(row.Lacked) < len(ideas) && !t.found[i].Empty {
			t.Unsure = append(t.Unsure, a.Number)
		}
	}
	slices.SortStableFunc(t.Unsure, func(a, b int64) int { return cmp.Compare(doubt[b], doubt[a]) })
	return t, nil
}

// itemsOf lists the rubric's items, or if its ideas are for any item, the answers'.
func itemsOf(rubric scorer.Rubric, answers []workspace.Answer) (items []string) {
	if rubric[0].Item != "" || answers == nil {
		return rubric.Items()
	}
	for _, a := range answers {
		if !slices.Contains(items, a.Item) {
			items = append(items, a.Item)
		}
	}
	return items
}

func (t *IdeaTable) count(k int, idea scorer.Idea) IdeaCount {
	c, expected, open := IdeaCount{Name: idea.Name, Description: idea.Description}, 0.0, 0
	for i, a := range t.answers {
		holds, judged := a.Ideas[idea.Name]
		switch {
		case holds:
			c.Ticked, c.Held = c.Ticked+1, c.Held+1
		case judged:
			c.Ticked++
		case !t.found[i].Empty:
			expected, open = expected+t.found[i].Ideas[k].Probability, open+1
		}
	}
	if c.Ticked >= leastToCount || open == 0 {
		c.Expected = new(float64(c.Held) + expected)
	}
	return c
}

// Download is the table as ideas.csv.
func (t *IdeaTable) Download() Download {
	return Download{fileName(t.Name+" "+t.Item, "rubric") + "-" + scoreout.Ideas.Name, "text/csv; charset=utf-8", scoreout.IdeaTable(t.answers, t.found)}
}
