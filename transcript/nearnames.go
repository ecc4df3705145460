package transcript

import (
	"slices"
	"strings"
	"unicode"

	"github.com/mechtrace/mechtrace/internal/files/table"
)

// flagNearNames warns of members who may be one person spelt two ways. Names that Options.Speakers lists are settled.
func (b *builder) flagNearNames(d *draft) {
	people := &b.people
	for _, aliases := range people.aliases[len(people.comparable):] {
		people.comparable = append(people.comparable, newComparableName(aliases[0]))
	}
	for i, person := range d.members {
		for j, other := range d.members[:i] {
			if one, two := people.comparable[person], people.comparable[other]; !d.Members[i].Joint && !d.Members[j].Joint && one.near(two) && !(people.used[one.key] && people.used[two.key]) {
				b.findings.add(nearNames, 1, func() string { return table.Quote(d.Speakers[j]) + " and " + table.Quote(d.Speakers[i]) })
			}
		}
	}
}

type comparableName struct {
	key         string
	namesNobody bool
	letters     []rune // without accents, spaces or punctuation
	digits      string
	words       []string
}

func newComparableName(name string) comparableName {
	n := comparableName{key: nameKey(name)}
	n.namesNobody = namesNobody(n.key)
	plain := withoutAccents(n.key)
	n.letters = []rune(table.Key(plain))
	n.words = strings.FieldsFunc(plain, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for _, r := range n.letters {
		if unicode.IsDigit(r) {
			n.digits += string(r)
		}
	}
	return n
}

// near is true of "Zoe" and "Zoë", "Brian" and "Brain", and "Zoë" and "Zoë Park"; but not of names that are told
// apart by a number or an initial.
func (n comparableName) near(other comparableName) bool {
	if len(n.letters) > len(other.letters) {
		n, other = other, n
	}
	switch {
	case n.digits != other.digits || len(n.words) == 0:
		return false
	case slices.Equal(n.letters, other.letters):
		return true
	case n.namesNobody && other.namesNobody, len(other.words) > 1 && len(other.words[len(other.words)-1]) == 1:
		return false
	case len(n.words) == 1 && len(other.words) == 2 && n.words[0] == other.words[0]:
		return len(n.letters) > 2 && !namesNobody(n.words[0])
	}
	return len(n.letters) >= 4 && oneEditApart(n.letters, other.letters)
}

// oneEditApart reports whether one insertion, change or swap turns short into long.
func oneEditApart(short, long []rune) bool {
	if len(long)-len(short) > 1 {
		return false
	}
	for len(short) > 0 && short[0] == long[0] {
		short, long = short[1:], long[1:]
	}
	for len(short) > 0 && short[len(short)-1] == long[len(long)-1] {
		short, long = short[:len(short)-1], long[:len(long)-1]
	}
	return len(long) <= 1 || len(short) == 2 && len(long) == 2 && short[0] == long[1] && short[1] == long[0]
}
