package tiered

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/charset"
	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/files/unzip"
	"github.com/mechtrace/mechtrace/transcript/internal/clock"
	"github.com/mechtrace/mechtrace/transcript/internal/format/input"
	"github.com/mechtrace/mechtrace/transcript/internal/headers"
)

// Datavyu lists each column's codes, and then its cells:
//
//	talk (MATRIX,true,)-speaker|NOMINAL,text|NOMINAL
//	00:00:04:000,00:00:06:500,(Mei,Why\, then?)
var (
	datavyuColumn = regexp.MustCompile(`^(.+?) \((?:MATRIX|TEXT|NOMINAL).*?\)(?:-(.*))?$`)
	datavyuCell   = regexp.MustCompile(`^([\d:]+),([\d:]+),\(?(.*?)\)?$`)
	datavyuValue  = regexp.MustCompile(`((?:[^,\\]|\\.)*),`)
	datavyuEscape = regexp.MustCompile(`\\(.)`)
)

// IsDatavyu recognises an .opf file.
func IsDatavyu(archive *unzip.Archive) bool { return archive.Has("db") && archive.Has("project") }

// ReadDatavyu takes each column for a tier, whose text is the code that is named like one, or else its last.
func ReadDatavyu(in *input.Collector, archive *unzip.Archive) error {
	in.Unit = "line"
	db, err := archive.ReadAll("db")
	if err != nil {
		return err
	}
	var tiers []*tier
	var speaker, text int
	lines, err := input.Lines(charset.UTF8(db))
	for i, raw := range lines {
		number, line := i+1, table.Trim(raw)
		if m := datavyuCell.FindStringSubmatch(line); m != nil && tiers != nil {
			a := &annotation{start: clock.Offset(m[1]), end: clock.Offset(m[2]), number: number}
			for i, value := range datavyuValue.FindAllStringSubmatch(m[3]+",", -1) {
				if value := datavyuEscape.ReplaceAllString(value[1], "$1"); i == speaker {
					a.speaker = value
				} else if i == text {
					a.text = value
				}
			}
			t := tiers[len(tiers)-1]
			t.describes = t.describes && !strings.Contains(a.text, " ") // talk has sentences, where codes are single words
			a.order, t.annotations = a.start.Seconds, append(t.annotations, a)
		} else if m := datavyuColumn.FindStringSubmatch(line); m != nil {
			codes := strings.Split(m[2], ",")
			for i := range codes {
				codes[i], _, _ = strings.Cut(codes[i], "|")
			}
			speaker, text = slices.IndexFunc(codes, func(code string) bool { return headers.Speaker.Has(code) || code == "source" }), slices.IndexFunc(codes, headers.Text.Has)
			if tiers = append(tiers, newTier(m[1])); text < 0 {
				text, tiers[len(tiers)-1].describes = len(codes)-1, true
			}
		} else if line != "" && line[0] != '#' {
			return fmt.Errorf("line %d: %s is neither a column nor a cell; in Datavyu, export the file as CSV", number, table.Quote(line))
		}
	}
	if err != nil {
		return err
	}
	return readTiers(in, tiers, nil)
}
