package exports

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/ours"
	"github.com/mechtrace/mechtrace/transcript"
)

// A codeTree has a group of codes for each dimension, and one for the kinds of excerpt. The model has groups
// of its own, so that a count of a code's codings is a count of people's.
type codeTree struct{ groups []*code }

type code struct {
	key, guid, name, description string
	children                     []*code
	byModel                      bool
}

func (group *code) suffix() string {
	if group.byModel {
		return ours.ModelCodes
	}
	return ""
}

// findCode adds the code if it is new.
func findCode(list *[]*code, key, name, description string) *code {
	if i := slices.IndexFunc(*list, func(c *code) bool { return c.key == key }); i >= 0 {
		return (*list)[i]
	}
	c := &code{key: key, guid: guid("code", key).String(), name: name, description: description}
	*list = append(*list, c)
	return c
}

func (t *codeTree) addCodebook(book *transcript.Codebook, byModel bool) {
	for _, d := range book.Dimensions {
		for _, class := range d.Classes {
			t.ofClass(d, class, byModel)
		}
	}
}

func (t *codeTree) ofClass(d transcript.Dimension, class transcript.Class, byModel bool) string {
	kind := "dimension\x00"
	if byModel {
		kind = "model\x00"
	}
	group := findCode(&t.groups, kind+d.Name, d.Name, "")
	group.byModel = byModel
	return findCode(&group.children, group.key+"\x00"+class.Name, class.Name, class.Description).guid
}

func (t *codeTree) ofKind(k Kind) string {
	group := findCode(&t.groups, "excerpts", ours.ExcerptCodes, "")
	return findCode(&group.children, k.plural(), k.plural(), "").guid
}

// write gives no two codes one name, since QualCoder tells them apart by nothing else.
func (t *codeTree) write(m *markup) {
	uses := map[string]int{}
	for _, group := range t.groups {
		for _, c := range append(slices.Clip(group.children), group) {
			uses[strings.ToLower(c.name+group.suffix())]++
		}
	}
	m.open("CodeBook")
	m.open("Codes")
	for _, group := range t.groups {
		m.open("Code", "guid", group.guid, "name", group.name+group.suffix(), "isCodable", "false")
		for _, c := range group.children {
			name := c.name
			if uses[strings.ToLower(name+group.suffix())] > 1 {
				name += " (" + group.name + ")"
			}
			m.open("Code", "guid", c.guid, "name", name+group.suffix(), "isCodable", "true")
			m.text("Description", c.description)
			m.close("Code")
		}
		m.close("Code")
	}
	m.close("Codes", "CodeBook")
}

// variables are the conversations' attributes, each of the narrowest type that holds all its values.
type variables []variable

type variable struct {
	name, guid string
	kind       int // in variableKinds
}

// A number with a leading zero, or too long to count anything, is a name.
var variableKinds = []struct {
	name  string
	holds *regexp.Regexp
}{
	{"Integer", regexp.MustCompile(`^-?(0|[1-9]\d{0,8})$`)},
	{"Float", regexp.MustCompile(`^-?(0|[1-9]\d{0,8})(\.\d{1,9})?$`)},
	{"Text", regexp.MustCompile(``)},
}

func (all *variables) learn(c *transcript.Conversation) {
	for _, name := range attributeNames(c) {
		i := slices.IndexFunc(*all, func(v variable) bool { return v.name == name })
		if i < 0 {
			i, *all = len(*all), append(*all, variable{name: name, guid: guid("variable", name).String()})
		}
		for v := &(*all)[i]; c.Attributes[name] != "" && !variableKinds[v.kind].holds.MatchString(c.Attributes[name]); {
			v.kind++
		}
	}
}

func (all variables) declare(m *markup) {
	if all == nil {
		return
	}
	m.open("Variables")
	for _, v := range all {
		m.empty("Variable", "guid", v.guid, "name", v.name, "typeOfVariable", variableKinds[v.kind].name)
	}
	m.close("Variables")
}

func (all variables) writeValues(m *markup, attributes map[string]string) {
	for _, v := range all {
		if value := attributes[v.name]; value != "" {
			m.open("VariableValue")
			m.empty("VariableRef", "targetGUID", v.guid)
			m.text(variableKinds[v.kind].name+"Value", value)
			m.close("VariableValue")
		}
	}
}
