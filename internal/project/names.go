package project

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/mechtrace/mechtrace/internal/people"
	"github.com/mechtrace/mechtrace/internal/project/revision"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

const namesSetting = "names"

// namesState is what the workspace remembers of replacing names. It holds none.
type namesState struct {
	// Replaced is set once that has been done to the whole study.
	Replaced bool `json:"replaced"`
	// LastAnswer is the number of the latest written answer at that time.
	LastAnswer int64 `json:"last_answer"`
	// Numbered is the highest number that a pseudonym has had, which perhaps only the key holds.
	Numbered int `json:"numbered"`
	// Joined lists the pseudonyms that have given way to others since a key was made.
	Joined [][2]string `json:"joined"`
	// Keys has the print of each key that was handed out.
	Keys []keyPrint `json:"keys"`
}

func (s *namesState) note(pseudonym string) {
	if _, number, _ := strings.Cut(pseudonym, " "); revision.IsStandIn(pseudonym) {
		n, _ := strconv.Atoi(number)
		s.Numbered = max(s.Numbered, n)
	}
}

// A keyPrint tells a key, or one that has grown from it, from another study's. It is too short to tell a name by.
type keyPrint struct {
	Entries int    `json:"entries"`
	Digest  string `json:"digest"`
}

func printOf(roster *people.Roster, entries int) keyPrint {
	rows, _ := csv.NewReader(bytes.NewReader(roster.Key())).ReadAll() // It has just been written.
	var names []string
	for _, row := range rows[1:][:min(entries, len(rows)-1)] {
		names = append(names, row[0])
	}
	return keyPrint{len(names), digestOf([]byte(strings.Join(names, "\n")))[:3]}
}

// openKey returns the roster of a key, which may be empty, ready to give pseudonyms that nobody in the study has.
func (p *Project) openKey(key []byte) (state namesState, roster *people.Roster, err error) {
	if roster, err = people.ParseKey(key); err != nil {
		return state, nil, Unusable.Errorf("the key cannot be used: %w", err)
	}
	casts, castsErr := p.store.Casts()
	if err = cmp.Or(castsErr, p.store.Setting(namesSetting, &state)); err != nil || !slices.ContainsFunc(casts, func(r *workspace.Record) bool { return r.Keyed }) {
		return namesState{}, roster, err // All that it was about has been deleted.
	}
	if len(key) > 0 && !slices.ContainsFunc(state.Keys, func(print keyPrint) bool { return printOf(roster, print.Entries) == print }) {
		return state, nil, Unusable.Errorf("that is not this study's key, or its rows have been changed, so it would take one person for another; give the key as it was downloaded")
	}
	roster.Reserve(fmt.Sprint("Speaker ", state.Numbered))
	for _, pair := range state.Joined {
		for _, person := range roster.People() {
			for i := 0; person.Pseudonym == pair[0] && i < len(person.Entries); i++ {
				person.Entries[i].Pseudonym = pair[1]
				roster.Add(person.Entries[i])
			}
		}
	}
	return state, roster, nil
}

// namesReplaced reports whether that has been done to the whole study. It reads the conversations only if it ever was.
func (p *Project) namesReplaced() (bool, error) {
	var state namesState
	err := p.store.Setting(namesSetting, &state)
	if err == nil && state.Replaced {
		state, _, err = p.openKey(nil)
	}
	return state.Replaced, err
}

// verdicts remembers, in memory only, what the model said of each mention: looking, fetching the key and acting then agree, and cost one search.
type verdicts struct {
	people.Model
	mu    sync.Mutex
	known map[people.Mention]people.Verdict
}

func (v *verdicts) Recognize(ctx context.Context, mentions []people.Mention) (all []people.Verdict, err error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.known == nil {
		v.known = map[people.Mention]people.Verdict{}
	}
	unknown := slices.DeleteFunc(slices.Clone(mentions), func(m people.Mention) bool { _, ok := v.known[m]; return ok })
	for some := range slices.Chunk(unknown, 128) { // so that a request which runs out of time is not wasted
		found, err := v.Model.Recognize(ctx, some)
		if err != nil {
			return nil, err
		}
		for i, m := range some {
			v.known[m] = found[i]
		}
	}
	for _, m := range mentions {
		all = append(all, v.known[m])
	}
	return all, nil
}

func (v *verdicts) forget() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.known = nil
}

// A naming is a search for the names that a plan leaves exposed.
type naming struct {
	plan       *revision.Plan
	state      namesState
	roster     *people.Roster
	search     *people.Search
	candidates []people.Candidate
	standIns   []people.Candidate // which look like names, and are to stay
	fixed      []fixedTexts
}

// fixedTexts cannot be changed here, so a name in one stops the replacing.
type fixedTexts struct {
	texts         []string
	fault, remedy string
}

// findNames searches the plan's exposed conversations, their memos and notes, and some other texts.
func (p *Project) findNames(ctx context.Context, plan *revision.Plan, key string, others people.Lesson) (_ *naming, err error) {
	n := &naming{plan: plan, search: people.NewSearch()}
	if n.state, n.roster, err = p.openKey([]byte(key)); err != nil {
		return nil, err
	}
	var records []*workspace.Record
	standIns := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(plan.Pseudonyms)) {
		if people.Followed(name, slices.Collect(maps.Keys(plan.Pseudonyms))) && key == "" {
			n.roster.Add(people.Entry{Name: name, Pseudonym: plan.Pseudonyms[name]})
		}
	}
	for _, e := range plan.Exposed {
		n.search.Add(e.Lesson())
		if !e.Partly {
			records = append(records, e.Record)
		}
		for _, standIn := range e.StandIns {
			standIns[standIn] = standIns[standIn] || e.Reading.Anonymized
			n.roster.Reserve(standIn)
		}
	}
	enrol(n.roster, records)
	typed, err := p.store.Typed(plan.Replaced)
	if err != nil {
		return nil, err
	}
	n.search.Add(people.Lesson{Texts: append(typed, others.Texts...), Titles: others.Titles})
	found, err := n.search.Find(ctx, n.roster, &p.verdicts)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), unusable(err))
	}
	n.candidates = []people.Candidate{}
	for _, c := range found {
		if standIns[c.Name] || revision.IsStandIn(c.Name) {
			n.standIns = append(n.standIns, people.Candidate{Name: c.Name})
		} else {
			n.candidates = append(n.candidates, c)
		}
	}
	return n, nil
}

// A Choice is the user's word on a candidate, or on a word that they add.
type Choice struct {
	Name    string `json:"name"`
	Replace bool   `json:"replace"`
	Becomes string `json:"becomes"`
}

// settle replaces the names in the plan, and returns what does so in other texts. The roster is then the key.
func (n *naming) settle(choices []Choice) (people.Scope, error) {
	var chosen []string
	for _, choice := range choices {
		i := slices.IndexFunc(n.candidates, func(c people.Candidate) bool { return c.Name == choice.Name })
		if i < 0 {
			i, n.candidates = len(n.candidates), append(n.candidates, people.Candidate{Name: oneLine(choice.Name)})
		}
		n.candidates[i].Replace, n.candidates[i].Becomes = choice.Replace, oneLine(choice.Becomes)
	}
	names := n.search.Settle(n.roster, slices.Concat(n.candidates, n.standIns))
	for _, person := range n.roster.People() {
		if !revision.IsStandIn(person.Pseudonym) { // and not what the user typed, which may be the name of whoever is meant
			chosen = append(chosen, person.Pseudonym)
		}
	}
	for _, e := range n.plan.Exposed {
		if err := e.Hide(names, chosen); err != nil {
			return people.Scope{}, err
		}
	}
	anywhere, before := names.In(people.Lesson{}), n.plan.Hide
	for _, f := range n.fixed {
		if i := slices.IndexFunc(f.texts, func(text string) bool { return anywhere.Text(text) != text }); i >= 0 {
			return anywhere, Conflict.Errorf("%s (%.60q), so no name was replaced; %s", f.fault, f.texts[i], f.remedy)
		}
	}
	n.plan.HideInID = anywhere.Title
	if n.plan.Hide = anywhere.Text; before != nil {
		n.plan.Hide = func(text string) string { return anywhere.Text(before(text)) }
	}
	if print := printOf(n.roster, len(n.roster.Key())); print.Entries > 0 && !slices.Contains(n.state.Keys, print) {
		n.state.Keys = append(n.state.Keys, print)
	}
	for _, person := range n.roster.People() {
		n.state.note(person.Pseudonym)
	}
	n.plan.Settings = map[string]any{namesSetting: &n.state}
	return anywhere, nil
}

// hideExposed replaces the names that a plan leaves exposed, as they are proposed. It returns the key, and what hides them in a message.
func (p *Project) hideExposed(ctx context.Context, plan *revision.Plan, key string) (string, func(string) string, error) {
	if plan.Exposed == nil {
		return "", nil, nil
	}
	defer p.verdicts.forget()
	n, err := p.findNames(ctx, plan, key, people.Lesson{})
	if err != nil {
		return "", nil, err
	}
	anywhere, err := n.settle(nil)
	return string(n.roster.Key()), anywhere.Title, err
}

// ErrNamesReplaced refuses to bring names, unasked, into a study that has none.
var ErrNamesReplaced = errors.New("this study's names have been replaced, and this file would bring names back, so it was not added")

// A NamesOrder is for replacing the names in the whole study.
type NamesOrder struct {
	// Key is the content of the key from an earlier time, if there was one.
	Key string `json:"key"`
	// Choices overrule what was proposed.
	Choices []Choice `json:"choices"`
	// Version, if given, is that of the Candidates which the user saw.
	Version string `json:"version"`
}

// Candidates are the words that may identify someone.
type Candidates struct {
	Candidates []people.Candidate `json:"candidates"`
	// Columns are the files' extra columns, which are dropped.
	Columns []string `json:"columns"`
	Version string   `json:"version"`
}

func (p *Project) searchStudy(ctx context.Context, order NamesOrder) (*naming, Candidates, error) {
	ids, err := p.studiedIDs()
	if err != nil || len(ids) == 0 {
		return nil, Candidates{}, cmp.Or(err, Conflict.Errorf("the study has no conversations yet"))
	}
	plan, shown := &revision.Plan{Change: workspace.Change{Replaced: ids, Everywhere: true}}, Candidates{Columns: []string{}}
	for _, id := range ids {
		r, err := p.store.Record(id)
		if err != nil {
			return nil, shown, err
		}
		r.Apart = r.Apart || p.active.Load().scheme.KeepRows
		plan.Drafts, plan.Exposed = append(plan.Drafts, workspace.Draft{Record: r}), append(plan.Exposed, revision.Exposed{Record: r})
		for _, column := range r.Extra {
			if !slices.Contains(shown.Columns, column.Name) {
				shown.Columns = append(shown.Columns, column.Name)
			}
		}
	}
	others, fixed, err := p.otherTexts()
	if err != nil {
		return nil, shown, err
	}
	n, err := p.findNames(ctx, plan, order.Key, others)
	if err != nil {
		return nil, shown, err
	}
	n.fixed = fixed
	// Whatever would change the list, or the key that the user has fetched, changes this.
	proposal := slices.Clone(n.roster.Key())
	for _, c := range n.candidates {
		proposal = fmt.Append(proposal, c.Name, c.Replace, "\n")
	}
	if shown.Candidates, shown.Version = slices.Clone(n.candidates), digestOf(proposal)[:16]; order.Version != "" && order.Version != shown.Version {
		return nil, shown, Stale.Errorf("the study has changed since its names were listed, so none was replaced; look through the list again")
	}
	return n, shown, nil
}

// otherTexts are what people have typed outside any conversation: what is to be searched, and what cannot be changed.
func (p *Project) otherTexts() (all people.Lesson, fixed []fixedTexts, err error) {
	if all.Texts, all.Titles, err = p.store.Elsewhere(); err != nil {
		return all, nil, err
	}
	definitions := func(book *transcript.Codebook) (texts []string) {
		eachDefinition(book, func(text *string) { texts = append(texts, *text) })
		all.Texts = append(all.Texts, texts...)
		return texts
	}
	book := p.active.Load().scheme.Codebook
	definitions(book)
	fixed = append(fixed, fixedTexts{termsOf(book), "the codebook has a name in a class, a code or a dimension", "change it under Codebook, and then replace the names"})
	models, modelsErr := p.store.ListSaved(workspace.Model)
	scorers, err := p.Scorers()
	if err = cmp.Or(modelsErr, err); err != nil {
		return all, nil, err
	}
	for _, saved := range models {
		_, data, err := p.store.Load(workspace.Model, saved.ID)
		if err != nil {
			return all, nil, err
		}
		model, err := pipeline.ParseModel(data)
		if err != nil {
			return all, nil, Unusable.Errorf("the model %q cannot be searched for names; delete it first: %w", saved.Name, err)
		}
		fixed = append(fixed, fixedTexts{append(definitions(model.Codebook()), termsOf(model.Codebook())...),
			fmt.Sprintf("the file of the model %q has a name in its codebook", saved.Name), "delete it under Models, replace the names, and then retrain"})
	}
	for _, s := range slices.DeleteFunc(scorers, func(s Scorer) bool { return !s.Stored }) {
		texts := s.model.Words()
		for _, idea := range s.model.Rubric() {
			texts = append(texts, idea.Item, idea.Name, idea.Description)
		}
		fixed = append(fixed, fixedTexts{texts, fmt.Sprintf("the file of the scorer %q has a name among the words that it learned", s.Name),
			"delete it, and then replace the names"})
	}
	return all, fixed, nil
}

// termsOf lists what labels and models refer to a codebook's parts by, but for what is built in.
func termsOf(book *transcript.Codebook) []string {
	list := func(book *transcript.Codebook) (terms []string) {
		for _, d := range book.Dimensions {
			terms = append(terms, d.Name, d.Column)
			for _, class := range d.Classes {
				terms = append(append(terms, class.Name), class.Codes...)
			}
		}
		return terms
	}
	builtIn := list(transcript.Russ())
	return slices.DeleteFunc(list(book), func(term string) bool { return slices.Contains(builtIn, term) })
}

// eachDefinition visits the definitions and examples of a codebook's classes, but for those that are built in.
func eachDefinition(book *transcript.Codebook, visit func(*string)) {
	builtIn := map[string]bool{}
	for _, class := range transcript.Russ().Classes() {
		for _, text := range append(class.Examples, class.Description) {
			builtIn[text] = true
		}
	}
	for _, d := range book.Dimensions {
		for i := range d.Classes {
			texts := []*string{&d.Classes[i].Description}
			for j := range d.Classes[i].Examples {
				texts = append(texts, &d.Classes[i].Examples[j])
			}
			for _, text := range slices.DeleteFunc(texts, func(text *string) bool { return builtIn[*text] }) {
				visit(text)
			}
		}
	}
}

// FindNames lists every candidate in the study, in context. It changes nothing.
func (p *Project) FindNames(ctx context.Context, order NamesOrder) (Candidates, error) {
	p.erasing.RLock()
	defer p.erasing.RUnlock()
	_, shown, err := p.searchStudy(ctx, order)
	return shown, err
}

// A Key says who has which pseudonym, as a CSV file. It is the researcher's to keep: the workspace has no copy.
type Key struct {
	Key string `json:"key"`
}

// NamesKey gives the key that ReplaceNames would, so that it can be put away first. It changes nothing.
func (p *Project) NamesKey(ctx context.Context, order NamesOrder) (Key, error) {
	p.erasing.RLock()
	defer p.erasing.RUnlock()
	n, _, err := p.searchStudy(ctx, order)
	if err != nil {
		return Key{}, err
	}
	_, err = n.settle(order.Choices)
	return Key{string(n.roster.Key())}, err
}

// ReplaceNames replaces them in the whole study, all or none, and erases all that was made from the named text.
func (p *Project) ReplaceNames(ctx context.Context, order NamesOrder) (Key, error) {
	p.labelling.Lock() // No memo is typed meanwhile.
	defer p.labelling.Unlock()
	p.ideas.editing.Lock() // Nor is an answer added, or a rubric changed.
	defer p.ideas.editing.Unlock()
	n, _, err := p.searchStudy(ctx, order)
	if err != nil {
		return Key{}, err
	}
	anywhere, err := n.settle(order.Choices)
	if err != nil {
		return Key{}, err
	}
	m := p.active.Load()
	labels := m.scheme
	labels.Codebook = labels.Codebook.Clone()
	eachDefinition(labels.Codebook, func(definition *string) { *definition = anywhere.Text(*definition) })
	if n.state.LastAnswer, err = p.store.LastAnswer(); err != nil {
		return Key{}, err
	}
	labels.Renamed = labels.renamedWithout(anywhere.Text)
	n.state.Replaced, n.plan.Settings[schemeSetting] = true, labels
	if _, err := p.apply(n.plan.Change); err != nil {
		return Key{}, err
	}
	p.active.Store(m.under(labels))
	p.verdicts.forget()
	return Key{string(n.roster.Key())}, nil
}
