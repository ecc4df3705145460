package scorepage

import (
	"context"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/mechtrace/mechtrace/internal/files/atomicfile"
	"github.com/mechtrace/mechtrace/internal/output/scorecompare"
	"github.com/mechtrace/mechtrace/internal/output/scoreout"
	"github.com/mechtrace/mechtrace/internal/testing/chromium"
	"github.com/mechtrace/mechtrace/scorer"
)

func TestMain(m *testing.M) {
	defer chromium.Close()
	m.Run()
}

const markup = `<img src=x onerror="document.title='run'"> rises`

func tested(id, text string, predicted float64, rare bool) scorer.Tested {
	cut := strings.LastIndexByte(text, ' ')
	words := []scorer.Word{{End: cut, Weight: 0.1}, {Start: cut + 1, End: len(text), Weight: 0.9, Salient: true, Rare: rare}}
	return scorer.Tested{
		Answer:      scorer.Answer{Item: "</script>", ID: id, Text: text, Score: new(1.0)},
		Explanation: scorer.Explanation{Prediction: scorer.Prediction{Score: predicted}, Words: words},
	}
}

// browser returns a function that opens a page from a file, and one that evaluates an expression there.
func browser(t *testing.T) (open func(write func(io.Writer) error), text func(expression string) string) {
	ctx, cancel := context.WithTimeout(chromium.Tab(t), chromium.Patience)
	t.Cleanup(cancel)
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	path := filepath.Join(t.TempDir(), "page.html")
	text = func(expression string) string {
		result, err := chromedp.Run(ctx, chromedp.Evaluate[string](expression, chromedp.EvalAwaitPromise))
		check(err)
		return result
	}
	open = func(write func(io.Writer) error) {
		check(atomicfile.Write(path, write))
		check(chromedp.Do(ctx, chromedp.Navigate("file://"+path)))
		text(`typeof ready === "undefined" ? "" : ready.then(() => "")`)
	}
	return open, text
}

func TestPagesInABrowser(t *testing.T) {
	open, text := browser(t)
	expect := func(expression, want string) {
		t.Helper()
		if got := text(expression); got != want {
			t.Errorf("%s is %q, want %q", expression, got, want)
		}
	}
	all := []scorer.Tested{tested(`=1,"2"`, markup, 1, false), tested("b", "cold zebra", 2, true)}

	page := Explanation{Kind: scorer.RNN, Method: scorer.Gradient}
	for _, answer := range all {
		page.Answers, page.Explanations = append(page.Answers, answer.Answer), append(page.Explanations, answer.Explanation)
	}
	page.Summaries = scoreout.Summarise(page.Answers, page.Explanations)
	open(page.Write)
	expect(`document.querySelector(".map").textContent + document.images.length`, markup+"0")
	expect(`getComputedStyle(document.querySelector(".map .shade5")).fontWeight`, "700")
	expect(`getComputedStyle(document.querySelector(".map .shade5")).backgroundColor.split(",", 3).join()`, "rgba(56, 150, 240") // the app's blue
	expect(`String(document.querySelectorAll(".map .unseen").length)`, "4")
	expect(`String(/darker/.test(document.body.textContent))`, "false") // which is backwards in dark mode
	expect(`document.querySelector("details td").textContent`, "zebra")
	for _, filter := range []string{"rare", "differs"} {
		expect(`{const box = document.getElementById("`+filter+`"); box.click();
			const left = document.querySelector("article:not([hidden]) .map").textContent; box.click(); left}`, "cold zebra")
	}

	run := &scorer.Run{Items: []scorer.ItemRun{{Tested: all}}}
	items, err := scorecompare.Compare(run, run, 25, 0, nil)
	if err != nil {
		t.Fatal(err)
	}
	comparison := Comparison{Runs: [2]*scorer.Run{run, run}, Items: items}
	open(comparison.Write)
	text(`document.querySelectorAll("fieldset")[1].querySelectorAll("input")[2].click(); ""`)
	open(comparison.Write) // the tick must outlast the page
	expect(`[...document.querySelectorAll("[data-tally='0-0-1'] .count")].map((cell) => cell.textContent).join()`, "0,0,1,0")
	if err := scorecompare.ReadTags(items, []byte(text("sheet()"))); err != nil {
		t.Fatal(err)
	}
	if pair := items[0].Outcomes[0].Sample[0]; pair[0].Tags != [4]bool{} || pair[1].Tags != [4]bool{2: true} {
		t.Errorf("the page's sheet gave the tags %v and %v", pair[0].Tags, pair[1].Tags)
	}

	const ticked = `[...document.querySelectorAll("fieldset input")].flatMap((box, i) => box.checked ? [i] : []).join()`
	tick := func(i string) { text(`document.querySelectorAll("fieldset input")[` + i + `].click(); ""`) }
	openFrom := func(sheet string) {
		if err := scorecompare.ReadTags(items, []byte(sheet)); err != nil {
			t.Fatal(err)
		}
		open(comparison.Write)
	}
	downloaded := text(`HTMLAnchorElement.prototype.click = () => {}; download.click(); sheet()`)
	tick("7")
	openFrom(downloaded)
	expect(ticked, "6,7") // A tick made after the download is not lost,
	expect(`revert.textContent`, "Discard this browser's changes to 1 map")
	emptied := strings.ReplaceAll(downloaded, `"1"`, `""`)
	openFrom(emptied)
	expect(ticked, "") // one removed from the file does not return,
	openFrom(strings.Replace(emptied, `"A",""`, `"A","1"`, 1))
	expect(ticked, "0") // and another coder's file shows theirs alone.
}
