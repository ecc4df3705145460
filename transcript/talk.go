package transcript

import (
	"math"
	"slices"
	"strings"
)

// leastTeacherScore is the log-likelihood ratio above which a speaker talks as a teacher does. docs/study.md gives its error rates.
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

// findTeachersByTalk judges the members of whom nothing else spoke, unless there is a teacher already.
func findTeachersByTalk(c *Conversation) {
	if len(c.Members) < 2 || slices.ContainsFunc(c.Members, func(m Member) bool { return m.Role == Teacher }) {
		return
	}
	manners, asked := make([]manner, len(c.Members)), false
	for t, turn := range c.Turns {
		m := &manners[turn.Speaker]
		if t == 0 || c.Turns[t-1].Speaker != turn.Speaker {
			m.turns, asked = m.turns+1, false
		}
		if !asked && strings.Contains(turn.Text, "?") {
			m.questions, asked = m.questions+1, true
		}
		m.count(turn.Text)
	}
	least := 0 // someone must be taught
	for i, m := range manners {
		if m.score() < manners[least].score() {
			least = i
		}
	}
	hasStudent := slices.ContainsFunc(c.Members, func(m Member) bool { return m.Ground != "" })
	for i, m := range manners {
		if c.Members[i].Ground == "" && m.score() > leastTeacherScore && (hasStudent || i != least) {
			c.Members[i].Role, c.Members[i].Ground = Teacher, ByTalk
		}
	}
}

// count reads English words, in lower case and without their apostrophes.
func (m *manner) count(text string) {
	var buffers [2][12]byte
	word, before := buffers[0][:0], buffers[1][:0]
	for i := 0; i <= len(text); i++ {
		switch {
		case i < len(text) && text[i]|0x20 >= 'a' && text[i]|0x20 <= 'z':
			if len(word) < cap(word) {
				word = append(word, text[i]|0x20)
			}
		case i < len(text) && (text[i] == '\'' || text[i] >= 0x80):
		case len(word) > 0:
			m.countWord(before, word)
			before, word = word, before[:0]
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
