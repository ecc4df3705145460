package project

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/scorer"
)

// mostStoredAnswers bounds a rubric's, since its page trains while the user waits.
const mostStoredAnswers = 5000

// A Rubric is ideas to look for in written answers.
type Rubric struct {
	ID      int64  `json:"id"`
	Name    string `json:"name"`
	Answers int    `json:"answers"`
}

func describeRubric(r workspace.Rubric) Rubric { return Rubric{r.ID, r.Name, r.Answers} }

// Rubrics lists them, the oldest first.
func (p *Project) Rubrics() ([]Rubric, error) {
	stored, err := p.store.Rubrics(0)
	all := []Rubric{}
	for _, r := range stored {
		all = append(all, describeRubric(r))
	}
	return all, err
}

// A RubricEdit changes the fields that are not nil. Lines has one item's ideas, each as "name: description" or as a description alone.
type RubricEdit struct {
	Name, Lines *string
	Item        string
	Was         Was
}

func linesOf(ideas scorer.Rubric) string {
	var lines []string
	for _, idea := range ideas {
		lines = append(lines, oneLine(strings.Join(slices.Compact([]string{idea.Name, idea.Description}), ": ")))
	}
	return strings.Join(lines, "\n")
}

// parseLines keeps a present name whole, even one with a colon in it, since ticks go by name.
func parseLines(lines, item string, present scorer.Rubric) (ideas scorer.Rubric) {
	for line := range strings.Lines(lines) {
		if line = oneLine(line); line == "" {
			continue
		}
		name, description, _ := strings.Cut(line, ": ")
		for _, idea := range present {
			if rest, found := strings.CutPrefix(line+": ", oneLine(idea.Name)+": "); found && len(idea.Name) >= len(name) {
				name, description = idea.Name, strings.TrimSuffix(rest, ": ")
			}
		}
		ideas = append(ideas, scorer.Idea{Item: item, Name: name, Description: cmp.Or(description, name)})
	}
	return ideas
}

func (edit RubricEdit) apply(r *workspace.Rubric) error {
	if edit.Name != nil {
		r.Name = oneLine(*edit.Name)
	}
	if r.Name == "" || utf8.RuneCountInString(r.Name) > MostNameRunes {
		return Invalid.Errorf("give a name of 1 to %d characters", MostNameRunes)
	}
	if edit.Lines != nil {
		present, item, at := r.Ideas.Of(edit.Item), edit.Item, len(r.Ideas)
		if len(present) > 0 {
			item, at = present[0].Item, slices.Index(r.Ideas, present[0])
		}
		ideas := parseLines(*edit.Lines, item, present)
		if ideas == nil {
			return Invalid.Errorf("write at least one idea")
		}
		r.Ideas = slices.Insert(slices.DeleteFunc(slices.Clone(r.Ideas), func(idea scorer.Idea) bool { return idea.Item == item }), at, ideas...)
	}
	return unusable(r.Ideas.Validate())
}

// AddRubric stores the rubric in a table, or if the file has no name, the one that is typed.
func (p *Project) AddRubric(f File, typed RubricEdit) (_ Rubric, err error) {
	r := workspace.Rubric{Name: cmp.Or(strings.TrimSuffix(f.Name, filepath.Ext(f.Name)), "Rubric")}
	if f.Name != "" {
		r.Ideas, err = scorer.ReadRubric(f.Name, f.Data)
	}
	if err = cmp.Or(unusable(err), typed.apply(&r)); err == nil {
		r, err = p.store.AddRubric(r)
	}
	return describeRubric(r), err
}

// EditRubric renames a rubric, or rewrites an item's ideas. Ticks stay with an idea's name.
func (p *Project) EditRubric(id int64, edit RubricEdit) (Rubric, error) {
	p.ideas.editing.Lock()
	defer p.ideas.editing.Unlock()
	r, err := p.store.Rubric(id)
	if err != nil {
		return Rubric{}, err
	}
	if err = cmp.Or(edit.Was.check(map[string]string{"name": r.Name, "lines": linesOf(r.Ideas.Of(edit.Item))}), edit.apply(&r)); err == nil {
		err = p.store.ChangeRubric(r)
	}
	return describeRubric(r), err
}

// DeleteRubric erases a rubric, with its answers and their ticks.
func (p *Project) DeleteRubric(id int64) error {
	defer p.ideas.forget()
	return p.store.DeleteRubric(id)
}

// DeleteAnswer erases a written answer.
func (p *Project) DeleteAnswer(number int64) error {
	defer p.ideas.forget()
	return p.store.DeleteAnswer(number)
}

// AddedAnswers says what became of a submission.
type AddedAnswers struct {
	Added    int      `json:"added"`
	Warnings []string `json:"warnings"`
}

// AddAnswers stores written answers, with any labels that their table has for the rubric's ideas.
func (p *Project) AddAnswers(id int64, s Submission) (AddedAnswers, error) {
	p.ideas.editing.Lock()
	defer p.ideas.editing.Unlock()
	r, err := p.store.Rubric(id)
	if err != nil {
		return AddedAnswers{}, err
	}
	stored, err := p.store.Answers(id)
	if err != nil {
		return AddedAnswers{}, err
	}
	s.File, s.rubric = s.own(), r.Ideas
	keepNames := s.Name == "" // as with all that is typed
	state, _, err := p.openKey(nil)
	if err = cmp.Or(err, s.Fields.Flag("keep_names", &keepNames)); err != nil {
		return AddedAnswers{}, err
	} else if state.Replaced && !keepNames {
		return AddedAnswers{}, Conflict.Errorf("%w; add it only if its answers are new, since one whose names were replaced would be counted twice", ErrNamesReplaced)
	}
	s.Fields["score_column"] = "none"
	for i := range s.Typed {
		s.Typed[i].ID = cmp.Or(s.Typed[i].ID, "typed "+strconv.Itoa(len(stored)+i+1))
	}
	answers, warnings, err := s.read()
	if err != nil {
		return AddedAnswers{}, err
	}
	present, strangers, repeated := map[[3]string]bool{}, map[string]bool{}, 0
	for _, a := range stored {
		present[[3]string{a.Item, a.ID, a.Text}] = true
	}
	var fresh []scorer.Answer
	for _, a := range answers {
		ideas := r.Ideas.Of(a.Item)
		if len(ideas) == 0 {
			strangers[a.Item] = true
		} else if a.Item = cmp.Or(a.Item, ideas[0].Item); present[[3]string{a.Item, a.ID, a.Text}] {
			repeated++
		} else {
			fresh = append(fresh, a)
		}
	}
	if repeated > 0 {
		warnings = append(warnings, fmt.Sprintf("answers that were here already keep their ticks, and were not added again: %d", repeated))
	}
	if names := table.Quote(slices.Sorted(maps.Keys(strangers))...); len(fresh)+repeated == 0 {
		return AddedAnswers{}, Unusable.Errorf("the answers are to %s, but the rubric is for %s; name the questions alike in both", names, table.Quote(r.Ideas.Items()...))
	} else if len(strangers) > 0 {
		warnings = append(warnings, fmt.Sprintf("%d answers were left out, since the rubric has no ideas for their questions: %s", len(answers)-len(fresh)-repeated, names))
	}
	if len(stored)+len(fresh) > mostStoredAnswers {
		return AddedAnswers{}, TooLarge.Errorf("a rubric holds at most %d answers; add it again for the rest, or use `mechtrace score fit --rubric`", mostStoredAnswers)
	}
	return AddedAnswers{len(fresh), warnings}, p.store.AddAnswers(id, fresh)
}

// Ticks name the ideas that a person found in an answer, and those that they looked for in vain.
type Ticks struct {
	Held   []string `json:"held"`
	Lacked []string `json:"lacked"`
}

func ticksOf(a scorer.Answer, ideas scorer.Rubric) Ticks {
	t := Ticks{[]string{}, []string{}}
	for _, idea := range ideas {
		if holds, judged := a.Ideas[idea.Name]; holds {
			t.Held = append(t.Held, idea.Name)
		} else if judged {
			t.Lacked = append(t.Lacked, idea.Name)
		}
	}
	return t
}

// A TicksEdit replaces an answer's ticks.
type TicksEdit struct {
	Ticks
	Was Was
}

// Tick stores an answer's ticks. An idea in neither list is left to the model.
func (p *Project) Tick(number int64, edit TicksEdit) (Ticks, error) {
	p.ideas.editing.Lock()
	defer p.ideas.editing.Unlock()
	a, err := p.store.Answer(number)
	if err != nil {
		return Ticks{}, err
	}
	r, err := p.store.Rubric(a.Rubric)
	ideas := r.Ideas.Of(a.Item)
	if err = cmp.Or(err, edit.Was.check(ticksOf(a.Answer, ideas))); err != nil {
		return Ticks{}, err
	}
	ticks := map[string]bool{}
	maps.Copy(ticks, a.Ideas)
	for _, idea := range ideas {
		delete(ticks, idea.Name)
	}
	for i, name := range slices.Concat(edit.Held, edit.Lacked) {
		if !slices.ContainsFunc(ideas, func(idea scorer.Idea) bool { return idea.Name == name }) {
			return Ticks{}, Stale.Errorf("the rubric has no idea named %q for this answer; it may have just been changed", name)
		}
		if _, twice := ticks[name]; twice {
			return Ticks{}, Invalid.Errorf("the idea %q is given twice", name)
		}
		ticks[name] = i < len(edit.Held)
	}
	a.Ideas = ticks
	return ticksOf(a.Answer, ideas), p.store.SetTicks(a)
}
