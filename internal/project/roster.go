package project

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/people"
	"github.com/mechtrace/mechtrace/internal/project/revision"
	"github.com/mechtrace/mechtrace/internal/project/workspace"
	"github.com/mechtrace/mechtrace/transcript"
)

// A Person is one identity in all of the study's conversations. No two have one Name.
type Person struct {
	Name        string            `json:"name"`
	Role        transcript.Role   `json:"role"`
	Ground      transcript.Ground `json:"ground,omitempty"`
	Appearances []Appearance      `json:"appearances"`
	// Followed is false for a label such as Speaker 1 that holds in one conversation only, until it is joined to someone.
	Followed bool `json:"followed"`
}

// A Voice is one of a conversation's speakers.
type Voice struct {
	Conversation int64  `json:"conversation"`
	Speaker      string `json:"speaker"`
}

// An Appearance is a person's part in one conversation.
type Appearance struct {
	Voice
	Title string `json:"title"`
	Turns int    `json:"turns"`

	cast    *workspace.Record
	speaker int
}

// enrol puts conversations' speakers in a roster, as the user has split and joined them, and gives each their pseudonym there.
func enrol(roster *people.Roster, casts []*workspace.Record) map[Voice]string {
	pseudonyms, split := map[Voice]string{}, map[string]string{}
	for _, r := range casts {
		lesson := revision.Cast(r)
		for _, speaker := range lesson.Speakers {
			if tag := r.Ties[speaker.Name].Split; tag != "" && split[tag] == "" {
				split[tag] = roster.Split(speaker.Name, lesson.File)
			} else if tag != "" {
				roster.Add(people.Entry{Name: speaker.Name, Pseudonym: split[tag], File: lesson.File})
			}
		}
		for s, pseudonym := range roster.Enrol(lesson) {
			pseudonyms[Voice{r.ID, lesson.Speakers[s].Name}] = pseudonym
		}
	}
	first := map[string]Voice{}
	for _, r := range casts {
		for _, name := range r.Speakers {
			tag := r.Ties[name].Join
			if tag == "" {
				continue
			}
			first[tag] = cmp.Or(first[tag], Voice{r.ID, name})
			if from, into := pseudonyms[Voice{r.ID, name}], pseudonyms[first[tag]]; from != into && roster.Join(from, into) == nil {
				for voice, pseudonym := range pseudonyms {
					if pseudonym == from {
						pseudonyms[voice] = into
					}
				}
			}
		}
	}
	return pseudonyms
}

// studiedCasts leaves out the made-up examples, unless there is nothing else.
func (p *Project) studiedCasts() ([]*workspace.Record, error) {
	casts, err := p.store.Casts()
	if own := slices.DeleteFunc(slices.Clone(casts), func(r *workspace.Record) bool {
		return isExample(workspace.Entry{Fingerprint: r.Fingerprint, Reading: r.Reading})
	}); len(own) > 0 {
		return own, err
	}
	return casts, err
}

// everyone works out who is who. Labels that stand for several people, such as SS or "Ann & Bo", are nobody.
func everyone(casts []*workspace.Record) (all []*Person) {
	pseudonyms, byIdentity := enrol(new(people.Roster), casts), map[string]*Person{}
	for _, r := range casts {
		for s, name := range r.Speakers {
			if r.Members[s].Unnamed || r.Members[s].Joint {
				continue
			}
			voice := Voice{r.ID, name}
			identity := cmp.Or(pseudonyms[voice], "keyed "+name)
			person := byIdentity[identity]
			if person == nil {
				person = &Person{Name: name}
				byIdentity[identity], all = person, append(all, person)
			}
			person.Appearances = append(person.Appearances, Appearance{Voice: voice, Title: r.Name, cast: r, speaker: s})
			if !person.Followed && (revision.HasPseudonym(r, name) || people.Followed(name, r.Speakers)) {
				person.Name, person.Followed = name, true
			}
		}
	}
	namesakes, taken := map[string]int{}, map[string]bool{}
	for _, person := range all {
		namesakes[person.Name]++
		person.Followed = person.Followed || len(person.Appearances) > 1
		person.Role, person.Ground = person.role()
	}
	for _, person := range all {
		if first := person.Appearances[0]; namesakes[person.Name] > 1 {
			class := fmt.Sprintf("%s (%s)", person.Name, people.ClassOf(first.cast.Shown().Attributes))
			if person.Name = fmt.Sprintf("%s (%s)", person.Name, first.Title); !strings.HasSuffix(class, "()") && !taken[class] && person.Followed {
				person.Name = class
			}
		}
		taken[person.Name] = true
	}
	return all
}

// role puts the conversations' own words on a person to the roster's vote. What the user chose comes before all else.
func (person *Person) role() (transcript.Role, transcript.Ground) {
	var said []transcript.Member
	for _, a := range person.Appearances {
		said = append(said, a.cast.OwnMember(a.speaker))
	}
	if chosen := slices.DeleteFunc(slices.Clone(said), func(m transcript.Member) bool { return m.Ground != transcript.ByChoice }); len(chosen) > 0 {
		said = chosen
	}
	if !slices.ContainsFunc(said, func(m transcript.Member) bool { return m.Role != said[0].Role }) {
		return said[0].Role, said[0].Ground
	}
	var votes people.Roster
	var pseudonym string
	for _, m := range said {
		pseudonym = votes.Enrol(people.Lesson{Speakers: []people.Speaker{{Name: "Someone", Role: string(m.Role), Sure: m.Ground != "" && m.Ground != transcript.ByTalk}}})[0]
	}
	winner := said[max(0, slices.IndexFunc(said, func(m transcript.Member) bool { return string(m.Role) == votes.Role(pseudonym) }))]
	return winner.Role, winner.Ground
}

// settleRoles gives each person their one role in every conversation, but where the user chose another. It follows any change to who is who.
// The change itself has been made, so a failure here is only logged, and the next change makes up for it.
func (p *Project) settleRoles() {
	casts, err := p.studiedCasts()
	var changed []*workspace.Record
	for _, person := range everyone(casts) {
		for _, a := range person.Appearances {
			r, own := a.cast, a.cast.OwnMember(a.speaker)
			member := own
			if own.Role != person.Role && own.Ground != transcript.ByChoice {
				member.Role, member.Ground = person.Role, person.Ground
			}
			if member == r.Members[a.speaker] {
				continue
			}
			if r.Own == nil {
				r.Own = map[string]transcript.Member{}
			}
			r.Members[a.speaker], r.Own[a.Speaker], changed = member, own, append(changed, r)
		}
	}
	if err == nil && changed != nil {
		err = p.saveCasts(changed)
	}
	if err != nil {
		p.config.Log.Error("roles were not settled across conversations", "error", workspace.Explain(err).Error())
	}
}

func (p *Project) saveCasts(casts []*workspace.Record) error {
	ids := map[int64]bool{}
	for _, r := range casts {
		ids[r.ID] = true
	}
	return p.alter(func() error { return p.store.SaveCasts(casts) }, func(id int64) bool { return ids[id] })
}

// A Roster is everyone in the study.
type Roster struct {
	People []*Person `json:"people"`
	// Named counts the conversations that still have their names, of so many in all.
	Named         int `json:"named"`
	Conversations int `json:"conversations"`
	// NamedAnswers says that written answers have been added since names were last replaced.
	NamedAnswers bool `json:"named_answers"`
	// Keyed says that some have the study's pseudonyms, so that others need the key to join them.
	Keyed bool `json:"keyed"`
}

// People lists them.
func (p *Project) People() (Roster, error) {
	casts, err := p.studiedCasts()
	turns, turnsErr := p.store.TurnsBySpeaker()
	roster := Roster{People: append([]*Person{}, everyone(casts)...), Conversations: len(casts)}
	for _, person := range roster.People {
		for i, a := range person.Appearances {
			person.Appearances[i].Turns = turns[a.Conversation][a.speaker]
		}
	}
	for _, r := range casts {
		if roster.Keyed = roster.Keyed || r.Keyed; !r.Reading.Anonymized {
			roster.Named++
		}
	}
	state, _, stateErr := p.openKey(nil)
	last, lastErr := p.store.LastAnswer()
	roster.NamedAnswers = last > state.LastAnswer
	return roster, cmp.Or(err, turnsErr, stateErr, lastErr)
}

// whoIs returns what names the person behind a speaker, or gives "" for one who cannot be followed.
func (p *Project) whoIs() (func(conversation int64, speaker string) string, error) {
	casts, err := p.studiedCasts()
	names := map[Voice]string{}
	for _, person := range everyone(casts) {
		for i := 0; person.Followed && i < len(person.Appearances); i++ {
			names[person.Appearances[i].Voice] = person.Name
		}
	}
	return func(conversation int64, speaker string) string { return names[Voice{conversation, speaker}] }, err
}

// A PeopleEdit does one of three things. Join makes one person of the people behind Speakers, under the first one's name.
// Split makes just those speakers a person of their own. Role is given to those people in every conversation.
type PeopleEdit struct {
	Speakers []Voice         `json:"speakers"`
	Join     bool            `json:"join"`
	Split    bool            `json:"split"`
	Role     transcript.Role `json:"role"`
}

// EditPeople makes the edit, and lists everyone as they then are.
func (p *Project) EditPeople(edit PeopleEdit) (Roster, error) {
	defer p.revising()()
	named, theirs, err := p.appearances(edit.Speakers)
	switch {
	case err != nil:
	case len(named) == 0 || len(slices.DeleteFunc([]bool{edit.Join, edit.Split, edit.Role != ""}, func(given bool) bool { return !given })) != 1:
		err = Invalid.Errorf("give speakers, and one of join, split and role")
	case edit.Role != "":
		err = p.chooseRole(theirs, edit.Role)
	case edit.Join:
		err = p.tie(theirs, true)
	case len(named) < len(theirs):
		err = p.tie(named, false)
	default:
		err = Invalid.Errorf("to split a person, choose some of their conversations and leave some")
	}
	if err != nil {
		return Roster{}, err
	}
	p.settleRoles()
	return p.People()
}

// appearances finds some speakers, and all the appearances of the people behind them.
func (p *Project) appearances(voices []Voice) (named, theirs []Appearance, err error) {
	casts, err := p.studiedCasts()
	all := everyone(casts)
	for _, voice := range voices {
		is := func(a Appearance) bool { return a.Voice == voice }
		i := slices.IndexFunc(all, func(person *Person) bool { return slices.ContainsFunc(person.Appearances, is) })
		if i < 0 {
			return nil, nil, cmp.Or(err, Stale.Errorf("one of those speakers is no longer in the study under that name, so nothing was changed"))
		}
		if named = append(named, all[i].Appearances[slices.IndexFunc(all[i].Appearances, is)]); !slices.ContainsFunc(theirs, is) {
			theirs = append(theirs, all[i].Appearances...)
		}
	}
	return named, theirs, err
}

func (p *Project) chooseRole(appearances []Appearance, role transcript.Role) error {
	if err := revision.CheckRole(role); err != nil {
		return Error{Invalid, err}
	}
	var casts []*workspace.Record
	for _, a := range appearances {
		revision.Choose(a.cast, a.speaker, role)
		casts = append(casts, a.cast)
	}
	return p.saveCasts(casts)
}

// tie makes some appearances one person's: with join in place of several people, and otherwise apart from whom they were.
func (p *Project) tie(appearances []Appearance, join bool) error {
	hasPseudonym := func(a Appearance) bool { return revision.HasPseudonym(a.cast, a.Speaker) }
	if slices.ContainsFunc(appearances, func(a Appearance) bool { return hasPseudonym(a) != hasPseudonym(appearances[0]) }) {
		return Conflict.Errorf("one has a pseudonym and another a name; replace the remaining names with your key, and then join whoever is still apart")
	} else if hasPseudonym(appearances[0]) {
		return p.tiePseudonyms(appearances, join)
	}
	tag, speakers := rand.Text(), map[int64][]string{}
	for _, a := range appearances {
		speakers[a.Conversation] = append(speakers[a.Conversation], a.Speaker)
	}
	return p.recast(workspace.Change{}, func(id int64) bool { return speakers[id] != nil }, func(r *workspace.Record) error {
		names := map[string]string{}
		for _, name := range speakers[r.ID] {
			if r.Ties == nil {
				r.Ties = map[string]workspace.Tie{}
			}
			if r.Ties[name], names[name] = (workspace.Tie{Split: r.Ties[name].Split, Join: tag}), speakers[r.ID][0]; !join {
				r.Ties[name] = workspace.Tie{Split: tag}
			}
		}
		return revision.Recast(r, names, nil) // One person is one speaker.
	})
}

// tiePseudonyms changes the pseudonyms themselves, since they are all that says who is who.
func (p *Project) tiePseudonyms(appearances []Appearance, join bool) error {
	state, roster, err := p.openKey(nil)
	if err != nil {
		return err
	}
	to, renames, within := appearances[0].Speaker, map[string]string{}, map[int64]bool{}
	if !join {
		to = roster.Split("")
		state.note(to)
	}
	for _, a := range appearances {
		if within[a.Conversation] = true; a.Speaker != to {
			renames[a.Speaker] = to
		}
	}
	change := workspace.Change{Settings: map[string]any{namesSetting: &state}}
	for from := range renames {
		if join {
			state.Joined = append(state.Joined, [2]string{from, to})
		}
	}
	return p.recast(change, func(id int64) bool { return join || within[id] }, func(r *workspace.Record) error {
		if !r.Keyed {
			return nil
		}
		return revision.Recast(r, renames, nil)
	})
}

// recast changes the speakers of the conversations that match.
func (p *Project) recast(change workspace.Change, match func(id int64) bool, alter func(*workspace.Record) error) error {
	ids, err := p.studiedIDs()
	for i := 0; err == nil && i < len(ids); i++ {
		if !match(ids[i]) {
			continue
		}
		var r *workspace.Record
		if r, err = p.store.Record(ids[i]); err == nil {
			r.Apart, r.Revision = r.Apart || p.active.Load().scheme.KeepRows, r.Revision+1
			change.Drafts, change.Replaced = append(change.Drafts, workspace.Draft{Record: r}), append(change.Replaced, r.ID)
			err = alter(r)
		}
	}
	if err == nil {
		_, err = p.apply(change)
	}
	return err
}
