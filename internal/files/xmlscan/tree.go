package xmlscan

import (
	"encoding/xml"
	"iter"
	"slices"
	"strings"
)

// A Node is an element, or with no name, a text.
type Node struct {
	Name, Text string
	Parent     *Node
	Children   []*Node
	attrs      []xml.Attr
}

// Tree reads the rest of the document, from the present token on. The root has no name.
func (s *Scanner) Tree() (*Node, error) {
	root := new(Node)
	for open := root; s.Kind != 0 || s.Next(); s.Next() {
		switch s.Kind {
		case Start:
			open.Children = append(open.Children, &Node{Name: s.Name(), Parent: open, attrs: s.tag.Attr})
			open = open.Children[len(open.Children)-1]
		case End:
			open = open.Parent
		case Text:
			open.Children = append(open.Children, &Node{Text: string(s.text), Parent: open})
		}
		if s.err != nil || open == nil {
			break
		}
	}
	return root, s.Err()
}

// Attr returns the value of the first of the element's attributes that has one of the names, or "".
func (n *Node) Attr(names ...string) string {
	for _, attr := range n.attrs {
		if slices.Contains(names, attr.Name.Local) {
			return attr.Value
		}
	}
	return ""
}

// All yields the elements within n that have one of the names, or with none, all that is within it, in the document's order.
func (n *Node) All(names ...string) iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.walk(names, yield) }
}

func (n *Node) walk(names []string, yield func(*Node) bool) bool {
	for _, child := range n.Children {
		if (names == nil || slices.Contains(names, child.Name)) && !yield(child) || !child.walk(names, yield) {
			return false
		}
	}
	return true
}

// First is the first of All, or an empty node.
func (n *Node) First(names ...string) *Node {
	for found := range n.All(names...) {
		return found
	}
	return new(Node)
}

// Content is all the text within the element.
func (n *Node) Content() string {
	var text strings.Builder
	for within := range n.All() {
		text.WriteString(within.Text)
	}
	return text.String()
}
