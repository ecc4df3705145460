package metrics

// Episodes describes the stretches in which the group's probability is above a half, in the fully labelled conversations.
type Episodes struct {
	// Turns is the share of all turns that lie in one, and Evidence the share of the turns with evidence.
	Turns    Figure `json:"share_of_turns"`
	Evidence Figure `json:"share_of_evidence"`
	// Length is their mean number of turns.
	Length Figure `json:"mean_length"`
}

type episodeCounts [5]float64

const (
	allTurns = iota
	allEvidence
	turnsInside
	evidenceInside
	episodesBegun
)

func (n *episodeCounts) add(c Conversation) {
	for t, p := range c.Group {
		evidence := float64(min(c.Labels[t], 1))
		n[allTurns], n[allEvidence] = n[allTurns]+1, n[allEvidence]+evidence
		if p > 0.5 {
			n[turnsInside], n[evidenceInside] = n[turnsInside]+1, n[evidenceInside]+evidence
			if t == 0 || c.Group[t-1] <= 0.5 {
				n[episodesBegun]++
			}
		}
	}
}

func (n *episodeCounts) measure() Episodes {
	ratio := func(part, whole int, whyNot string) Figure {
		if n[allTurns] == 0 {
			whyNot = "no fully labelled conversation has a group state"
		}
		return share(int(n[part]), int(n[whole]), whyNot)
	}
	return Episodes{
		ratio(turnsInside, allTurns, ""), ratio(evidenceInside, allEvidence, "no turn has evidence"), ratio(turnsInside, episodesBegun, "there is no episode"),
	}
}

func (r *Report) episodesTable() Table {
	t := Table{Title: "Episodes: where the group's probability is above a half"}
	t.Add("share of the turns", r.Episodes.Turns)
	t.Add("share of the turns with evidence", r.Episodes.Evidence)
	t.Add("mean length in turns", r.Episodes.Length)
	t.Add("ELBO for each turn, in or out", r.ELBOPerTurn)
	return t
}
