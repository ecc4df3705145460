package step

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mechtrace/mechtrace/internal/setting"
	"github.com/mechtrace/mechtrace/transcript/internal/concern"
	"github.com/mechtrace/mechtrace/transcript/internal/roles"
	"github.com/mechtrace/mechtrace/transcript/internal/roster"
	"github.com/mechtrace/mechtrace/transcript/internal/rows"
)

// Speakers says who speaks each row, and leaves out those whom the roster drops. With apart, each row will be a turn.
func Speakers(p rows.Part, people *roster.Roster, apart bool, log *concern.Log) (Draft, error) {
	d := Draft{Part: p, Speaker: make([]int, len(p.Rows)), spellings: map[string]int{}}
	turns, previous := 0, leftOut
	for i := range p.Rows {
		r := &p.Rows[i]
		speaker, met := d.spellings[r.Speaker]
		if !met {
			var err error
			if speaker, err = d.admit(people.LookUp(r.Speaker)); err != nil {
				return Draft{}, fmt.Errorf("%s: %w", log.PlaceOf(p.Sheet, r.First), err)
			}
			d.spellings[r.Speaker] = speaker
		}
		if d.Speaker[i] = speaker; speaker == leftOut {
			continue
		}
		if stated := &d.Members[speaker].Role; *stated == "" {
			*stated = r.Role
		} else if r.Role != "" && r.Role != *stated {
			log.FlagRow(concern.TwoRoles, p.Sheet, r.First)
		}
		if apart || speaker != previous {
			turns, previous = turns+1, speaker
		}
		if turns > rows.MaxTurns {
			return Draft{}, setting.Errorf("%s: a conversation is over the limit of 1,000,000 turns; split it, or name the column "+
				"that does with %v", log.PlaceOf(p.Sheet, r.First), setting.ConversationColumn)
		}
	}
	if !slices.Contains(d.Speaker, leftOut) {
		return d, nil
	}
	var kept []int
	for i, speaker := range d.Speaker {
		if speaker != leftOut {
			kept = append(kept, i)
		}
	}
	return d.only(kept), nil
}

// admit returns someone's index among the speakers, to which it adds them if they are new.
func (d *Draft) admit(who roster.Spelling) (int, error) {
	switch speaker := slices.Index(d.People, who.Person); {
	case who.Shown == "":
		return 0, errors.New("it has no speaker; name one")
	case who.Dropped:
		return leftOut, nil
	case speaker >= 0:
		return speaker, nil
	case len(d.People) == roles.MaxMembers:
		return 0, setting.Errorf("a conversation is over the limit of %d members; check %v, "+
			"or name the column that tells conversations apart with %v",
			roles.MaxMembers, setting.SpeakerColumn, setting.ConversationColumn)
	}
	d.People, d.Speakers, d.Members = append(d.People, who.Person), append(d.Speakers, who.Shown), append(d.Members, roles.Member{})
	return len(d.People) - 1, nil
}
