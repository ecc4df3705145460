package server

import (
	"encoding/json"
	"net/http"
	"slices"

	"github.com/mechtrace/mechtrace/internal/app/workspace"
	"github.com/mechtrace/mechtrace/internal/example"
	"github.com/mechtrace/mechtrace/internal/results/report"
	"github.com/mechtrace/mechtrace/transcript"
)

const previewTurns = 5

type addedConversation struct {
	ID        int64          `json:"id"`
	Name      string         `json:"name"`
	Turns     int            `json:"turns"`
	Speakers  []string       `json:"speakers"`
	Existing  bool           `json:"existing"`
	NewLabels int            `json:"new_labels"`
	Disagreed int            `json:"disagreed"`
	Preview   []report.Quote `json:"preview"`
}

// incoming readies conversations for the workspace. What identifies one, and which of its turns are held out,
// comes from the original, so that replacing names neither makes a new lesson of it nor moves a label.
func (m *runner) incoming(conversations, originals []transcript.Conversation) []workspace.Incoming {
	list := make([]workspace.Incoming, len(conversations))
	for i, c := range conversations {
		original := originals[i]
		list[i] = workspace.Incoming{Conversation: c, Fingerprint: workspace.Fingerprint(original), Seen: m.saw(original) && !m.saw(c)}
		for t, turn := range original.Turns {
			list[i].HeldOut = append(list[i].HeldOut, lotOf(turn.Text, t).heldOut())
		}
	}
	return list
}

func (s *Server) addFile(w http.ResponseWriter, r *request) error {
	s.labelling.RLock()
	defer s.labelling.RUnlock()
	var old workspace.Replacing
	if json.Unmarshal([]byte("["+r.fields.Get("replace")+"]"), &old.Reread) != nil {
		return refuse(http.StatusBadRequest, "replace must be conversations' ids with commas between")
	}
	m := s.active.Load()
	conversations, how, err := r.read(m.scheme)
	if err != nil {
		return err
	}
	misread, err := m.languageWarnings(r.Context(), conversations)
	if err != nil {
		return err
	}
	how.Warnings = append(how.Warnings, misread...)
	if !how.Anonymized {
		return s.add(w, m.incoming(conversations, conversations), how, old)
	}
	r.fields.Del("anonymize")
	originals, _, err := r.read(m.scheme)
	if err != nil {
		return err
	}
	incoming := m.incoming(conversations, originals)
	entries, err := s.store.List()
	if err != nil {
		return err
	}
	for _, e := range entries {
		if !e.Reading.Anonymized && slices.ContainsFunc(incoming, func(c workspace.Incoming) bool { return c.Fingerprint == e.Fingerprint }) {
			old.Named = append(old.Named, e.ID)
		}
	}
	return s.add(w, incoming, how, old)
}

func (s *Server) addExamples(w http.ResponseWriter, _ *request) error {
	s.labelling.RLock()
	defer s.labelling.RUnlock()
	m, how := s.active.Load(), workspace.Reading{File: "The built-in example", Format: "csv", Notes: []string{example.Notice}}
	examples := m.scheme.examples()
	return s.add(w, m.incoming(examples, examples), reading{Reading: how, Warnings: []string{}}, workspace.Replacing{})
}

func (s *Server) add(w http.ResponseWriter, conversations []workspace.Incoming, how reading, old workspace.Replacing) (err error) {
	// Notes and warnings may name a speaker or the file, and must not outlive that speaker's conversation or name.
	kept := how.Reading
	if how.Anonymized {
		kept.Notes = []string{}
	} else if len(conversations) == 1 {
		kept.Notes = slices.Concat(kept.Notes, how.Warnings)
	}
	var added []workspace.Added
	store := func() (err error) {
		added, err = s.store.Add(conversations, kept, old)
		return err
	}
	if replaced := old.All(); len(replaced) > 0 {
		err = s.erase(store, func(id int64) bool { return slices.Contains(replaced, id) })
	} else {
		err = store()
	}
	if err != nil {
		return err
	}
	list := make([]addedConversation, len(added))
	for i, a := range added {
		c := conversations[i].Conversation
		list[i] = addedConversation{a.ID, a.Name, len(c.Turns), c.Speakers, a.Existing, a.NewLabels, a.Disagreed, nil}
		for t := range min(previewTurns, len(c.Turns)) {
			list[i].Preview = append(list[i].Preview, quote(c, t))
		}
		if a.Existing {
			s.active.Load().relabelled(a.ID)
		}
	}
	return reply(w, http.StatusCreated, map[string]any{"reading": how, "conversations": list})
}

func quote(c transcript.Conversation, t int) report.Quote {
	return report.Quote{Turn: t + 1, Speaker: c.Speakers[c.Turns[t].Speaker], Text: c.Turns[t].Text}
}
