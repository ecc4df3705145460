package transcript

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

func numberedSpeaker(n int) string { return onlySpeaker + " " + strconv.Itoa(n) }

// choosePseudonyms names everyone in a file, in the order in which they first speak. It also says who is several people.
func (b *builder) choosePseudonyms() (pseudonyms []string, joint []bool) {
	people := &b.people
	parts := make([][]int, len(people.aliases))
	for person := range parts {
		for _, name := range people.partsOf(people.aliases[person][0]) {
			parts[person] = append(parts[person], people.inJointName(name))
		}
	}
	pseudonyms, joint = make([]string, len(people.aliases)), make([]bool, len(people.aliases))
	n := 0
	one := func(person int) string {
		if pseudonyms[person] == "" && b.opt.Key != nil {
			pseudonyms[person] = b.opt.Key.pseudonym(people.aliases[person][0], b.name)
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
	for _, d := range b.drafts {
		for _, person := range d.members {
			name(person)
		}
	}
	for person := range pseudonyms {
		name(person) // those who were dropped, or never said anything
	}
	return pseudonyms, joint
}

// partsOf is jointParts, and also splits "Ann, Bo" or "Ann und Bo" where each speaks alone too, unlike in "Park, Zoë".
func (r *roster) partsOf(name string) []string {
	if parts := jointParts(name); parts != nil {
		return parts
	}
	parts := weakJointSign.Split(name, maxMembers)
	for _, part := range parts {
		if _, speaks := r.byKey[nameKey(part)]; !speaks || len(parts) < 2 {
			return nil
		}
	}
	return parts
}

var weakJointSign = regexp.MustCompile(`\s*[,;]\s*|\s(?:und|et|y|e|en|og|och|with|AND|And)\s`)

// inJointName returns the person whom "Ann" means in "Ann & Bo": the one of that name, or else the only one of that first name.
func (r *roster) inJointName(name string) int {
	if _, known := r.byKey[nameKey(name)]; !known && len(r.aliases) <= 4*maxMembers {
		hasFirstName := func(aliases []string) bool {
			return strings.HasPrefix(nameKey(aliases[0]), nameKey(name)+" ") && jointParts(aliases[0]) == nil
		}
		if i := slices.IndexFunc(r.aliases, hasFirstName); i >= 0 && !slices.ContainsFunc(r.aliases[i+1:], hasFirstName) {
			return i
		}
	}
	return r.lookUp(name).person
}
