package hide

import (
	"strconv"
	"strings"

	"github.com/mechtrace/mechtrace/transcript/internal/roster"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

func numberedSpeaker(n int) string { return wording.OnlySpeaker + " " + strconv.Itoa(n) }

// choosePseudonyms names everyone in a file, those who speak first. It also says who is several people.
func choosePseudonyms(people *roster.Roster, speaking []int, key *Key, file string) (pseudonyms []string, joint []bool) {
	parts := make([][]int, len(people.Aliases))
	for person := range parts {
		for _, name := range people.PartsOf(people.Aliases[person][0]) {
			parts[person] = append(parts[person], people.InJointName(name))
		}
	}
	pseudonyms, joint = make([]string, len(people.Aliases)), make([]bool, len(people.Aliases))
	n := 0
	one := func(person int) string {
		if pseudonyms[person] == "" && key != nil {
			pseudonyms[person] = key.pseudonym(people.Aliases[person][0], file)
		} else if pseudonyms[person] == "" {
			n++
			pseudonyms[person] = numberedSpeaker(n)
		}
		return pseudonyms[person]
	}
	name := func(person int) {
		if person >= len(parts) || parts[person] == nil {
			one(person)
			return
		}
		var names []string
		for _, part := range parts[person] {
			names = append(names, one(part))
		}
		pseudonyms[person], joint[person] = strings.Join(names, " & "), true
	}
	for _, person := range speaking {
		name(person)
	}
	for person := range pseudonyms {
		name(person) // those who were dropped, or never said anything
	}
	return pseudonyms, joint
}
