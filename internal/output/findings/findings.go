// Package findings says how common reasoning is in a corpus, whether that differs between its conditions, and who does it.
// docs/method.md gives the methods.
package findings

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/output/tables"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

// Evidence is the name of the code that stands for reasoning of any kind.
const Evidence = "evidence"

// Options describes an analysis.
type Options struct {
	Model *pipeline.Model
	// Labels is the codebook that the conversations were read with.
	Labels *transcript.Codebook
	// Keyed says that a numbered speaker, such as Speaker 4, is the same person in every conversation.
	Keyed bool
	// Person, if set, says in place of their names who the speakers are: by a name that only one person has, or "" for someone who cannot be followed.
	Person func(conversation int64, speaker string) string
}

// A Collector takes results one at a time, and keeps a few sums for each conversation and speaker.
type Collector struct {
	options  Options
	codes    []code // Evidence first
	lessons  []Lesson
	students roster
}

type code struct {
	tables.LabelledCode
	title  string
	result int // its place in Result.Codes, or -1
}

// New returns a collector that has seen nothing.
func New(o Options) *Collector {
	c := &Collector{options: o, codes: []code{{title: Evidence, result: -1}}}
	own := o.Model.Codebook()
	for k, labelled := range tables.MatchCodes(own, o.Labels) {
		c.codes = append(c.codes, code{LabelledCode: labelled, result: k})
	}
	// Labels can speak for codes that the model does not know.
	for _, labelled := range tables.MatchCodes(o.Labels, o.Labels) {
		if !slices.ContainsFunc(c.codes[1:], func(known code) bool { return known.SameLabels(labelled) }) {
			c.codes = append(c.codes, code{LabelledCode: labelled, result: -1})
		}
	}
	// The one code of a two-class codebook is the evidence over again.
	c.codes = slices.DeleteFunc(c.codes, func(k code) bool {
		book := own
		if k.result < 0 {
			book = o.Labels
		}
		return k.title == "" && book.Plain && len(book.Classes()) == 2
	})
	for i, k := range c.codes[1:] {
		c.codes[i+1].title = k.Code
		if strings.EqualFold(k.Code, Evidence) || slices.ContainsFunc(c.codes, func(other code) bool { return other.Code == k.Code && other.Name != k.Name }) {
			c.codes[i+1].title = k.Name + "/" + k.Code
		}
	}
	return c
}

// A Lesson is a row of conversations.csv.
type Lesson struct {
	ID           int64  `json:"id"`
	Name         string `json:"name"`
	Turns        int    `json:"turns"`
	StudentTurns int    `json:"student_turns"`
	// TeacherWordShare is nil if nothing was said, and EvidenceRate if no student spoke.
	TeacherWordShare *float64          `json:"teacher_word_share"`
	EvidenceRate     *float64          `json:"evidence_rate"`
	Attributes       map[string]string `json:"attributes"`

	tallies []tally // for each code
}

// Add takes in a result and keeps none of its memory. inSample, which may be nil, says which turns were drawn at random
// and have labels that the model did not train on.
func (c *Collector) Add(id int64, r *pipeline.Result, inSample func(turn int) bool) {
	c.AddByDimension(id, r, func(turn, _ int) bool { return inSample != nil && inSample(turn) })
}

// AddByDimension is Add for a sample that has got further in some of the labels' dimensions than in others. That of the evidence is -1.
func (c *Collector) AddByDimension(id int64, r *pipeline.Result, inSample func(turn, dimension int) bool) {
	conversation := &r.Conversation
	lesson := Lesson{ID: id, Name: strings.Clone(conversation.Name), Turns: len(conversation.Turns), Attributes: map[string]string{}, tallies: make([]tally, len(c.codes))}
	for name, value := range conversation.Attributes {
		lesson.Attributes[strings.Clone(name)] = strings.Clone(value)
	}
	for t, turn := range conversation.Turns {
		role, isLabelled := conversation.RoleAt(t), turn.Label() >= 0 || turn.Annotations != nil
		if role == transcript.Student {
			lesson.tallies[0].observe(evidenceAt(r, t), min(turn.Label(), 1), isLabelled && inSample(t, -1))
		}
		for i, k := range c.codes[1:] {
			if !k.Covers(role) {
				continue
			}
			label, f := transcript.Unlabelled, 0.0
			if isLabelled {
				label = k.Label(c.options.Labels, conversation, t)
			}
			if k.result >= 0 && r.Codes != nil && !math.IsNaN(r.Codes[k.result].Probability[t]) {
				f = r.Codes[k.result].Probability[t]
			}
			lesson.tallies[i+1].observe(f, label, label >= 0 && inSample(t, k.LabelDimension()))
		}
	}
	speakers := tallySpeakers(r)
	var words, teachers int
	for j, s := range speakers {
		switch conversation.Members[j].Role {
		case transcript.Teacher:
			words, teachers = words+s.words, teachers+s.words
		case transcript.Student:
			words += s.words
		}
	}
	all := lesson.tallies[0]
	lesson.StudentTurns, lesson.TeacherWordShare, lesson.EvidenceRate = int(all[turns]), ratio(float64(teachers), float64(words)), ratio(all[sumF], all[turns])
	c.lessons = append(c.lessons, lesson)
	c.students.add(id, r, speakers, words-teachers, c.options)
}

// ForgetSample takes every label so far for one that was not drawn at random.
func (c *Collector) ForgetSample() {
	for _, lesson := range c.lessons {
		for k := range lesson.tallies {
			clear(lesson.tallies[k][sampled:])
		}
	}
}

// evidenceAt falls to the speaker's state where the model has no classifier.
func evidenceAt(r *pipeline.Result, turn int) float64 {
	if r.Evidence == nil {
		return r.Reasoning(turn, r.Conversation.Turns[turn].Speaker)
	}
	return r.Evidence[turn]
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
	Estimate
	Conversations int `json:"conversations"`
	// General is the interval for conversations like these, which is the one to compare. It is nil if they are too few, and under ByModel.
	General *[2]float64 `json:"general_interval"`
}

// prevalence is false if there are no turns to speak of, or if neither the model nor usable labels know the code.
func (c *Collector) prevalence(g *group, k int) (Prevalence, bool) {
	if g.total[turns] == 0 || k > 0 && g.total[sumF] == 0 && g.total.method() == ByModel {
		return Prevalence{}, false
	}
	p := Prevalence{Value: g.value, Code: c.codes[k].title, Role: cmp.Or(c.codes[k].Role, transcript.Student), Estimate: g.total.estimate(), Conversations: len(g.parts)}
	if s, ok := g.jackknife(); ok {
		low, high := s.interval(1)
		// Near 0 an even reach either side is too short above, even for turns drawn one by one.
		least := wilson(p.Share, cmp.Or(p.Worth, float64(p.Turns)))
		p.General = &[2]float64{min(withinUnit(low), least[0]), max(withinUnit(high), least[1])}
	}
	return p, true
}

// Prevalences returns each code's in the whole corpus, Evidence first. It is empty if no student spoke.
func (c *Collector) Prevalences() []Prevalence {
	list := []Prevalence{}
	for k := range c.codes {
		var all group
		for _, lesson := range c.lessons {
			all.add(lesson.tallies[k])
		}
		if p, ok := c.prevalence(&all, k); ok {
			list = append(list, p)
		}
	}
	return list
}

// A Comparison is one code's prevalence under each value of one attribute.
type Comparison struct {
	By   string `json:"by"`
	Code string `json:"code"`
	// Unit is that of the trend, "step" or "week", and empty if the values have no order.
	Unit        string       `json:"unit"`
	Values      []Prevalence `json:"values"`
	Positions   []float64    `json:"positions"`
	Differences []Difference `json:"differences"`
	// Lacking counts the conversations that have no value, and are left out.
	Lacking int `json:"lacking"`
}

// Compare returns a comparison for each code.
func (c *Collector) Compare(attribute string) (list []Comparison) {
	for k, code := range c.codes {
		comparison, byValue := Comparison{By: attribute, Code: code.title}, map[string]*group{}
		for _, lesson := range c.lessons {
			value := lesson.Attributes[attribute]
			if value == "" {
				comparison.Lacking++
				continue
			}
			if byValue[value] == nil {
				byValue[value] = &group{value: value}
			}
			byValue[value].add(lesson.tallies[k])
		}
		groups := slices.Collect(maps.Values(byValue))
		comparison.Unit = arrange(groups)
		for _, g := range groups {
			if p, ok := c.prevalence(g, k); ok {
				comparison.Values, comparison.Positions = append(comparison.Values, p), append(comparison.Positions, g.position)
			}
		}
		if comparison.Differences = differences(groups, comparison.Unit != ""); comparison.Values != nil {
			list = append(list, comparison)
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
	Lessons     []Lesson     `json:"lessons"`
	Students    []*Student   `json:"students"`
	// StudentsOmitted counts the appearances that a very large corpus had no room for.
	StudentsOmitted int `json:"students_omitted"`
	// Caveat says why there are no intervals, if there are none, and Method is a paragraph for a paper. The caller sets both.
	Caveat string `json:"caveat"`
	Method string `json:"method"`
}

// Summary compares by every attribute that has a few values.
func (c *Collector) Summary() *Summary {
	s := &Summary{Prevalence: c.Prevalences(), Comparisons: []Comparison{}, Lessons: append([]Lesson{}, c.lessons...), Students: c.students.list(), StudentsOmitted: c.students.omitted}
	for _, name := range c.Attributes() {
		values := map[string]bool{}
		for _, lesson := range c.lessons {
			values[lesson.Attributes[name]] = true
		}
		if delete(values, ""); len(values) > 1 && len(values) <= mostShownValues && !pipeline.IsPhenomenon(name) {
			s.Comparisons = append(s.Comparisons, c.Compare(name)...)
		}
	}
	return s
}
