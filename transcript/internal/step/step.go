// Package step takes rows towards turns. Each step returns a new draft and leaves the one that it was given as it was;
// what users should know goes to a log. The package transcript puts the steps in order.
package step

import (
	"math"

	"github.com/mechtrace/mechtrace/transcript/internal/roles"
	"github.com/mechtrace/mechtrace/transcript/internal/rows"
)

// A Draft is the rows of one conversation, with what the steps so far have settled.
type Draft struct {
	// ManyBlanks says that over a tenth of some dimension's labels stand only for empty cells.
	ManyBlanks bool

	rows.Part
	Speaker []int // by row: an index into the next three

	Speakers []string
	People   []int          // in the roster
	Members  []roles.Member // until Roles, only the role that the file states

	times     []float64      // each row's start and then its end; nil if none has either
	spellings map[string]int // the speaker that each stands for, or leftOut
}

const leftOut = -1

// only returns the draft with just the rows at those places.
func (d Draft) only(places []int) Draft {
	d.Part, d.Speaker = d.Keep(places), rows.Pick(d.Speaker, places)
	return d
}

// TimesOf returns a row's start and end as Times has settled them: in seconds, or NaN if unknown.
func (d *Draft) TimesOf(row int) (start, end float64) {
	if d.times == nil {
		return math.NaN(), math.NaN()
	}
	return d.times[2*row], d.times[2*row+1]
}

func (d *Draft) roleAt(row int) roles.Role { return d.Members[d.Speaker[row]].Role }
