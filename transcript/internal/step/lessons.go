package step

import (
	"fmt"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/words"
	"github.com/mechtrace/mechtrace/transcript/internal/concern"
	"github.com/mechtrace/mechtrace/transcript/internal/roles"
	"github.com/mechtrace/mechtrace/transcript/internal/wording"
)

var (
	armWords      = wording.Set("control ctrl treatment treated intervention experimental comparison baseline waitlist placebo condition arm")
	occasionWords = wording.Set("week date day period class classroom school teacher wave")
)

// FlagFusedLessons warns where a column that was guessed to name conversations looks like one that names sets of them.
func FlagFusedLessons(d Draft, log *concern.Log) {
	if d.GuessedBy == "" {
		return
	}
	if sign := d.signOfFusion(); sign != "" {
		log.Findings.Add(concern.FusedLessons, 1, func() string {
			return fmt.Sprintf("%s in column %s, %s", log.Quote(d.Name), table.Quote(d.GuessedBy), sign)
		})
	}
}

func (d *Draft) signOfFusion() string {
	for start, end := words.NextLetters(d.Name, 0); start < end; start, end = words.NextLetters(d.Name, end) {
		if armWords[words.Plain(d.Name[start:end])] && table.Key(d.GuessedBy) == "group" {
			return "which sounds like a study's condition"
		}
	}
	for _, column := range d.Extra {
		if _, same := constant(column); !same && occasionWords[strings.TrimSuffix(table.Key(column.Name), "id")] {
			return "within which " + table.Quote(column.Name) + " changes"
		}
	}
	latest, lastTurn := 0.0, make([]int, len(d.Speakers))
	for t, speaker := range d.Speaker {
		start := d.Rows[t].Start.Value()
		if start < latest/2 && start < latest-60 {
			return fmt.Sprintf("whose clock starts again in row %d", d.Rows[t].First)
		}
		if lastTurn[speaker] = t; start > latest {
			latest = start
		}
	}
	return d.changeOfCast(lastTurn)
}

// changeOfCast looks for a row after which none of the named students so far speaks again, and others do.
func (d *Draft) changeOfCast(lastTurn []int) string {
	isNamed := func(m roles.Member) bool { return m.Role == roles.Student && !m.Unnamed }
	left := 0
	for _, m := range d.Members {
		if isNamed(m) {
			left++
		}
	}
	const leastTurnsEach = 3 // unlike a class that is called on one by one
	met, seen, turns, reach := make([]bool, len(d.Speakers)), 0, 0, 0
	for t, speaker := range d.Speaker {
		if !isNamed(d.Members[speaker]) {
			continue
		}
		if t > reach && seen >= 2 && left >= 2 && turns >= leastTurnsEach*seen {
			return fmt.Sprintf("whose students all change in row %d", d.Rows[t].First)
		}
		if turns++; !met[speaker] {
			met[speaker], seen, left, reach = true, seen+1, left-1, max(reach, lastTurn[speaker])
		}
	}
	return ""
}
