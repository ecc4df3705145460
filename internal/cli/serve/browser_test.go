package serve

import (
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/mechtrace/mechtrace/internal/testing/devicetest"
	"github.com/mechtrace/mechtrace/scorer"
)

// selectedInView is true when the transcript has scrolled to show the start of the selected turn.
const selectedInView = `((row, list) => row && row.top >= list.top - 1 && row.top < Math.min(list.bottom, innerHeight))(
	document.querySelector(".turn[aria-selected=true]")?.getBoundingClientRect(), document.querySelector(".turns").getBoundingClientRect())`

func TestAResearchersDay(t *testing.T) {
	b, dir := openChromium(t), t.TempDir()
	first := startServe(t, dir)
	b.open(first.url)
	b.see(".notice", "model-written and model-labelled")
	b.see(".dropzone", "Drop transcripts here")
	b.upload(writeLesson(t, 150, 3))
	b.see(".upload", "3 speakers · 150 turns")
	b.see(".upload td", markup)
	b.see(".ranking a", "<i>Lesson</i>")
	b.markupStayedText()

	b.click(".overview .moment-link")
	b.see(".turn[aria-selected=true]", "Moment 1")
	b.until(selectedInView)
	b.press(kb.Home)
	b.see(".turn[aria-selected=true]", markup)
	b.see(".why .weighted", markup)
	b.see(".why .word[title]", "expand")
	b.see(".why .pushes", "The speaker, now")
	b.see(".why .pushes", "against the usual one")
	b.markupStayedText()
	b.press("7")
	b.see("#turn-1", "Label: Chaining")

	b.click(`nav [data-page=label]`)
	b.see(".codebook", "Set-up conditions")
	for i, key := range "04040404" {
		b.press(string(key))
		b.see(".saved", fmt.Sprintf("· %d turn", i+1))
	}
	b.click(`nav [data-page=models]`)
	b.click("#retrain")
	b.see(".verdict", "Too few labels to tell")
	b.click("#use-new")
	b.see(".notice", "partly from made-up conversations")

	first.kill()
	second := startServe(t, dir)
	b.open(second.url + "/#/conversation/1")
	b.see("#turn-1", "Label: Chaining")
	if labelled := strings.Count(string(second.get("export/labels.csv")), ",Activities,"); labelled != 4 {
		t.Errorf("%d of the 4 labels of class 4 are there after a restart", labelled)
	}
	b.click(`nav [data-page=models]`)
	b.see(".rows li:first-child", "in use")

	b.click("#search input")
	b.press("ONERROR" + kb.Enter)
	b.see(".match mark", "onerror")
	b.markupStayedText()
	b.click(`nav [data-page=""]`)
	b.click(".ranking button.plain")
	b.click("dialog .danger")
	b.see(".dropzone", "Drop transcripts here")
	b.askedOnlyFor(first.url, second.url)
}

func TestWrittenAnswersInTheBrowser(t *testing.T) {
	b := openChromium(t)
	var answers []scorer.Answer
	for _, item := range []string{"can", "pump"} {
		for score, text := range []string{"no idea", "it expands", "the gas expands"} {
			answers = append(answers, scorer.Answer{Item: item, Text: text, Score: new(float64(score))})
		}
	}
	b.open(startServe(t, t.TempDir()).url + "/#/answers")
	b.see(".empty", "no scorer here yet")
	for epochs, name := range []string{"scorer.mt (rnn)", "scorer.mt (2)"} {
		options := scorer.Options{Device: devicetest.CPU(t), Settings: scorer.Settings{Units: 8, Epochs: 1 + epochs, NoTuning: true}}
		path := filepath.Join(t.TempDir(), "scorer.mt")
		if err := must(scorer.Fit(t.Context(), answers, options)).Save(path); err != nil {
			t.Fatal(err)
		}
		b.uploadTo(":is(.empty, header.page) [type=file]", path)
		b.see("#scorer", name)
	}
	b.click("#typed")
	b.press("<b>gas</b> expands zebra" + kb.Enter + "no")
	b.click(".rename")
	b.press("Second" + kb.Enter)
	b.see("#scorer", "Second")
	b.fill("#scorer", "1")
	b.until(`document.querySelector("#scorer option[selected]")?.value === "1"`)
	b.click("#score")
	b.see("#results h2", "2 answers")
	b.see(".answer .weighted", "<b>gas</b> expands")
	b.see("[data-flag=new]", "zebra")
	b.markupStayedText()

	b.uploadTo(".scoring [type=file]", writeFile(t, "both.csv", "item,text\ncan,it expands\npump,no idea\npump,gas\nlamp,it glows\n"), writeFile(t, "odd.csv", "pupil,wrote,also\nAna,it expands,no\n"))
	b.see("#results h2", "3 answers in both.csv")
	b.see("#results .notice", "1 of the 4 answers")
	b.see("#results .problem", "the option “Text column”")
	b.fill("#results .card + .card [name=text_column]", "wrote")
	b.click("#results .card + .card .choices button")
	b.see("#results h2", "1 answer in odd.csv")
	b.fill("#question", "pump")
	b.see("#results .card + .card .answer", "item pump")
	b.see("#results h2", "3 answers in both.csv") // Either file may be scored again first.
	b.run(`HTMLAnchorElement.prototype.click = function () { window.saved = this.download }, URL.createObjectURL = (blob) => (blob.text().then((text) => (window.table = text)), "#")`)
	b.click("#results header button")
	b.until(`window.saved === "both-scores.csv" && window.table?.trim().split("\n").length === 4`)
}

func TestTheReportStandsAlone(t *testing.T) {
	b := openChromium(t)
	lesson := writeLesson(t, 5000, 25)
	page := (&url.URL{Scheme: "file", Path: filepath.ToSlash(filepath.Join(runAnalyze(t, lesson, "--no-states"), "report.html"))}).String()
	b.open(page)
	b.see(".notice", "model-written and model-labelled")
	b.see(".ranking", "5,000")
	b.click(".ranking a")
	b.see("h1", "<i>Lesson</i>")
	b.see("#turn-1", markup)
	b.see(".lane-names", "<u>Kid Y</u>")
	b.see(".speakers", "<u>Kid Y</u>")
	b.markupStayedText()

	// The page finds moments for itself as the window changes, and must find analyze's.
	b.click("input.window")
	b.press(kb.End + kb.Backspace + kb.Backspace + "33")
	_, rows := readTable(filepath.Join(runAnalyze(t, lesson, "--no-states", "--no-report", "--window", "33"), "moments.csv"))
	var want []string
	for _, row := range rows {
		want = append(want, row[2])
	}
	if got := evaluate[[]string](b, `[...document.querySelectorAll("[data-first]")].map((e) => e.dataset.first)`); !slices.Equal(got, want) {
		t.Errorf("moments start at %v, want %v", got, want)
	}

	b.click(".moments li:nth-child(2) button")
	b.see("#turn-"+want[1]+"[aria-selected=true]", "Moment 2")
	b.until(selectedInView)
	b.press("n")
	b.see("#turn-"+want[2]+"[aria-selected=true]", "Moment 3")
	b.see(".episodes .place", "<u>Kid")
	b.click(".episodes li:nth-child(2) button")
	b.see(".turn[aria-selected=true]", "Episode 2")
	b.press(kb.End)
	b.see(".why", "Turn 5,000")
	b.until(selectedInView)
	b.until(`document.querySelectorAll(".turn").length < 400`)
	b.askedOnlyFor(page)
}
