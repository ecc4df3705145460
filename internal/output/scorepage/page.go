// Package scorepage writes saliency maps as self-contained HTML pages.
package scorepage

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/output/scorecompare"
	"github.com/mechtrace/mechtrace/internal/output/scoreout"
	"github.com/mechtrace/mechtrace/scorer"
)

var (
	//go:embed *.html
	templateFiles embed.FS
	//go:embed page.css
	style string
	//go:embed explain.js
	explainScript string
	//go:embed compare.js
	compareScript string

	templates = template.Must(template.New("").Funcs(template.FuncMap{
		"spans":    spans,
		"itemName": scoreout.ItemName,
		"percent":  func(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) },
		"held":     held,
		"figure":   scoreout.Figure,
	}).ParseFS(templateFiles, "*.html"))
)

// frame is what every page has. Its policy lets the page load nothing and run only its own script.
type frame struct {
	Title  string
	Policy string
	Style  template.CSS
	Script template.JS
}

func newFrame(title, script string) frame {
	source := func(text string) string {
		hash := sha256.Sum256([]byte(text))
		return "'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "'"
	}
	policy := fmt.Sprintf("default-src 'none'; style-src %s; script-src %s", source(style), source(script))
	return frame{title, policy, template.CSS(style), template.JS(script)}
}

const shades = 5

// spans shades each word, relative to the answer's largest weight. A template is slow at so many small pieces.
func spans(text string, words []scorer.Word) template.HTML {
	largest, end := math.SmallestNonzeroFloat64, 0
	for _, word := range words {
		largest = max(largest, math.Abs(word.Weight))
	}
	class := func(has bool, name string) string {
		if has {
			return " " + name
		}
		return ""
	}
	var all strings.Builder
	for _, word := range words {
		marks := class(word.Weight < 0, "lowers") + class(word.Salient, "salient") + class(word.Rare, "rare") + class(word.Seen == 0, "unseen")
		fmt.Fprintf(&all, `%s<span class="shade%.0f%s" title="weight %.3f; seen %d× in training">%s</span>`, template.HTMLEscapeString(text[end:word.Start]),
			math.Round(shades*math.Abs(word.Weight)/largest), marks, word.Weight, word.Seen, template.HTMLEscapeString(text[word.Start:word.End]))
		end = word.End
	}
	return template.HTML(all.String())
}

func held(ideas []scorer.IdeaPrediction) []scorer.IdeaPrediction {
	return slices.DeleteFunc(slices.Clone(ideas), func(idea scorer.IdeaPrediction) bool { return !idea.Predicted })
}

// Explanation is the content of explain.html.
type Explanation struct {
	Kind         scorer.Kind
	Method       scorer.Method
	Answers      []scorer.Answer
	Explanations []scorer.Explanation
	Summaries    []*scoreout.Summary
}

// Write writes the page.
func (e Explanation) Write(w io.Writer) error {
	byItem := map[string][]scorer.Tested{}
	for i, answer := range e.Answers {
		byItem[answer.Item] = append(byItem[answer.Item], scorer.Tested{Answer: answer, Explanation: e.Explanations[i]})
	}
	return templates.ExecuteTemplate(w, "explain.html", struct {
		frame
		Explanation
		ByItem map[string][]scorer.Tested
	}{newFrame("Which words each score rests on", explainScript), e, byItem})
}

// Comparison is the content of compare.html.
type Comparison struct {
	Names [2]string // of the runs
	Runs  [2]*scorer.Run
	Items []*scorecompare.Item
}

// Write writes the page.
func (c Comparison) Write(w io.Writer) error {
	sheet, err := json.Marshal(scorecompare.TagRows(c.Items))
	if err != nil {
		return err
	}
	return templates.ExecuteTemplate(w, "compare.html", struct {
		frame
		Comparison
		Sides    [2]string
		Findings any
		Sheet    string // the rows of tags.csv, as JSON
		FromFile bool
	}{newFrame("Two scoring models compared", compareScript), c, scorecompare.Sides, scorecompare.Findings, string(sheet), len(c.Items) > 0 && c.Items[0].Tagged})
}
