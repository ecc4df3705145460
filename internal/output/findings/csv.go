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

// Speakers starts speakers.csv.
func Speakers(w io.Writer) *tables.Table {
	header := []string{"conversation", "speaker", "role", "turns", "words", "evidence_rate", "labelled", "labelled_rate"}
	return tables.New(w, header, func(r *pipeline.Result, write func(...string)) {
		c := &r.Conversation
		for j, s := range tallySpeakers(r) {
			role := c.Member(j).Role
			row := []string{csvout.Text(c.Name), csvout.Text(c.Speakers[j]), string(role), strconv.Itoa(s.turns), strconv.Itoa(s.words), "", "", ""}
			if role == transcript.Student {
				row[5], row[6], row[7] = number(ratio(s.evidence, float64(s.turns))), strconv.Itoa(s.labelled), number(ratio(float64(s.positives), float64(s.labelled)))
			}
			write(row...)
		}
	})
}

// WriteConversations writes conversations.csv.
func (c *Collector) WriteConversations(w io.Writer) error {
	attributes := c.Attributes()
	rows := [][]string{tables.HeaderWith([]string{"conversation", "turns", "student_turns", "teacher_word_share", "evidence_rate"}, attributes)}
	for _, l := range c.lessons {
		row := []string{csvout.Text(l.Name), strconv.Itoa(l.Turns), strconv.Itoa(l.StudentTurns), number(l.TeacherWordShare), number(l.EvidenceRate)}
		for _, name := range attributes {
			row = append(row, csvout.Text(l.Attributes[name]))
		}
		rows = append(rows, row)
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// WritePrevalence writes prevalence.csv: the whole corpus, and then each comparison's values.
func WritePrevalence(w io.Writer, whole []Prevalence, comparisons []Comparison) error {
	rows := [][]string{{"by", "value", "code", "turns", "labelled", "estimate", "low", "high", "method", "conversations", "general_low", "general_high"}}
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

// WriteComparisons writes comparisons.csv.
func WriteComparisons(w io.Writer, comparisons []Comparison) error {
	rows := [][]string{{"by", "code", "kind", "from", "to", "difference", "low", "high", "clear"}}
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
