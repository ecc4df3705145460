package findings

import (
	"encoding/csv"
	"io"
	"math"
	"strconv"

	"github.com/mechtrace/mechtrace/internal/output/csvout"
	"github.com/mechtrace/mechtrace/internal/output/tables"
	"github.com/mechtrace/mechtrace/pipeline"
	"github.com/mechtrace/mechtrace/transcript"
)

func number(value *float64) string {
	if value == nil {
		return ""
	}
	return csvout.Number(*value)
}

func ends(interval *[2]float64) (low, high string) {
	if interval == nil {
		interval = &[2]float64{math.NaN(), math.NaN()}
	}
	return csvout.Number(interval[0]), csvout.Number(interval[1])
}

// SpeakersLayout is that of speakers.csv.
var SpeakersLayout = csvout.Layout{
	Columns: []csvout.Column{
		tables.ConversationColumn,
		{"speaker", "the speaker's name"},
		{"role", "`student`, `teacher` or `other`. The last three columns are empty for all but students"},
		{"turns", "how many turns they speak"},
		{"words", "how many words they say"},
		{"evidence_rate", "the model's mean probability of reasoning over their turns, not corrected by labels"},
		{"labelled", "how many of their turns are labelled"},
		{"labelled_rate", "the share of those that are labelled as reasoning"},
	},
	Telltale: "conversation speaker role turns words evidence_rate",
}

// Speakers starts speakers.csv.
func Speakers(w io.Writer) *tables.Table {
	return tables.New(w, SpeakersLayout.Header(), func(r *pipeline.Result, write func(...string)) {
		c := &r.Conversation
		for j, s := range tallySpeakers(r) {
			role := c.Members[j].Role
			row := []string{csvout.Text(c.Name), csvout.Text(c.Speakers[j]), string(role), strconv.Itoa(s.turns), strconv.Itoa(s.words), "", "", ""}
			if role == transcript.Student {
				row[5], row[6], row[7] = number(ratio(s.evidence, float64(s.turns))), strconv.Itoa(s.labelled), number(ratio(float64(s.positives), float64(s.labelled)))
			}
			write(row...)
		}
	})
}

// ConversationsLayout is that of conversations.csv.
var ConversationsLayout = csvout.Layout{
	Columns: []csvout.Column{
		tables.ConversationColumn,
		{"turns", "how many turns it has"},
		{"student_turns", "how many of them are students'"},
		{"teacher_word_share", "the share of the students' and teachers' words that teachers say"},
		{"evidence_rate", "the model's mean probability of reasoning over students' turns, not corrected by labels"},
	},
	More:     "the conversation's attributes",
	Telltale: "conversation student_turns teacher_word_share evidence_rate",
}

// WriteConversations writes conversations.csv.
func (c *Collector) WriteConversations(w io.Writer) error {
	attributes := c.Attributes()
	rows := [][]string{tables.HeaderWith(ConversationsLayout.Header(), attributes)}
	for _, l := range c.lessons {
		row := []string{csvout.Text(l.Name), strconv.Itoa(l.Turns), strconv.Itoa(l.StudentTurns), number(l.TeacherWordShare), number(l.EvidenceRate)}
		for _, name := range attributes {
			row = append(row, csvout.Text(l.Attributes[name]))
		}
		rows = append(rows, row)
	}
	return csv.NewWriter(w).WriteAll(rows)
}

var codeColumn = csvout.Column{"code", "the code's name. `evidence` is reasoning of any kind"}

// PrevalenceLayout is that of prevalence.csv.
var PrevalenceLayout = csvout.Layout{
	Columns: []csvout.Column{
		{"by", "the attribute that divides the corpus; empty in the rows for the whole corpus"},
		{"value", "the attribute's value"},
		codeColumn,
		{"turns", "how many turns the code could apply to: students', or teachers' for a code of theirs"},
		{"labelled", "how many labels the estimate uses"},
		{"estimate", "the share of those turns that have the code"},
		{"low", "the lower end of the 95% interval for the corpus at hand; empty under the method `model`"},
		{"high", "its upper end"},
		{"method", "`labels` if every turn is labelled, `ppi` if a random sample corrects the model, and `model` for the model's mean alone"},
		{"conversations", "how many conversations the row covers"},
		{"general_low", "the lower end of the 95% interval for conversations like these, which is the one to compare. It takes 3 conversations and usable labels"},
		{"general_high", "its upper end"},
	},
	Telltale: "code labelled estimate low high method",
}

// WritePrevalence writes prevalence.csv: the whole corpus, and then each comparison's values.
func WritePrevalence(w io.Writer, whole []Prevalence, comparisons []Comparison) error {
	rows := [][]string{PrevalenceLayout.Header()}
	for _, comparison := range append([]Comparison{{Values: whole}}, comparisons...) {
		for _, p := range comparison.Values {
			low, high := ends(p.Interval)
			generalLow, generalHigh := ends(p.General)
			rows = append(rows, []string{
				csvout.Text(comparison.By), csvout.Text(p.Value), csvout.Text(p.Code), strconv.Itoa(p.Turns), strconv.Itoa(p.Labelled),
				csvout.Number(p.Share), low, high, p.Method, strconv.Itoa(p.Conversations), generalLow, generalHigh,
			})
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// ComparisonsLayout is that of comparisons.csv.
var ComparisonsLayout = csvout.Layout{
	Columns: []csvout.Column{
		{"by", "the attribute"},
		codeColumn,
		{"kind", "`pair`, or for values that have an order, `trend per step` or `trend per week`"},
		{"from", "the first value of a pair"},
		{"to", "the second"},
		{"difference", "the prevalence under `to` less that under `from`, or the slope of a trend"},
		{"low", "the lower end of its interval. The intervals of one attribute and code hold together at 95%"},
		{"high", "the upper end"},
		{"clear", "1 if the interval leaves out 0"},
	},
	Telltale: "by code kind from to difference clear",
}

// WriteComparisons writes comparisons.csv.
func WriteComparisons(w io.Writer, comparisons []Comparison) error {
	rows := [][]string{ComparisonsLayout.Header()}
	for _, comparison := range comparisons {
		for _, d := range comparison.Differences {
			kind := "pair"
			if d.From == "" {
				kind = "trend per " + comparison.Unit
			}
			low, high := ends(&d.Interval)
			rows = append(rows, []string{
				csvout.Text(comparison.By), csvout.Text(comparison.Code), kind, csvout.Text(d.From), csvout.Text(d.To), csvout.Number(d.Difference), low, high, csvout.Flag(d.Clear),
			})
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}
