package format

import (
	"errors"
	"regexp"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/transcript/internal/clock"
	"github.com/mechtrace/mechtrace/transcript/internal/format/input"
	"github.com/mechtrace/mechtrace/transcript/internal/format/prefix"
	"github.com/mechtrace/mechtrace/transcript/internal/format/prose"
	"github.com/mechtrace/mechtrace/transcript/internal/format/tabular"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

// unknownFormats are text files that say what they are, and whose colons would pass for speakers.
var unknownFormats = []struct {
	start  *regexp.Regexp
	remedy string
}{
	{regexp.MustCompile(`^(File type = "oo|"?ooTextFile|"Praat chronological)`), `it is Praat's, but not a TextGrid in the usual layout; in Praat, choose "Save as text file"`},
	{regexp.MustCompile(`^\[Script Info\]`), "it holds SubStation subtitles; export them as .srt or .vtt"},
	{regexp.MustCompile(`^(BEGIN:V|%YAML|\\documentclass|(Return-Path|Received|MIME-Version|Delivered-To): |@\w+\{|TY  - |#!/)`), errStructured.Error()},
}

var errStructured = errors.New("it is structured data in a format that mechtrace does not read; export the talk as a table with speaker and text columns")

var tableExtensions = wording.Set(".csv .tsv .tab")

// readPlain decides between the two formats that have no mark of their own. A clear header, or rows of even width, make a table;
// failing that, speakers' names make lines; and failing that, the extension chooses the error.
func readPlain(in *input.Collector, c content) error {
	for _, unknown := range unknownFormats {
		if unknown.start.MatchString(c.head) {
			return input.NotTranscript{Err: errors.New(unknown.remedy)}
		}
	}
	text := c.text
	t, tableErr := table.OpenText(text, in.Opt.ForTable())
	readTable := func() error {
		if tableErr != nil {
			return tableErr
		}
		in.SetFormat(t.Format)
		return tabular.Read(in, []*table.Table{t})
	}
	if errors.Is(tableErr, table.ErrEmpty) || tableErr == nil && t.Match == table.Yes && !isSpeech(t.Header[0]) {
		return readTable()
	}
	claimsTable := tableExtensions[in.Extension()]
	if tableErr == nil && len(t.Header) > 1 && (in.Opt.TextColumn != "" && claimsTable || t.Regular && areCells(t.Header)) {
		return readTable()
	}
	style, err := prose.Survey(in, text, !claimsTable)
	switch {
	case err != nil && claimsTable:
		return readTable()
	case err != nil:
		return err
	case style.Tabbed*5 > style.Named*4: // what follows the text is more columns
		return readTable()
	case style.IsData() && !claimsTable:
		return input.NotTranscript{Err: errStructured}
	case style.IsTranscript() && (!claimsTable || style.Above() && (tableErr != nil || t.Match == table.No) || style.Named*2 > style.Lines || style.Timed == style.Named && style.Named > 1):
		return prose.Read(in, text, style)
	case claimsTable || tableErr == nil && t.Match != table.No && len(t.Header) > 1:
		return readTable()
	case in.Opt.NoSpeakers || style.Timed*2 > style.Lines:
		style.Nameless = true
		return prose.Read(in, text, style)
	}
	return input.NotTranscript{Err: setting.Errorf(`it names no speakers; begin each turn with "Name:", give a table a header with speaker `+
		"and text columns, or give %v to read it all as one person's", setting.NoSpeakers)}
}

// areCells tells a table's first row from a line of speech that has commas: it has no colon, or else a time on its own.
func areCells(cells []string) bool {
	for i, cell := range cells[:len(cells)-1] {
		if clock.Offset(cell).Kind != clock.None && strings.IndexAny(cells[i+1], "0123456789") != 0 {
			return true
		}
	}
	return !strings.Contains(strings.Join(cells, ""), ":")
}

func isSpeech(line string) bool {
	name, text := prefix.Cut(line)
	return text != "" && prefix.GradeOf(name) == prefix.LikelyName
}
