package revision

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/mechtrace/mechtrace/internal/people"
	"github.com/mechtrace/mechtrace/internal/project/align"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/transcript"
)

// UnnamedFile stands for the name of a file whose speakers' names were replaced.
const UnnamedFile = "A file with its names replaced"

// Exposed is a conversation that may hold names: anywhere, or if it is Partly so, only in some rows and speakers.
type Exposed struct {
	*workspace.Record
	Partly bool
	// Texts are those rows' texts. A speaker is exposed unless their name is one of the record's StandIns.
	Texts map[string]bool
}

// A cover keeps out of a file's new reading what had been replaced in the stored one. No list of those words is kept,
// so they are found again: the file has them where the stored text has a stand-in.
type cover struct {
	words      map[string]string
	pseudonyms map[string]string
	nicknames  map[string]string                     // that this reading's options give them
	fresh      map[*workspace.Record]map[string]bool // the texts that the stored conversation did not have
	anonymized bool                                  // the file has names that the workspace has lost
	unkeyed    bool                                  // to pseudonyms that are the file's own, and mean someone else in the study
}

func newCover() *cover {
	return &cover{words: map[string]string{}, pseudonyms: map[string]string{}, nicknames: map[string]string{}, fresh: map[*workspace.Record]map[string]bool{}}
}

// hidesWords reports whether anything in a stored conversation has been replaced.
func hidesWords(r *workspace.Record) bool { return r.Reading.Anonymized || r.Reworded }

// standIn matches those that the finder of names makes up.
var standIn = regexp.MustCompile(`\b(Speaker|Person|ID) \d+\b|\[(name|email|phone|school|id)\]`)

func noteStandIns(r *workspace.Record, more ...string) {
	r.StandIns = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.StandIns, more))))
}

// keepHidden gives a reading's rows and titles the replacements that its family has.
func (c *cover) keepHidden(r *workspace.Record, family []*relative, was []source) {
	hidden := slices.IndexFunc(family, func(old *relative) bool { return hidesWords(old.Record) })
	if hidden < 0 {
		return
	}
	parts, same := map[source]int{}, map[*relative]bool{}
	for _, s := range was {
		parts[source{of: s.of, row: s.row}]++
	}
	for _, old := range family {
		same[old] = sameWords(old.Record, r)
		r.Reading.Anonymized, r.Reworded, r.Keyed = r.Reading.Anonymized || old.Reading.Anonymized, r.Reworded || old.Reworded, r.Keyed || old.Keyed
		noteStandIns(r, old.StandIns...)
	}
	c.fresh[r] = map[string]bool{}
	for j, s := range was {
		row := &r.Rows[j]
		if s.of != nil && hidesWords(s.of.Record) {
			stored, whole := s.of.Rows[s.row].Text, parts[source{of: s.of, row: s.row}] == 1
			if row.Text = c.patch(s.of.Record, stored, row.Text, whole, same[s.of]); strings.Contains(stored, row.Text) {
				continue
			}
		}
		c.fresh[r][row.Text] = true
	}
	// These may hold a word that no row does.
	old := family[hidden]
	r.Attributes, r.Source, r.Sheet, r.Reading.File, r.Reading.Notes, r.Extra = maps.Clone(old.Attributes), old.Source, old.Sheet, old.Reading.File, []string{}, nil
	if len(family) > 1 || len(old.shares) > 1 {
		r.Name = old.Name
	}
}

// patch puts into a row's text the stand-ins that the stored text has, and learns what they stand for.
// With whole the row is all of the stored one, and with same the file has no other words than it had.
func (c *cover) patch(old *workspace.Record, stored, text string, whole, same bool) string {
	const mostNameWords = 6
	var out strings.Builder
	done := 0
	for _, d := range align.Differences(stored, text) {
		if d.NewFrom == d.NewTo {
			continue
		}
		if strings.HasSuffix(stored[:d.OldFrom], "[") && strings.HasPrefix(stored[d.OldTo:], "]") {
			d.OldFrom, d.OldTo = d.OldFrom-1, d.OldTo+1
		}
		there, name := stored[d.OldFrom:d.OldTo], text[d.NewFrom:d.NewTo]
		isOne := there != "" && (standIn.FindString(there) == there || slices.Contains(old.StandIns, there))
		hasOne := standIn.MatchString(there) || slices.ContainsFunc(old.StandIns, func(s string) bool { return strings.Contains(there, s) })
		unlisted := old.Reworded && old.StandIns == nil && there != "" // Before version 3, a chosen stand-in was not noted.
		switch short := len(align.Words(name)) <= mostNameWords; {
		case isOne && short:
			c.words[name] = there
		case whole && (same || short && (hasOne || unlisted)):
		case same || hasOne || unlisted: // Which words the stand-ins are for cannot be told.
			for _, w := range align.Words(name) {
				if word := name[w.From:w.To]; !strings.Contains(stored, word) && (same || short && unicode.IsUpper([]rune(word)[0])) {
					c.words[word] = cmp.Or(c.words[word], people.Someone)
				}
			}
			continue
		default:
			continue
		}
		out.WriteString(text[done:d.NewFrom] + there)
		done = d.NewTo
	}
	if whole && same {
		return stored
	}
	return out.String() + text[done:]
}

func (c *cover) reword(text string) string { return cmp.Or(c.words[text], text) }

// keepPseudonyms gives each of a reading's speakers the pseudonym that most of their rows had. Someone new keeps their name, for now.
func (c *cover) keepPseudonyms(r *workspace.Record, old *relative, was []source, setsSpeakers bool) error {
	type pair struct {
		speaker        int
		voice, knownAs string
	}
	counts, linked := map[pair]int{}, map[int]int{}
	for j, s := range was {
		if s.of != nil && s.of.Reading.Anonymized {
			stored := s.of.Rows[s.row]
			counts[pair{r.Rows[j].Speaker, voiceOf(s.of.Record, stored), s.of.Speakers[stored.Speaker]}]++
		}
		if s.of != nil {
			linked[r.Rows[j].Speaker]++
		}
	}
	pairs := slices.SortedFunc(maps.Keys(counts), func(a, b pair) int {
		return cmp.Or(counts[b]-counts[a], a.speaker-b.speaker, cmp.Compare(a.voice, b.voice), cmp.Compare(a.knownAs, b.knownAs))
	})
	// A merge made before version 3, or as the file was read, left no voices to tell apart.
	mayShare := old.Recast && !setsSpeakers && len(Merged(old.Record)) == 0
	found, taken := map[int]pair{}, map[string]bool{}
	for _, p := range pairs {
		if _, done := found[p.speaker]; !done && (mayShare || !taken[p.voice]) {
			found[p.speaker], taken[p.voice] = p, true
		}
	}
	names := slices.Clone(r.Speakers)
	for s, name := range names {
		p, ok := found[s]
		switch {
		case ok && setsSpeakers && slices.ContainsFunc(pairs, func(q pair) bool {
			return q.knownAs == p.knownAs && q.voice == q.knownAs && found[q.speaker] == q && q != p
		}):
			names[s] = p.voice
		case ok:
			names[s] = p.knownAs
		case linked[s] == 0 && old.LeftOut && !setsSpeakers:
			names[s] = ""
		}
		if ok {
			c.pseudonyms[name] = names[s]
			noteStandIns(r, names[s])
		}
	}
	for alias, name := range r.Aliases {
		if c.pseudonyms[name] != "" && c.words[alias] == "" {
			c.nicknames[alias] = c.pseudonyms[name]
		}
	}
	if len(c.nicknames) > 0 {
		Follow(r, c.nicknames)
	}
	c.unkeyed = c.unkeyed || !r.Keyed
	c.anonymized = c.anonymized || !slices.Equal(names, r.Speakers)
	r.Recast, r.LeftOut = r.Recast || old.Recast, r.LeftOut || old.LeftOut && !setsSpeakers
	err := assign(r, func(row workspace.Row) string { return names[row.Speaker] })
	maskVoices(r)
	return err
}

// maskVoices takes the names out of what a conversation remembers of its merges, which can then still be undone.
func maskVoices(r *workspace.Record) {
	voices, own := make([][]string, len(r.Speakers)), r.Own
	r.Own, r.Aliases = nil, nil
	for i := range r.Rows {
		row := &r.Rows[i]
		voice, known := voiceOf(r, *row), &voices[row.Speaker]
		if !slices.Contains(*known, voice) {
			*known = append(*known, voice)
		}
		if row.SaidBy = ""; voice != (*known)[0] {
			row.SaidBy = fmt.Sprintf("%s (%d)", r.Speakers[row.Speaker], 1+slices.Index(*known, voice))
			if member, ok := own[voice]; ok {
				r.Own = merged(r.Own, map[string]transcript.Member{row.SaidBy: member})
			}
		}
	}
}

func (c *cover) exposes(r *workspace.Record) bool {
	isNew := func(name string) bool { return !slices.Contains(r.StandIns, name) }
	return len(c.fresh[r]) > 0 || r.Reading.Anonymized && slices.ContainsFunc(r.Speakers, isNew)
}

func (c *cover) forget(r *workspace.Record) { delete(c.fresh, r) }

// finish replaces the words that were learned in all that is new, lists what may still hold a name, and keeps no file that holds what the workspace should not.
func (c *cover) finish(p *Plan, added []*workspace.Record, hide bool) {
	replace, unkept := Replacer(c.words, false), len(c.words) > 0 || c.anonymized || hide || p.Upload != nil && p.Upload.Deleted != nil
	p.Pseudonyms = c.pseudonyms
	forAdded := maps.Clone(c.words)
	if c.unkeyed && added != nil {
		p.Pseudonyms = nil
		for word, standIn := range forAdded {
			if IsStandIn(standIn) {
				forAdded[word] = people.Someone
			}
		}
	}
	for i := range p.Drafts {
		d := &p.Drafts[i]
		isNew := slices.Contains(added, d.Record)
		if isNew && len(c.words) > 0 {
			rewrite(d.Record, Replacer(forAdded, false))
			noteStandIns(d.Record, slices.Collect(maps.Values(forAdded))...)
		}
		texts := map[string]bool{}
		for j := 0; c.fresh[d.Record] != nil && j < len(d.Rows); j++ {
			if row := &d.Rows[j]; c.fresh[d.Record][row.Text] {
				row.Text = replace(row.Text)
				texts[row.Text] = true
			}
		}
		if len(texts) > 0 {
			d.MakeTurns()
		}
		switch {
		case !d.Reading.Anonymized && (hide || isNew && c.anonymized):
			if p.Exposed = append(p.Exposed, Exposed{Record: d.Record}); d.Kept && !slices.Contains(p.Replaced, d.ID) {
				d.Kept, p.Replaced = false, append(p.Replaced, d.ID)
			}
		case d.Reading.Anonymized && !d.Kept && c.exposes(d.Record):
			p.Exposed = append(p.Exposed, Exposed{d.Record, true, texts})
		}
		unkept = unkept || d.Kept || hidesWords(d.Record) || d.LeftOut
	}
	if p.Upload != nil && unkept {
		p.Upload.Data, p.Upload.Options = nil, p.Upload.Options.WithoutNames()
	}
}

// IsStandIn reports what the finder of names puts in a name's place, or a word of that.
func IsStandIn(text string) bool {
	return standIn.FindString(text) == text || slices.ContainsFunc([]string{text + " 1", "[" + text + "]"}, func(whole string) bool { return standIn.FindString(whole) == whole })
}
