package findings

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/encoder"
	"github.com/mechtrace/mechtrace/internal/stats"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var moves = must(transcript.ParseCodebook([]byte(`{"dimensions": [
	{"name": "student", "classes": [{"name": "None", "codes": ["0"]}, {"name": "Reason", "codes": ["1"], "reasoning": true}]},
	{"name": "teacher", "role": "teacher", "kind": "nominal", "classes": [{"name": "None", "codes": ["0"]}, {"name": "Press", "codes": ["1"]}]}]}`)))

func newCollector() *Collector { return New(Options{Model: must(pipeline.Reasons()), Labels: moves}) }

// add reads rows of "speaker,student's label,teacher's label", each with words of its own. The model says 0.16 of every turn, and 0.5 of each of its codes.
func (c *Collector) add(t *testing.T, random bool, attributes map[string]string, rows ...string) *pipeline.Result {
	id, data := len(c.lessons)+c.Copies.Count+1, "text,speaker,student,teacher\n"
	for i, row := range rows {
		data += fmt.Sprintf("a%dx%d b%[1]dx%d,%s\n", id, i, row)
	}
	conversation := must(transcript.Parse(t.Context(), fmt.Sprint(id, ".csv"), []byte(data), transcript.Options{Codebook: moves, FindRoles: transcript.RolesByNames})).Conversations[0]
	conversation.Attributes = attributes
	n := len(conversation.Turns)
	r := &pipeline.Result{Conversation: conversation, Evidence: slices.Repeat([]float64{0.16}, n)}
	r.Codes = slices.Repeat([]pipeline.CodeResult{{Probability: slices.Repeat([]float64{0.5}, n), Predicted: make([]bool, n)}}, 7)
	c.Add(int64(id), r, func(int, int) bool { return random })
	return r
}

// hundred has as many students' turns, of which some show reasoning. labelled, if given, picks those with a label.
func hundred(reasoning int, names string, labelled ...func(turn int) bool) (rows []string) {
	for turn := range 100 {
		label := fmt.Sprint(min(max(reasoning-turn, 0), 1))
		if labelled != nil && !labelled[0](turn) {
			label = ""
		}
		rows = append(rows, fmt.Sprintf("%s,%s,", strings.Fields(names)[turn%2], label))
	}
	return rows
}

func TestAConditionOfWholeClassesIsComparedByClass(t *testing.T) {
	for _, known := range []string{"Teacher ID", bySharedStudents} {
		c := newCollector()
		for class, rate := range []int{5, 20, 11, 12, 27, 16} {
			for lesson := range 8 {
				attributes, names := map[string]string{"arm": []string{"a", "b"}[class/3]}, fmt.Sprintf("Ann%c Bob%[1]c", 'a'+class)
				if known != bySharedStudents {
					attributes[known], names = fmt.Sprint(class), "S1 S2"
				}
				c.add(t, false, attributes, hundred(rate+lesson%2, names)...)
			}
		}
		got := c.Compare("arm")[0]
		if d := got.Differences[0]; got.Cluster != known || d.Clear || d.Paired || d.Clusters != 6 || math.Abs(d.Difference-0.19/3) > 1e-9 {
			t.Errorf("by %s: %+v", known, got)
		}
		if c.SetCluster(ByConversation); !c.Compare("arm")[0].Differences[0].Clear {
			t.Error("taken for independent, the lessons should differ")
		}
	}
}

func TestAChangeWithinTeachersIsPaired(t *testing.T) {
	c := newCollector()
	for teacher := range 14 {
		attributes := func(name, value string) map[string]string {
			return map[string]string{name: value, "teacher": fmt.Sprint(teacher), "school": fmt.Sprint(teacher % 2)}
		}
		c.add(t, false, attributes("Time", "before"), hundred(3+2*teacher, "S1 S2")...)
		c.add(t, false, attributes("time", "later"), hundred(7+2*teacher+teacher%2, "S1 S2")...)
	}
	got := c.Compare("Time")[0]
	if d := got.Differences[0]; !d.Clear || !d.Paired || d.Clusters != 14 || math.Abs(d.Difference-0.045) > 1e-9 || !strings.Contains(got.verdict(), `14 clusters by "teacher" to be independent, and compares within each`) {
		t.Errorf("got %+v", got)
	}
}

func TestWhatIsLackingIsNamed(t *testing.T) {
	c := newCollector()
	for i := range 12 {
		c.add(t, true, map[string]string{"arm": fmt.Sprint(i % 2), "class": fmt.Sprint(i % 4)}, hundred(20, "S1 S2", func(turn int) bool { return turn == 3*i })...)
	}
	got := c.Compare("arm")[0]
	for _, want := range []string{`20 usable labels of turns drawn at random, but "0" has 6 and "1" has 6`, `3 clusters by "class", but "0" has 2`} {
		if !strings.Contains(got.Obstacle, want) || got.Plan != nil {
			t.Errorf("got %+v", got)
		}
	}
	c.SetCluster(ByConversation)
	if got = c.Compare("arm")[0]; got.Plan == nil || got.Plan.Smallest < 0.06 || got.Plan.Smallest > 0.07 || got.Plan.Labels > 1200 || got.Plan.WithLabels > 1.25*got.Plan.Smallest {
		t.Errorf("got %+v and %q", got.Plan, got.Forecast)
	}
}

func TestTheDesignIsSeenFromTheLabels(t *testing.T) {
	rows := newCollector()
	for range 5 {
		rows.add(t, true, nil, slices.Repeat([]string{"S1,0,", "S1,,", "S2,,", "S1,,", "S2,1,", "S1,,", "S2,,"}, 10)...)
	}
	if p := rows.Prevalences()[0]; p.Interval != nil || p.Labelled != 50 || !strings.Contains(rows.WhyNoInterval(), "some rows of turns") {
		t.Errorf("a sample of rows gave %+v", p)
	}
	lessons := newCollector()
	for i := range 20 {
		lessons.add(t, true, nil, hundred(2*i, "S1 S2", func(int) bool { return i%4 == 0 })...)
	}
	if p := lessons.Prevalences()[0]; p.Drawn != 5 || math.Abs(p.Share-0.16) > 1e-9 || p.Interval[1] < 0.3 {
		t.Errorf("a sample of lessons gave %+v, %v", p, p.Interval)
	}
}

func TestLabelsComeBeforeGuesses(t *testing.T) {
	c := newCollector()
	first := c.add(t, false, nil, hundred(2, "Ann Bob")...)
	c.add(t, false, nil, hundred(2, "Ann Bob", func(turn int) bool { return turn < 90 })...)
	copied := *first
	copied.Conversation.Turns = first.Conversation.Turns[:99]
	c.Add(3, &copied, func(int, int) bool { return false })
	s := c.Summary()
	if p := s.Prevalence[0]; p.Method != stats.ByBounds || *p.Interval != [2]float64{0.02, 0.07} || math.Abs(p.Share-0.028) > 1e-9 || s.Copies != 1 || *s.Lessons[0].EvidenceRate != 0.02 {
		t.Errorf("got %+v, %d copies and %+v", p, s.Copies, s.Lessons[0])
	}
	if s.Prevalence[1].Code != "Reason" || slices.ContainsFunc(s.Prevalence, func(p Prevalence) bool { return p.Share > s.Prevalence[0].Share }) {
		t.Errorf("the user's codes must come first, and none exceed reasoning: %+v", s.Prevalence)
	}
	var out bytes.Buffer
	speakers := Speakers(&out, moves)
	speakers.Add(first)
	speakers.Flush()
	c.WriteConversations(&out)
	c.WriteCounts(&out)
	for _, want := range []string{"1,Ann,student,50,100,0.02,50,0.02,0.16\n", "\n1,100,100,0,0.02\n", "\n1,evidence,100,100,2,0.16,0.02,labels,1\n", "\n2,evidence,100,90,2,0.16,0.036,bounds,2\n"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in\n%s", want, &out)
		}
	}
}

func TestSequences(t *testing.T) {
	c := newCollector()
	for range 3 { // The last press has no next turn in its own conversation.
		c.add(t, false, nil, "S1,0,", "T,,1", "S1,1,", "T,,0", "S2,0,", "T,,1", "S1,0,", "S2,1,", "T,,0", "S1,0,", "T,,1")
	}
	all := c.Sequences()
	find := func(before, after string, lag int) Sequence {
		return all[slices.IndexFunc(all, func(s Sequence) bool { return s.Before == before && s.After == after && s.Lag == lag })]
	}
	if s := find("Press", Evidence, 1); s.N != 6 || *s.Share != 0.5 || *s.Base != 1.0/3 || s.Method != stats.ByLabels || s.Interval == nil || !slices.Equal(s.Exchanges, [][2]int64{{1, 2}, {2, 2}, {3, 2}}) {
		t.Errorf("got %+v", s)
	}
	if s := find("Press", Evidence, 2); s.N != 3 || *s.Share != 1 {
		t.Errorf("got %+v", s)
	}
	if s := find("Press", "Chaining", 1); s.Method != stats.ByModel || s.Interval != nil || math.Abs(*s.Share-0.16) > 1e-9 {
		t.Errorf("got %+v", s)
	}
}

func TestValuesAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]string{
		"10|9|-1": "step -1|9|10", "week-12|Week 3": "step Week 3|week-12", "3rd grade|2nd grade": "step 2nd grade|3rd grade",
		"2026-03-01|2026-01-15": "week 2026-01-15|2026-03-01", "9-Jan|5-Dec|28-Nov": "week 28-Nov|5-Dec|9-Jan",
		"1/9/2026|11/28/2025": "week 11/28/2025|1/9/2026", "28.11.2025|05.12.2025": "week 28.11.2025|05.12.2025", "28/11/2025|5/12/2025": "week 28/11/2025|5/12/2025",
		"1/3/2025|1/2/2025": "step 1/2/2025|1/3/2025", "1/3/2025|2/1/2025": "doubt 1/3/2025|2/1/2025",
		"1.10|1.8|1.9": "step 1.8|1.9|1.10", "2.1|1.10|1.1": "step 1.1|1.10|2.1", "1.5|1.25": "step 1.25|1.5", "1.5|1.12": "doubt 1.12|1.5", "10|2|0,5|0.5": "step 0,5|2|10",
		"1,000|250|500": "doubt 1,000|250|500", "2,000|1,000": "step 1,000|2,000", "0.125|2": "step 0.125|2", "28.11|5.12|9.1": "doubt 28.11|5.12|9.1", "1.5|2.5|13.1": "step 1.5|2.5|13.1",
		"Inquiry|inquiry|NA|Lecture": " Inquiry|Lecture", "1|1.0|01|2": "step 1|2", "1|none": " 1|none", "room 1|hall 2": " hall 2|room 1", "28-Okt|5-Dez": " 28-Okt|5-Dez",
	} {
		c := &Collector{spellings: spellings{}}
		for i, value := range strings.Split(typed, "|") {
			c.lessons = append(c.lessons, Lesson{Attributes: c.spellings.unify(map[string]string{[]string{"Cond", "cond"}[i%2]: value})})
		}
		o := arrange(c.values("Cond"))
		if o.doubt != "" {
			o.unit = "doubt"
		}
		if got := o.unit + " " + strings.Join(o.values, "|"); got != want || len(c.Attributes()) != 1 {
			t.Errorf("%s: got %q, want %q", typed, got, want)
		}
	}
	if at := arrange([]string{"9-Jan", "28-Nov"}).positions; math.Abs(at[1]-at[0]-6) > 1e-9 {
		t.Errorf("six weeks are %v", at)
	}
}

func TestTheMethodIsTrueOfEachModel(t *testing.T) {
	example := must(pipeline.Example()).Conversations[0]
	example.Attributes = map[string]string{pipeline.PhenomenonAttribute: "Why ice melts"}
	const rule, sides, told, allMadeUp = "fixed rule", "both before and after", "was told what", "All of that talk is made up"
	const examples, drewOn = "likeness to the examples", "drew on"
	fromExamples := func(labels ...any) *pipeline.Model {
		read := transcript.Options{Codebook: must(transcript.ParseCodebook([]byte(`{"dimensions": [{"name": "student", "classes": [
			{"name": "None", "codes": ["0"]}, {"name": "Reason", "codes": ["1"], "reasoning": true, "examples": ["It cools since it expands."]}]}]}`)))}
		talk := fmt.Sprintf("speaker,text,label\nMei,Is it cold?,%v\nZoë,The gas spreads and so cools.,%v\nMei,Oh.,\nZoë,Yes it is.,\n", labels...)
		data := pipeline.Data{Read: read, Conversations: must(transcript.Parse(t.Context(), "a.csv", []byte(talk), read)).Conversations}
		o := pipeline.DefaultTrainOptions()
		o.Encoder = encoder.Builtin
		m, _, err := pipeline.Train(t.Context(), devicetest.CPU(t), data, o)
		return must(pipeline.ParseModel(must(must(m, err).MarshalBinary())))
	}
	for name, c := range map[string]struct {
		model      *pipeline.Model
		causal     bool
		has, lacks []string
	}{
		"the starter": {must(pipeline.Starter()), false, []string{"the encoder ", allMadeUp, sides, told}, []string{rule}},
		"builtin":     {must(pipeline.BuiltinStarter()), true, []string{"hashed n-grams", allMadeUp, "up to it alone"}, []string{rule, sides}},
		"reasons":     {must(pipeline.Reasons()), false, []string{"mostly by a " + rule, allMadeUp}, []string{sides, told, examples}},

		"examples alone":        {fromExamples("", ""), false, []string{examples, "no labelled turn"}, []string{rule, sides, "trained on"}},
		"examples and one kind": {fromExamples(0, 0), false, []string{examples, "2 labelled turns", "if any"}, []string{drewOn}},
	} {
		collector := New(Options{Model: c.model, Labels: transcript.Russ()})
		collector.Add(1, &pipeline.Result{Conversation: example, Evidence: make([]float64, len(example.Turns))}, func(int, int) bool { return false })
		text := collector.Method("mechtrace", c.causal, nil)
		has := func(words string) bool { return strings.Contains(text, words) }
		if !has("1 conversation (") || !has("All of this talk is made up") || slices.ContainsFunc(c.lacks, has) || slices.ContainsFunc(c.has, func(words string) bool { return !has(words) }) {
			t.Errorf("%s: %s", name, text)
		}
	}
}
