package sentence

import (
	"regexp"
	"slices"
	"strings"
)

// e5Name matches a name on the hub, a folder of that name, and one in the hub's cache.
var e5Name = regexp.MustCompile(`(?i)(^|[/\\-])e5-(small|base|large)[\w-]*([/\\]snapshots[/\\]\w+)?[/\\]?$`)

// e5SmallWeights recognises intfloat/e5-small-v2 in a folder of any name.
const e5SmallWeights = "45bfa60070649aae2244fbc9d508537779b93b6f353c17b0f95ceccb1c5116c1"

// QueryPrefix is the only Prefix that a model has.
const QueryPrefix = "query: "

// prefixFor returns what a model was trained to find before every text. E5's files do not say.
func prefixFor(name, weightsSHA256 string) string {
	if e5Name.MatchString(name) || weightsSHA256 == e5SmallWeights {
		return QueryPrefix
	}
	return ""
}

// EnglishOnly reports whether the vocabulary has whole words for English and for no other large language.
func (m *Model) EnglishOnly() bool {
	whole := func(word string) bool {
		tokens, _ := m.tokenize(word, 8)
		nonsense, _ := m.tokenize("\U000130B8", 8) // a hieroglyph, to learn the unknown token
		return len(tokens) == 3 && tokens[1].ID != nonsense[len(nonsense)-2].ID
	}
	english, others := strings.Fields("because should through thought"), strings.Fields("porque entonces parce nicht omdat потому")
	return !slices.ContainsFunc(english, func(word string) bool { return !whole(word) }) && !slices.ContainsFunc(others, whole)
}
