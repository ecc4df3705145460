package concern

import (
	"fmt"

	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

// A Log gathers the findings of one file, and words their places.
type Log struct {
	Findings Findings
	Unit     string // what the file's format calls a row
	Private  bool   // names are being replaced
}

// FlagRow records a concern with the row, cue or line of that number.
func (l *Log) FlagRow(c *Kind, sheet string, number int) {
	l.Findings.Add(c, 1, func() string { return l.PlaceOf(sheet, number) })
}

// PlaceOf names the row, cue or line of that number.
func (l *Log) PlaceOf(sheet string, number int) string {
	if sheet != "" {
		return fmt.Sprintf("sheet %s, %s %d", l.Quote(sheet), l.Unit, number)
	}
	return fmt.Sprintf("%s %d", l.Unit, number)
}

// Quote is for what may be a person's name, which it keeps out of a private log.
func (l *Log) Quote(names ...string) string {
	if l.Private {
		return wording.SharedName
	}
	return table.Quote(names...)
}
