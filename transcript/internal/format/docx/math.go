package docx

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/files/xmlscan"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

// A mathPart is a child of an element of an equation: its text, or if it is a property, its value.
type mathPart struct{ name, text string }

// readMath reads the element of an equation that has just started, and writes it on one line: 1/2, x^2, √(a+b).
func readMath(s *xmlscan.Scanner) (self mathPart, properties []mathPart) {
	self.name = s.Name()
	value := s.Attr("val")
	switch self.name {
	case "t":
		return mathPart{"t", string(s.AppendContent(nil, table.MaxCell))}, nil
	case "del", "moveFrom", "rPr", "ctrlPr":
		s.Skip()
		return self, nil
	}
	var parts []mathPart
	size := 0
	for s.Next() && s.Kind != xmlscan.End {
		if s.Kind == xmlscan.Start {
			part, more := readMath(s)
			if size += len(part.text) + 1; size <= 2*table.MaxCell {
				parts, properties = append(parts, part), append(properties, more...)
			}
		}
	}
	switch {
	case strings.HasSuffix(self.name, "Pr"):
		return self, properties
	case parts == nil && (strings.HasSuffix(self.name, "Chr") || self.name == "chr" || self.name == "type"):
		return self, []mathPart{{self.name, value}}
	}
	return mathPart{self.name, layOut(self.name, parts, properties)}, nil
}

func layOut(name string, parts, properties []mathPart) string {
	all := func(name string) (texts []string) {
		for _, part := range parts {
			if part.name == name {
				texts = append(texts, part.text)
			}
		}
		return texts
	}
	one := func(name string) string { return strings.Join(all(name), "") }
	property := func(name, otherwise string) string {
		for _, p := range properties {
			if p.name == name {
				return p.text
			}
		}
		return otherwise
	}
	scripts := script("_", one("sub")) + script("^", one("sup"))
	switch name {
	case "f":
		if property("type", "") == "noBar" {
			return one("num") + " " + one("den")
		}
		return enclosed(one("num")) + "/" + enclosed(one("den"))
	case "sSub", "sSup", "sSubSup":
		return one("e") + scripts
	case "sPre":
		return scripts + " " + one("e")
	case "rad":
		return cmp.Or(map[string]string{"": "√", "3": "∛", "4": "∜"}[one("deg")], "("+one("deg")+")√") + enclosed(one("e"))
	case "d":
		return property("begChr", "(") + strings.Join(all("e"), property("sepChr", "|")) + property("endChr", ")")
	case "nary":
		return property("chr", "∫") + scripts + " " + one("e")
	case "func":
		return one("fName") + " " + one("e")
	case "limLow":
		return one("e") + script("_", one("lim"))
	case "limUpp":
		return one("e") + script("^", one("lim"))
	case "groupChr", "acc":
		return one("e") + property("chr", "")
	case "eqArr":
		return strings.Join(all("e"), "; ")
	case "mr":
		return strings.Join(all("e"), " ")
	case "m":
		return strings.Join(all("mr"), "; ")
	}
	var text []byte
	for i, part := range parts {
		if i > 0 && parts[i-1].name != "r" && parts[i-1].name != "t" || part.name == "f" || part.name == "oMath" {
			text = apart(text, part.text)
		}
		text = append(text, part.text...)
	}
	return string(text)
}

// apart keeps "1" and the "1/2" that follows it from becoming eleven halves.
func apart(text []byte, next string) []byte {
	joins := func(c byte) bool { return wording.IsDigit(c) || c|0x20 >= 'a' && c|0x20 <= 'z' }
	if len(text) > 0 && next != "" && joins(text[len(text)-1]) && joins(next[0]) {
		return append(text, ' ')
	}
	return text
}

func script(sign, text string) string {
	if text == "" {
		return ""
	}
	return sign + enclosed(text)
}

// enclosed puts brackets round anything but one number or word.
func enclosed(text string) string {
	isOperator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '.' }
	if !strings.ContainsFunc(text, isOperator) || text[0] == '(' && strings.IndexByte(text, ')') == len(text)-1 {
		return text
	}
	return "(" + text + ")"
}
