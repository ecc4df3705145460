package revision

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/transcript"
)

var errNobodyLeft = errors.New("that would leave out everyone who speaks; keep someone, or delete the conversation")

// assign gives each row a speaker, by name, and makes the turns anew. A row that is given none is left out.
// Each row remembers whom its file had, and each speaker who goes leaves their role, so that it can all be undone.
func assign(r *workspace.Record, speakerOf func(workspace.Row) string) error {
	var (
		rows     []workspace.Row
		speakers []string
		members  []transcript.Member
		own      = map[string]transcript.Member{}
		ties     = maps.Clone(r.Ties)
	)
	maps.Copy(own, r.Own)
	for s, name := range r.Speakers {
		own[name] = r.OwnMember(s)
	}
	for _, row := range r.Rows {
		name, voice, was := speakerOf(row), voiceOf(r, row), r.Speakers[row.Speaker]
		if name == "" {
			continue
		}
		if row.Speaker = slices.IndexFunc(speakers, func(other string) bool { return strings.EqualFold(name, other) }); row.Speaker < 0 {
			member, returns := own[name]
			if !returns || name != voice {
				member = own[was]
			}
			if tie, tied := r.Ties[was]; tied && name != voice && !slices.Contains(r.Speakers, name) {
				ties[name] = tie
			}
			row.Speaker, speakers, members = len(speakers), append(speakers, name), append(members, member)
		}
		if name == was { // the one into whom others were merged
			members[row.Speaker] = own[was]
		}
		if row.SaidBy = voice; voice == speakers[row.Speaker] {
			row.SaidBy = ""
		}
		rows = append(rows, row)
	}
	if rows == nil {
		return errNobodyLeft
	}
	maps.DeleteFunc(own, func(name string, _ transcript.Member) bool { return slices.Contains(speakers, name) })
	r.Rows, r.Speakers, r.Members, r.Own, r.Ties = rows, speakers, members, own, ties
	r.MakeTurns()
	return nil
}

// Recast renames speakers. Those who then share a name are merged, and an empty name leaves someone out.
// The voices in separate, which are speakers as the file has them, get their own names back.
func Recast(r *workspace.Record, names map[string]string, separate []string) error {
	names = maps.Clone(names)
	maps.DeleteFunc(names, func(from, to string) bool { return from == to })
	if len(names)+len(separate) == 0 {
		return nil
	}
	aliases := map[string]string{}
	for alias, speaker := range r.Aliases {
		if to, renamed := names[speaker]; renamed {
			speaker = to
		}
		aliases[alias] = speaker
	}
	err := assign(r, func(row workspace.Row) string {
		voice, name := voiceOf(r, row), r.Speakers[row.Speaker]
		if to, renamed := names[name]; slices.Contains(separate, voice) {
			name = voice
		} else if renamed {
			name, r.LeftOut = to, r.LeftOut || to == ""
		}
		maps.DeleteFunc(aliases, func(alias, _ string) bool { return strings.EqualFold(alias, voice) })
		if name != voice {
			aliases[voice] = name
		}
		return name
	})
	if r.Aliases, r.Recast = aliases, true; r.Reading.Anonymized && err == nil { // Pseudonyms in the text simply follow their speakers.
		maps.DeleteFunc(names, func(_, to string) bool { return to == "" })
		r.Aliases = nil
		Follow(r, names)
	}
	return err
}

// NoteRenaming tells the records of a file whom it had, where a list of speakers renamed them as it was read.
func NoteRenaming(records []*workspace.Record, file transcript.FileRows, list transcript.Speakers) {
	if len(list) == 0 {
		return
	}
	voices := map[int]string{}
	for _, part := range file.Parts {
		for _, row := range part.Rows {
			voices[row.Index] = row.Speaker
		}
	}
	for _, r := range records {
		r.Recast, r.Aliases = true, map[string]string{}
		for from, to := range list {
			if r.LeftOut = r.LeftOut || to == ""; to == "" || slices.Contains(r.Speakers, to) {
				r.Aliases[from] = to
			}
		}
		for i, row := range r.Rows {
			if to, listed := lookUp(list, voices[row.Rows[0]]); listed && to != voices[row.Rows[0]] {
				r.Rows[i].SaidBy = voices[row.Rows[0]]
			}
		}
	}
}

// Follow changes pseudonyms in a conversation's text, titles and attributes, and when it is stored in its memos and notes.
func Follow(r *workspace.Record, pseudonyms map[string]string) {
	follow := Replacer(pseudonyms, false)
	for i := range r.Rows {
		r.Rows[i].Text = follow(r.Rows[i].Text)
	}
	r.Name, r.Source, r.Sheet = follow(r.Name), follow(r.Source), follow(r.Sheet)
	for _, attributes := range []map[string]string{r.Attributes, r.Typed} {
		for name, value := range attributes {
			attributes[name] = follow(value)
		}
	}
	r.Reword = append(r.Reword, follow)
	noteStandIns(r, slices.Collect(maps.Values(pseudonyms))...)
	r.MakeTurns()
}

// Merged maps each of the file's speakers who now goes by another name to that name.
func Merged(r *workspace.Record) map[string]string {
	voices := map[string]string{}
	for _, row := range r.Rows {
		if row.SaidBy != "" {
			voices[row.SaidBy] = r.Speakers[row.Speaker]
		}
	}
	return voices
}

// Choose gives a speaker the role that the user says.
func Choose(r *workspace.Record, speaker int, role transcript.Role) {
	r.Members[speaker].Role, r.Members[speaker].Ground = role, transcript.ByChoice
	delete(r.Own, r.Speakers[speaker])
}
