package prose

import (
	"regexp"
	"strings"

	"github.com/mechtrace/mechtrace/transcript/internal/format/prefix"
	"github.com/mechtrace/mechtrace/transcript/internal/headers"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

var (
	assignment = regexp.MustCompile(`^[A-Za-z_][\w.-]{1,40} ?= ?\S`)
	fieldName  = regexp.MustCompile(`^[%$\\/!;]|\[\d*\]$`)
	fieldValue = regexp.MustCompile(`^(?:|[-+]?[\d.:]+|true|false|null|\S*[/_=]\S*|[\[{].*[\]}],?|".*",?)$`)
)

// IsData reports lines that look like a program's fields, so that YAML and its kin are not read as "Name: text".
func (s *Style) IsData() bool {
	var assignments, fields, values, textKeys, speakerKeys int
	for i := 0; i < len(s.lines) && !s.Above(); i++ {
		switch line, name, text := s.lines[i].text, s.lines[i].lead.Name, s.lines[i].lead.Text; {
		case strings.Contains(line, "=") && assignment.MatchString(line):
			assignments++
		case name == "":
		case len(name) < 12 && headers.Text.IsSurest(name):
			textKeys++
		case name[0] >= 'A' && name[0] <= 'Z':
		case len(name) < 20 && len(text) < 30 && headers.Speaker.Has(name) && !wording.NamesNobody(name) && prefix.GradeOf(text) == prefix.LikelyName:
			speakerKeys++
		case fieldName.MatchString(name):
			fields++
		case name[0] < 0x80 && len(text) < 200 && fieldValue.MatchString(text):
			values++
		}
	}
	keys := max(textKeys, speakerKeys)
	return assignments*2 > s.Lines || keys > 1 && keys*10 >= s.Lines || fields > 1 && fields*5 > s.Lines ||
		s.names.Likely == 0 && s.Lines > 2 && values*5 > s.Lines*3
}
