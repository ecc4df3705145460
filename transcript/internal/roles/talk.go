package roles

import (
	"math"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/words"
)

const (
	// leastTeacherScore is the score above which a speaker talks as a teacher does. The manual gives its error rates.
	leastTeacherScore = 5
	// leastForSecond is the evidence in each word that a second teacher needs, since some students lead their peers.
	leastForSecond = 0.02
	// Evidence levels off at about this many words: a person's habits repeat, so more of them says little more.
	enoughWords = 500
)

// A manner counts the ways of talking in which teachers and students differ.
type manner struct{ words, leading, you, self, turns, questions, uptakes float64 }

// evidence compares the counts' likelihood under a teacher's rates and a student's. Most come in runs, so they weigh less.
func (m manner) evidence() float64 {
	perWord := func(count, teacher, student float64) float64 {
		return count*math.Log(teacher/student) - m.words*(teacher-student)
	}
	perTurn := func(count, teacher, student float64) float64 {
		return count*math.Log(teacher/student) + (m.turns-count)*math.Log((1-teacher)/(1-student))
	}
	return perWord(m.leading, 0.022, 0.004) + 0.3*perWord(m.you, 0.055, 0.025) + 0.3*perWord(m.self, 0.018, 0.04) +
		0.5*perTurn(m.questions, 0.55, 0.15) + 0.4*perTurn(m.uptakes, 0.25, 0.08)
}

// score adds the floor: a teacher takes about every other turn, and longer ones than the rest. Of two speakers each does
// the first, and talking most is not enough alone, since in a group of peers someone always does.
func (m manner) score(all manner, speakers int) float64 {
	score := m.evidence() / (1 + m.words/enoughWords)
	if m.turns < 0.35*all.turns {
		return score
	}
	longer := math.Log((m.words + 10) / (m.turns + 1) / ((all.words - m.words + 10) / (all.turns - m.turns + 1)))
	weight := 5.0
	if speakers == 2 {
		weight = 2
	}
	return score + weight*min(1, m.turns/5)*max(0, min(longer, 1.5))
}

// takesUp reports a turn that opens by taking up the last, as "Okay" and "So" do.
func takesUp(text string) bool {
	start, end := words.NextLetters(text, 0)
	return uptakes[strings.ToLower(text[start:end])]
}

var uptakes = words.Set("okay ok alright all right good great so now")

// FindByTalk judges the members of whom nothing else spoke, unless there is a teacher already. said gives each of n rows or turns.
func FindByTalk(members []Member, n int, said func(int) (speaker int, text string)) []Member {
	if len(members) < 2 || slices.ContainsFunc(members, func(m Member) bool { return m.Role == Teacher }) {
		return members
	}
	members = slices.Clone(members)
	manners, asked, previous := make([]manner, len(members)), false, -1
	for i := range n {
		speaker, text := said(i)
		m := &manners[speaker]
		if speaker != previous {
			if m.turns, asked, previous = m.turns+1, false, speaker; takesUp(text) {
				m.uptakes++
			}
		}
		if !asked && strings.Contains(text, "?") {
			m.questions, asked = m.questions+1, true
		}
		m.count(text)
	}
	var all manner
	for _, m := range manners {
		all.words, all.turns = all.words+m.words, all.turns+m.turns
	}
	scores := make([]float64, len(manners))
	for i, m := range manners {
		if members[i].Role != Other {
			scores[i] = m.score(all, len(members))
		}
	}
	least, most := slices.Index(scores, slices.Min(scores)), slices.Index(scores, slices.Max(scores))
	hasStudent := slices.ContainsFunc(members, func(m Member) bool { return m.Ground != "" && m.Role == Student }) // someone must be taught
	for i, m := range manners {
		if members[i].Ground == "" && scores[i] > leastTeacherScore && (hasStudent || i != least) && (i == most || m.evidence() > leastForSecond*m.words) {
			members[i].Role, members[i].Ground = Teacher, ByTalk
		}
	}
	return members
}

// count reads English words, in lower case and without their apostrophes.
func (m *manner) count(text string) {
	var buffers [2][12]byte
	var before []byte
	for i, which := 0, 0; i < len(text); i++ {
		word, n := &buffers[which], 0
		for ; i < len(text); i++ {
			if letter := text[i] | 0x20; letter-'a' >= 26 {
				if text[i] != '\'' && text[i] < 0x80 {
					break
				}
			} else if n < len(word) {
				word[n], n = letter, n+1
			}
		}
		if n > 0 {
			m.countWord(before, word[:n])
			before, which = word[:n], 1-which
		}
	}
}

func (m *manner) countWord(before, word []byte) {
	after := func(words ...string) {
		for _, w := range words {
			if string(before) == w {
				m.leading++
			}
		}
	}
	m.words++
	switch string(word) {
	case "you":
		m.you++
		after("can", "could", "did", "do", "would", "are", "have", "want", "of")
	case "your", "youre", "youve", "youll", "yours":
		m.you++
	case "i", "im", "my", "ive":
		m.self++
	case "anybody", "anyone", "somebody", "someone", "explain", "convince", "interesting":
		m.leading++
	case "me", "us", "them":
		after("tell", "show")
	case "saying", "telling":
		after("youre")
	case "said":
		after("you")
	case "like":
		after("id")
	case "ahead":
		after("go")
	case "good":
		after("very")
	case "job", "work":
		after("good", "nice")
	case "girls":
		after("and")
	case "partner", "partners", "group", "groups", "table", "hand", "hands", "thinking", "answer", "answers", "idea", "ideas":
		after("your")
	}
}
