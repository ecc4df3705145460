package server

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/mechtrace/mechtrace/internal/example"
	"github.com/mechtrace/mechtrace/internal/output/report"
	"github.com/mechtrace/mechtrace/internal/project/revision"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/transcript"
)

const previewTurns = 5

// addedConversation describes a conversation as it is now stored, which may not be as its file has it.
type addedConversation struct {
	ID         int64          `json:"id"`
	Name       string         `json:"name"`
	Turns      int            `json:"turns"`
	Speakers   []string       `json:"speakers"`
	Teachers   []string       `json:"teachers"`
	Anonymized bool           `json:"anonymized"`
	Existing   bool           `json:"existing"`
	Revised    bool           `json:"revised"`
	NewLabels  int            `json:"new_labels"`
	Disagreed  int            `json:"disagreed"`
	Preview    []report.Quote `json:"preview"`
}

// records readies conversations for the workspace. What identifies one, and which of its turns are held out,
// comes from the original, so that replacing names neither makes a new lesson of it nor moves a label.
func (m *runner) records(conversations, originals []transcript.Conversation, how workspace.Reading, edits workspace.Edits) (list []*workspace.Record) {
	for i, c := range conversations {
		original := originals[i]
		r := &workspace.Record{
			Conversation: c, Fingerprint: workspace.Fingerprint(original), Origin: workspace.Words(original),
			Seen: m.saw(original) && !m.saw(c), Reading: how, Edits: edits,
		}
		for t, turn := range original.Turns {
			r.Marks = append(r.Marks, workspace.Mark{HeldOut: lotOf(turn.Text, t).heldOut(), Size: workspace.Size(turn.Text)})
		}
		list = append(list, r)
	}
	return list
}

func (s *Server) addFile(w http.ResponseWriter, r *request) error {
	var replace []int64
	if json.Unmarshal([]byte("["+r.fields.Get("replace")+"]"), &replace) != nil {
		return refuse(http.StatusBadRequest, "replace must be conversations' ids with commas between")
	}
	defer s.revising()()
	return s.storeFile(w, r, revision.Arrival{Replace: replace}, func(*revision.Arrival) bool { return true })
}

// readAgain reads a conversation's file with other options, from the workspace's copy unless the request brings it.
func (s *Server) readAgain(w http.ResponseWriter, r *request) error {
	id, err := pathNumber(r.Request, "id")
	if err != nil {
		return err
	}
	defer s.revising()()
	record, err := s.store.Record(id)
	if err != nil {
		return err
	}
	upload, err := s.store.Upload(record.Upload)
	siblings, siblingsErr := s.store.Siblings(id)
	if err = errors.Join(err, siblingsErr); err != nil {
		return err
	}
	if r.name == "" && upload.Data == nil {
		return refuse(http.StatusConflict, "the workspace keeps no copy of this conversation's file; send the file too")
	} else if r.name == "" {
		r.name, r.body = record.Reading.File, upload.Data
	}
	if r.fields.Get(emptyLabels) == "" && digestOf(r.body) == upload.Digest {
		r.fields.Set(emptyLabels, upload.Options.Fields[emptyLabels])
	}
	// The labels that a file gave are read anew only if their column changes, or this is that file and it still gives labels.
	return s.storeFile(w, r, revision.Arrival{Replace: siblings, OwnPage: true}, func(a *revision.Arrival) bool {
		column := r.fields.Get("label_column")
		return column != "" && column != upload.Options.Fields["label_column"] || a.Upload.Digest == upload.Digest && slices.ContainsFunc(a.Originals, hasLabels)
	})
}

func hasLabels(c transcript.Conversation) bool {
	return slices.ContainsFunc(c.Turns, func(turn transcript.Turn) bool { return turn.Annotations != nil })
}

func digestOf(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

func (s *Server) storeFile(w http.ResponseWriter, r *request, arrival revision.Arrival, dropFileLabels func(*revision.Arrival) bool) error {
	m := s.active.Load()
	how, err := r.arrive(&arrival, m)
	if err != nil {
		return err
	}
	change, err := arrival.Plan(r.Context(), s.store)
	if errors.Is(err, revision.ErrNamesHidden) {
		corrects := arrival.Corrects // The option added here is not the user's, and must not undo their corrections.
		r.fields.Set("anonymize", "true")
		if how, err = r.arrive(&arrival, m); err != nil {
			return err
		}
		arrival.Corrects = corrects
		change, err = arrival.Plan(r.Context(), s.store)
	}
	if err != nil {
		return unusable(err)
	}
	if dropFileLabels(&arrival) {
		change.Reread = arrival.Replace
	}
	return s.add(w, change, how)
}

// arrive reads the uploaded file into a.
func (r *request) arrive(a *revision.Arrival, m *runner) (reading, error) {
	file, how, err := r.read(m.scheme)
	if err != nil {
		return how, err
	}
	options, _ := r.options(m.scheme)
	named := file
	if a.ReplaceNames = nil; how.Anonymized {
		options.Anonymize, a.ReplaceNames = false, file.ReplaceNames
		if named, err = transcript.Parse(r.Context(), r.name, r.body, options); err != nil {
			return how, unusable(err)
		}
	}
	if warning, err := r.settleEmptyLabels(named, options, m.server.store); err != nil {
		return how, err
	} else if warning != "" {
		how, err = r.arrive(a, m)
		how.Warnings = append(how.Warnings, warning)
		return how, err
	}
	if err := r.checkLabelsFit(named, options, &how); err != nil {
		return how, err
	}
	misread, err := m.languageWarnings(r.Context(), file.Conversations)
	if err != nil {
		return how, err
	}
	how.Warnings = append(how.Warnings, misread...)
	// Notes and warnings may name a speaker or the file, and must not outlive that speaker's conversation or name.
	kept := how.Reading
	if how.Anonymized {
		kept.Notes = []string{}
	} else if len(file.Conversations) == 1 {
		kept.Notes = slices.Concat(kept.Notes, how.Warnings)
	}
	given := r.readingFields()
	edits := workspace.Edits{Recast: len(options.Speakers) > 0, Retimed: given["time_format"] != "" || given["time_column"] != ""}
	for _, to := range options.Speakers {
		edits.LeftOut = edits.LeftOut || to == ""
	}
	a.Originals, a.Records = named.Conversations, m.records(file.Conversations, named.Conversations, kept, edits)
	for _, record := range a.Records {
		record.Aliases = aliasesIn(record, options.Speakers)
	}
	a.Upload = &workspace.Upload{Digest: digestOf(r.body), Data: r.body, Options: workspace.Options{Fields: given, Columns: how.Columns}}
	a.Corrects = slices.ContainsFunc(slices.Collect(maps.Keys(given)), func(name string) bool { return name != "coder" && name != "label_column" && name != emptyLabels })
	a.KeepRows, a.IsExport = m.scheme.KeepRows, slices.Contains(how.Columns, "blank_means")
	a.SetsSpeakers = given["speakers"] != "" || r.fields.Get("restore_speakers") == "true"
	return how, nil
}

// aliasesIn keeps the renamings that concern one conversation, so that its names can be replaced later.
func aliasesIn(r *workspace.Record, renamed transcript.Speakers) map[string]string {
	aliases := map[string]string{}
	for from, to := range renamed {
		if !r.Reading.Anonymized && (to == "" || slices.Contains(r.Speakers, to)) {
			aliases[from] = to
		}
	}
	return aliases
}

func (s *Server) addExamples(w http.ResponseWriter, r *request) error {
	defer s.revising()()
	m, how := s.active.Load(), workspace.Reading{File: exampleFile, Format: "csv", Notes: []string{example.Notice}}
	examples := m.scheme.examples()
	change, err := (&revision.Arrival{Records: m.records(examples, examples, how, workspace.Edits{}), Originals: examples}).Plan(r.Context(), s.store)
	if err != nil {
		return err
	}
	return s.add(w, change, reading{Reading: how, Warnings: []string{}})
}

func (s *Server) add(w http.ResponseWriter, change workspace.Change, how reading) error {
	list, err := s.apply(change)
	if err != nil {
		return err
	}
	return reply(w, http.StatusCreated, map[string]any{"reading": how, "conversations": list})
}
