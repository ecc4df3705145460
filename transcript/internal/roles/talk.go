package roles

import (
	"math"
	"slices"
	"strings"
)

// leastTeacherScore is the log-likelihood ratio above which a speaker talks as a teacher does. docs/figures.md gives its error rates.
const leastTeacherScore = 4

// A manner counts the ways of talking in which teachers and students differ. Talking most is not among them:
// in a group of peers someone always does.
type manner struct{ words, leading, you, self, turns, questions float64 }

// score compares the counts' likelihood under a teacher's rates and a student's. Pronouns and questions come in runs, so they weigh less.
func (m manner) score() float64 {
	perWord := func(count, teacher, student float64) float64 {
		return count*math.Log(teacher/student) - m.words*(teacher-student)
	}
	asking := m.questions*math.Log(0.55/0.15) + (m.turns-m.questions)*math.Log(0.45/0.85)
	return perWord(m.leading, 0.022, 0.004) + 0.3*perWord(m.you, 0.055, 0.025) + 0.3*perWord(m.self, 0.018, 0.04) + 0.5*asking
}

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
			m.turns, asked, previous = m.turns+1, false, speaker
		}
		if !asked && strings.Contains(text, "?") {
			m.questions, asked = m.questions+1, true
		}
		m.count(text)
	}
	least := 0 // someone must be taught
	for i, m := range manners {
		if m.score() < manners[least].score() {
			least = i
		}
	}
	hasStudent := slices.ContainsFunc(members, func(m Member) bool { return m.Ground != "" })
	for i, m := range manners {
		if members[i].Ground == "" && m.score() > leastTeacherScore && (hasStudent || i != least) {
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
