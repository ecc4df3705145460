package exports

import (
	"bytes"
	"encoding/xml"
)

// markup builds XML in which every value is escaped. Attributes are given as names and values in turn, and one
// whose value is empty is left out.
type markup struct{ bytes.Buffer }

func (m *markup) tag(name, end string, attributes []string) {
	m.WriteString("<" + name)
	for i := 0; i < len(attributes); i += 2 {
		if attributes[i+1] != "" {
			m.WriteString(" " + attributes[i] + `="`)
			xml.EscapeText(m, []byte(attributes[i+1]))
			m.WriteByte('"')
		}
	}
	m.WriteString(end)
}

func (m *markup) open(name string, attributes ...string)  { m.tag(name, ">", attributes) }
func (m *markup) empty(name string, attributes ...string) { m.tag(name, "/>", attributes) }

func (m *markup) close(names ...string) {
	for _, name := range names {
		m.WriteString("</" + name + ">")
	}
	m.WriteByte('\n')
}

// text writes an element that holds text, unless there is none.
func (m *markup) text(name, text string, attributes ...string) {
	if text != "" {
		m.open(name, attributes...)
		xml.EscapeText(m, []byte(text))
		m.WriteString("</" + name + ">")
	}
}

// take empties m, and returns what it held.
func (m *markup) take() string {
	defer m.Reset()
	return m.String()
}
