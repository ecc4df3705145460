package people

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mechtrace/mechtrace/internal/words"
)

// Pseudonyms are one of these and a number that no other has.
const (
	speaking   = "Speaker"
	mentioned  = "Person"
	identifier = "ID"
)

// An Entry gives a name its pseudonym. Entries that share a pseudonym are one person.
type Entry struct {
	Name, Pseudonym string
	Class, File     string // where it holds; empty for everywhere
}

// A Person is one identity in all of a study's lessons.
type Person struct {
	Pseudonym string
	Role      string // empty for someone who has not spoken in the lessons enrolled
	Entries   []Entry
}

// A Roster is everyone in a study. The zero Roster is empty and ready.
type Roster struct {
	entries []Entry
	byName  map[string][]int // by the name without case or accents
	highest int
	roles   map[string]map[string]int // by pseudonym, the weight for each role
}

// Add adds an entry, such as a nickname, or a pseudonym of the user's choice. It replaces one for the same name and place.
func (r *Roster) Add(e Entry) {
	r.Reserve(e.Pseudonym)
	if i := r.exactly(e); i >= 0 {
		r.entries[i] = e
		return
	}
	if r.byName == nil {
		r.byName = map[string][]int{}
	}
	key := words.Plain(e.Name)
	r.byName[key], r.entries = append(r.byName[key], len(r.entries)), append(r.entries, e)
}

func (r *Roster) exactly(e Entry) int {
	for _, i := range r.byName[words.Plain(e.Name)] {
		if old := r.entries[i]; words.Caseless(old.Name) == words.Caseless(e.Name) && old.Class == e.Class && old.File == e.File {
			return i
		}
	}
	return -1
}

// Reserve keeps new pseudonyms clear of one that is in use, though its key is not at hand.
func (r *Roster) Reserve(pseudonym string) {
	if kind, number, _ := strings.Cut(pseudonym, " "); kind == speaking || kind == mentioned || kind == identifier {
		if n, err := strconv.ParseInt(number, 10, 32); err == nil {
			r.highest = max(r.highest, int(n))
		}
	}
}

func (r *Roster) next(kind string) string { return kind + " " + strconv.Itoa(r.highest+1) }

// People lists everyone, in the order in which they came.
func (r *Roster) People() (people []Person) {
	at := map[string]int{}
	for _, e := range r.entries {
		if _, met := at[e.Pseudonym]; !met {
			at[e.Pseudonym], people = len(people), append(people, Person{Pseudonym: e.Pseudonym, Role: r.Role(e.Pseudonym)})
		}
		p := &people[at[e.Pseudonym]]
		p.Entries = append(p.Entries, e)
	}
	return people
}

// Join makes two people one, under the pseudonym into.
func (r *Roster) Join(pseudonym, into string) error {
	for _, p := range []string{pseudonym, into} {
		if !slices.ContainsFunc(r.entries, func(e Entry) bool { return e.Pseudonym == p }) {
			return fmt.Errorf("nobody in the roster is %q", p)
		}
	}
	for i := range r.entries {
		if r.entries[i].Pseudonym == pseudonym {
			r.entries[i].Pseudonym = into
		}
	}
	for role, weight := range r.roles[pseudonym] {
		r.vote(into, role, weight)
	}
	return nil
}

// Split makes whoever has a name in those files a person of their own, and returns their pseudonym.
func (r *Roster) Split(name string, files ...string) string {
	pseudonym := r.next(speaking)
	for _, file := range files {
		r.Add(Entry{Name: name, Pseudonym: pseudonym, File: file})
	}
	return pseudonym
}

// Role is the one that a person has in all lessons: what was stated, or else what most lessons suggest.
func (r *Roster) Role(pseudonym string) (role string) {
	weights := r.roles[pseudonym]
	for _, other := range []string{teacher, "other", "student"} {
		if weights[other] > weights[role] {
			role = other
		}
	}
	return role
}

func (r *Roster) vote(pseudonym, role string, weight int) {
	if r.roles == nil {
		r.roles = map[string]map[string]int{}
	}
	if r.roles[pseudonym] == nil {
		r.roles[pseudonym] = map[string]int{}
	}
	r.roles[pseudonym][role] += weight
}

// Enrol adds a lesson's new speakers, and returns the pseudonym of each of its speakers. Search.Settle does this for its lessons.
func (r *Roster) Enrol(l Lesson) []string {
	c := castOf(l)
	r.enrol(c)
	pseudonyms := make([]string, len(c.names))
	for i, name := range c.names {
		pseudonyms[i] = strings.Join(r.pseudonyms(c, name), " & ")
	}
	return pseudonyms
}

func (r *Roster) enrol(c *cast) {
	const stated = 1 << 16 // outweighs any number of guesses
	for _, speaker := range c.speakers {
		parts := c.parts(speaker.Name)
		for _, s := range parts {
			e := r.enrolOne(c, s)
			for _, name := range s.Called {
				if e.Name = name; r.exactly(e) < 0 && !c.has(name) && len(nameWords(name)) > 0 {
					r.Add(e)
				}
			}
			if len(parts) == 1 && s.Sure {
				r.vote(e.Pseudonym, s.Role, stated)
			} else if len(parts) == 1 && s.Role != "" {
				r.vote(e.Pseudonym, s.Role, 1)
			}
		}
	}
}

func (r *Roster) enrolOne(c *cast, s Speaker) Entry {
	e := Entry{Name: s.Name, Class: c.class}
	if s.Role == teacher && s.Sure && len(nameWords(s.Name)) > 0 { // who may teach several classes
		e.Class = ""
	}
	i := r.find(c, s.Name)
	if i < 0 {
		if e.Pseudonym = r.next(speaking); !Followed(s.Name, c.names) {
			e.Class, e.File = "", c.file
		}
		r.Add(e)
		return e
	}
	if known := &r.entries[i]; known.Class == "" && known.File == "" { // the first class to have them keeps them
		known.Class = e.Class
	}
	return r.entries[i]
}

// find returns the entry that fits a speaker best, or -1.
func (r *Roster) find(c *cast, name string) int {
	best, bestFit, tied := -1, 0, false
	for _, i := range r.byName[words.Plain(name)] {
		e, fit := r.entries[i], 0
		switch {
		case !c.isIn(e.File):
		case e.File == c.file && e.File != "":
			fit = 10
		case e.File != "":
			fit = 8
		case e.Class == c.class:
			fit = 6
		case e.Class == "":
			fit = 4
		case c.class == "":
			fit = 2
		}
		if sameAccents := e.Name == name || words.Caseless(e.Name) == words.Caseless(name); fit > 0 && sameAccents {
			fit++
		} else if c.has(e.Name) { // Zoe and Zoë both speak here
			fit = 0
		}
		if fit > bestFit {
			best, bestFit, tied = i, fit, false
		} else if fit == bestFit && fit > 0 && fit < 4 && e.Pseudonym != r.entries[best].Pseudonym {
			tied = true
		}
	}
	if tied {
		return -1
	}
	return best
}

// pseudonyms has one for each person in a speaker's name, or is nil if any is not enrolled.
func (r *Roster) pseudonyms(c *cast, name string) (all []string) {
	for _, s := range c.parts(name) {
		i := r.find(c, s.Name)
		if i < 0 {
			return nil
		}
		all = append(all, r.entries[i].Pseudonym)
	}
	return all
}
