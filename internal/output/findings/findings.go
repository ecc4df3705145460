// Package findings says how common reasoning is in a corpus, whether that differs between its conditions, what comes
// before it, and who does it. It gathers the numbers for package stats, and words what comes back.
package findings

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/coders"
	"github.com/mechtrace/mechtrace/internal/stats"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// Options describes an analysis.
type Options struct {
	Model *pipeline.Model
	// Labels is the codebook that the conversations were read with.
	Labels *transcript.Codebook
	// Keyed says that a numbered speaker, such as Speaker 4, is the same person in every conversation.
	Keyed bool
	// Person, if set, says in place of their names who the speakers are: by a name that only one person has, or "" for someone who cannot be followed.
	Person func(conversation int64, speaker string) string
	// Phenomenon says that one was given for the conversations that have none of their own.
	Phenomenon bool
}

// A Collector takes results one at a time, and keeps a few sums for each conversation and speaker.
type Collector struct {
	// Copies are counted once, with the labels of whichever has most.
	Copies coders.Repeats

	options   Options
	codes     []code // Evidence first
	lessons   []Lesson
	students  roster
	spellings spellings
	cluster   string
	sequences sequenceTotals
}

// New returns a collector that has seen nothing.
func New(o Options) *Collector {
	return &Collector{options: o, codes: listCodes(o.Model.Codebook(), o.Labels), spellings: spellings{}}
}

// A Lesson is a row of conversations.csv.
type Lesson struct {
	ID           int64  `json:"id"`
	Name         string `json:"name"`
	Turns        int    `json:"turns"`
	StudentTurns int    `json:"student_turns"`
	// Labelled counts the students' turns for which EvidenceRate goes by a label, and not by the model.
	Labelled int `json:"labelled"`
	// TeacherWordShare is nil if nothing was said, and EvidenceRate if no student spoke.
	TeacherWordShare *float64          `json:"teacher_word_share"`
	EvidenceRate     *float64          `json:"evidence_rate"`
	Attributes       map[string]string `json:"attributes"`

	tallies []stats.Tally // for each code
	pairs   []labelledPairs
	named   []string // its students
	madeUp  bool
}

func (l *Lesson) setTallies(tallies []stats.Tally, pairs []labelledPairs) {
	all := tallies[0]
	l.tallies, l.pairs, l.StudentTurns, l.Labelled, l.EvidenceRate = tallies, pairs, int(all.Turns), int(all.Labelled), ratio(all.Positives+all.Guessed, all.Turns)
}

// Add takes in a result and keeps none of its memory. inSample says which labels of a dimension, that of the evidence
// being -1, were drawn at random and not trained on.
func (c *Collector) Add(id int64, r *pipeline.Result, inSample func(turn, dimension int) bool) {
	conversation := &r.Conversation
	readings, tallies := make([][]reading, len(c.codes)), make([]stats.Tally, len(c.codes))
	for k, code := range c.codes {
		readings[k] = code.read(r, c.options.Labels)
		for t, own := range readings[k] {
			if own.covered {
				tallies[k].Observe(own.f, own.label, own.label != stats.Unlabelled && inSample(t, code.dimension()))
			}
		}
	}
	pairs := labelledPairsOf(readings)
	if original, repeats := c.Copies.Add(conversation); repeats {
		if l := &c.lessons[original]; stats.Total(tallies).Labelled > stats.Total(l.tallies).Labelled {
			l.Turns = len(conversation.Turns)
			l.setTallies(tallies, pairs)
		}
		return
	}
	lesson := Lesson{
		ID: id, Name: strings.Clone(conversation.Name), Turns: len(conversation.Turns),
		Attributes: c.spellings.unify(conversation.Attributes), madeUp: pipeline.IsMadeUp(*conversation),
	}
	lesson.setTallies(tallies, pairs)
	speakers, words := tallySpeakers(r, readings[0]), map[transcript.Role]int{}
	for j, s := range speakers {
		words[conversation.Members[j].Role] += s.words
	}
	lesson.TeacherWordShare = ratio(float64(words[transcript.Teacher]), float64(words[transcript.Teacher]+words[transcript.Student]))
	lesson.named = c.students.add(id, r, speakers, words[transcript.Student], c.options)
	c.lessons = append(c.lessons, lesson)
	c.sequences.add(id, readings)
}

// ForgetSample takes every label so far for one that was not drawn at random.
func (c *Collector) ForgetSample() {
	for _, lesson := range c.lessons {
		for k := range lesson.tallies {
			lesson.tallies[k].ForgetSample()
		}
	}
}

func ratio(part, whole float64) *float64 {
	if whole == 0 {
		return nil
	}
	return new(part / whole)
}

// Attributes names those that any conversation has.
func (c *Collector) Attributes() []string {
	names := map[string]bool{}
	for _, lesson := range c.lessons {
		for name := range lesson.Attributes {
			names[name] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// A Prevalence is a code's share of the turns that it covers, in the corpus or in a part of it.
type Prevalence struct {
	Value string `json:"value,omitempty"`
	Code  string `json:"code"`
	// Role is whose turns the code covers.
	Role transcript.Role `json:"role"`
	stats.Estimate
	Conversations int `json:"conversations"`
	// General is the interval for clusters like these, which is the one to compare. It is nil if they are too few, or the labels are.
	General *[2]float64 `json:"general_interval"`
}

// corpus is every conversation with turns for a code, and the design of its sample.
func (c *Collector) corpus(k int, clusters clustering) (all stats.Group, design stats.Design) {
	for i := range c.lessons {
		all.Add(c.lessons[i].tallies[k], clusters.of[i])
	}
	return all, stats.DesignOf(all.Parts)
}

// prevalence is false if there are no turns to speak of, or if neither the model nor enough labels know the code.
// ofEvidence is that of the same conversations.
func (c *Collector) prevalence(k int, design stats.Design, g stats.Group, ofEvidence *Prevalence) (Prevalence, bool) {
	if len(g.Parts) == 0 {
		return Prevalence{}, false
	}
	code := c.codes[k]
	p := Prevalence{Code: code.title, Role: cmp.Or(code.Role, transcript.Student), Estimate: design.Prevalence(g.Parts), Conversations: len(g.Parts), General: design.General(g)}
	// Each share is estimated by itself, so a kind of reasoning could come out above all reasoning.
	if code.reasoning && ofEvidence != nil && p.Share > ofEvidence.Share {
		if p.Share = ofEvidence.Share; p.Interval != nil {
			p.Share = max(p.Share, p.Interval[0])
		}
	}
	return p, k == 0 || p.Method != stats.ByModel || stats.Total(g.Parts).Model > 0
}

// Prevalences returns each code's in the whole corpus, Evidence first if any student spoke.
func (c *Collector) Prevalences() []Prevalence {
	list, clusters := []Prevalence{}, c.clustering("")
	var ofEvidence *Prevalence
	for k := range c.codes {
		all, design := c.corpus(k, clusters)
		if p, ok := c.prevalence(k, design, all, ofEvidence); ok {
			if list = append(list, p); k == 0 {
				ofEvidence = &p
			}
		}
	}
	return list
}

// mostShownValues keeps an attribute such as a lesson's own number out of the comparisons that nobody asked for.
const mostShownValues = 60

// A Summary is what the report and the app show.
type Summary struct {
	Prevalence  []Prevalence `json:"prevalence"`
	Comparisons []Comparison `json:"comparisons"`
	Sequences   []Sequence   `json:"sequences"`
	// Cluster names those behind the intervals of the sequences, and the general ones of the whole corpus.
	Cluster  string     `json:"cluster"`
	Lessons  []Lesson   `json:"lessons"`
	Students []*Student `json:"students"`
	// StudentsOmitted counts the appearances that a very large corpus had no room for, and Copies the conversations that repeat another.
	StudentsOmitted int `json:"students_omitted"`
	Copies          int `json:"copies"`
	// Caveat says why there are no intervals, if there are none, and Method is a paragraph for a paper. The caller sets both.
	Caveat string `json:"caveat"`
	Method string `json:"method"`
}

// Summary compares by every attribute that has a few values.
func (c *Collector) Summary() *Summary {
	s := &Summary{
		Prevalence: c.Prevalences(), Comparisons: []Comparison{}, Sequences: c.Sequences(), Cluster: c.clustering("").name,
		Lessons: append([]Lesson{}, c.lessons...), Students: c.students.list(), StudentsOmitted: c.students.omitted, Copies: c.Copies.Count,
	}
	for _, name := range c.Attributes() {
		if n := len(c.values(name)); n > 1 && n <= mostShownValues && !pipeline.IsPhenomenon(name) {
			s.Comparisons = append(s.Comparisons, c.Compare(name)...)
		}
	}
	return s
}

// values lists an attribute's, in no order.
func (c *Collector) values(attribute string) []string {
	values := map[string]bool{}
	for _, lesson := range c.lessons {
		values[lesson.Attributes[attribute]] = true
	}
	delete(values, "")
	return slices.Collect(maps.Keys(values))
}
