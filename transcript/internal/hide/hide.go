// Package hide gives people pseudonyms, and replaces their names in text.
package hide

import (
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/transcript/internal/roles"
	"github.com/mechtrace/mechtrace/transcript/internal/roster"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

// Caveat is told to everyone who replaces names.
var Caveat = setting.Errorf("%v replaces only the names of those who speak in the same file. It cannot catch nicknames, "+
	"misspellings, people who are only mentioned, places or other details: read the output before you share it", setting.Anonymize)

// everydayWords are names that are also common words. They are replaced only where they have a capital.
var everydayWords = wording.Set(`will may mark bill grace hope joy faith rose lily daisy ivy dawn summer autumn april june august art
		max ray rob pat sue jack frank drew chase grant miles hunter cliff clay rich sky river rain star angel amber ruby crystal
		park brown white black green gray young long little small king hill wood stone field bell cook price day page west north
		an do so to no be me my in on or go am as at is it we us one can sun son van de la le da di del von der al el bin`)

var spelledOut = strings.NewReplacer("ä", "ae", "ö", "oe", "ü", "ue", "ø", "oe", "å", "aa")

// An Names replaces the names of one file's people. Each keeps one pseudonym throughout the file.
type Names struct {
	Pseudonyms []string         // by person
	owners     map[string][]int // by WordKey: the people with that word in a name
	parts      []map[string]bool
	longest    int // the most characters in a name from a script without spaces
}

// New numbers people in the order of speaking, unless key, which may be nil, knows them.
func New(people *roster.Roster, speaking []int, key *Key, file string) *Names {
	people.AddNicknames()
	pseudonyms, joint := choosePseudonyms(people, speaking, key, file)
	a := &Names{Pseudonyms: pseudonyms, owners: map[string][]int{}}
	for person, aliases := range people.Aliases {
		if a.parts = append(a.parts, map[string]bool{}); joint[person] {
			aliases = aliases[1:] // its parts are people of their own
		}
		for _, alias := range aliases {
			for _, word := range waysToWrite(alias) {
				a.learn(person, word)
			}
		}
	}
	return a
}

func (a *Names) learn(person int, word string) {
	key := wording.WordKey(word)
	first, _ := utf8.DecodeRuneInString(word)
	length := utf8.RuneCountInString(word)
	if a.parts[person][key] || wording.NamesNobody(key) || length < 2 && !wording.IsUnspaced(first) {
		return
	}
	a.parts[person][key], a.owners[key] = true, append(a.owners[key], person)
	if wording.IsUnspaced(first) {
		a.longest = min(max(a.longest, length), wording.LongestUnspaced)
	}
}

// Speech replaces the names in what is said among some people.
func (a *Names) Speech(text string, people []int) string { return a.replace(text, people, false) }

// AttributeNames returns attributes under the names that results show, with their values as they were.
func (a *Names) AttributeNames(attributes map[string]string) map[string]string {
	renamed := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		if everydayWords[wording.WordKey(name)] { // the column Day is not about Sam Day
			renamed[name] = attributes[name]
		} else {
			renamed[a.Attribute(name)] = attributes[name]
		}
	}
	return renamed
}

// Attribute takes a value such as rquimby@school.org or rquimby_3.wav for a title.
func (a *Names) Attribute(value string) string {
	return a.replace(value, nil, !strings.Contains(value, " ") && strings.ContainsAny(value, `@./\`))
}

// Title replaces the names in the name of a file or conversation, where case means little and "Jeffs" is Jeff's.
func (a *Names) Title(name string) string { return a.replace(name, nil, true) }

func (a *Names) replace(text string, members []int, loose bool) string {
	var out strings.Builder
	done := 0
	for start, end := wording.NextWord(text, 0); start < end; start, end = wording.NextWord(text, end) {
		first, size := utf8.DecodeRuneInString(text[start:])
		var owners []int
		if wording.IsUnspaced(first) {
			if owners, end = a.unspacedName(text[:end], start); owners == nil {
				end = start + size
			}
		} else {
			key := wording.WordKey(text[start:end])
			if owners = a.ownersOf(key, loose || unicode.IsUpper(first)); owners == nil {
				start, end = a.joinedName(text, start, end, loose)
				key = wording.WordKey(text[start:end])
				first, _ = utf8.DecodeRuneInString(text[start:])
				owners = a.ownersOf(key, loose || unicode.IsUpper(first))
			}
			if everydayWords[key] && !loose && !unicode.IsUpper(first) {
				owners, end = a.wholeName(text, start, end, owners, true)
			}
		}
		if owners == nil {
			continue
		}
		owners, end = a.wholeName(text, start, end, owners, false)
		for _, prefix := range []string{"O'", "D'", "O’", "D’"} {
			if strings.HasSuffix(text[done:start], prefix) {
				start -= len(prefix)
			}
		}
		out.WriteString(text[done:start])
		out.WriteString(a.pseudonym(owners, members))
		done = end
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
}

// ownersOf returns the people who have a word in their names. If it may be a name with an s, they count too.
func (a *Names) ownersOf(key string, withS bool) []int {
	if a.owners[key] == nil && withS && len(key) > 3 && !everydayWords[key[:len(key)-1]] {
		return a.owners[strings.TrimSuffix(key, "s")]
	}
	return a.owners[key]
}

// unspacedName finds the longest name that begins at start.
func (a *Names) unspacedName(text string, start int) (owners []int, end int) {
	for i, n := start, 0; i < len(text) && n < a.longest; n++ {
		_, size := utf8.DecodeRuneInString(text[i:])
		i += size
		if found := a.owners[wording.WordKey(text[start:i])]; found != nil {
			owners, end = found, i
		}
	}
	return owners, end
}

// wholeName takes in the following words of the same person's name, so that "Zoë Park" gives one pseudonym.
// If more is required and there is none, it returns no owners.
func (a *Names) wholeName(text string, first, end int, owners []int, required bool) ([]int, int) {
	firstKey := wording.WordKey(text[first:end])
	for range 4 {
		if owners == nil || end == len(text) || !strings.ContainsRune(" -_'", rune(text[end])) {
			break
		}
		start, next := wording.NextWord(text[:min(len(text), end+128)], end)
		key := wording.WordKey(text[start:next])
		if start != end+1 || key == firstKey || len(owners) > roles.MaxMembers || a.owners[key] == nil {
			break
		}
		both := slices.DeleteFunc(slices.Clone(owners), func(person int) bool { return !a.parts[person][key] })
		if len(both) == 0 {
			break
		}
		owners, end, required = both, next, false
	}
	if required {
		return nil, end
	}
	return owners, end
}

// pseudonym prefers the one owner who is in this conversation.
func (a *Names) pseudonym(owners, members []int) string {
	if len(owners) > 1 {
		owners = slices.DeleteFunc(slices.Clone(members), func(person int) bool {
			_, found := slices.BinarySearch(owners, person)
			return !found
		})
	}
	if len(owners) != 1 {
		return wording.SharedName
	}
	return a.Pseudonyms[owners[0]]
}
