package server

import (
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/transcript"
)

type attributesSet struct {
	Conversations int `json:"conversations"`
	// Unknown lists a table's rows that name no conversation, and Unlisted the conversations that it has no row for.
	Unknown  []string `json:"unknown"`
	Unlisted []string `json:"unlisted"`
}

// setAttributes takes a table of conversations by name, or JSON by id.
func (s *Server) setAttributes(w http.ResponseWriter, r *request) (err error) {
	defer s.revising()()
	var body struct{ Conversations map[int64]map[string]string }
	answer := attributesSet{Unknown: []string{}, Unlisted: []string{}}
	if r.name != "" {
		body.Conversations, err = s.attributesInTable(r.body, &answer)
	} else if err = r.decode(&body); err == nil && body.Conversations == nil {
		err = refuse(http.StatusBadRequest, "send a table in the field named file, or JSON with conversations")
	}
	if err != nil {
		return err
	}
	oneLine := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	for id, given := range body.Conversations {
		body.Conversations[id] = map[string]string{}
		for name, value := range given {
			if oneLine(name) == "" {
				return refuse(http.StatusBadRequest, "an attribute needs a name")
			}
			body.Conversations[id][oneLine(name)] = oneLine(value)
		}
	}
	if err := s.store.SetAttributes(body.Conversations); err != nil {
		return err
	}
	answer.Conversations = len(body.Conversations)
	return reply(w, http.StatusOK, answer)
}

func (s *Server) attributesInTable(data []byte, answer *attributesSet) (map[int64]map[string]string, error) {
	table, err := transcript.ParseMetadata(data)
	if err != nil {
		return nil, refuse(http.StatusUnprocessableEntity, "the table cannot be used: %w", err)
	}
	entries, err := s.store.List()
	if err != nil {
		return nil, err
	}
	rows, perFile := map[string]string{}, map[string]int{}
	for name := range table {
		rows[asSeen(name)] = name
	}
	for _, e := range entries {
		perFile[e.Reading.File]++
	}
	values, unused := map[int64]map[string]string{}, maps.Clone(table)
	for _, e := range entries {
		names := namesOf(e, perFile[e.Reading.File] == 1)
		if i := slices.IndexFunc(names, func(name string) bool { return rows[asSeen(name)] != "" }); i >= 0 {
			row := rows[asSeen(names[i])]
			values[e.ID] = table[row]
			delete(unused, row)
		} else if !isExample(e) {
			answer.Unlisted = append(answer.Unlisted, e.Name)
		}
	}
	if len(values) == 0 {
		return nil, refuse(http.StatusUnprocessableEntity, "no row of the table names a conversation that is here; write their names as the app shows them")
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
