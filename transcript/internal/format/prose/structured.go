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

// dataSigns counts the lines that look like a program's fields, so that YAML and its kin are not read as "Name: text".
type dataSigns struct{ assignments, fields, values, textKeys, speakerKeys int }

func (d *dataSigns) add(line string, l textLine) {
	switch {
	case strings.Contains(line, "=") && assignment.MatchString(line):
		d.assignments++
	case l.name == "":
	case len(l.name) < 12 && headers.Text.IsSurest(l.name):
		d.textKeys++
	case l.name[0] >= 'A' && l.name[0] <= 'Z':
	case len(l.name) < 20 && len(l.text) < 30 && headers.Speaker.Has(l.name) && !wording.NamesNobody(l.name) && prefix.GradeOf(l.text) == prefix.LikelyName:
		d.speakerKeys++
	case fieldName.MatchString(l.name):
		d.fields++
	case l.name[0] < 0x80 && len(l.text) < 200 && fieldValue.MatchString(l.text):
		d.values++
	}
}

func (s *Style) IsData() bool {
	d := s.data
	if s.Headed || s.Alone != nil {
		return false
	}
	keys := max(d.textKeys, d.speakerKeys)
	return d.assignments*2 > s.Lines || keys > 1 && keys*10 >= s.Lines || d.fields > 1 && d.fields*5 > s.Lines ||
		s.names.Likely == 0 && s.Lines > 2 && d.values*5 > s.Lines*3
}
