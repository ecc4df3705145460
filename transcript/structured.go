package transcript

import (
	"errors"
	"regexp"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/table"
)

// unknownFormats are text files that say what they are, and whose colons would pass for speakers.
var unknownFormats = []struct {
	start  *regexp.Regexp
	remedy string
}{
	{regexp.MustCompile(`(?i)^(<(\?xml|!doctype|!--|html)|<[\w:]+(\s+[\w:]+="|>\s*<))`), "it is XML or HTML, but not an ELAN file; save it as .csv, .xlsx or .docx"},
	{regexp.MustCompile(`^(File type = "oo|"?ooTextFile|"Praat chronological)`), `it is Praat's, but not a TextGrid in the usual layout; in Praat, choose "Save as text file"`},
	{regexp.MustCompile(`^\[Script Info\]`), "it holds SubStation subtitles; export them as .srt or .vtt"},
	{regexp.MustCompile(`^(BEGIN:V|%YAML|\\documentclass|(Return-Path|Received|MIME-Version|Delivered-To): |@\w+\{|TY  - |#!/)`), errStructured.Error()},
}

var errStructured = errors.New("it is structured data in a format that mechtrace does not read; export the talk as a table with speaker and text columns")

func refuseUnknownFormat(head string) error {
	for _, format := range unknownFormats {
		if format.start.MatchString(head) {
			return notTranscript{errors.New(format.remedy)}
		}
	}
	return nil
}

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
	case len(l.name) < 12 && textHeaders.ranks[0][table.Key(l.name)]:
		d.textKeys++
	case l.name[0] >= 'A' && l.name[0] <= 'Z':
	case len(l.name) < 20 && len(l.text) < 30 && speakerHeaders.rank(l.name) != absent && !namesNobody(l.name) && gradeName(l.text) == likelyName:
		d.speakerKeys++
	case fieldName.MatchString(l.name):
		d.fields++
	case l.name[0] < 0x80 && len(l.text) < 200 && fieldValue.MatchString(l.text):
		d.values++
	}
}

func (s *lineStyle) isData() bool {
	d := s.data
	if s.headed || s.alone != nil {
		return false
	}
	keys := max(d.textKeys, d.speakerKeys)
	return d.assignments*2 > s.lines || keys > 1 && keys*10 >= s.lines || d.fields > 1 && d.fields*5 > s.lines ||
		s.names.likely == 0 && s.lines > 2 && d.values*5 > s.lines*3
}
