package findings

import (
	"encoding/csv"
	"io"
	"math"
	"strconv"

	"github.com/mechtrace/mechtrace/internal/output/csvout"
	"github.com/mechtrace/mechtrace/internal/output/tables"
	"github.com/mechtrace/mechtrace/internal/stats"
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
		{"role", "`student`, `teacher` or `other`. The last four columns are empty for all but students"},
		{"turns", "how many turns they speak"},
		{"words", "how many words they say"},
		{"evidence_rate", "the share of their turns that show reasoning: by the label where a turn has one, and else by the model's probability"},
		{"labelled", "how many of their turns are labelled"},
		{"labelled_rate", "the share of those that are labelled as reasoning"},
		{"model_rate", "the model's mean probability of reasoning over their turns, whatever the labels say"},
	},
	Telltale: "conversation speaker role turns words evidence_rate",
}

// Speakers starts speakers.csv.
func Speakers(w io.Writer, labels *transcript.Codebook) *tables.Table {
	return tables.New(w, SpeakersLayout.Header(), func(r *pipeline.Result, write func(...string)) {
		c := &r.Conversation
		for j, s := range tallySpeakers(r, evidence.read(r, labels)) {
			role := c.Members[j].Role
			row := []string{csvout.Text(c.Name), csvout.Text(c.Speakers[j]), string(role), strconv.Itoa(s.turns), strconv.Itoa(s.words), "", "", "", ""}
			if role == transcript.Student {
				row[5], row[6], row[7] = number(ratio(s.evidence, float64(s.turns))), strconv.Itoa(s.labelled), number(ratio(float64(s.positives), float64(s.labelled)))
				row[8] = number(ratio(s.model, float64(s.turns)))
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
		{"evidence_rate", "the share of students' turns that show reasoning: by the label where a turn has one, and else by the model's probability. `counts.csv` says how many have one"},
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
		{"low", "the lower end of the 95% interval for the corpus at hand, or under `bounds` the least that the share can be; empty under the method `model`"},
		{"high", "its upper end"},
		{"method", "`labels` if every turn is labelled, `ppi` if a random sample corrects the model, `bounds` if at least 9 turns in 10 are labelled, and otherwise `model`. Under the last two the model's probability stands in for each missing label"},
		{"conversations", "how many conversations the row covers"},
		{"general_low", "the lower end of the 95% interval for conversations like these, which is the one to compare. It takes 3 clusters and usable labels"},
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
		{"difference", "the prevalence under `to` less that under `from`, or the slope of a trend. If it is paired, it is the weighted mean of that within clusters"},
		{"low", "the lower end of its interval. The intervals of one attribute and code hold together at 95%"},
		{"high", "the upper end"},
		{"clear", "1 if the interval leaves out 0"},
		{"cluster", "what is taken to be independent: an attribute's values, `shared students` or `conversation`"},
		{"clusters", "how many of those the row rests on"},
		{"paired", "1 if it compares within clusters"},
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
				csvout.Text(comparison.Cluster), strconv.Itoa(d.Clusters), csvout.Flag(d.Paired),
			})
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// CountsLayout is that of counts.csv.
var CountsLayout = csvout.Layout{
	Columns: []csvout.Column{
		tables.ConversationColumn,
		codeColumn,
		{"turns", "how many of its turns the code could apply to"},
		{"labelled", "how many of those are labelled"},
		{"with_code", "how many of those labels give the code"},
		{"model_share", "the model's mean probability, whatever the labels say; empty for a code that it does not know"},
		{"share", "the share to put in a regression, with `turns` as its weight. Under `ppi` it is free of the model's bias but noisy, so it can lie outside 0 to 1; " +
			"it is empty for a conversation that a sample of conversations left out"},
		{"method", "how `share` was made, as in `prevalence.csv`. Under `model` it is partly or wholly an uncorrected guess"},
		{"cluster", "the number of its cluster, as for the whole corpus"},
	},
	More:     "the conversation's attributes",
	Telltale: "conversation code with_code model_share share",
}

// WriteCounts writes counts.csv, code by code.
func (c *Collector) WriteCounts(w io.Writer) error {
	attributes, clusters, out := c.Attributes(), c.clustering(""), csv.NewWriter(w)
	out.Write(tables.HeaderWith(CountsLayout.Header(), attributes)) // The writer keeps its first error.
	for k, code := range c.codes {
		all, design := c.corpus(k, clusters)
		whole, ok := c.prevalence(k, design, all, nil)
		shares, modelled := design.Corrected(all.Parts), stats.Total(all.Parts).Model > 0
		for i := 0; i < len(c.lessons) && ok; i++ {
			l := &c.lessons[i]
			t := l.tallies[k]
			if t.Turns == 0 {
				continue
			}
			method, model := whole.Method, math.NaN()
			if method != stats.ByPPI {
				method = stats.NoSample.Prevalence([]stats.Tally{t}).Method
			} else if t.Labelled == t.Turns {
				method, shares[0] = stats.ByLabels, t.Share()
			}
			if modelled {
				model = t.Model / t.Turns
			}
			row := []string{
				csvout.Text(l.Name), csvout.Text(code.title), csvout.Number(t.Turns), csvout.Number(t.Labelled), csvout.Number(t.Positives),
				csvout.Number(model), csvout.Number(shares[0]), method, strconv.Itoa(clusters.of[i] + 1),
			}
			for _, name := range attributes {
				row = append(row, csvout.Text(l.Attributes[name]))
			}
			out.Write(row)
			shares = shares[1:]
		}
	}
	out.Flush()
	return out.Error()
}

// SequencesLayout is that of sequences.csv.
var SequencesLayout = csvout.Layout{
	Columns: []csvout.Column{
		{"before", "the code of the earlier turn. `evidence` is reasoning of any kind"},
		{"after", "the code of the later turn"},
		{"lag", "how many turns later that is, from 1 to 3, never across conversations"},
		{"n", "how many turns have `before`, and a later turn to which `after` could apply"},
		{"share", "the share of those later turns that have `after`"},
		{"base", "the same share after all the turns that lack `before`, whoever spoke them"},
		{"low", "the lower end of the 95% interval of `share`, by cluster. It takes the method `labels` and 3 clusters"},
		{"high", "its upper end"},
		{"method", "`labels` if both codes are labelled on at least 9 turns in 10, and only labelled turns count. Otherwise `model`, which stands in for each missing label"},
	},
	Telltale: "before after lag n share base",
}

// WriteSequences writes sequences.csv.
func WriteSequences(w io.Writer, sequences []Sequence) error {
	rows := [][]string{SequencesLayout.Header()}
	for _, s := range sequences {
		low, high := ends(s.Interval)
		rows = append(rows, []string{csvout.Text(s.Before), csvout.Text(s.After), strconv.Itoa(s.Lag), strconv.Itoa(s.N), number(s.Share), number(s.Base), low, high, s.Method})
	}
	return csv.NewWriter(w).WriteAll(rows)
}
