package project

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/internal/search"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// AttributesSet says how many conversations were given values.
type AttributesSet struct {
	Conversations int `json:"conversations"`
	// Unknown lists a table's rows that name no conversation, and Unlisted the conversations that it has no row for.
	Unknown  []string `json:"unknown"`
	Unlisted []string `json:"unlisted"`
}

// SetAttributes types values for conversations by id, all or none. An empty value removes its attribute.
func (p *Project) SetAttributes(values map[int64]map[string]string, was Was) (AttributesSet, error) {
	defer p.revising()()
	present := map[int64]map[string]string{}
	for id := range values {
		r, err := p.store.Record(id)
		if err != nil {
			return AttributesSet{}, err
		}
		present[id] = r.Shown().Attributes
	}
	if err := was.check(map[string]any{"conversations": present}); err != nil {
		return AttributesSet{}, err
	}
	return p.setAttributes(values, AttributesSet{Unknown: []string{}, Unlisted: []string{}})
}

// LoadAttributes takes them from a table of conversations by name.
func (p *Project) LoadAttributes(table []byte) (AttributesSet, error) {
	defer p.revising()()
	answer := AttributesSet{Unknown: []string{}, Unlisted: []string{}}
	values, err := p.attributesInTable(table, &answer)
	if err != nil {
		return answer, err
	}
	return p.setAttributes(values, answer)
}

func (p *Project) setAttributes(values map[int64]map[string]string, answer AttributesSet) (AttributesSet, error) {
	tidy := map[int64]map[string]string{}
	for id, given := range values {
		tidy[id] = map[string]string{}
		for name, value := range given {
			if oneLine(name) == "" {
				return answer, Invalid.Errorf("an attribute needs a name")
			}
			tidy[id][oneLine(name)] = oneLine(value)
		}
	}
	answer.Conversations = len(tidy)
	defer p.settleRoles() // A class tells two people of one name apart.
	return answer, p.alter(func() error { return p.store.SetAttributes(tidy) }, func(id int64) bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(tidy[id])), pipeline.IsPhenomenon)
	})
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func (p *Project) attributesInTable(data []byte, answer *AttributesSet) (map[int64]map[string]string, error) {
	table, err := transcript.ParseMetadata(data)
	if err != nil {
		return nil, Unusable.Errorf("the table cannot be used: %w", err)
	}
	entries, err := p.store.List()
	if err != nil {
		return nil, err
	}
	rows, perFile := map[string]string{}, map[string]int{}
	for name := range table {
		rows[search.Fold(name)] = name
	}
	for _, e := range entries {
		perFile[e.Reading.File]++
	}
	values, unused := map[int64]map[string]string{}, maps.Clone(table)
	for _, e := range entries {
		names := namesOf(e, perFile[e.Reading.File] == 1)
		if i := slices.IndexFunc(names, func(name string) bool { return rows[search.Fold(name)] != "" }); i >= 0 {
			row := rows[search.Fold(names[i])]
			values[e.ID] = table[row]
			delete(unused, row)
		} else if !isExample(e) {
			answer.Unlisted = append(answer.Unlisted, e.Name)
		}
	}
	if len(values) == 0 {
		return nil, Unusable.Errorf("no row of the table names a conversation that is here; write their names as the app shows them")
	}
	answer.Unknown = slices.AppendSeq(answer.Unknown, maps.Keys(unused))
	slices.Sort(answer.Unknown)
	return values, nil
}

// namesOf lists what a table may call a conversation.
func namesOf(e workspace.Entry, aloneInFile bool) []string {
	if file := e.Reading.File; aloneInFile {
		return []string{e.Name, file, strings.TrimSuffix(file, path.Ext(file))}
	}
	return []string{e.Name}
}
