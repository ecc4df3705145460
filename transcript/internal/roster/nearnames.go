package roster

import (
	"slices"
	"strings"
	"unicode"

	"github.com/mechtrace/mechtrace/internal/files/table"
	lexical "github.com/mechtrace/mechtrace/internal/words"
	"github.com/mechtrace/mechtrace/transcript/internal/concern"
	"github.com/mechtrace/mechtrace/transcript/internal/roles"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

// FlagNear warns of members who may be one person spelt two ways. Names that Options.Speakers lists are settled.
func (r *Roster) FlagNear(people []int, members []roles.Member, shown []string, found *concern.Findings) {
	for _, aliases := range r.Aliases[len(r.comparable):] {
		r.comparable = append(r.comparable, newComparableName(aliases[0]))
	}
	for i, person := range people {
		for j, other := range people[:i] {
			if one, two := r.comparable[person], r.comparable[other]; !members[i].Joint && !members[j].Joint && one.near(two) && !(r.Used[one.key] && r.Used[two.key]) {
				found.Add(concern.NearNames, 1, func() string { return table.Quote(shown[j]) + " and " + table.Quote(shown[i]) })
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
	n := comparableName{key: wording.NameKey(name)}
	n.namesNobody = wording.NamesNobody(n.key)
	plain := lexical.Plain(n.key)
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
		return len(n.letters) > 2 && !wording.NamesNobody(n.words[0])
	}
	return len(n.letters) >= 4 && lexical.OneEditApart(n.letters, other.letters)
}
