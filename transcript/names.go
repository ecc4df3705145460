package transcript

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"sync"

	"github.com/mechtrace/mechtrace/internal/people"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/transcript/internal/source"
)

// A Key keeps each person's pseudonym the same across runs, in a CSV file that only its owner can read.
type Key struct{ path string }

// OpenKey checks the key at path. If there is none yet, it is written when the first name is replaced.
func OpenKey(path string) (*Key, error) {
	key := &Key{path}
	if _, err := key.read(); err != nil {
		return nil, err
	}
	return key, nil
}

func (k *Key) read() (*people.Roster, error) {
	if k == nil {
		return new(people.Roster), nil
	}
	roster, err := people.ReadKey(k.path)
	return roster, k.blame(err)
}

func (k *Key) update(ctx context.Context, change func(*people.Roster)) error {
	if k == nil {
		change(new(people.Roster))
		return nil
	}
	return k.blame(people.UpdateKey(ctx, k.path, change))
}

func (k *Key) blame(err error) error {
	if err == nil {
		return nil
	}
	return setting.Errorf("%v %s: %w", setting.Key, k.path, err)
}

// Names is what a search of a whole study found, for Options.Names.
type Names struct {
	// Candidates may be changed until the first reading that uses them, which also brings the key up to date.
	Candidates []Candidate

	search *people.Search
	key    *Key
	pipes  source.Pipes

	mu      sync.Mutex
	settled *people.Names
}

// FindNames reads a study for the names in it, and changes nothing. Each list of paths is one that will be given to Read.
func FindNames(ctx context.Context, opt Options, studies ...[]string) (*Names, error) {
	n := &Names{search: people.NewSearch(), key: opt.Key, pipes: source.Pipes{}}
	opt.PartOf, opt.Warn, opt.Inform, opt.Progress = nil, nil, nil, nil
	for _, paths := range studies {
		err := eachNamed(ctx, paths, opt, n.pipes, func(_ *reading, b *built) error {
			n.add(b)
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	if err := n.find(ctx, opt.NameModel); err != nil {
		return nil, err
	}
	return n, nil
}

func (n *Names) add(b *built) {
	for i, c := range b.Conversations {
		lesson := b.lesson(i)
		lesson.Titles = []string{b.name, c.Name, c.Sheet}
		for _, turn := range c.Turns {
			lesson.Texts = append(lesson.Texts, turn.Text)
		}
		n.search.Add(lesson)
	}
}

func (n *Names) find(ctx context.Context, model NameModel) error {
	roster, err := n.key.read()
	if err == nil {
		n.Candidates, err = n.search.Find(ctx, roster, model)
	}
	return err
}

func (n *Names) settle(ctx context.Context) (*people.Names, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.settled == nil {
		var settled *people.Names
		if err := n.key.update(ctx, func(roster *people.Roster) { settled = n.search.Settle(roster, n.Candidates) }); err != nil {
			return nil, err
		}
		n.settled = settled
	}
	return n.settled, nil
}

// lesson says who is in one of a file's conversations: its speakers in order, and with the last, those who have no turn in any.
func (b *built) lesson(conversation int) people.Lesson {
	c, here := &b.Conversations[conversation], b.written[conversation]
	lesson := people.Lesson{File: b.name, Attributes: c.Attributes}
	if len(b.Conversations) > 1 { // each is a recording of its own
		lesson.File += people.PartOfFile + here.name
	}
	add := func(person int, member Member) {
		names := b.people.Aliases[person]
		speaker := people.Speaker{Name: names[0], Called: names[1:], Role: string(member.Role), Sure: member.Ground != "" && member.Ground != ByTalk}
		if b.Format == "cha" && len(names) > 1 && len(names[0]) == 3 { // CHI is another child in each file
			speaker.Name, speaker.Called = names[1], names[2:]
		}
		lesson.Speakers = append(lesson.Speakers, speaker)
	}
	if here.nameless {
		return lesson
	}
	for i, person := range here.people {
		add(person, c.Members[i])
	}
	if conversation == len(b.Conversations)-1 {
		speaks := make([]bool, len(b.people.Aliases))
		for _, w := range b.written {
			for _, person := range w.people {
				speaks[person] = true
			}
		}
		for person := range speaks {
			if !speaks[person] {
				add(person, Member{})
			}
		}
	}
	return lesson
}

var errNotSearched = errors.New("it has a speaker who was not there when the names were sought; if the file has just changed, run again")

// replaceNames gives a file's people their pseudonyms, everywhere.
func (b *built) replaceNames(names *people.Names, opt *Options) (scopes []people.Scope, err error) {
	var replaced []string
	for i := range b.Conversations {
		c, lesson := &b.Conversations[i], b.lesson(i)
		in := names.In(lesson)
		scopes = append(scopes, in)
		if !b.written[i].nameless {
			c.Speakers = make([]string, len(c.Speakers))
			for j := range c.Speakers {
				if c.Speakers[j] = in.Speaker(lesson.Speakers[j].Name); c.Speakers[j] == "" {
					return nil, fmt.Errorf("%s: %w", b.Path, errNotSearched)
				}
			}
		}
		for t := range c.Turns {
			if text := in.Text(c.Turns[t].Text); text != c.Turns[t].Text {
				replaced, c.Turns[t].Text = append(replaced, c.Turns[t].Text), text
			}
		}
		c.Name, c.Sheet, c.Attributes = in.Title(c.Name), in.Title(c.Sheet), in.Attributes(c.Attributes)
		c.Source = in.Title(path.Join(path.Dir(b.name), source.BaseName(b.Path))) // the folders above may name anyone
	}
	if opt.Replaced != nil && replaced != nil {
		opt.Replaced(replaced)
	}
	return scopes, nil
}

// asOnePerson makes one speaker of those who share a pseudonym, and gives each the role that they have in the whole study.
func (c *Conversation) asOnePerson(names *people.Names, apart bool, opt *Options) {
	var speakers []string
	var members []Member
	place := make([]int, len(c.Speakers))
	for i, name := range c.Speakers {
		if place[i] = slices.Index(speakers, name); place[i] >= 0 {
			continue
		}
		m := c.Members[i]
		if role := Role(names.Role(name)); role != "" && role != m.Role && opt.FindRoles == "" && (m.Ground == "" || m.Ground == ByTalk) {
			m.Role, m.Ground = role, ByTalk
		}
		place[i], speakers, members = len(speakers), append(speakers, name), append(members, m)
	}
	for t := range c.Turns {
		c.Turns[t].Speaker = place[c.Turns[t].Speaker]
	}
	joined := len(speakers) < len(c.Speakers)
	if c.Speakers, c.Members = speakers, members; joined && !apart {
		c.MergeTurns()
	}
	if opt.Codebook != nil {
		opt.Codebook.Settle(c)
	}
}
