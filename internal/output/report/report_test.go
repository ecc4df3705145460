package report

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mechtrace/mechtrace/internal/metrics"
	"github.com/mechtrace/mechtrace/internal/output/tables"
	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
	"github.com/mechtrace/mechtrace/pipeline"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func exampleResults(t *testing.T, n int) (*pipeline.Model, []*pipeline.Result) {
	model := must(pipeline.Reasons())
	analyzer := must(pipeline.NewAnalyzer(t.Context(), devicetest.CPU(t), model, pipeline.AnalyzeOptions{}))
	defer analyzer.Close()
	return model, must(analyzer.Analyze(t.Context(), must(pipeline.Example()).Conversations[:n]))
}

type summary struct {
	Overview
	Omitted int
	Metrics []table
}

var dataBlocks = regexp.MustCompile(`<script type="application/json" id="([^"]+)">(.*?)</script>`)

// written returns a report's page, its summary, and its transcripts by id.
func written(t *testing.T, b *Builder, results []*pipeline.Result, m *metrics.Report) (page string, s summary, kept map[int64]Conversation) {
	t.Helper()
	for _, r := range results {
		if err := b.Add(r); err != nil || b.used > b.room {
			t.Fatalf("%d bytes kept of %d: %v", b.used, b.room, err)
		}
	}
	var text strings.Builder
	if err := b.Write(&text, m, nil); err != nil {
		t.Fatal(err)
	}
	kept = map[int64]Conversation{}
	for _, block := range dataBlocks.FindAllStringSubmatch(text.String(), -1) {
		var c Conversation
		into := any(&c)
		if block[1] == "report-data" {
			into = &s
		}
		if err := json.Unmarshal([]byte(block[2]), into); err != nil {
			t.Fatal(err)
		}
		if c.ID != 0 {
			kept[c.ID] = c
		}
	}
	return text.String(), s, kept
}

func TestAFullReportKeepsEveryRowAndTheBestTranscripts(t *testing.T) {
	model, results := exampleResults(t, 9)
	b := New(Info{Model: model, Window: 20, Top: 5})
	b.room = 150_000
	page, s, kept := written(t, b, results, nil)
	if len(s.Conversations) != 9 || len(kept) < 2 || s.Omitted == 0 || s.Omitted != 9-len(kept) || len(page) > 2*b.room {
		t.Fatalf("%d rows, %d transcripts, %d omitted, %d bytes", len(s.Conversations), len(kept), s.Omitted, len(page))
	}
	for id, c := range kept {
		for _, row := range s.Conversations {
			if _, also := kept[row.ID]; !also && row.Best.Score > c.Moments[0].Score {
				t.Errorf("conversation %d was kept ahead of the better %d", id, row.ID)
			}
		}
		for turn, signal := range results[id-1].Signal {
			if c.Turns[turn].Signal != signal {
				t.Fatalf("conversation %d, turn %d: the signal lost digits", id, turn+1)
			}
		}
	}
	if !slices.IsSortedFunc(s.Moments, func(a, b RankedMoment) int { return int(1e9 * (b.Score - a.Score)) }) || len(s.Moments) < 9 {
		t.Errorf("the %d moments are not best first", len(s.Moments))
	}
}

func TestTextCannotEndItsBlock(t *testing.T) {
	const hostile = "</script><!-- {{script}} %s \u2028 <img src=x>"
	model, results := exampleResults(t, 1)
	c := &results[0].Conversation
	c.Name, c.Speakers[0], c.Turns[0].Text = hostile, hostile, hostile
	page, s, kept := written(t, New(Info{Model: model, ModelName: hostile, Window: 20, Top: 5}), results, nil)
	if turn := kept[1].Turns[0]; s.Conversations[0].Name != hostile || turn.Text != hostile || turn.Speaker != hostile || strings.Contains(page, "<img") {
		t.Errorf("the text changed, or reached the page as markup: %+v", turn)
	}
}

func TestMetricsAreShownWithReasonsForGaps(t *testing.T) {
	model, results := exampleResults(t, 2)
	for turn := range results[1].Conversation.Turns {
		results[1].Conversation.Turns[turn].Codes = 1
	}
	for i, r := range results {
		measured := tables.NewMetrics(model)
		if err := measured.Add(r); err != nil {
			t.Fatal(err)
		}
		m := measured.Report()
		_, s, _ := written(t, New(Info{Model: model, Window: 20, Top: 5}), results[i:i+1], m)
		want := []string{fmt.Sprintf("%.2f", m.Classifier.StudentAUC.Value), m.Classifier.StudentAUC.Reason}[i]
		if shown := fmt.Sprint(s.Metrics); want == "" || !strings.Contains(shown, want) || strings.Contains(shown, "NaN") {
			t.Errorf("%q is not in %s", want, shown)
		}
	}
}

// Joining the modules relies on these rules, and a break would otherwise show only in a browser.
func TestModulesCanBeJoined(t *testing.T) {
	if all := must(fs.Glob(Assets(), "*.js")); !slices.Equal(all, slices.Sorted(slices.Values(modules))) {
		t.Errorf("the scripts are %v", all)
	}
	declared := map[string]string{}
	for i, name := range modules {
		for _, m := range regexp.MustCompile(`(?m)^import .*?(?: from "\./(.+)";)?$`).FindAllStringSubmatch(asset(name), -1) {
			if !slices.Contains(modules[:i], m[1]) {
				t.Errorf("%s: %s", name, m[0])
			}
		}
		for _, m := range regexp.MustCompile(`(?m)^(?:export )?(?:async )?(?:function|const|let) (\w+)`).FindAllStringSubmatch(asset(name), -1) {
			if other, taken := declared[m[1]]; taken {
				t.Errorf("%s is declared in %s and %s", m[1], other, name)
			}
			declared[m[1]] = name
		}
	}
}
