package analyze

import (
	"regexp"

	"github.com/mechtrace/mechtrace/transcript"
)

const whyIncomparable = "holds speakers' names, and --anonymize numbers those afresh in each file; write a code in place of each name, or add --key"

var pseudonym = regexp.MustCompile(`Speaker \d`)

// pseudonymous finds the attributes in which one pseudonym may be several people.
type pseudonymous struct {
	attributes, files map[string]bool
}

func (p pseudonymous) add(c *transcript.Conversation) {
	p.files[c.File] = true
	for name, value := range c.Attributes {
		p.attributes[name] = p.attributes[name] || pseudonym.MatchString(value)
	}
}

func (p pseudonymous) has(attribute string) bool { return len(p.files) > 1 && p.attributes[attribute] }
