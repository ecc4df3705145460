package coding

import (
	"fmt"
	"math/bits"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/internal/words"
	"github.com/mechtrace/mechtrace/transcript/internal/headers"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

var (
	wholeNumber   = regexp.MustCompile(`^\+?0*(\d+)(?:[.,]0+)?(?:e\+?0+)?$`)
	leadingNumber = regexp.MustCompile(`^(\d+(?:\.\d+)?)(?:[\s:)=_\-–—(]|\.\s|\.\pL|\.$)`)
	labelPart     = regexp.MustCompile(`-?\d+(?:[.,]\d+)?|\pL+`)
	codeList      = regexp.MustCompile(`\s*(?:[,;/|+&\n]|\band\b)\s*`)

	truthValues = map[string]string{
		"true": "1", "wahr": "1", "vrai": "1", "verdadero": "1", "yes": "1",
		"false": "0", "falsch": "0", "faux": "0", "falso": "0", "no": "0",
	}
)

// codeKey is the form in which cells and codes are compared.
func codeKey(cell string) string {
	key := strings.Join(strings.Fields(strings.ToLower(norm.NFKC.String(table.Trim(cell)))), " ")
	return wholeNumber.ReplaceAllString(key, "$1")
}

// LabelOf returns the highest class in a set of codes; for none, that is Unlabelled.
func LabelOf(codes uint64) int { return bits.Len64(codes) - 1 }

// Labeller turns the cells of one file into sets of classes.
type Labeller struct {
	classes []Class
	index   map[string]int
	// Blank is what an empty cell means: a class if one lists "", and otherwise 0.
	Blank uint64
	seen  map[string]uint64
}

// NewLabeller takes the classes of a valid codebook.
func NewLabeller(classes []Class) *Labeller {
	l := &Labeller{classes: classes, seen: map[string]uint64{}}
	l.index, _ = IndexClasses(classes)
	if class, ok := l.index[""]; ok {
		l.Blank = 1 << class
	}
	return l
}

// Codes is 0 for an empty cell.
func (l *Labeller) Codes(cell string) (uint64, error) {
	codes, ok := l.seen[cell]
	if ok {
		return codes, nil
	}
	if codes, ok = l.match(cell); !ok {
		return 0, setting.Errorf("the label %s is not in the codebook, whose classes are %s; correct it, give another %v, "+
			"or read without labels with %v %s",
			table.Quote(cell), table.Quote(Names(l.classes)...), setting.Codebook, setting.LabelColumn, headers.NoColumn)
	}
	if meant, ok := l.mistyped(cell, codes); ok {
		return 0, fmt.Errorf(`the label %s looks like a slip for %s, and "*" would take it for %s; correct it, or list it among a class's codes`,
			table.Quote(cell), table.Quote(l.classes[meant].Name), table.Quote(l.classes[LabelOf(codes)].Name))
	}
	if len(l.seen) < 4096 {
		l.seen[strings.Clone(cell)] = codes
	}
	return codes, nil
}

func (l *Labeller) match(cell string) (uint64, bool) {
	key := codeKey(cell)
	if class, ok := l.index[key]; ok && key != "" {
		return 1 << class, true
	}
	if key == "" || wording.IsMissing(key) {
		return 0, true
	}
	// The surer separators go first, since a class's name may hold the others.
	for _, parts := range [][]string{strings.SplitN(cell, "\n", MaxClasses), strings.SplitN(cell, ";", MaxClasses)} {
		unknown := func(part string) bool { _, ok := l.index[codeKey(part)]; return !ok }
		if codes, ok := l.matchList(parts); ok && !slices.ContainsFunc(parts, unknown) {
			return codes, true
		}
	}
	if codes, ok := l.matchList(codeList.Split(cell, MaxClasses)); ok && !wholeNumber.MatchString(cell) {
		return codes, true
	}
	class, ok := l.matchOne(key)
	if !ok {
		class, ok = l.index[anyCode]
	}
	return 1 << class, ok
}

// mistyped finds the class that a cell was probably meant for, if only "*" takes it: "5?" or "5a" for 5, or a word with one wrong letter.
func (l *Labeller) mistyped(cell string, codes uint64) (meant int, ok bool) {
	rest, hasRest := l.index[anyCode]
	key := codeKey(cell)
	if _, known := l.matchOne(key); !hasRest || codes != 1<<rest || known {
		return 0, false
	}
	parts := labelPart.FindAllString(key, MaxClasses)
	for class, c := range l.classes {
		for _, code := range append([]string{c.Name}, c.Codes...) {
			code = codeKey(code)
			letters := []rune(table.Key(code))
			isWord := len(letters) >= 4 && !strings.ContainsAny(code, "0123456789")
			alone := len(parts) > 0 && parts[0] == code && (len(parts) == 1 || wording.IsDigit(code[0]))
			if class != rest && (alone || isWord && words.OneEditApart(letters, []rune(table.Key(key)))) {
				return class, true
			}
		}
	}
	return 0, false
}

// matchList reads several codes in one cell, such as "3, 7". With "*" in the codebook, any number is a code.
func (l *Labeller) matchList(parts []string) (codes uint64, ok bool) {
	for _, part := range parts {
		key := codeKey(part)
		class, ok := l.matchOne(key)
		if !ok && (wholeNumber.MatchString(key) || leadingNumber.MatchString(key)) {
			class, ok = l.index[anyCode]
		}
		if !ok || key == "" {
			return 0, false
		}
		codes |= 1 << class
	}
	return codes, len(parts) > 1
}

func (l *Labeller) matchOne(key string) (int, bool) {
	if class, ok := l.index[key]; ok {
		return class, true
	}
	if m := leadingNumber.FindStringSubmatch(key); m != nil {
		class, ok := l.index[codeKey(m[1])]
		return class, ok
	}
	if digit, ok := truthValues[key]; ok && (len(l.classes) == 2 || key == "true" || key == "false") {
		class, ok := l.index[digit]
		return class, ok
	}
	for class, c := range l.classes { // "Setup conditions" for "Set-up conditions"
		if plain := table.Key(key); plain != "" && plain == table.Key(c.Name) && !strings.ContainsAny(key, "0123456789") {
			return class, true
		}
	}
	return 0, false
}

// Marked reads a cell of one class's own column. An empty cell is not filled.
func Marked(cell string) (mark, filled, ok bool) {
	if cell != "" && cell != "0" && cell != "1" {
		if cell = codeKey(cell); truthValues[cell] != "" {
			cell = truthValues[cell]
		}
	}
	switch cell {
	case "1", "x", "y", "✓", "✔":
		return true, true, true
	case "0", "n":
		return false, true, true
	}
	return false, false, cell == "" || wording.IsMissing(cell)
}

// russHeaders recognises the longer names of the Russ classes, such as "Identifying properties of entities".
var russHeaders = map[string]*regexp.Regexp{
	"No evidence":       russHeader(`noevidence(of(mechanistic)?reasoning)?`),
	"Target phenomena":  russHeader(`(target)?phenomen(a|on)`),
	"Set-up conditions": russHeader(`setup(conditions?)?`),
	"Entities":          russHeader(`entit(y|ies)`),
	"Activities":        russHeader(`activities(ofentities)?`),
	"Properties":        russHeader(`propert(y|ies)(ofentities)?`),
	"Organization":      russHeader(`(spatial)?organi[sz]ation(ofentities)?`),
	"Chaining":          russHeader(`((causal|forward|backward|and)*chaining)(forwards?|backwards?|and)*`),
}

func russHeader(core string) *regexp.Regexp {
	return regexp.MustCompile(`^\d*(describ(e|es|ing)|identif(y|ies|ying))?(the)?` + core + `$`)
}

// ClassOfHeader returns the class whose own column has this header.
func ClassOfHeader(classes []Class, header string) (int, bool) {
	key := table.Key(header)
	for class, c := range classes {
		if long := russHeaders[c.Name]; key != "" && key == table.Key(c.Name) || long != nil && long.MatchString(key) {
			return class, true
		}
	}
	return 0, false
}
